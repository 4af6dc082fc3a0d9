/* Under keeper_map_strict_mode an INSERT only creates, and an UPDATE writes each row on condition
 * that Keeper still has the version that it read. Together with a throwIf on what was read, that
 * is a compare-and-set. Either is one transaction in Keeper.
 * SPDX-License-Identifier: Apache-2.0 */
#include "table.h"

#include "../cluster/ddl.h"
#include "../failure.h"

#define STRICTLY "&keeper_map_strict_mode=1&async_insert=0"
#define CODE_THROW_IF 395

static void
add_table(struct draft *sql, const struct options *options)
{
    draft_add(sql, "#.#", options->database, options->state_table);
}

static enum millrace_status
run(struct server *server, struct query *query, struct rows *rows, struct millrace_error *error)
{
    const enum millrace_status status = server_query(server, query, rows, error);
    struct draft grant = {0};

    if (server->last_code != CODE_ACCESS_DENIED)
        return status;
    draft_add(&grant, "SELECT, INSERT, ALTER UPDATE ON ");
    add_table(&grant, server->options);
    return server_demand_grant(server, &grant, "the user may not keep the state table", error);
}

static enum millrace_status
create_table(struct server *server, struct millrace_error *error)
{
    const struct options *const options = server->options;
    struct query query = {.action = "create the state table"};

    draft_add(&query.sql, "CREATE TABLE IF NOT EXISTS ");
    add_table(&query.sql, options);
    ddl_add_cluster(&query.sql, options->state_cluster);
    draft_add(&query.sql,
              " (`key` String, minOffset Int64, maxOffset Int64, state String)"
              " ENGINE = KeeperMap(?) PRIMARY KEY `key`",
              options->state_path);

    const enum millrace_status status = ddl_run(server, &query, "state_cluster", error);
    if (status == MILLRACE_BLOCKED && strstr(error->message, "keeper_map_path_prefix") != NULL)
        return millrace_fail(error, status,
                             "%s has KeeperMap switched off; give the server a Keeper and a "
                             "keeper_map_path_prefix, or set ledger = \"offsets\" "
                             "(exactlyOnce=false), which is exactly-once without them",
                             server_endpoint(server)->address.label);
    return status;
}

static enum millrace_status
look_for_table(struct server *server, bool *exists, struct millrace_error *error)
{
    const struct options *const options = server->options;
    struct query query = {.action = "look for the state table", .width = 1};
    struct rows rows = {0};

    draft_add(&query.sql, "SELECT engine FROM system.tables WHERE database = ? AND name = ?",
              options->database, options->state_table);

    enum millrace_status status = server_query(server, &query, &rows, error);
    *exists = rows.count > 0;
    if (*exists && strcmp(rows_at(&rows, 0)[0].data, "KeeperMap") != 0)
        status = millrace_fail(error, MILLRACE_BLOCKED,
                               "the state table %s.%s is a %s, not a KeeperMap; drop it, or give "
                               "state_table (zkDatabase) another name",
                               options->database, options->state_table, rows_at(&rows, 0)[0].data);
    rows_release(&rows);
    return status;
}

enum millrace_status
state_table_find(struct server *server, bool create, bool *exists, struct millrace_error *error)
{
    enum millrace_status status = look_for_table(server, exists, error);

    if (status == MILLRACE_OK && !*exists && create) {
        status = create_table(server, error);
        *exists = status == MILLRACE_OK;
    }
    return status;
}

static void
add_keys(struct draft *sql, const struct state_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        draft_add(sql, i == 0 ? "?" : ",?", rows[i].key);
}

static void
add_key_test(struct draft *sql, const struct state_row *rows, size_t count)
{
    draft_add(sql, "`key` IN (");
    add_keys(sql, rows, count);
    draft_add(sql, ")");
}

/* Which of the rows the server has before it, from 1. */
static void
add_place(struct draft *sql, const struct state_row *rows, size_t count)
{
    draft_add(sql, "indexOf([");
    add_keys(sql, rows, count);
    draft_add(sql, "], `key`)");
}

static void
add_tuples(struct draft *sql, const struct state_row *rows, size_t count, bool wanted)
{
    for (size_t i = 0; i < count; i++) {
        const struct state_values *const values = wanted ? &rows[i].wanted : &rows[i].now;

        draft_add(sql, i == 0 ? "(?," : ",(?,", rows[i].key);
        draft_add_number(sql, values->minimum);
        draft_add(sql, ",");
        draft_add_number(sql, values->maximum);
        draft_add(sql, ",?)", values->state);
    }
}

enum millrace_status
state_table_select(struct server *server, struct state_row *rows, size_t count,
                   struct millrace_arena *arena, struct millrace_error *error)
{
    struct query query = {.action = "read the state table", .width = 4};
    struct rows answer = {0};

