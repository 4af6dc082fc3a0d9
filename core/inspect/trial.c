/* Each message goes into a batch of its own, which the sink shows and never sends.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect/trial.h"

#include "inspect/advice.h"
#include "inspect/skeleton.h"
#include "report/report.h"

#define MOST_ROUTES 1000

struct route {
    struct millrace_text destination;
    struct tried_table *table; /* NULL if the text names none */
    struct route *next;
};

void
trial_open(struct trial *trial, struct inspection *inspection)
{
    *trial = (struct trial){.inspection = inspection};
    if (inspection->sink_works)
        trial->preview =
            plugin_config_extension(&inspection->config->sink, MILLRACE_EXTENSION_PREVIEW);
    trial->decoder = millrace_json_decoder_new(inspection->chain.host.workspace,
                                               (struct millrace_json_limits){0});
    findings_expect(&inspection->findings, trial->decoder != NULL);
}

void
trial_close(struct trial *trial)
{
    for (struct tried_table *tried = trial->tables; tried != NULL; tried = tried->next) {
        json_decref(tried->unmatched);
        json_decref(tried->new_columns);
        json_decref(tried->skeleton);
    }
    json_decref(trial->skeleton);
    millrace_json_decoder_free(trial->decoder);
    millrace_arena_release(&trial->message_arena);
}

/* The link to the table of this name, or else the one that ends the list. */
static struct tried_table **
find_table(struct trial *trial, const char *name)
{
    struct tried_table **link = &trial->tables;

    while (*link != NULL && strcmp((*link)->table.name, name) != 0)
        link = &(*link)->next;
    return link;
}

static struct tried_table *
read_table(struct trial *trial, const char *destination)
{
    struct inspection *const inspection = trial->inspection;
    struct tried_table read = {.destination = destination};

    read.status = trial->preview->describe(inspection->chain.sink.self, destination,
                                           &inspection->arena, &read.table, &read.error);
    if (read.status == MILLRACE_BAD_RECORD ||
        !findings_expect(&inspection->findings, read.table.name != NULL))
        return NULL;

    struct tried_table **const link = find_table(trial, read.table.name);
    if (*link != NULL)
        return *link;
    read.filled = millrace_arena_array(&inspection->arena, read.table.column_count, sizeof(bool));
    if (read.filled != NULL)
        *link = millrace_arena_alloc(&inspection->arena, sizeof read);
    if (*link == NULL) {
        findings_expect(&inspection->findings, false);
        return NULL;
    }
    read.unmatched = json_object();
    read.new_columns = json_object();
    **link = read;
    return *link;
}

/* NULL if the destination names no table, or there have been too many. */
static struct tried_table *
follow(struct trial *trial, struct millrace_text destination)
{
    struct millrace_arena *const arena = &trial->inspection->arena;

    for (const struct route *route = trial->routes; route != NULL; route = route->next) {
        if (millrace_text_equal(route->destination, destination))
            return route->table;
    }
    if (trial->preview == NULL || trial->route_count == MOST_ROUTES)
        return NULL;

    struct route *const route = millrace_arena_alloc(arena, sizeof *route);
    const char *const name = millrace_arena_copy(arena, destination);
    if (route == NULL || name == NULL) {
        findings_expect(&trial->inspection->findings, false);
        return NULL;
    }
    *route = (struct route){{name, destination.length}, read_table(trial, name), trial->routes};
    trial->routes = route;
    trial->route_count++;
    return route->table;
}

void
trial_expect(struct trial *trial, struct millrace_text destination, bool guessed)
{
    struct tried_table *const tried = follow(trial, destination);

    if (tried == NULL)
        return;
    tried->guessed = guessed && (tried->guessed || !tried->needed);
    tried->needed = true;
}

/* Takes over `value`. */
static bool
set_safely(json_t *object, const char *key, json_t *value)
{
    json_t *const safe = report_text(key);
    const bool set = json_object_set_new(object, json_string_value(safe), value) == 0;

    json_decref(safe);
    return set;
}

static void
count_rows(struct trial *trial, const struct millrace_rows *rows)
{
    struct tried_table *const tried = *find_table(trial, rows->table.name);
    bool counted = true;

    if (tried == NULL || tried->table.column_count != rows->table.column_count)
        return;
    tried->needed = true;
    tried->rows += rows->count;
    for (size_t i = 0; i < rows->table.column_count; i++)
        tried->filled[i] = tried->filled[i] || rows->filled[i];
    for (size_t i = 0; counted && i < rows->unmatched.count; i++)
        counted = set_safely(tried->unmatched, rows->unmatched.items[i], json_true());
    for (size_t i = 0; counted && i < rows->new_columns.count; i++)
        counted = set_safely(tried->new_columns, rows->new_columns.items[i].key,
                             report_text(rows->new_columns.items[i].value));
    if (counted && rows->caveat != NULL && tried->caveat == NULL) {
        tried->caveat =
            millrace_arena_copy(&trial->inspection->arena, millrace_text_of(rows->caveat));
        counted = tried->caveat != NULL;
    }
    findings_expect(&trial->inspection->findings, counted);
}

/* Returns whether one of the records is for a table that is known to hold the pipeline up. */
static bool
note_records(struct trial *trial, const struct millrace_record *records)
{
    bool blocked = false;

    for (const struct millrace_record *record = records; record != NULL; record = record->next) {
        struct tried_table *const tried = follow(trial, record->destination);
        const bool readable = tried != NULL && tried->status == MILLRACE_OK;

        blocked = blocked || (tried != NULL && !readable && tried->needed);
        findings_expect(&trial->inspection->findings,
                        trial->decoder != NULL &&
                            skeleton_add(readable ? &tried->skeleton : &trial->skeleton,
                                         &record->value, trial->decoder));
    }
    return blocked;
}

