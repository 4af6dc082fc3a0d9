/* Sorting records by their tables, and turning what was seen of each into a blueprint.
 * SPDX-License-Identifier: Apache-2.0 */
#include "design.h"

#include "../debezium/version.h"

#include <millrace/json.h>

#include <stdlib.h>

#define MOST_TABLES 1000
#define MOST_LINE_BYTES ((size_t)4 << 20)

struct design {
    struct sink *sink;
    struct sketchbook book;
    struct index by_name;
    struct outline *outlines; /* in the order first seen */
    struct outline **end;
    struct destination destination;
    struct millrace_json_decoder *decoder;
};

static void *
new_draft(void *self)
{
    struct sink *const sink = self;
    struct design *const design = calloc(1, sizeof *design);

    if (design == NULL)
        return NULL;
    design->sink = sink;
    design->end = &design->outlines;
    design->decoder =
        millrace_json_decoder_new(sink->server.host->workspace, (struct millrace_json_limits){0});
    if (design->decoder != NULL)
        return design;
    free(design);
    return NULL;
}

static void
free_draft(void *draft)
{
    struct design *const design = draft;
    struct outline *outline = NULL;

    while ((outline = index_take(&design->by_name)) != NULL)
        millrace_buffer_release(&outline->lines);
    sketchbook_release(&design->book);
    millrace_buffer_release(&design->destination.name);
    millrace_json_decoder_free(design->decoder);
    free(design);
}

/* NULL with the error and `status` set. */
static struct outline *
find_outline(struct design *design, const struct millrace_record *record,
             enum millrace_status *status, struct millrace_error *error)
{
    *status = routes_follow(&design->sink->tables.routes, record->destination, &design->destination,
                            error);
    if (*status != MILLRACE_OK)
        return NULL;

    const struct millrace_text name = millrace_buffer_text(&design->destination.name);
    struct outline *outline = index_find(&design->by_name, name);
    if (outline != NULL)
        return outline;
    if (design->by_name.count == MOST_TABLES) {
        *status = millrace_fail(error, MILLRACE_BAD_RECORD,
                                "the records are routed to more than %d tables; check what routes "
                                "them",
                                MOST_TABLES);
        return NULL;
    }

    outline = millrace_arena_array(&design->book.arena, 1, sizeof *outline);
    if (outline != NULL) {
        outline->name =
            (struct millrace_text){millrace_arena_copy(&design->book.arena, name), name.length};
        outline->record = sketchbook_add(&design->book);
    }
    if (outline == NULL || outline->name.data == NULL || outline->record == NULL ||
        !index_add(&design->by_name, &outline->name)) {
        *status = millrace_fail_memory(error);
        return NULL;
    }
    *design->end = outline;
    design->end = &outline->next;
    return outline;
}

/* Keys. */

static bool
is_text(const struct millrace_value *value)
{
    return value->type == MILLRACE_TYPE_STRING || value->type == MILLRACE_TYPE_BYTES;
}

static const struct millrace_field *
field_named(const struct millrace_shape *shape, const char *name)
{
    const uint32_t index = millrace_shape_find(shape, millrace_text_of(name));

    return index != MILLRACE_NO_FIELD ? &shape->fields[index] : NULL;
}

/* A key that no converter has read may yet be JSON, and in Connect's envelope. */
static struct millrace_value
open_key(struct design *design, const struct millrace_record *record)
{
    const struct millrace_value key = millrace_value_plain(record->key);
    struct millrace_value parsed;
    struct millrace_error ignored;

    if (!is_text(&key) ||
        millrace_json_decode(design->decoder, millrace_value_text(&key), &parsed, &ignored) !=
            MILLRACE_OK ||
        parsed.type != MILLRACE_TYPE_STRUCT)
        return key;

    const struct millrace_shape *const shape = parsed.as.structure->shape;
    const struct millrace_field *const payload = field_named(shape, "payload");
    return payload != NULL && field_named(shape, "schema") != NULL
               ? parsed.as.structure->fields[payload - shape->fields]
               : parsed;
}

static bool
reads_alike(const struct millrace_value *a, const struct millrace_value *b)
{
    struct millrace_value left = millrace_value_plain(*a);
    struct millrace_value right = millrace_value_plain(*b);
    struct millrace_buffer texts[2] = {{0}};
    const bool alike =
        left.type < MILLRACE_TYPE_ARRAY && millrace_value_write(&texts[0], &left) &&
        millrace_value_write(&texts[1], &right) &&
        millrace_text_equal(millrace_buffer_text(&texts[0]), millrace_buffer_text(&texts[1]));

    millrace_buffer_release(&texts[0]);
    millrace_buffer_release(&texts[1]);
    return alike;
}