    if (count == 0)
        return MILLRACE_OK;
    draft_add(&query.sql, "SELECT ");
    add_place(&query.sql, rows, count);
    draft_add(&query.sql, ", minOffset, maxOffset, state FROM ");
    add_table(&query.sql, server->options);
    draft_add(&query.sql, " WHERE ");
    add_key_test(&query.sql, rows, count);

    enum millrace_status status = run(server, &query, &answer, error);
    for (size_t i = 0; status == MILLRACE_OK && i < answer.count; i++) {
        const struct millrace_text *const cells = rows_at(&answer, i);
        const int64_t place = rows_integer(cells[0]);
        const struct state_values values = {rows_integer(cells[1]), rows_integer(cells[2]),
                                            millrace_arena_copy(arena, cells[3])};

        if (values.state == NULL)
            status = millrace_fail_memory(error);
        else if (place < 1 || (uint64_t)place > count)
            status = millrace_fail(error, MILLRACE_BLOCKED,
                                   "the state table gave a row that was not asked for; check that "
                                   "url names ClickHouse's HTTP interface");
        else
            rows[place - 1].now = values;
    }
    rows_release(&answer);
    return status;
}

static bool
lost_race(const struct server *server, const struct millrace_error *error)
{
    return server->last_code == CODE_THROW_IF ||
           (server->last_code != 0 && (strstr(error->message, "(Node exists)") != NULL ||
                                       strstr(error->message, "(Bad version)") != NULL));
}

static enum millrace_status
run_write(struct server *server, struct query *query, struct millrace_error *error)
{
    struct rows answer = {0};

    draft_add(&query->parameters, STRICTLY);

    enum millrace_status status = run(server, query, &answer, error);
    if (status != MILLRACE_OK && lost_race(server, error))
        status = millrace_fail(error, MILLRACE_TRANSIENT,
                               "someone else has written to the state table, as a former owner of "
                               "the partitions may; starting again from what it holds");
    rows_release(&answer);
    return status;
}

enum millrace_status
state_table_insert(struct server *server, const struct state_row *rows, size_t count,
                   struct millrace_error *error)
{
    struct query query = {.action = "add to the state table"};

    if (count == 0)
        return MILLRACE_OK;
    draft_add(&query.sql, "INSERT INTO ");
    add_table(&query.sql, server->options);
    draft_add(&query.sql, " (`key`, minOffset, maxOffset, state) VALUES ");
    add_tuples(&query.sql, rows, count, true);
    return run_write(server, &query, error);
}

enum column {
    COLUMN_MINIMUM,
    COLUMN_MAXIMUM,
    COLUMN_STATE
};

static void
add_assignment(struct draft *sql, enum column column, const struct state_row *rows, size_t count)
{
    static const char *const names[] = {
        [COLUMN_MINIMUM] = "minOffset", [COLUMN_MAXIMUM] = "maxOffset", [COLUMN_STATE] = "state"};

    draft_add(sql, "$ = arrayElement([", names[column]);
    for (size_t i = 0; i < count; i++) {
        const struct state_values *const wanted = &rows[i].wanted;

        draft_add(sql, i == 0 ? "" : ",");
        if (column == COLUMN_STATE)
            draft_add(sql, "?", wanted->state);
        else
            draft_add_number(sql, column == COLUMN_MINIMUM ? wanted->minimum : wanted->maximum);
    }
    draft_add(sql, "]::Array($), ", column == COLUMN_STATE ? "String" : "Int64");
    add_place(sql, rows, count);
    draft_add(sql, column == COLUMN_STATE ? ")" : "), ");
}

enum millrace_status
state_table_update(struct server *server, const struct state_row *rows, size_t count,
                   struct millrace_error *error)
{
    struct query query = {.action = "update the state table"};
    struct draft *const sql = &query.sql;

    if (count == 0)
        return MILLRACE_OK;
    draft_add(sql, "ALTER TABLE ");
    add_table(sql, server->options);
    draft_add(sql, " UPDATE ");
    add_assignment(sql, COLUMN_MINIMUM, rows, count);
    add_assignment(sql, COLUMN_MAXIMUM, rows, count);
    add_assignment(sql, COLUMN_STATE, rows, count);
    draft_add(sql, " WHERE ");
    add_key_test(sql, rows, count);
    /* A server that scans the table may put other rows to this test too. */
    draft_add(sql, " AND throwIf(");
    add_key_test(sql, rows, count);
    draft_add(sql, " AND (`key`, minOffset, maxOffset, state) NOT IN (");
    add_tuples(sql, rows, count, false);
    draft_add(sql, ")) = 0");
    return run_write(server, &query, error);
}