static void
note_failure(struct trial *trial, struct result *result)
{
    for (const struct millrace_record *record = result->outcome.records; record != NULL;
         record = record->next) {
        struct tried_table *const tried = follow(trial, record->destination);

        /* A sink may take a missing table for the fault of the record. */
        if (tried == NULL ||
            (tried->status != MILLRACE_OK && result->status == MILLRACE_BAD_RECORD))
            continue;
        tried->needed = true;
        result->lacks_table = result->lacks_table || tried->status != MILLRACE_OK;
    }
}

static enum millrace_status
show(struct trial *trial, bool with_cells, struct result *result)
{
    const struct instance *const sink = &trial->inspection->chain.sink;
    void *const batch = sink->plugin->sink->new_batch(sink->self);

    if (batch == NULL)
        return millrace_fail_memory(&result->objection.error);

    enum millrace_status status =
        inspection_append(trial->inspection, batch, result->outcome.records, &result->objection);
    if (status == MILLRACE_OK)
        status = trial->preview->show(sink->self, batch, with_cells, &trial->message_arena,
                                      &result->rows, &result->objection.error);
    sink->plugin->sink->free_batch(sink->self, batch);
    return status;
}

void
trial_run(struct trial *trial, const struct millrace_message *message, bool with_cells,
          struct result *result)
{
    millrace_arena_reset(&trial->message_arena);
    *result = (struct result){0};
    result->status =
        inspection_prepare(trial->inspection, message, &result->outcome, &result->objection);
    if (result->status != MILLRACE_OK)
        result->outcome = (struct outcome){0};
    if (result->outcome.records == NULL)
        return;

    const bool blocked = note_records(trial, result->outcome.records);
    if (trial->preview == NULL)
        return;
    result->status = blocked ? MILLRACE_BLOCKED : show(trial, with_cells, result);
    if (result->status != MILLRACE_OK) {
        result->rows = NULL;
        note_failure(trial, result);
    }
    for (const struct millrace_rows *rows = result->rows; rows != NULL; rows = rows->next)
        count_rows(trial, rows);
}

json_t *
tried_table_unfilled(const struct tried_table *tried)
{
    json_t *const unfilled = json_object();

    for (size_t i = 0; tried->rows > 0 && i < tried->table.column_count; i++) {
        const struct millrace_column *const column = &tried->table.columns[i];

        if (!tried->filled[i] && !column->computed &&
            !set_safely(unfilled, column->name, report_text(column->fallback))) {
            json_decref(unfilled);
            return NULL;
        }
    }
    return unfilled;
}

/* Adds a finding that lists the keys of `names`, unless there are none. */
static void
list_names(struct trial *trial, const struct tried_table *tried, enum millrace_verdict verdict,
           const char *what, json_t *names, const char *remedy)
{
    struct findings *const findings = &trial->inspection->findings;
    struct millrace_buffer list = {0};

    if (json_object_size(names) > 0 && findings_expect(findings, append_keys(&list, names)))
        findings_add(findings, verdict, "columns", "%s %s: %s%s", what, tried->table.name,
                     list.data, remedy);
    millrace_buffer_release(&list);
}

static void
judge_unfilled(struct trial *trial, const struct tried_table *tried)
{
    json_t *const blank = tried_table_unfilled(tried);
    json_t *const defaulted = json_object();

    findings_expect(&trial->inspection->findings, blank != NULL && defaulted != NULL);
    for (size_t i = 0; i < tried->table.column_count; i++) {
        const char *const name = tried->table.columns[i].name;

        if (tried->table.columns[i].has_expression && json_object_del(blank, name) == 0)
            (void)json_object_set(defaulted, name, json_true());
    }
    list_names(trial, tried, MILLRACE_VERDICT_WARNING, "unfilled columns of", blank,
               "; if more messages (--count) fill them no better, rename the fields that are meant "
               "for them, or give them a DEFAULT");
    list_names(trial, tried, MILLRACE_VERDICT_OK, "columns left to their DEFAULT in", defaulted,
               "");
    json_decref(defaulted);
    json_decref(blank);
}

void
trial_judge(struct trial *trial, const struct tried_table *tried)
{
    struct findings *const findings = &trial->inspection->findings;

    if (tried->status != MILLRACE_OK) {
        findings_add(findings, tried->guessed ? MILLRACE_VERDICT_WARNING : MILLRACE_VERDICT_FAULT,
                     "table", "%s%s", tried->guessed ? "unless a transform routes elsewhere, " : "",
                     tried->error.message);
        return;
    }
    findings_add(findings, MILLRACE_VERDICT_OK, "table", "%s has %zu column%s", tried->table.name,
                 tried->table.column_count, plural(tried->table.column_count));
    list_names(trial, tried, MILLRACE_VERDICT_WARNING, "unmatched fields, ignored by",
               tried->unmatched, "; add columns to keep them");
    list_names(trial, tried, MILLRACE_VERDICT_OK, "columns that will be added to",
               tried->new_columns, "");
    judge_unfilled(trial, tried);
    (void)advise_on_table(trial->inspection, &tried->table, tried->filled, tried->skeleton);
    if (tried->caveat != NULL)
        findings_add(findings, MILLRACE_VERDICT_WARNING, "preview", "%s", tried->caveat);
}
