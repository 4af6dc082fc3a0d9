/* The rules that each table on an insert's way must meet.
 * SPDX-License-Identifier: Apache-2.0 */
#include "walk.h"

#include "sql.h"
#include "stability.h"

#include <inttypes.h>
#include <stdio.h>

#define MOST_VISITS 1000
#define DEEPEST_CHAIN 32

/* A token has to outlive a session timeout and a replay. */
#define RECOVERY_SECONDS 120

enum {
    TABLE_ENGINE,
    TABLE_ENGINE_FULL,
    TABLE_PARTITION_KEY,
    TABLE_CREATE,
    TABLE_QUERY,
    TABLE_INNER,
    TABLE_VIEWS,
    TABLE_WIDTH
};

/* Only newer servers have target_table. Without it, the inner table's name follows from the
 * view's. */
static const char table_columns[] =
    "DISTINCT engine, engine_full, partition_key,"
    " if(engine = 'MaterializedView', create_table_query, ''), as_select,"
    " if(engine = 'MaterializedView', arrayFirst(x -> x != '', [COLUMNS('^target_table$'),"
    " if(empty(uuid), concat('.inner.', name), concat('.inner_id.', toString(uuid)))]), ''),"
    " length(dependencies_table)";

struct walk {
    struct assessment *assessment;
    struct server *server;
    struct millrace_error *error;
    struct rows aggregates; /* read when first needed */
    size_t visits;
};

/* One table on the way. */
struct stop {
    struct place place;
    struct scope scope;
    const char *altered; /* what follows ALTER TABLE */
    size_t depth;
};

static enum millrace_status visit(struct walk *walk, struct place place, struct scope way,
                                  size_t depth);

/* A fault that does not fit is left for the next assessment, so that no statement is cut. */
MILLRACE_PRINTF(2, 3)
static enum millrace_status
fault(const struct walk *walk, const char *format, ...)
{
    char *const remedy = walk->assessment->answer.remedy;
    const size_t size = sizeof walk->assessment->answer.remedy;
    const size_t used = strlen(remedy);
    char text[sizeof walk->assessment->answer.remedy];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (used == 0 || (strstr(remedy, text) == NULL && used + strlen(text) + 8 < size))
        (void)snprintf(remedy + used, size - used, "%s%s", used > 0 ? " Also, " : "", text);
    return MILLRACE_OK;
}

/* `seen` is false if the server refused to say, which has then been written down as a fault. */
static enum millrace_status
look(const struct walk *walk, struct query *query, struct rows *rows, bool *seen)
{
    query->action = "check that retries are safe";

    const enum millrace_status status = server_query(walk->server, query, rows, walk->error);
    *seen = status == MILLRACE_OK;
    if (status == MILLRACE_BLOCKED && walk->server->last_code != 0)
        return fault(walk, "%s.", walk->error->message);
    return status;
}

static enum millrace_status
blame_key(const struct walk *walk, const struct stop *stop, const char *key,
          const struct instability *cause)
{
    const char *const table = stop->scope.table;
    const int length = (int)cause->function.length;
    const char *const function = cause->function.data;

    if (length == 0)
        return fault(walk, "the %s of %s is too involved to check; simplify it.", key, table);
    if (cause->in_view)
        return fault(walk,
                     "the %s of %s depends on %.*s() in view %s, so a retry can land elsewhere; "
                     "base it on %s.",
                     key, table, length, function, cause->scope->view,
                     cause->aggregate ? "columns that the view groups by" : "the records' values");
    if (cause->column == NULL)
        return fault(walk,
                     "the %s of %s calls %.*s(), so a retry can land elsewhere; base it on the "
                     "records' values, as with cityHash64(id).",
                     key, table, length, function);

    struct draft statement = {0};
    draft_add(&statement, "ALTER TABLE $ MODIFY COLUMN # REMOVE $", cause->scope->table,
              cause->column[COLUMN_NAME].data, cause->column[COLUMN_DEFAULT_KIND].data);
    (void)fault(walk,
                "the %s of %s depends on %.*s() through column \"%s\", so a retry can land "
                "elsewhere; base it on the records' values or, if every record has that field, "
                "run: %s;",
                key, table, length, function, cause->column[COLUMN_NAME].data,
                draft_string(&statement));

    const bool failed = statement.failed;
    draft_release(&statement);
    return failed ? millrace_fail_memory(walk->error) : MILLRACE_OK;
}

