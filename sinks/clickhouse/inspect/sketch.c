/* Taking schemas and values into sketches.
 * SPDX-License-Identifier: Apache-2.0 */
#include "sketch.h"

#include <millrace/calendar.h>
#include <millrace/json.h>
#include <millrace/number.h>
#include <millrace/transform.h>

#define DEEPEST 8
#define MOST_FIELDS 2000
#define MOST_SKETCHES 100000

/* The way from the record down to a sketch. */
struct descent {
    struct sketchbook *book;
    uint64_t generation;
    int depth;
    const struct millrace_shape *shape; /* of the struct that is being declared here, if any */
    const struct descent *outer;
};

static struct descent
descend(const struct descent *from, const struct millrace_shape *shape)
{
    return (struct descent){from->book, from->generation, from->depth + 1, shape, from};
}

struct sketch *
sketchbook_add(struct sketchbook *book)
{
    struct sketch *const sketch = millrace_arena_array(&book->arena, 1, sizeof *sketch);

    if (sketch != NULL) {
        sketch->older = book->newest;
        book->newest = sketch;
        book->count++;
    }
    return sketch;
}

void
sketchbook_release(struct sketchbook *book)
{
    for (struct sketch *sketch = book->newest; sketch != NULL; sketch = sketch->older) {
        while (index_take(&sketch->by_name) != NULL)
            continue;
    }
    millrace_arena_release(&book->arena);
}

static int64_t
larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static enum family
family_of(enum millrace_type type)
{
    static const enum family families[] = {
        [MILLRACE_TYPE_BOOL] = FAMILY_BOOL,      [MILLRACE_TYPE_INT] = FAMILY_NUMBER,
        [MILLRACE_TYPE_UINT] = FAMILY_NUMBER,    [MILLRACE_TYPE_FLOAT32] = FAMILY_NUMBER,
        [MILLRACE_TYPE_FLOAT64] = FAMILY_NUMBER, [MILLRACE_TYPE_NUMBER] = FAMILY_NUMBER,
        [MILLRACE_TYPE_DECIMAL] = FAMILY_NUMBER, [MILLRACE_TYPE_STRING] = FAMILY_TEXT,
        [MILLRACE_TYPE_BYTES] = FAMILY_TEXT,     [MILLRACE_TYPE_UUID] = FAMILY_UUID,
        [MILLRACE_TYPE_DATE] = FAMILY_DATE,      [MILLRACE_TYPE_TIMESTAMP] = FAMILY_TIMESTAMP,
        [MILLRACE_TYPE_TIME] = FAMILY_SPAN,      [MILLRACE_TYPE_DURATION] = FAMILY_SPAN,
        [MILLRACE_TYPE_ARRAY] = FAMILY_ARRAY,    [MILLRACE_TYPE_MAP] = FAMILY_MAP,
        [MILLRACE_TYPE_STRUCT] = FAMILY_STRUCT,  [MILLRACE_TYPE_UNION] = FAMILY_UNION,
    };

    return (size_t)type < MILLRACE_COUNT(families) ? families[type] : FAMILY_NONE;
}

/* Returns the family that the sketch then has. */
static enum family
join_family(const struct descent *descent, struct sketch *sketch, enum family family)
{
    const bool out_of_bounds = family >= FAMILY_ARRAY &&
                               (descent->depth > DEEPEST || descent->book->count > MOST_SKETCHES);

    sketch->family = out_of_bounds || (sketch->family != FAMILY_NONE && sketch->family != family)
                         ? FAMILY_MIXED
                         : family;
    return sketch->family;
}

static bool
provide(struct sketchbook *book, struct sketch **sketch)
{
    if (*sketch == NULL)
        *sketch = sketchbook_add(book);
    return *sketch != NULL;
}