static void
note_key(struct design *design, struct sketch *sketch, const struct millrace_record *record,
         const struct millrace_struct *row)
{
    const struct millrace_value key = open_key(design, record);

    if (!millrace_value_is_set(&key))
        return;
    sketch->times_key++;
    for (uint32_t i = 0; i < row->shape->count; i++) {
        const struct millrace_text name = row->shape->fields[i].name;
        struct sketch *const field = index_find(&sketch->by_name, name);

        if (field == NULL)
            continue;
        if (key.type != MILLRACE_TYPE_STRUCT) {
            field->times_key += reads_alike(&row->fields[i], &key) ? 1 : 0;
            continue;
        }

        const uint32_t index = millrace_shape_find(key.as.structure->shape, name);
        if (index != MILLRACE_NO_FIELD &&
            key.as.structure->fields[index].type != MILLRACE_TYPE_ABSENT)
            field->times_key++;
    }
}

/* Records. */

static enum millrace_status
observe_row(struct design *design, const struct millrace_record *record,
            const struct millrace_value *row, uint32_t version_bits, struct millrace_error *error)
{
    enum millrace_status status = MILLRACE_OK;

    if (row->type != MILLRACE_TYPE_STRUCT && row->type != MILLRACE_TYPE_MAP)
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "%s is not a record with fields; give it a field's name with the "
                             "hoist-field transform",
                             millrace_value_excerpt(row).text);

    struct outline *const outline = find_outline(design, record, &status, error);
    if (outline == NULL)
        return status;
    if (!sketch_observe(&design->book, outline->record, row, record->workspace->generation))
        return millrace_fail_memory(error);
    if (row->type == MILLRACE_TYPE_STRUCT)
        note_key(design, outline->record, record, row->as.structure);
    if (version_bits > outline->version_bits)
        outline->version_bits = version_bits;
    return MILLRACE_OK;
}

static enum millrace_status
observe_change(struct design *design, const struct millrace_record *record,
               struct millrace_error *error)
{
    struct debezium *const debezium = design->sink->tables.debezium;
    struct change change;
    struct version version = {{0}};
    enum millrace_status status = debezium_read(debezium, record, &change, error);

    if (status != MILLRACE_OK || change.operation == OPERATION_NONE)
        return status;

    const enum database database = source_database(debezium, &change);
    const uint32_t room = database == DATABASE_SQL_SERVER ? 128 : 64;
    status = version_of(debezium, &change, database, room, &version, error);
    if (status != MILLRACE_OK)
        return status;

    const uint32_t width = version_width(&version);
    return observe_row(design, record,
                       change.operation == OPERATION_DELETE ? &change.before : &change.after,
                       width > room ? width : room, error);
}

static const struct millrace_shape *
inner_shape(const struct millrace_shape *shape, const char *name)
{
    const struct millrace_field *const field = field_named(shape, name);

    return field != NULL && field->schema != NULL ? field->schema->shape : NULL;
}

static enum millrace_status
observe_schema(struct design *design, const struct millrace_record *record,
               struct millrace_error *error)
{
    const struct millrace_shape *shape =
        record->value.type == MILLRACE_TYPE_STRUCT ? record->value.as.structure->shape : NULL;
    const struct millrace_shape *const source = shape != NULL ? inner_shape(shape, "source") : NULL;
    enum millrace_status status = MILLRACE_OK;

    if (shape != NULL && design->sink->options.debezium)
        shape = inner_shape(shape, "after");
    if (shape == NULL)
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "the topic's schema describes no row; produce a message to go by");

    struct outline *const outline = find_outline(design, record, &status, error);
    if (outline == NULL)
        return status;
    if (source != NULL && field_named(source, "commit_lsn") != NULL)
        outline->version_bits = 128;
    return sketch_declare(&design->book, outline->record, shape) ? MILLRACE_OK
                                                                 : millrace_fail_memory(error);
}

static enum millrace_status
observe_text(struct design *design, const struct millrace_record *record,
             struct millrace_error *error)
{
    const struct millrace_text text = millrace_value_text(&record->value);
    enum millrace_status status = MILLRACE_OK;

    if (design->sink->options.insert_format == FORMAT_JSON) {
        struct millrace_value rows;

        status = millrace_json_decode_records(design->decoder, text, &rows, error);
        for (uint32_t i = 0; status == MILLRACE_OK && i < rows.length; i++)
            status = observe_row(design, record, &rows.as.items[i], 0, error);
        return status;
    }

    struct outline *const outline = find_outline(design, record, &status, error);
    if (outline == NULL || text.length == 0 ||
        outline->lines.length + text.length > MOST_LINE_BYTES)
        return status;
    if (!millrace_buffer_append(&outline->lines, text.data, text.length) ||
        !millrace_buffer_append_string(&outline->lines,
                                       text.data[text.length - 1] == '\n' ? "" : "\n"))
        return millrace_fail_memory(error);
    return MILLRACE_OK;
}

static enum millrace_status
observe(void *draft, const struct millrace_record *record, bool declared,
        struct millrace_error *error)
{
    struct design *const design = draft;
    const struct options *const options = &design->sink->options;
    const struct millrace_value value = millrace_value_plain(record->value);

    if (declared)
        return observe_schema(design, record, error);
    if (options->debezium)
        return observe_change(design, record, error);
    if (options->insert_format == FORMAT_NATIVE)
        return observe_row(design, record, &value, 0, error);
    if (!is_text(&record->value))
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "insert_format takes text; use the string or bytes converter");
    return observe_text(design, record, error);
}