static enum millrace_status
check_key(struct walk *walk, const struct stop *stop, const char *key,
          struct millrace_text expression)
{
    struct instability cause;

    if (expression.length > 0 && stop->scope.source != NULL && walk->aggregates.count == 0) {
        struct query query = {.width = 2};
        bool seen = false;

        rows_release(&walk->aggregates);
        draft_add(&query.sql, "SELECT name, 1 FROM system.functions WHERE is_aggregate");

        const enum millrace_status status = look(walk, &query, &walk->aggregates, &seen);
        if (!seen)
            return status;
    }
    if (stability_find_fault(&stop->scope, expression, &walk->aggregates, &cause))
        return blame_key(walk, stop, key, &cause);
    return MILLRACE_OK;
}

static enum millrace_status
warn_of_weak_window(const struct walk *walk, const struct stop *stop, const struct window *window,
                    const char *setting)
{
    const struct millrace_host *const host = walk->server->host;
    int64_t recent = 0;
    const enum millrace_status status =
        window_count_parts(window, walk->server, RECOVERY_SECONDS, &recent, walk->error);

    /* The second term stands for what this pipeline is about to write: a part a second each. */
    if (window->parts < recent || window->parts < (int64_t)host->workers * RECOVERY_SECONDS / 2)
        millrace_log_once(host, MILLRACE_WARNING,
                          "%s remembers only %" PRId64 " parts, so a token may be forgotten "
                          "before a crashed worker's batch is replayed; run: ALTER TABLE %s MODIFY "
                          "SETTING %s = %" PRId64 ";",
                          stop->scope.table, window->parts, stop->altered, setting,
                          window->parts < RECOMMENDED_WINDOW ? RECOMMENDED_WINDOW
                                                             : window->parts * 10);
    if (!window->replicated && window->place.cluster == NULL &&
        walk->server->options->url.count > 1)
        millrace_log_once(host, MILLRACE_WARNING,
                          "%s is not replicated, so retries are safe only if every url leads to "
                          "the same server; otherwise use a Replicated engine",
                          stop->scope.table);
    return status == MILLRACE_BLOCKED ? MILLRACE_OK : status;
}

static enum millrace_status
check_window(const struct walk *walk, const struct stop *stop, const struct millrace_text *cells)
{
    struct window *const window = millrace_arena_alloc(&walk->assessment->arena, sizeof *window);
    bool guessed = false;

    if (window == NULL)
        return millrace_fail_memory(walk->error);
    *window = (struct window){
        .place = stop->place,
        .replicated = engine_kind(cells[TABLE_ENGINE].data) == ENGINE_REPLICATED,
        .next = walk->assessment->windows,
    };
    walk->assessment->windows = window;

    const enum millrace_status status =
        window_read(window, walk->server, cells[TABLE_ENGINE_FULL], &guessed, walk->error);
    const char *const setting = window->replicated ? "replicated_deduplication_window"
                                                   : "non_replicated_deduplication_window";
    if (status != MILLRACE_OK)
        return status;
    if (window->parts == 0)
        return fault(
            walk, "%s has no deduplication window%s; run: ALTER TABLE %s MODIFY SETTING %s = %d;",
            stop->scope.table,
            guessed ? " of its own, and the user may not read the server's default" : "",
            stop->altered, setting, RECOMMENDED_WINDOW);
    if (window->replicated && window->seconds == 0)
        return fault(walk,
                     "%s forgets tokens at once; run: ALTER TABLE %s MODIFY SETTING %s_seconds = "
                     "3600;",
                     stop->scope.table, stop->altered, setting);
    if (guessed)
        millrace_log_once(walk->server->host, MILLRACE_WARNING,
                          "taking %s to have ClickHouse's default deduplication window; to have "
                          "that checked, GRANT SELECT ON system.replicated_merge_tree_settings",
                          stop->scope.table);
    return warn_of_weak_window(walk, stop, window, setting);
}

