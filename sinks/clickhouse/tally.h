/* Metrics and log lines about inserts.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_TALLY_H
#define CLICKHOUSE_TALLY_H

#include "batch.h"

void tally_attempt(const struct server *server, const struct block *block,
                   const struct http_request *request, bool succeeded);

/* Once for each block, when the server has taken it. */
void tally_stored(const struct server *server, const struct block *block);

#endif
