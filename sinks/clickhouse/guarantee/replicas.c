/* Reading system.replicas, and remembering each server's answer.
 * SPDX-License-Identifier: Apache-2.0 */
#include "replicas.h"

struct replica_set {
    uint64_t identity;
    uint64_t paths;
    struct replica_set *next;
};

/* Leaves out those behind a Distributed table, which are the same from any server. */
static enum millrace_status
read_paths(struct server *server, const struct window *windows, uint64_t *paths,
           struct millrace_error *error)
{
    struct query query = {.action = "read the paths of Replicated tables", .width = 1};
    const char *joint = "SELECT zookeeper_path FROM system.replicas WHERE";
    struct rows rows = {0};

    for (const struct window *window = windows; window != NULL; window = window->next) {
        if (!window->replicated || window->place.cluster != NULL)
            continue;
        draft_add(&query.sql, "$ database = ? AND table = ?", joint, window->place.database,
                  window->place.table);
        joint = " OR";
    }
    if (query.sql.text.length == 0 && !query.sql.failed)
        return MILLRACE_OK;
    draft_add(&query.sql, " ORDER BY zookeeper_path");

    const enum millrace_status status = server_query(server, &query, &rows, error);
    for (size_t i = 0; i < rows.count; i++)
        *paths = millrace_text_hash(rows_at(&rows, i)[0], *paths);
    rows_release(&rows);
    return status == MILLRACE_BLOCKED && server->last_code != 0 ? MILLRACE_OK : status;
}

static void
warn_of_shards(const struct assessment *assessment, const struct server *server, uint64_t paths)
{
    for (const struct replica_set *set = assessment->replica_sets; set != NULL; set = set->next) {
        if (replicas_differ(set->paths, paths))
            millrace_log_once(server->host, MILLRACE_WARNING,
                              "the servers behind url are not all replicas of one another for "
                              "%s.%s, so a retry can be stored twice; give url the replicas of one "
                              "shard, or insert through a Distributed table",
                              database_of(server->options, assessment->name),
                              assessment->name.data);
    }
}

enum millrace_status
replicas_identify(struct assessment *assessment, struct server *server, uint64_t identity,
                  uint64_t *paths, struct millrace_error *error)
{
    for (const struct replica_set *set = assessment->replica_sets; set != NULL; set = set->next) {
        if (set->identity == identity) {
            *paths = set->paths;
            return MILLRACE_OK;
        }
    }
    *paths = 0;

    const enum millrace_status status = read_paths(server, assessment->windows, paths, error);
    if (status != MILLRACE_OK)
        return status;
    warn_of_shards(assessment, server, *paths);

    struct replica_set *const set = millrace_arena_alloc(&assessment->arena, sizeof *set);
    if (set == NULL)
        return millrace_fail_memory(error);
    *set = (struct replica_set){identity, *paths, assessment->replica_sets};
    assessment->replica_sets = set;
    return MILLRACE_OK;
}
