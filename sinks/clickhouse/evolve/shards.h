/* New columns for a Distributed table, which needs them in its local tables first.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_SHARDS_H
#define CLICKHOUSE_SHARDS_H

#include "../catalog.h"
#include "wishes.h"

/* `additions` are the clauses that the wishes ask for. */
enum millrace_status shards_evolve(struct server *server, const struct definition *distributed,
                                   const struct wishes *wishes, const struct draft *additions,
                                   struct millrace_error *error);

#endif
