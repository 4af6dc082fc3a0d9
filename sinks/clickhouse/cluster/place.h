/* Where a table keeps its rows: on this server, on its replicas, or on the shards of a cluster.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_PLACE_H
#define CLICKHOUSE_PLACE_H

#include "../server.h"

#include <millrace/arena.h>

enum engine_kind {
    ENGINE_PLAIN,      /* of the MergeTree family, on one server */
    ENGINE_REPLICATED, /* Replicated or Shared */
    ENGINE_DISTRIBUTED,
    ENGINE_NULL,
    ENGINE_VIEW,
    ENGINE_OTHER
};

enum engine_kind engine_kind(const char *engine);

struct place {
    const char *cluster; /* NULL on the server that the sink talks to */
    const char *database;
    const char *table;
};

/* Finds the local tables in a Distributed table's engine clause. Their database is "" if each shard
 * chooses its own. False if memory has run out. */
bool place_of_shards(struct place *local, struct millrace_text engine_full,
                     struct millrace_arena *arena);

/* Appends "SELECT columns FROM" the named system table, as those of the place's servers that can be
 * reached have it. */
void place_select(const struct place *place, struct query *query, const char *columns,
                  const char *system_table);

#endif
