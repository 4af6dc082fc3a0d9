/* Reading system.tables and system.columns.
 * SPDX-License-Identifier: Apache-2.0 */
#include "catalog.h"

#include "failure.h"

#include <millrace/clock.h>

#include <stdio.h>

/* One answer has three kinds of row: the server's, then for each table its own and its columns'. */
enum {
    CELL_TABLE,    /* empty for the server */
    CELL_POSITION, /* of a column; else 0 */
    CELL_FACTS,
    WIDTH = CELL_FACTS + 5
};

void
catalog_want(struct catalog *catalog, struct millrace_text table)
{
    draft_add(&catalog->names, catalog->names.text.length == 0 ? "?" : ", ?", table.data);
    if (is_in_other_database(table))
        draft_add(&catalog->other_databases, ", ?", table.data + strlen(table.data) + 1);
}

/* Namesakes in the other databases come along. The server narrows its search by such lists. */
static void
add_select(struct draft *sql, const struct catalog *catalog, const struct options *options,
           const char *name_column, const char *rest)
{
    draft_add(sql, " UNION ALL SELECT ");
    route_add_expression(sql, options, name_column);
    draft_add(sql, ", $ WHERE database IN (?$) AND $ IN ($)", rest, options->database,
              draft_string(&catalog->other_databases), name_column, draft_string(&catalog->names));
}

static void
write_query(struct draft *sql, const struct catalog *catalog, const struct options *options)
{
    draft_add(sql,
              "SELECT * FROM ("
              "SELECT '' AS owner, toUInt64(0) AS place, version(), toString(uptime()), timezone(),"
              " toString(toYear(fromUnixTimestamp64Milli(toInt64(253402300799000), 'UTC'))), ''");
    add_select(sql, catalog, options, "name",
               "toUInt64(0), engine, toString(length(dependencies_table)),"
               " toString(cityHash64(create_table_query, arraySort(dependencies_table))),"
               " concat(toString(serverUUID()), toString(uuid)), engine_full FROM system.tables");
    add_select(sql, catalog, options, "table",
               "position, name, type, default_kind, default_expression,"
               " toString(is_in_sorting_key OR is_in_partition_key) FROM system.columns");
    draft_add(sql, ") ORDER BY owner, place");
}

static void
read_columns(const struct catalog *catalog, size_t first_row, struct definition *definition)
{
    uint64_t hash = millrace_text_hash(millrace_text_of(catalog->zone), catalog->far_timestamps);

    for (size_t i = 0; i < definition->column_count; i++) {
        const struct millrace_text *const facts =
            rows_at(&catalog->rows, first_row + i) + CELL_FACTS;

        definition->columns[i] =
            (struct native_column_description){facts[0], facts[1], facts[2], facts[3]};
        definition->in_key[i] = rows_integer(facts[4]) != 0;
        for (size_t fact = 0; fact < WIDTH - CELL_FACTS; fact++)
            hash = millrace_text_hash(facts[fact], hash);
    }
    definition->columns_hash = hash;
}

/* From a table's own row, and the `count` that follow it. */
static bool
define(struct catalog *catalog, size_t row, size_t count)
{
    const struct millrace_text *const cells = rows_at(&catalog->rows, row);
    const struct millrace_text *const facts = cells + CELL_FACTS;
    struct definition *const definition = millrace_arena_alloc(&catalog->arena, sizeof *definition);

    if (definition == NULL)
        return false;
    *definition = (struct definition){
        .name = cells[CELL_TABLE],
        .engine = facts[0].data,
        .engine_full = facts[4].data,
        .has_views = rows_integer(facts[1]) > 0,
        .version = millrace_text_hash(facts[2], 0),
        .identity = millrace_text_hash(facts[3], 0),
        .columns = millrace_arena_array(&catalog->arena, count, sizeof *definition->columns),
        .in_key = millrace_arena_array(&catalog->arena, count, sizeof *definition->in_key),
        .column_count = count,
    };
    if (definition->columns == NULL || definition->in_key == NULL)
        return false;
    read_columns(catalog, row + 1, definition);
    return index_add(&catalog->definitions, &definition->name);
}

