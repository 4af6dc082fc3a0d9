/* The local tables are altered first, and the Distributed table then copies what they have. Were it
 * to get the wished-for types, two racing workers could each win one of the two statements, and the
 * server would convert every value from the one type to the other.
 * SPDX-License-Identifier: Apache-2.0 */
#include "shards.h"

#include "../cluster/place.h"
#include "alter.h"

enum {
    COLUMN_NAME,
    COLUMN_DECLARATION, /* its type and default */
    COLUMN_VARIETIES,   /* of that, among the servers */
    COLUMN_WIDTH
};

static enum millrace_status
check_engines(struct server *server, const struct place *local, const struct draft *additions,
              struct millrace_error *error)
{
    struct query query = {.action = "read the engines of local tables", .width = 1};
    struct rows engines = {0};

    place_select(local, &query, "DISTINCT engine", "tables");
    draft_add(&query.sql, " WHERE database = ? AND name = ?", local->database, local->table);

    enum millrace_status status = server_query(server, &query, &engines, error);
    if (status == MILLRACE_OK && engines.count == 0)
        status = millrace_fail(error, MILLRACE_BLOCKED,
                               "records have new fields, but the local table %s.%s is missing or "
                               "hidden from the user; name its database in the Distributed engine, "
                               "and GRANT ALTER ADD COLUMN on it",
                               local->database, local->table);
    for (size_t i = 0; i < engines.count && status == MILLRACE_OK; i++) {
        const char *const engine = rows_at(&engines, i)[0].data;

        if (!alter_suffices(engine))
            status = alter_refuse(local->database, local->table, engine, additions, error);
    }
    rows_release(&engines);
    return status;
}

/* Those of the wished-for columns that the local table has on every server that answers. */
static enum millrace_status
read_columns(struct server *server, const struct place *local, const struct wishes *wishes,
             struct rows *columns, struct millrace_error *error)
{
    struct query query = {.action = "read the columns of local tables", .width = COLUMN_WIDTH};

    draft_add(&query.sql, "SELECT name, declarations[1], length(declarations) FROM (");
    place_select(local, &query,
                 "name, min(position) AS place, count() AS servers,"
                 " max(count()) OVER () AS all_servers, groupUniqArray(trimRight("
                 "concat(type, ' ', default_kind, ' ', default_expression))) AS declarations",
                 "columns");
    draft_add(&query.sql,
              " WHERE database = ? AND table = ? GROUP BY name)"
              " WHERE servers = all_servers AND name IN (",
              local->database, local->table);
    for (size_t i = 0; i < wishes->count; i++)
        draft_add(&query.sql, i == 0 ? "?" : ", ?", wishes_at(wishes, i)->name.data);
    draft_add(&query.sql, ") ORDER BY place");
    return server_query(server, &query, columns, error);
}

static enum millrace_status
copy_columns(struct draft *copies, const struct place *local, const struct rows *columns,
             struct millrace_error *error)
{
    for (size_t i = 0; i < columns->count; i++) {
        const struct millrace_text *const cells = rows_at(columns, i);

        if (rows_integer(cells[COLUMN_VARIETIES]) > 1)
            return millrace_fail(error, MILLRACE_BLOCKED,
                                 "the servers of cluster %s differ in the type or default of "
                                 "column \"%s\" of %s.%s; make them agree",
                                 local->cluster, cells[COLUMN_NAME].data, local->database,
                                 local->table);
        alter_begin_addition(copies, cells[COLUMN_NAME].data);
        draft_add(copies, "$", cells[COLUMN_DECLARATION].data);
    }
    return MILLRACE_OK;
}

/* Fills `copies` with the clauses for the Distributed table. */
static enum millrace_status
evolve_local(struct server *server, const struct place *local, const struct wishes *wishes,
             const struct draft *additions, struct draft *copies, struct millrace_error *error)
{
    struct rows columns = {0};
    enum millrace_status status = check_engines(server, local, additions, error);

    if (status == MILLRACE_OK)
        status = alter_table(server, local->database, local->table, additions, error);
    if (status == MILLRACE_OK)
        status = read_columns(server, local, wishes, &columns, error);
    if (status == MILLRACE_OK && columns.count < wishes->count)
        status = millrace_fail(error, MILLRACE_TRANSIENT,
                               "the new columns of %s.%s are not yet on every server of cluster "
                               "%s; if that lasts, check that evolve_cluster has them all",
                               local->database, local->table, local->cluster);
    if (status == MILLRACE_OK)
        status = copy_columns(copies, local, &columns, error);
    rows_release(&columns);
    return status;
}

enum millrace_status
shards_evolve(struct server *server, const struct definition *distributed,
              const struct wishes *wishes, const struct draft *additions,
              struct millrace_error *error)
{
    struct millrace_arena arena = {0};
    struct draft copies = {0};
    struct place local;
    enum millrace_status status =
        place_of_shards(&local, millrace_text_of(distributed->engine_full), &arena)
            ? evolve_local(server, &local, wishes, additions, &copies, error)
            : millrace_fail_memory(error);

    if (status == MILLRACE_OK)
        status = alter_table(server, database_of(server->options, distributed->name),
                             distributed->name.data, &copies, error);
    draft_release(&copies);
    millrace_arena_release(&arena);
    return status;
}
