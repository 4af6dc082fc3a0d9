/* Finding a record's new fields, and judging their names.
 * SPDX-License-Identifier: Apache-2.0 */
#include "wishes.h"

#include "../native/encode.h"
#include "../native/writer.h"
#include "reserved.h"

#include <millrace/utf8.h>

#include <inttypes.h>

#define LONGEST_NAME 255
#define NO_WISH SIZE_MAX

struct sighting {
    size_t wish;
    struct guess type; /* in the scratch arena */
};

struct visit {
    struct wishes *wishes;
    struct native_writer *writer;
    const struct options *options;
    struct millrace_error *error;
};

static size_t
count_all(const struct wishes *wishes)
{
    return wishes->items.length / sizeof(struct wish);
}

/* Whether a column that is added later would, for this row, show any less. */
static bool
has_content(const struct millrace_value *value)
{
    if (value->type == MILLRACE_TYPE_ARRAY || value->type == MILLRACE_TYPE_MAP)
        return value->length > 0;
    if (value->type != MILLRACE_TYPE_STRUCT)
        return !is_null(value);
    for (uint32_t i = 0; i < value->as.structure->shape->count; i++) {
        if (value->as.structure->fields[i].type != MILLRACE_TYPE_ABSENT)
            return true;
    }
    return false;
}

/* As with columns, the very name, or else one in other letter case that is still free. */
static size_t
find_wish(const struct wishes *wishes, struct millrace_text name)
{
    const size_t count = count_all(wishes);
    size_t similar = NO_WISH;

    for (size_t step = 0; step < count; step++) {
        const size_t index = (wishes->next + step) % count;
        const struct wish *const wish = wishes_at(wishes, index);

        if (millrace_text_equal(wish->name, name))
            return index;
        if (wish->record != wishes->record && millrace_text_equal_fold(wish->name, name))
            similar = index;
    }
    return similar;
}

/* Whether one is the other, a dot and more. The server names a column's own parts so (`a.null`,
 * `a.size0`), and accepts such a column only to fail on reading or merging the table. */
static bool
are_nested(struct millrace_text a, struct millrace_text b)
{
    if (a.length > b.length)
        return are_nested(b, a);
    return a.length < b.length && b.data[a.length] == '.' && memcmp(a.data, b.data, a.length) == 0;
}

static const char *
find_rival(const struct visit *visit, struct millrace_text name)
{
    const struct native_layout *const layout = visit->writer->layout;

    for (uint32_t i = 0; i < layout->column_count; i++) {
        if (are_nested(layout->columns[i].description.name, name))
            return layout->columns[i].description.name.data;
    }
    for (size_t i = 0; i < count_all(visit->wishes); i++) {
        if (are_nested(wishes_at(visit->wishes, i)->name, name))
            return wishes_at(visit->wishes, i)->name.data;
    }
    return NULL;
}

/* OK if there can be a new column of this name. */
static enum millrace_status
admit(const struct visit *visit, struct millrace_text name)
{
    const size_t columns = visit->writer->layout->column_count + count_all(visit->wishes);

    if (columns >= (size_t)visit->options->evolve_max_columns)
        return millrace_fail(visit->error, MILLRACE_BAD_RECORD,
                             "a column for this field would give the table more than "
                             "evolve_max_columns, %" PRId64 "; raise that limit, or drop the field",
                             visit->options->evolve_max_columns);
    if (name.length == 0 || name.length > LONGEST_NAME || is_reserved_column(name) ||
        memchr(name.data, '\0', name.length) != NULL || !millrace_utf8_valid(name))
        return millrace_fail(visit->error, MILLRACE_BAD_RECORD,
                             "no column can be named %s: that is empty, longer than %d bytes, not "
                             "text, or reserved by ClickHouse; rename or drop the field",
                             millrace_text_excerpt(name).text, LONGEST_NAME);

    const char *const rival = find_rival(visit, name);
    if (rival != NULL)
        return millrace_fail(visit->error, MILLRACE_BAD_RECORD,
                             "ClickHouse would take one of this field and column %s for a part of "
                             "the other; rename the field, or flatten with delimiter = \"_\"",
                             millrace_text_excerpt(millrace_text_of(rival)).text);
    return MILLRACE_OK;
}

