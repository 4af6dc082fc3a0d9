/* The rest of a CREATE TABLE: its cluster, engine, sorting key and deduplication window.
 * SPDX-License-Identifier: Apache-2.0 */
#include "design.h"

enum {
    FACT_FAR_YEAR,
    FACT_CLOUD,
    FACT_CLUSTER,
    FACT_REPLICA_MACRO,
    FACT_SHARD_MACRO,
    FACT_COUNT
};

/* Of the clusters that hold this server and others, that of the macro comes first. Older releases
 * come with some for their own tests. */
static const char facts_query[] =
    "SELECT toYear(fromUnixTimestamp64Milli(toInt64(253402300799000), 'UTC')),"
    " (SELECT count() FROM system.settings WHERE name = 'cloud_mode' AND value = '1'),"
    " ifNull((SELECT any(cluster) FROM (SELECT cluster FROM system.clusters"
    " WHERE NOT startsWith(cluster, 'test_') AND NOT startsWith(cluster, 'all_groups.')"
    " AND cluster NOT IN (SELECT name FROM system.databases WHERE engine = 'Replicated')"
    " GROUP BY cluster HAVING count() > 1 AND (max(is_local) OR cluster IN (SELECT substitution"
    " FROM system.macros WHERE macro = 'cluster')) ORDER BY cluster IN (SELECT substitution"
    " FROM system.macros WHERE macro = 'cluster') DESC, cluster LIMIT 1)), ''),"
    " (SELECT count() FROM system.macros WHERE macro = 'replica'),"
    " (SELECT count() FROM system.macros WHERE macro = 'shard')";

enum millrace_status
setting_read(struct setting *setting, struct server *server, struct millrace_error *error)
{
    struct query databases = {.action = "list the databases of ClickHouse", .width = 2};
    struct query facts = {.action = "tell whether ClickHouse is a cluster", .width = FACT_COUNT};

    draft_add(&databases.sql, "SELECT name, engine FROM system.databases");

    enum millrace_status status = server_query(server, &databases, &setting->databases, error);
    if (status != MILLRACE_OK)
        return status;
    draft_add(&facts.sql, "$", facts_query);
    status = server_query(server, &facts, &setting->facts, error);
    if (status != MILLRACE_OK || setting->facts.count != 1)
        return status;

    const struct millrace_text *const cells = setting->facts.cells;
    setting->far_timestamps = rows_integer(cells[FACT_FAR_YEAR]) == 9999;
    setting->shared = rows_integer(cells[FACT_CLOUD]) > 0;
    setting->has_shard_macro = rows_integer(cells[FACT_SHARD_MACRO]) > 0;
    if (!setting->shared && cells[FACT_CLUSTER].length > 0 &&
        rows_integer(cells[FACT_REPLICA_MACRO]) > 0)
        setting->cluster = server->options->evolve_cluster != NULL ? server->options->evolve_cluster
                                                                   : cells[FACT_CLUSTER].data;
    return MILLRACE_OK;
}

void
setting_release(struct setting *setting)
{
    rows_release(&setting->databases);
    rows_release(&setting->facts);
}

/* NULL if it is not known to exist. */
static const char *
database_engine(const struct drawing *drawing)
{
    const struct rows *const databases = &drawing->setting->databases;
    const char *const name = database_of(drawing->options, drawing->outline->name);

    for (size_t i = 0; i < databases->count; i++) {
        if (strcmp(rows_at(databases, i)[0].data, name) == 0)
            return rows_at(databases, i)[1].data;
    }
    return NULL;
}

static bool
in_replicated_database(const struct drawing *drawing)
{
    const char *const engine = database_engine(drawing);

    return engine != NULL && strcmp(engine, "Replicated") == 0;
}

static bool
begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool
is_on_cluster(const struct drawing *drawing)
{
    const char *const engine = drawing->choices->engine;

    return drawing->setting->cluster != NULL && !in_replicated_database(drawing) &&
           (engine == NULL || begins_with(engine, "Replicated"));
}

void
drawing_begin(struct drawing *drawing)
{
    const char *const database = database_of(drawing->options, drawing->outline->name);

    draft_add(&drawing->sql, "CREATE TABLE #.#", database, drawing->outline->name.data);
    if (is_on_cluster(drawing))
        draft_add(&drawing->sql, " ON CLUSTER ?", drawing->setting->cluster);
    draft_add(&drawing->sql, "\n(\n");
    if (drawing->setting->databases.count > 0 && database_engine(drawing) == NULL)
        draft_add(drawing_note(drawing),
                  "its database does not exist, or the user may not see it; first run CREATE "
                  "DATABASE #",
                  database);
}