/* Leaves `field` NULL if the owner has too many. */
static bool
find_field(struct sketchbook *book, struct sketch *owner, struct millrace_text name,
           struct sketch **field)
{
    *field = index_find(&owner->by_name, name);
    if (*field != NULL)
        return true;
    if (owner->by_name.count == MOST_FIELDS) {
        owner->overflowed = true;
        return true;
    }
    if (!provide(book, field))
        return false;
    (*field)->name = (struct millrace_text){millrace_arena_copy(&book->arena, name), name.length};
    if ((*field)->name.data == NULL || !index_add(&owner->by_name, &(*field)->name))
        return false;
    *(owner->last_field != NULL ? &owner->last_field->next : &owner->fields) = *field;
    owner->last_field = *field;
    return true;
}

static void
widen_digits(struct numbers *numbers, struct digits digits)
{
    numbers->digits.whole = larger(numbers->digits.whole, digits.whole);
    numbers->digits.fraction = larger(numbers->digits.fraction, digits.fraction);
}

/* Schemas. */

static bool declare(const struct descent *descent, struct sketch *sketch,
                    const struct millrace_schema *schema);

static bool
declare_fields(const struct descent *outer, struct sketch *sketch,
               const struct millrace_shape *shape)
{
    const struct descent descent = descend(outer, shape);

    for (; outer != NULL; outer = outer->outer) {
        if (outer->shape == shape) {
            sketch->family = FAMILY_MIXED;
            return true;
        }
    }
    for (uint32_t i = 0; i < shape->count; i++) {
        struct sketch *field = NULL;

        if (!find_field(descent.book, sketch, shape->fields[i].name, &field) ||
            (field != NULL && !declare(&descent, field, shape->fields[i].schema)))
            return false;
    }
    return true;
}

static bool
declare_items(const struct descent *outer, struct sketch *sketch,
              const struct millrace_schema *schema)
{
    const struct descent descent = descend(outer, NULL);
    const bool is_map = sketch->family == FAMILY_MAP;

    if (!provide(descent.book, &sketch->item) || (is_map && !provide(descent.book, &sketch->key)))
        return false;
    if (schema->member_count != (is_map ? 2 : 1))
        return true;
    return (!is_map || declare(&descent, sketch->key, schema->members[0].schema)) &&
           declare(&descent, sketch->item, schema->members[is_map ? 1 : 0].schema);
}

static bool
declare_scalar(struct sketchbook *book, struct sketch *sketch, const struct millrace_schema *schema)
{
    struct guess guess;

    if (!guess_from_schema(&guess, schema, &book->arena))
        return false;
    if (guess.kind == GUESS_DECIMAL) {
        const int32_t precision = schema->precision > 0 ? schema->precision : guess.size;

        sketch->numbers.decimal = true;
        widen_digits(&sketch->numbers, (struct digits){precision - schema->scale, guess.scale});
    }
    sketch->is_enum = schema->member_count > 0 && (sketch->is_enum || sketch->meanings == 0);
    sketch->meanings |= 1U << MEANS_TEXT;
    if (sketch->family == FAMILY_TIMESTAMP)
        sketch->precision = (int32_t)larger(sketch->precision, guess.scale);
    return guess_widen(&sketch->declared, &guess, &book->arena);
}

static bool
declare(const struct descent *descent, struct sketch *sketch, const struct millrace_schema *schema)
{
    if (schema == NULL || (schema == sketch->schema && descent->generation == sketch->generation))
        return true;
    sketch->schema = schema;
    sketch->generation = descent->generation;
    sketch->optional =
        sketch->optional || schema->optional || schema->omissible || schema->member_of != NULL;
    if (family_of(schema->type) == FAMILY_NONE)
        return true;

    switch (join_family(descent, sketch, family_of(schema->type))) {
    case FAMILY_MIXED:
        return true;
    case FAMILY_STRUCT:
        return schema->shape == NULL || declare_fields(descent, sketch, schema->shape);
    case FAMILY_ARRAY:
    case FAMILY_MAP:
        return declare_items(descent, sketch, schema);
    default:
        return declare_scalar(descent->book, sketch, schema);
    }
}