static enum millrace_status
visit_shards(struct walk *walk, const struct stop *stop, struct millrace_text engine)
{
    struct place local;

    if (!place_of_shards(&local, engine, &walk->assessment->arena))
        return millrace_fail_memory(walk->error);
    if (local.database[0] == '\0')
        return fault(walk,
                     "%s leaves the database to each shard, so its local tables cannot be checked; "
                     "name the database in its engine.",
                     stop->scope.table);

    const enum millrace_status status =
        check_key(walk, stop, "sharding key", sql_engine_argument(engine, 3));
    if (status != MILLRACE_OK)
        return status;
    return visit(walk, local, (struct scope){.source = &stop->scope}, stop->depth + 1);
}

/* Rows that come from a source pass through the view's query. Those inserted into the view itself
 * go straight to its target. */
static enum millrace_status
visit_target(struct walk *walk, const struct stop *stop, const struct millrace_text *cells)
{
    struct millrace_arena *const arena = &walk->assessment->arena;
    struct place target = stop->place;
    struct scope way = {.source = &stop->scope};
    struct token database;
    struct token table;

    if (sql_view_target(cells[TABLE_CREATE], &database, &table)) {
        target.database = token_value(database, arena);
        target.table = token_value(table, arena);
    } else {
        target.table = millrace_arena_copy(arena, cells[TABLE_INNER]);
    }
    if (target.database == NULL || target.table == NULL)
        return millrace_fail_memory(walk->error);
    if (stop->scope.source != NULL)
        way = (struct scope){
            .source = stop->scope.source, .view = stop->scope.table, .query = cells[TABLE_QUERY]};
    return visit(walk, target, way, stop->depth + 1);
}

static enum millrace_status
visit_views(struct walk *walk, const struct stop *stop)
{
    struct millrace_arena *const arena = &walk->assessment->arena;
    struct query query = {.width = 2};
    struct rows views = {0};
    bool seen = false;

    place_select(&stop->place, &query, "DISTINCT view_database, view_name", "tables");
    draft_add(&query.sql,
              " ARRAY JOIN dependencies_database AS view_database, dependencies_table AS view_name"
              " WHERE database = ? AND name = ? ORDER BY view_database, view_name",
              stop->place.database, stop->place.table);

    enum millrace_status status = look(walk, &query, &views, &seen);
    for (size_t i = 0; i < views.count && status == MILLRACE_OK; i++) {
        const struct place view = {stop->place.cluster,
                                   millrace_arena_copy(arena, rows_at(&views, i)[0]),
                                   millrace_arena_copy(arena, rows_at(&views, i)[1])};

        if (view.database == NULL || view.table == NULL)
            status = millrace_fail_memory(walk->error);
        else
            status = visit(walk, view, (struct scope){.source = &stop->scope}, stop->depth + 1);
    }
    rows_release(&views);
    return status;
}

static enum millrace_status
check_engine(struct walk *walk, const struct stop *stop, const struct millrace_text *cells)
{
    enum millrace_status status = MILLRACE_OK;

    switch (engine_kind(cells[TABLE_ENGINE].data)) {
    case ENGINE_PLAIN:
    case ENGINE_REPLICATED:
        status = check_window(walk, stop, cells);
        if (status == MILLRACE_OK)
            status = check_key(walk, stop, "partition key", cells[TABLE_PARTITION_KEY]);
        return status;
    case ENGINE_DISTRIBUTED:
        return visit_shards(walk, stop, cells[TABLE_ENGINE_FULL]);
    case ENGINE_VIEW:
        return visit_target(walk, stop, cells);
    case ENGINE_NULL:
        return MILLRACE_OK;
    case ENGINE_OTHER:
        break;
    }
    return fault(walk,
                 "%s has the engine %s, which stores a retried insert again; use one of the "
                 "MergeTree family.",
                 stop->scope.table, cells[TABLE_ENGINE].data);
}