/* Arguments that the user has written stand as they are. */
static void
write_engine(const struct drawing *drawing, struct draft *engine)
{
    const struct options *const options = drawing->options;
    const struct setting *const setting = drawing->setting;
    const char *const chosen = drawing->choices->engine;
    const bool replicated =
        !setting->shared && (setting->cluster != NULL || in_replicated_database(drawing));
    struct draft arguments = {0};

    if (chosen != NULL)
        draft_add(engine, "$", chosen);
    else
        draft_add(engine, "$$MergeTree", replicated ? "Replicated" : "",
                  drawing->versioned ? "Replacing" : "");
    if (strpbrk(draft_string(engine), "( ") != NULL)
        return;
    if (is_on_cluster(drawing))
        draft_add(&arguments, "'/clickhouse/tables/${database}/{table}', '{replica}'",
                  setting->has_shard_macro ? "{shard}/" : "");
    if (drawing->versioned && strstr(draft_string(engine), "Replacing") != NULL)
        draft_add(&arguments, "$#, #", arguments.text.length > 0 ? ", " : "",
                  options->debezium_version_column, options->debezium_deleted_column);
    if (arguments.text.length > 0)
        draft_add(engine, "($)", draft_string(&arguments));
    engine->failed = engine->failed || arguments.failed;
    draft_release(&arguments);
}

static bool
merges_rows(const char *engine)
{
    static const char *const kinds[] = {"Replacing", "Summing", "Aggregating", "Collapsing",
                                        "Coalescing"};

    for (size_t i = 0; i < MILLRACE_COUNT(kinds); i++) {
        if (strstr(engine, kinds[i]) != NULL)
            return true;
    }
    return false;
}

/* Such an engine keeps one row for each key, so a poor guess would lose rows. */
static const char *
choose_identity(struct drawing *drawing)
{
    if (drawing->key_columns.text.length > 0)
        return draft_string(&drawing->key_columns);

    const bool has_id = drawing->id_column.text.length > 0;
    if (!has_id && (drawing->versioned || drawing->all_sortable.text.length == 0))
        return NULL;
    draft_add(drawing_note(drawing),
              "the engine keeps one row for each sorting key, and that key is a guess; if it does "
              "not identify a row, name one that does with --order-by");
    return draft_string(has_id ? &drawing->id_column : &drawing->all_sortable);
}

static const char *
choose_order(struct drawing *drawing, const char *engine)
{
    if (drawing->choices->order_by != NULL)
        return drawing->choices->order_by;
    if (merges_rows(engine))
        return choose_identity(drawing);
    return draft_string(&drawing->time_column);
}

/* Whether the key may name a Nullable column. A false alarm only adds a setting. */
static bool
has_nullable_key(const struct drawing *drawing, const char *order)
{
    const struct sketch *const record = drawing->outline->record;

    for (const struct sketch *field = record->fields; field != NULL; field = field->next) {
        if (field->name.length > 0 && strcasestr(order, field->name.data) != NULL &&
            (sketch_is_nullable(field, record) || field->family == FAMILY_NONE))
            return true;
    }
    return false;
}

static enum millrace_status
add_clauses(struct drawing *drawing, const char *engine, struct millrace_error *error)
{
    struct draft *const sql = &drawing->sql;
    const char *separator = strcasestr(engine, "SETTINGS ") != NULL ? ", " : "\nSETTINGS ";

    if (strcasestr(engine, "ORDER BY") == NULL) {
        const char *const order = choose_order(drawing, engine);

        if (order == NULL)
            return millrace_fail(error, MILLRACE_INVALID,
                                 "nothing tells which columns of %s identify a row; name them with "
                                 "--order-by, or give the pipeline a key converter",
                                 drawing->outline->name.data);
        if (order[0] == '\0')
            draft_add(sql, "\nORDER BY tuple()");
        else
            draft_add(sql, strchr(order, ',') != NULL ? "\nORDER BY ($)" : "\nORDER BY $", order);
        if (order != draft_string(&drawing->time_column) && has_nullable_key(drawing, order)) {
            draft_add(sql, "$allow_nullable_key = 1", separator);
            separator = ", ";
        }
    }
    if (!begins_with(engine, "Replicated") && !begins_with(engine, "Shared") &&
        !drawing->setting->shared && strstr(engine, "deduplication_window") == NULL) {
        draft_add(sql, "$non_replicated_deduplication_window = ", separator);
        draft_add_number(sql, RECOMMENDED_WINDOW);
    }
    return MILLRACE_OK;
}

enum millrace_status
drawing_finish(struct drawing *drawing, struct millrace_error *error)
{
    struct draft engine = {0};
    enum millrace_status status = MILLRACE_OK;

    write_engine(drawing, &engine);
    draft_add(&drawing->sql, "\n)\nENGINE = $", draft_string(&engine));
    if (strstr(draft_string(&engine), "MergeTree") != NULL)
        status = add_clauses(drawing, draft_string(&engine), error);
    else if (engine_kind(draft_string(&engine)) != ENGINE_NULL)
        draft_add(drawing_note(drawing),
                  "only tables of the MergeTree family can be filled exactly once");
    draft_add(&drawing->sql, ";");
    drawing->sql.failed = drawing->sql.failed || engine.failed;
    draft_release(&engine);
    return status;
}