static bool
define_all(struct catalog *catalog)
{
    const struct rows *const rows = &catalog->rows;

    for (size_t row = 1, end = 1; row < rows->count; row = end) {
        const struct millrace_text *const cells = rows_at(rows, row);

        while (end < rows->count &&
               millrace_text_equal(rows_at(rows, end)[CELL_TABLE], cells[CELL_TABLE]))
            end++;
        /* A table that is being made or dropped may show in one system table alone. */
        if (rows_integer(cells[CELL_POSITION]) == 0 && end > row + 1 &&
            !define(catalog, row, end - row - 1))
            return false;
    }
    return true;
}

enum millrace_status
catalog_read(struct catalog *catalog, struct server *server, struct millrace_error *error)
{
    struct endpoint *const endpoint = server_endpoint(server);
    struct query query = {.action = "read table layouts from ClickHouse", .width = WIDTH};

    if (catalog->names.failed || catalog->other_databases.failed)
        return millrace_fail_memory(error);
    write_query(&query.sql, catalog, server->options);
    /* Asked before every insert, so it would double the size of the log. */
    draft_add(&query.parameters, "&log_queries=0");

    const enum millrace_status status = server_query(server, &query, &catalog->rows, error);
    if (status != MILLRACE_OK)
        return status;
    if (catalog->rows.count == 0)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "%s answers a query with nothing; check that url names ClickHouse's "
                             "HTTP interface",
                             endpoint->address.label);

    const struct millrace_text *const facts = rows_at(&catalog->rows, 0) + CELL_FACTS;
    catalog->release = server_parse_release(facts[0].data);
    catalog->started_ms = millrace_steady_ms() - (int64_t)(uint32_t)rows_integer(facts[1]) * 1000;
    catalog->zone = facts[2].data;
    catalog->far_timestamps = rows_integer(facts[3]) == 9999;
    if (catalog->release != endpoint->release)
        endpoint->survey_due_ms = 0;
    return define_all(catalog) ? MILLRACE_OK : millrace_fail_memory(error);
}

/* The system tables hide a table alike whether it, its database or a grant is missing. */
static enum millrace_status
explain_absence(struct server *server, struct millrace_text name, struct millrace_error *error)
{
    const char *const database = database_of(server->options, name);
    const char *const table = name.data;
    char action[256];
    struct query query = {.action = action, .width = 7};
    struct rows rows = {0};

    (void)snprintf(action, sizeof action, "find table %s.%s", database, table);
    draft_add(&query.sql, "DESCRIBE TABLE #.#", database, table);

    const enum millrace_status status = server_query(server, &query, &rows, error);
    rows_release(&rows);
    /* The server would ask for SHOW COLUMNS, which INSERT brings with it. */
    if (server->last_code == CODE_ACCESS_DENIED) {
        struct draft grant = {0};

        draft_add(&grant, "INSERT ON #.#", database, table);
        return server_demand_grant(server, &grant, "the user has no grant on the table", error);
    }
    if (status != MILLRACE_OK)
        return status;
    return millrace_fail(error, MILLRACE_TRANSIENT,
                         "table %s.%s is not yet in system.tables and system.columns", database,
                         table);
}

enum millrace_status
catalog_find(const struct catalog *catalog, struct server *server, struct millrace_text table,
             const struct definition **definition, struct millrace_error *error)
{
    *definition = catalog_look_up(catalog, table);
    return *definition != NULL ? MILLRACE_OK : explain_absence(server, table, error);
}

enum millrace_status
catalog_read_one(struct catalog *catalog, struct server *server, struct millrace_text table,
                 const struct definition **definition, struct millrace_error *error)
{
    catalog_want(catalog, table);

    const enum millrace_status status = catalog_read(catalog, server, error);
    return status == MILLRACE_OK ? catalog_find(catalog, server, table, definition, error) : status;
}

void
catalog_release(struct catalog *catalog)
{
    while (index_take(&catalog->definitions) != NULL)
        continue;
    draft_release(&catalog->names);
    draft_release(&catalog->other_databases);
    rows_release(&catalog->rows);
    millrace_arena_release(&catalog->arena);
    *catalog = (struct catalog){0};
}