bool
sketch_declare(struct sketchbook *book, struct sketch *record, const struct millrace_shape *shape)
{
    const struct descent descent = {.book = book, .generation = shape->generation};

    return declare_fields(&descent, record, shape);
}

/* Values. */

static void
note_integer(struct numbers *numbers, int64_t integer)
{
    numbers->least = !numbers->counted || integer < numbers->least ? integer : numbers->least;
    numbers->greatest = !numbers->counted ? integer : larger(numbers->greatest, integer);
    numbers->counted = true;
}

static void
note_number(struct sketch *sketch, const struct millrace_value *value, bool declared)
{
    struct numbers *const numbers = &sketch->numbers;
    char printed[MILLRACE_DECIMAL_TEXT_SIZE];
    struct millrace_text text = {printed, 0};

    numbers->undeclared = numbers->undeclared || !declared;
    switch (value->type) {
    case MILLRACE_TYPE_INT:
        note_integer(numbers, value->as.integer);
        text.length = millrace_format_int(value->as.integer, printed);
        break;
    case MILLRACE_TYPE_UINT:
        numbers->unsigned_64 = numbers->unsigned_64 || value->as.natural > INT64_MAX;
        text.length = millrace_format_uint(value->as.natural, printed);
        break;
    case MILLRACE_TYPE_DECIMAL:
        numbers->decimal = true;
        text.length = millrace_format_decimal(value->as.decimal, printed);
        break;
    case MILLRACE_TYPE_NUMBER:
        text = millrace_value_text(value);
        if (memchr(text.data, '.', text.length) != NULL ||
            memchr(text.data, 'e', text.length) != NULL ||
            memchr(text.data, 'E', text.length) != NULL ||
            millrace_text_equal(text, millrace_text_of("-0")))
            numbers->fractional = true;
        else
            numbers->beyond_64 = true;
        break;
    default:
        numbers->binary = true;
        return;
    }
    numbers->negative = numbers->negative || text.data[0] == '-';
    numbers->beyond_float = numbers->beyond_float || !spelling_survives_float(text);
    widen_digits(numbers, spelling_count_digits(text));
}

static void
note_text(struct sketch *sketch, const struct millrace_value *value)
{
    int32_t precision = 0;
    const enum meaning meaning = value->type == MILLRACE_TYPE_STRING
                                     ? spelling_meaning(millrace_value_text(value), &precision)
                                     : MEANS_TEXT;

    sketch->meanings |= 1U << meaning;
    sketch->precision = (int32_t)larger(sketch->precision, precision);
}

static void
note_time(struct sketch *sketch, const struct millrace_value *value)
{
    const int64_t most_days = INT32_MAX;
    int64_t seconds = 0;

    if (value->type == MILLRACE_TYPE_DATE) {
        const int64_t days = value->as.integer;

        seconds =
            (days > most_days || days < -most_days ? most_days : days) * MILLRACE_SECONDS_PER_DAY;
    } else {
        seconds = millrace_value_span(value).seconds;
        sketch->precision = (int32_t)larger(sketch->precision,
                                            value->length > 0 ? MILLRACE_NANOSECONDS : value->unit);
    }
    sketch->earliest = seconds < sketch->earliest ? seconds : sketch->earliest;
    sketch->latest = larger(sketch->latest, seconds);
}

/* A column of counts has one unit, and no room for nanoseconds beside it. */
static void
note_span(struct sketch *sketch, const struct millrace_value *value)
{
    if (value->length > 0 || (sketch->count > 1 && sketch->precision != value->unit))
        sketch->family = FAMILY_MIXED;
    sketch->precision = value->unit;
}

static bool observe(const struct descent *descent, struct sketch *sketch,
                    const struct millrace_schema *schema, const struct millrace_value *value);

