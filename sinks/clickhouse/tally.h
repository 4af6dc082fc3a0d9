/* Metrics and log lines about inserts.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_TALLY_H
#define CLICKHOUSE_TALLY_H

#include "batch.h"
#include "insert.h"

void tally_attempt(const struct server *server, const struct block *block,
                   const struct insert *insert, bool succeeded);

/* Once for each block, when the server has taken it. */
void tally_stored(const struct server *server, const struct block *block);

#endif