static bool
guess_type(const struct visit *visit, const struct millrace_field *field,
           const struct millrace_value *value, struct guess *type)
{
    struct millrace_arena *const scratch = &visit->writer->workspace->scratch;
    bool made = true;

    *type = (struct guess){.kind = GUESS_STRING};
    if (field->schema != NULL)
        made = guess_from_schema(type, field->schema, scratch);
    else if (visit->options->evolve_schemaless != SCHEMALESS_STRING)
        made = guess_from_value(type, value, scratch);
    /* The arrays `n.a` and `n.b` would have to be equally long in every row. */
    if (type->kind == GUESS_ARRAY && memchr(field->name.data, '.', field->name.length) != NULL)
        *type = (struct guess){.kind = GUESS_STRING};
    return made;
}

/* A field that fills nothing may yet have a column: a computed one, or that of a duplicate key. */
static bool
has_column(const struct native_layout *layout, struct millrace_text name)
{
    bool exact = false;

    return names_find(&layout->target_names, name, &exact) != NO_NAME && exact;
}

static enum millrace_status
note_field(const struct visit *visit, const struct millrace_field *field,
           const struct millrace_value *value)
{
    struct wishes *const wishes = visit->wishes;
    const bool declared = field->schema != NULL && field->schema->type != MILLRACE_TYPE_NULL;
    const bool needed = has_content(value);

    if ((!declared && !needed) || has_column(visit->writer->layout, field->name))
        return MILLRACE_OK;

    struct sighting sighting = {.wish = find_wish(wishes, field->name)};
    if (sighting.wish == NO_WISH) {
        const struct wish wish = {.name = field->name};

        if (admit(visit, field->name) != MILLRACE_OK) {
            millrace_error_in_field(visit->error, field->name);
            return needed ? MILLRACE_BAD_RECORD : MILLRACE_OK;
        }
        sighting.wish = count_all(wishes);
        if (!millrace_buffer_append(&wishes->items, &wish, sizeof wish))
            return millrace_fail_memory(visit->error);
    }
    wishes_at(wishes, sighting.wish)->record = wishes->record;
    wishes->next = sighting.wish + 1;
    if (!guess_type(visit, field, value, &sighting.type) ||
        !millrace_buffer_append(&wishes->sightings, &sighting, sizeof sighting))
        return millrace_fail_memory(visit->error);
    return MILLRACE_OK;
}

enum millrace_status
wishes_note(struct wishes *wishes, struct native_writer *writer, const struct options *options,
            const struct millrace_value *record, bool *all_new, struct millrace_error *error)
{
    const struct visit visit = {wishes, writer, options, error};
    const size_t sightings_before = wishes->sightings.length;
    struct object object;

    *all_new = false;
    record = branch_of(record);
    if (!is_object(record))
        return MILLRACE_OK;
    if (!writer_open_object(writer, record, &object))
        return millrace_fail_memory(error);

    const struct plan *const plan =
        writer_plan(writer, &writer->layout->target_names, millrace_text_of(""), &object);
    if (plan == NULL)
        return millrace_fail_memory(error);

    wishes->record++;
    for (uint32_t i = 0; i < plan->ignored_count; i++) {
        const uint32_t field = plan->ignored[i].field;
        const enum millrace_status status =
            note_field(&visit, &object.fields[field], branch_of(&object.values[field]));

        if (status != MILLRACE_OK)
            return status;
    }
    *all_new = wishes->sightings.length > sightings_before && !has_matched_field(&object, plan);
    return MILLRACE_OK;
}

bool
wishes_keep(struct wishes *wishes)
{
    const struct sighting *const sightings = (const void *)wishes->sightings.data;

    for (; wishes->count < count_all(wishes); wishes->count++) {
        struct millrace_text *const name = &wishes_at(wishes, wishes->count)->name;

        name->data = millrace_arena_copy(&wishes->arena, *name);
        if (name->data == NULL)
            return false;
    }
    for (size_t i = 0; i < wishes->sightings.length / sizeof *sightings; i++) {
        if (!guess_widen(&wishes_at(wishes, sightings[i].wish)->type, &sightings[i].type,
                         &wishes->arena))
            return false;
    }
    wishes->sightings.length = 0;
    return true;
}

void
wishes_undo(struct wishes *wishes)
{
    wishes->items.length = wishes->count * sizeof(struct wish);
    wishes->sightings.length = 0;
}

void
wishes_release(struct wishes *wishes)
{
    millrace_buffer_release(&wishes->items);
    millrace_buffer_release(&wishes->sightings);
    millrace_arena_release(&wishes->arena);
    *wishes = (struct wishes){0};
}
