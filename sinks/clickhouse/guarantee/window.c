/* Reading the size of a window, and counting the parts that pass through it.
 * SPDX-License-Identifier: Apache-2.0 */
#include "window.h"

#include "sql.h"

/* The least that any supported release has by default. */
#define ASSUMED_REPLICATED_PARTS 1000
#define ASSUMED_REPLICATED_SECONDS 3600

/* Leaves `value` as it is if the server will not say. */
static enum millrace_status
read_setting(const struct window *window, struct server *server, struct millrace_text engine_full,
             const char *name, int64_t *value, bool *guessed, struct millrace_error *error)
{
    struct query query = {.action = "read the default settings of tables", .width = 2};
    struct rows rows = {0};

    if (sql_engine_setting(engine_full, name, value))
        return MILLRACE_OK;
    place_select(&window->place, &query, "name, least(min(toUInt64(value)), 2147483647)",
                 window->replicated ? "replicated_merge_tree_settings" : "merge_tree_settings");
    draft_add(&query.sql, " WHERE name = ? GROUP BY name", name);

    const enum millrace_status status = server_query(server, &query, &rows, error);
    if (rows.count > 0)
        *value = rows_integer(rows_at(&rows, 0)[1]);
    else
        *guessed = true;
    rows_release(&rows);
    return status == MILLRACE_BLOCKED && server->last_code != 0 ? MILLRACE_OK : status;
}

enum millrace_status
window_read(struct window *window, struct server *server, struct millrace_text engine_full,
            bool *guessed, struct millrace_error *error)
{
    *guessed = false;
    if (!window->replicated) {
        window->parts = 0;
        return read_setting(window, server, engine_full, "non_replicated_deduplication_window",
                            &window->parts, guessed, error);
    }
    window->parts = ASSUMED_REPLICATED_PARTS;
    window->seconds = ASSUMED_REPLICATED_SECONDS;

    const enum millrace_status status =
        read_setting(window, server, engine_full, "replicated_deduplication_window", &window->parts,
                     guessed, error);
    if (status != MILLRACE_OK)
        return status;
    return read_setting(window, server, engine_full, "replicated_deduplication_window_seconds",
                        &window->seconds, guessed, error);
}

/* Every inserted part takes the next block number: from one series for a plain table, and from
 * one for each partition of a replicated table. So the parts since a moment are at most the
 * highest number now, less the highest among parts older than that. A merge makes old rows look
 * new and the count too high, but not until its sources are removed, some minutes later. */
enum millrace_status
window_count_parts(const struct window *window, struct server *server, int64_t seconds,
                   int64_t *parts, struct millrace_error *error)
{
    struct query query = {.action = "count the parts of a table", .width = 2};
    struct draft columns = {0};
    struct rows rows = {0};

    draft_add(&columns, "hostName() AS host, max(max_block_number) - "
                        "max(if(modification_time < now() - ");
    draft_add_number(&columns, seconds);
    draft_add(&columns, ", max_block_number, $)) AS made", window->replicated ? "-1" : "0");

    draft_add(&query.sql, "SELECT max(total), count() FROM (SELECT sum(made) AS total FROM (");
    place_select(&window->place, &query, draft_string(&columns), "parts");
    draft_add(&query.sql, " WHERE database = ? AND table = ? GROUP BY host$) GROUP BY host)",
              window->place.database, window->place.table,
              window->replicated ? ", partition_id" : "");
    query.sql.failed = query.sql.failed || columns.failed;
    draft_release(&columns);

    const enum millrace_status status = server_query(server, &query, &rows, error);
    *parts = rows.count > 0 ? rows_integer(rows_at(&rows, 0)[0]) : 0;
    rows_release(&rows);
    return status;
}