/* `definitions` has a row for each way in which the place's servers define the table. */
static enum millrace_status
check_table(struct walk *walk, struct stop *stop, const struct rows *definitions)
{
    struct query query = {.width = COLUMN_WIDTH};
    bool has_views = false;
    bool seen = false;

    if (definitions->count == 0)
        return fault(walk,
                     "inserts reach %s, which is missing or hidden from the user; create it, or "
                     "run: GRANT SHOW TABLES, SHOW COLUMNS ON %s TO the sink's user.",
                     stop->scope.table, stop->scope.table);
    place_select(&stop->place, &query, "DISTINCT name, default_kind, default_expression",
                 "columns");
    draft_add(&query.sql, " WHERE database = ? AND table = ?", stop->place.database,
              stop->place.table);

    enum millrace_status status = look(walk, &query, &stop->scope.columns, &seen);
    if (seen && stop->scope.columns.count == 0)
        return fault(walk,
                     "the columns of %s are hidden from the user; run: GRANT SHOW COLUMNS ON %s TO "
                     "the sink's user.",
                     stop->scope.table, stop->scope.table);
    for (size_t i = 0; i < definitions->count && status == MILLRACE_OK; i++) {
        status = check_engine(walk, stop, rows_at(definitions, i));
        has_views = has_views || rows_integer(rows_at(definitions, i)[TABLE_VIEWS]) > 0;
    }
    return status == MILLRACE_OK && has_views ? visit_views(walk, stop) : status;
}

static enum millrace_status
read_table(struct walk *walk, struct stop *stop)
{
    struct query query = {.width = TABLE_WIDTH};
    struct rows definitions = {0};
    bool seen = false;

    if (++walk->visits > MOST_VISITS || stop->depth > DEEPEST_CHAIN)
        return fault(walk,
                     "an insert reaches more than %d tables and views, or a chain of more than %d, "
                     "which is too many to check; simplify the views.",
                     MOST_VISITS, DEEPEST_CHAIN);
    place_select(&stop->place, &query, table_columns, "tables");
    draft_add(&query.sql, " WHERE database = ? AND name = ?", stop->place.database,
              stop->place.table);

    enum millrace_status status = look(walk, &query, &definitions, &seen);
    if (seen)
        status = check_table(walk, stop, &definitions);
    rows_release(&definitions);
    return status;
}

/* `way` says how rows reach the table. The place's names must last as long as the assessment. */
static enum millrace_status
visit(struct walk *walk, struct place place, struct scope way, size_t depth)
{
    struct stop stop = {.place = place, .scope = way, .depth = depth};
    struct draft name = {0};
    struct draft altered = {0};

    draft_add(&name, "#.#", place.database, place.table);
    draft_add(&altered, "#.#", place.database, place.table);
    if (place.cluster != NULL)
        draft_add(&altered, " ON CLUSTER ?", place.cluster);
    stop.scope.table = draft_string(&name);
    stop.altered = draft_string(&altered);

    const enum millrace_status status =
        name.failed || altered.failed ? millrace_fail_memory(walk->error) : read_table(walk, &stop);
    rows_release(&stop.scope.columns);
    draft_release(&name);
    draft_release(&altered);
    return status;
}

enum millrace_status
walk_tables(struct assessment *assessment, struct server *server, struct millrace_error *error)
{
    struct walk walk = {.assessment = assessment, .server = server, .error = error};
    const struct place place = {NULL, database_of(server->options, assessment->name),
                                assessment->name.data};
    const enum millrace_status status = visit(&walk, place, (struct scope){0}, 0);

    rows_release(&walk.aggregates);
    return status;
}
