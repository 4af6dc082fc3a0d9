/* Random values, with a liking for those at the edges of their types.
 * SPDX-License-Identifier: Apache-2.0 */
#include "conformance/invention.h"

#include "conformance/watch.h"

#include <millrace/uuid.h>

#include <math.h>

#define DEEPEST 3
#define MOST_ITEMS 4
#define MOST_FIELDS 16

#define DECLARED(its_type, ...) \
    [MILLRACE_TYPE_##its_type] = {.type = MILLRACE_TYPE_##its_type, .optional = true, __VA_ARGS__}

/* The types that a struct with a schema is given. */
static const struct millrace_schema schemas[] = {
    DECLARED(BOOL, .bits = 0),
    DECLARED(INT, .bits = 64),
    DECLARED(UINT, .bits = 64),
    DECLARED(FLOAT64, .bits = 0),
    DECLARED(DECIMAL, .precision = 38, .scale = 2),
    DECLARED(STRING, .bits = 0),
    DECLARED(BYTES, .bits = 0),
    DECLARED(DATE, .bits = 0),
    DECLARED(TIMESTAMP, .unit = MILLRACE_MILLISECONDS),
};

static const char *const common_names[] = {"id", "name", "time", "tags", "a.b", "", "größe"};
static const char *const texts[] = {"",           "text",        "42",     "2024-02-29T12:00:00Z",
                                    "{\"id\":1}", "%s%n'\"\\\n", "naïve ☃"};
static const char *const numbers[] = {"1.50", "-0", "1e400", "123456789012345678901234567890"};
static const int64_t integers[] = {0, 1, -1, 42, 19782, 1700000000000, INT64_MIN, INT64_MAX};
static const double reals[] = {0, -1.5, 0x1p100, INFINITY, NAN};

static struct millrace_value invent_value(struct inventor *inventor, unsigned depth);

struct inventor
inventor_for(size_t seed, struct millrace_list names, struct millrace_workspace *workspace)
{
    return (struct inventor){seed, names, workspace};
}

size_t
invent_below(struct inventor *inventor, size_t limit)
{
    inventor->state = millrace_text_hash(millrace_text_of(""), inventor->state + 1);
    return (size_t)(inventor->state % limit);
}

static void *
room_for(struct inventor *inventor, size_t count, size_t size)
{
    void *const room = millrace_arena_array(&inventor->workspace->scratch, count, size);

    watch_require_memory(room != NULL);
    return room;
}

static struct millrace_value
invent_text(struct inventor *inventor, enum millrace_type type, const char *const *choices,
            size_t count)
{
    return millrace_value_borrow(type, millrace_text_of(choices[invent_below(inventor, count)]));
}

static struct millrace_value
invent_scalar(struct inventor *inventor, enum millrace_type type)
{
    const int64_t integer = integers[invent_below(inventor, MILLRACE_COUNT(integers))];
    struct millrace_value value = millrace_value_of(type);
    struct millrace_decimal *decimal = NULL;

    switch (type) {
    case MILLRACE_TYPE_NULL:
        break;
    case MILLRACE_TYPE_BOOL:
        value.as.boolean = integer % 2 == 0;
        break;
    case MILLRACE_TYPE_FLOAT32:
    case MILLRACE_TYPE_FLOAT64:
        value.as.real = reals[invent_below(inventor, MILLRACE_COUNT(reals))];
        break;
    case MILLRACE_TYPE_NUMBER:
        return invent_text(inventor, type, numbers, MILLRACE_COUNT(numbers));
    case MILLRACE_TYPE_STRING:
        return invent_text(inventor, type, texts, MILLRACE_COUNT(texts));
    case MILLRACE_TYPE_BYTES:
    case MILLRACE_TYPE_UUID:
        return millrace_value_borrow(
            type, (struct millrace_text){"\xFF\0sixteen bytes.", MILLRACE_UUID_SIZE});
    case MILLRACE_TYPE_DECIMAL:
        decimal = room_for(inventor, 1, sizeof *decimal);
        *decimal = (struct millrace_decimal){{(uint64_t)integer}, 2, integer < 0};
        value.as.decimal = decimal;
        break;
    case MILLRACE_TYPE_TIME:
    case MILLRACE_TYPE_TIMESTAMP:
    case MILLRACE_TYPE_DURATION:
        value.unit = MILLRACE_MILLISECONDS;
        value.as.integer = integer;
        break;
    default:
        value.as.integer = integer;
    }
    return value;
}

static struct millrace_value
invent_items(struct inventor *inventor, enum millrace_type type, unsigned depth)
{
    const size_t each = type == MILLRACE_TYPE_MAP ? 2 : 1;
    struct millrace_value value = millrace_value_of(type);

    value.length = (uint32_t)invent_below(inventor, MOST_ITEMS);
    value.as.items = room_for(inventor, value.length * each, sizeof value);
    for (size_t i = 0; i < value.length; i++) {
        if (type == MILLRACE_TYPE_MAP)
            value.as.items[2 * i] =
                millrace_value_borrow(MILLRACE_TYPE_STRING, millrace_text_of(common_names[i]));
        value.as.items[each * (i + 1) - 1] = invent_value(inventor, depth + 1);
    }
    return value;
}

/* Returns how many it chose. Those of the options are the likeliest to matter to the plugin. */
static uint32_t
choose_names(struct inventor *inventor, struct millrace_field fields[MOST_FIELDS])
{
    const struct millrace_list given = inventor->names;
    uint32_t count = 0;

    for (size_t i = 0; i < given.count + MILLRACE_COUNT(common_names) && count < MOST_FIELDS; i++) {
        const bool is_given = i < given.count;
        const struct millrace_text name =
            millrace_text_of(is_given ? given.items[i] : common_names[i - given.count]);
        bool wanted = invent_below(inventor, is_given ? 8 : 2) != 0;

        for (uint32_t j = 0; j < count; j++)
            wanted = wanted && !millrace_text_equal(fields[j].name, name);
        if (wanted)
            fields[count++] = (struct millrace_field){.name = name};
    }
    return count;
}

static struct millrace_value
invent_declared(struct inventor *inventor, struct millrace_field *field)
{
    do {
        field->schema = &schemas[invent_below(inventor, MILLRACE_COUNT(schemas))];
    } while (field->schema->type == MILLRACE_TYPE_ABSENT);
    return invent_scalar(inventor,
                         invent_below(inventor, 5) == 0 ? MILLRACE_TYPE_NULL : field->schema->type);
}

static struct millrace_value
invent_struct(struct inventor *inventor, unsigned depth)
{
    struct millrace_field fields[MOST_FIELDS];
    struct millrace_value values[MOST_FIELDS];
    const uint32_t count = choose_names(inventor, fields);
    const bool declared = invent_below(inventor, 4) == 0;
    struct millrace_value value;

    for (uint32_t i = 0; i < count; i++) {
        if (declared)
            values[i] = invent_declared(inventor, &fields[i]);
        else if (invent_below(inventor, 10) == 0)
            values[i] = millrace_value_of(MILLRACE_TYPE_ABSENT);
        else
            values[i] = invent_value(inventor, depth + 1);
    }

    const struct millrace_shape *const shape =
        millrace_shape_intern(inventor->workspace, declared ? "Specimen" : NULL, fields, count);
    if (shape == NULL || !millrace_struct_make(inventor->workspace, shape, &value))
        watch_out_of_memory();
    memcpy(value.as.structure->fields, values, count * sizeof value);
    return value;
}

static struct millrace_value
invent_union(struct inventor *inventor, unsigned depth)
{
    struct millrace_value value = millrace_value_of(MILLRACE_TYPE_UNION);

    value.as.choice = room_for(inventor, 1, sizeof *value.as.choice);
    value.as.choice->value = invent_below(inventor, 2) == 0
                                 ? invent_struct(inventor, depth + 1)
                                 : invent_scalar(inventor, MILLRACE_TYPE_STRING);
    return value;
}

static struct millrace_value
invent_value(struct inventor *inventor, unsigned depth)
{
    const size_t last = depth < DEEPEST ? MILLRACE_TYPE_UNION : MILLRACE_TYPE_DURATION;
    const enum millrace_type type = invent_below(inventor, 3) == 0
                                        ? MILLRACE_TYPE_STRING
                                        : (enum millrace_type)(1 + invent_below(inventor, last));

    switch (type) {
    case MILLRACE_TYPE_ARRAY:
    case MILLRACE_TYPE_MAP:
        return invent_items(inventor, type, depth);
    case MILLRACE_TYPE_STRUCT:
        return invent_struct(inventor, depth);
    case MILLRACE_TYPE_UNION:
        return invent_union(inventor, depth);
    default:
        return invent_scalar(inventor, type);
    }
}

struct millrace_value
invent_record(struct inventor *inventor)
{
    switch (invent_below(inventor, 12)) {
    case 0:
        return millrace_value_of(MILLRACE_TYPE_NULL);
    case 1:
        return invent_value(inventor, 0);
    default:
        return invent_struct(inventor, 0);
    }
}