static bool
observe_fields(const struct descent *outer, struct sketch *sketch,
               const struct millrace_struct *structure)
{
    const struct descent descent = descend(outer, NULL);

    for (uint32_t i = 0; i < structure->shape->count; i++) {
        const struct millrace_field *const named = &structure->shape->fields[i];
        struct sketch *field = NULL;

        if (structure->fields[i].type == MILLRACE_TYPE_ABSENT && named->schema == NULL)
            continue;
        if (!find_field(descent.book, sketch, named->name, &field) ||
            (field != NULL && !observe(&descent, field, named->schema, &structure->fields[i])))
            return false;
    }
    return true;
}

static const struct millrace_schema *
member_schema(const struct millrace_schema *schema, uint32_t index)
{
    return schema != NULL && index < schema->member_count ? schema->members[index].schema : NULL;
}

static bool
observe_items(const struct descent *outer, struct sketch *sketch,
              const struct millrace_schema *schema, const struct millrace_value *value)
{
    const struct descent descent = descend(outer, NULL);
    const bool is_map = value->type == MILLRACE_TYPE_MAP;
    bool done =
        provide(descent.book, &sketch->item) && (!is_map || provide(descent.book, &sketch->key));

    for (size_t i = 0; done && i < value->length; i++) {
        if (is_map)
            done =
                observe(&descent, sketch->key, member_schema(schema, 0), &value->as.items[2 * i]) &&
                observe(&descent, sketch->item, member_schema(schema, 1),
                        &value->as.items[2 * i + 1]);
        else
            done = observe(&descent, sketch->item, member_schema(schema, 0), &value->as.items[i]);
    }
    return done;
}

static bool
observe(const struct descent *descent, struct sketch *sketch, const struct millrace_schema *schema,
        const struct millrace_value *value)
{
    const struct millrace_value plain = millrace_value_plain(*value);
    const bool declared = schema != NULL && family_of(schema->type) != FAMILY_NONE;

    if (!declare(descent, sketch, schema))
        return false;
    if (!millrace_value_is_set(&plain)) {
        sketch->optional = true;
        return true;
    }
    sketch->count++;
    if (declared && schema->type == MILLRACE_TYPE_UNION)
        return true;

    switch (join_family(descent, sketch, family_of((enum millrace_type)plain.type))) {
    case FAMILY_NUMBER:
        note_number(sketch, &plain, declared);
        return true;
    case FAMILY_TEXT:
        note_text(sketch, &plain);
        return true;
    case FAMILY_DATE:
    case FAMILY_TIMESTAMP:
        note_time(sketch, &plain);
        return true;
    case FAMILY_SPAN:
        note_span(sketch, &plain);
        return true;
    case FAMILY_ARRAY:
    case FAMILY_MAP:
        return observe_items(descent, sketch, schema, &plain);
    case FAMILY_STRUCT:
        return observe_fields(descent, sketch, plain.as.structure);
    default:
        return true;
    }
}

/* The sink takes the keys of a map for the names of fields. */
static bool
observe_entries(const struct descent *outer, struct sketch *record,
                const struct millrace_value *map)
{
    const struct descent descent = descend(outer, NULL);
    struct millrace_buffer name = {0};
    bool done = true;

    for (size_t i = 0; done && i < map->length; i++) {
        struct sketch *field = NULL;

        name.length = 0;
        done = millrace_value_write(&name, &map->as.items[2 * i]) &&
               find_field(descent.book, record, millrace_buffer_text(&name), &field) &&
               (field == NULL || observe(&descent, field, NULL, &map->as.items[2 * i + 1]));
    }
    millrace_buffer_release(&name);
    return done;
}

bool
sketch_observe(struct sketchbook *book, struct sketch *record, const struct millrace_value *value,
               uint64_t generation)
{
    const struct descent descent = {.book = book, .generation = generation};

    record->count++;
    if (value->type == MILLRACE_TYPE_MAP)
        return observe_entries(&descent, record, value);
    return observe_fields(&descent, record, value->as.structure);
}