/* Blueprints. */

/* The server parses such text, so it is the one to say what is in it. */
static enum millrace_status
add_columns_of_lines(struct server *server, struct drawing *drawing, struct millrace_error *error)
{
    const struct options *const options = drawing->options;
    struct query query = {.action = "have the columns of the text inferred", .width = 2};
    struct rows rows = {0};

    for (size_t i = 0; i < options->settings.count; i++) {
        const struct millrace_pair *const setting = &options->settings.items[i];

        if (strstr(setting->key, "format") != NULL)
            draft_parameter(&query.parameters, setting->key, setting->value);
    }
    draft_add(&query.parameters, "&describe_compact_output=1&print_pretty_type_names=0"
                                 "&input_format_csv_detect_header=0"
                                 "&input_format_tsv_detect_header=0");
    draft_add(&query.sql, "DESCRIBE format($, ?)",
              options->insert_format == FORMAT_CSV ? "CSV" : "TSV",
              drawing->outline->lines.length > 0 ? drawing->outline->lines.data : "");

    const enum millrace_status status = server_query(server, &query, &rows, error);
    for (size_t i = 0; i < rows.count; i++)
        draft_add(&drawing->sql, "$    # $", i > 0 ? ",\n" : "", rows_at(&rows, i)[0].data,
                  rows_at(&rows, i)[1].data);
    draft_add(drawing_note(drawing),
              "the text fills columns by their order, so rename them freely");
    rows_release(&rows);
    return status;
}

static enum millrace_status
draw(struct server *server, struct drawing *drawing, struct millrace_error *error)
{
    const int format = drawing->options->insert_format;
    enum millrace_status status = MILLRACE_OK;

    drawing_begin(drawing);
    if (format == FORMAT_CSV || format == FORMAT_TSV)
        status = add_columns_of_lines(server, drawing, error);
    else if (!drawing_add_columns(drawing))
        status = millrace_fail(error, MILLRACE_BLOCKED,
                               "the records for %s have no field that could be a column; see what "
                               "they hold with `millrace preview`",
                               drawing->outline->name.data);
    return status == MILLRACE_OK ? drawing_finish(drawing, error) : status;
}

/* Releases the drawing. NULL if memory has run out. */
static struct millrace_blueprint *
keep_drawing(struct drawing *drawing, struct millrace_arena *arena)
{
    struct millrace_blueprint *const blueprint = millrace_arena_array(arena, 1, sizeof *blueprint);
    const char **const notes = millrace_arena_array(arena, drawing->note_count, sizeof *notes);
    struct draft *const lists[] = {&drawing->key_columns, &drawing->id_column,
                                   &drawing->time_column, &drawing->all_sortable};
    const struct millrace_text name = drawing->outline->name;
    const char *const statement = draft_keep(&drawing->sql, arena);
    struct draft label = {0};

    draft_add(&label, "$.$", database_of(drawing->options, name), name.data);

    const char *const table = draft_keep(&label, arena);
    bool kept = blueprint != NULL && notes != NULL && statement != NULL && table != NULL;
    for (size_t i = 0; i < MILLRACE_COUNT(lists); i++) {
        kept = kept && !lists[i]->failed;
        draft_release(lists[i]);
    }
    for (size_t i = 0; i < drawing->note_count; i++) {
        const char *const note = draft_keep(&drawing->notes[i], arena);

        kept = kept && note != NULL;
        if (kept)
            notes[i] = note;
    }
    if (!kept)
        return NULL;
    *blueprint = (struct millrace_blueprint){table, statement, {notes, drawing->note_count}, NULL};
    return blueprint;
}

static enum millrace_status
write_blueprints(void *draft, const struct millrace_table_choices *choices,
                 struct millrace_arena *arena, struct millrace_blueprint **blueprints,
                 struct millrace_error *error)
{
    const struct design *const design = draft;
    struct server *const server = &design->sink->server;
    struct setting setting = {0};
    enum millrace_status status = MILLRACE_TRANSIENT;

    *blueprints = NULL;
    if (design->outlines == NULL)
        return MILLRACE_OK;
    for (size_t i = 0; i < server->options->url.count && status == MILLRACE_TRANSIENT; i++) {
        setting_release(&setting);
        status = server_conclude(server, setting_read(&setting, server, error));
    }
    if (status != MILLRACE_OK)
        millrace_log(server->host, MILLRACE_WARNING, "assuming a lone server: %s", error->message);

    status = MILLRACE_OK;
    for (const struct outline *outline = design->outlines; status == MILLRACE_OK && outline != NULL;
         outline = outline->next) {
        struct drawing drawing = {.options = server->options,
                                  .choices = choices,
                                  .setting = &setting,
                                  .outline = outline};

        status = draw(server, &drawing, error);
        *blueprints = keep_drawing(&drawing, arena);
        if (*blueprints == NULL)
            status = millrace_fail_memory(error);
        else
            blueprints = &(*blueprints)->next;
    }
    setting_release(&setting);
    return status;
}

const struct millrace_design sink_design = {new_draft, observe, write_blueprints, free_draft};
