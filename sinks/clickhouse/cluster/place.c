/* Telling engines apart, and asking a cluster's servers about their tables.
 * SPDX-License-Identifier: Apache-2.0 */
#include "place.h"

#include "../guarantee/sql.h"

enum engine_kind
engine_kind(const char *engine)
{
    if (strstr(engine, "MergeTree") != NULL)
        return strncmp(engine, "Replicated", 10) == 0 || strncmp(engine, "Shared", 6) == 0
                   ? ENGINE_REPLICATED
                   : ENGINE_PLAIN;
    if (strcmp(engine, "Distributed") == 0)
        return ENGINE_DISTRIBUTED;
    if (strcmp(engine, "Null") == 0)
        return ENGINE_NULL;
    if (strcmp(engine, "MaterializedView") == 0)
        return ENGINE_VIEW;
    return ENGINE_OTHER;
}

bool
place_of_shards(struct place *local, struct millrace_text engine_full, struct millrace_arena *arena)
{
    *local = (struct place){
        .cluster = token_value(sql_peek(sql_engine_argument(engine_full, 0)), arena),
        .database = token_value(sql_peek(sql_engine_argument(engine_full, 1)), arena),
        .table = token_value(sql_peek(sql_engine_argument(engine_full, 2)), arena),
    };
    return local->cluster != NULL && local->database != NULL && local->table != NULL;
}

void
place_select(const struct place *place, struct query *query, const char *columns,
             const char *system_table)
{
    if (place->cluster == NULL) {
        draft_add(&query->sql, "SELECT $ FROM system.$", columns, system_table);
        return;
    }
    draft_add(&query->sql, "SELECT $ FROM clusterAllReplicas(?, system.$)", columns, place->cluster,
              system_table);
    draft_add(&query->parameters, "&skip_unavailable_shards=1");
}
