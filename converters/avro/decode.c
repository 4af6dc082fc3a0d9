/* From a datum to its value, by way of the schema's nodes. This runs for every record.
 * The functions return what those of reader.h do.
 * SPDX-License-Identifier: Apache-2.0 */
#include "plan.h"
#include "reader.h"

#include "logical/logical.h"

/* A count is only a claim, so room beyond this is made as items arrive. */
#define TRUSTED_COUNT 256

struct decoder {
    struct reader reader;
    const struct millrace_schema *declared;
    struct millrace_arena *arena;
    uint64_t values_left;
    uint32_t depth;
    struct datum_limits limits;
};

/* The items of an array, or the pairs of a map, so far. */
struct collection {
    struct millrace_value *values;
    size_t length; /* of values, so twice the pairs */
    size_t capacity;
};

static const uint8_t *decode_other(struct decoder *decoder, const struct node *node,
                                   const uint8_t *at, struct millrace_value *value);

static const uint8_t *
out_of_memory(struct decoder *decoder)
{
    decoder->reader.status = millrace_fail_memory(decoder->reader.error);
    return NULL;
}

static const uint8_t *
refuse_depth(struct decoder *decoder, const uint8_t *at)
{
    return reader_refuse(&decoder->reader, at,
                         "records, arrays and maps nest deeper than max_depth (%" PRIu32 ")",
                         decoder->limits.max_depth);
}

static const uint8_t *
refuse_values(struct decoder *decoder, const uint8_t *at, const char *what, uint64_t count)
{
    return reader_refuse(&decoder->reader, at,
                         "%s %" PRIu64 " more values, which is beyond what the datum's bytes and "
                         "max_empty_values (%" PRIu32 ") allow",
                         what, count, decoder->limits.max_empty_values);
}

/* Straight into its place: a value that is built elsewhere and copied stalls the processor. */
ALWAYS_INLINE void
set_type(struct millrace_value *value, enum millrace_type type)
{
    memset(value, 0, sizeof *value);
    value->type = (uint8_t)type;
}

ALWAYS_INLINE void
set_text(struct millrace_value *value, enum millrace_type type, struct millrace_text text)
{
    set_type(value, type);
    value->length = (uint32_t)text.length;
    value->as.text = text.data;
}

/* The index of a union's branch or an enum's symbol. */
ALWAYS_INLINE const uint8_t *
read_index(struct reader *reader, const struct node *node, const uint8_t *at, int64_t *index)
{
    const uint8_t *const after = read_small(reader, at, index);

    if (after != NULL && (uint64_t)*index >= node->count)
        return reader_refuse(
            reader, at, "found the index %" PRId64 ", but the %s has %" PRIu32 " %s", *index,
            base_name(node->base), node->count, node->base == STEP_ENUM ? "symbols" : "branches");
    return after;
}

ALWAYS_INLINE const uint8_t *
decode_real(struct reader *reader, bool wide, const uint8_t *at, struct millrace_value *value)
{
    const size_t size = wide ? sizeof(double) : sizeof(float);

    if (bytes_left(reader, at) < size)
        return reader_refuse_short(reader, at, wide ? "a double" : "a float", (int64_t)size);
    set_type(value, wide ? MILLRACE_TYPE_FLOAT64 : MILLRACE_TYPE_FLOAT32);
    if (wide) {
        value->as.natural = words_load(at);
    } else {
        const uint32_t bits = load_32(at);
        float single;

        memcpy(&single, &bits, sizeof single);
        value->as.real = single;
    }
    return at + size;
}

ALWAYS_INLINE const uint8_t *
decode_boolean(struct reader *reader, const uint8_t *at, struct millrace_value *value)
{
    if (at == reader->end)
        return reader_refuse(reader, at, "expected a boolean, found the end");
    if (*at > 1)
        return reader_refuse(reader, at, "expected a boolean, found the byte 0x%02x", *at);
    set_type(value, MILLRACE_TYPE_BOOL);
    value->as.boolean = *at == 1;
    return at + 1;
}

/* The commonest types are decoded in the loops of their containers, without a call. They are tested
 * for in turn, which is predicted better than the jump of a switch. */
ALWAYS_INLINE const uint8_t *
decode(struct decoder *decoder, const struct node *node, const uint8_t *at,
       struct millrace_value *value)
{
    struct reader *const reader = &decoder->reader;
    struct millrace_text text = {0};
    int64_t index = 0;

    if (node->step == STEP_OPTIONAL) {
        at = read_index(reader, node, at, &index);
        if (at == NULL)
            return NULL;
        node = node->members[index].node;
    }
    if (node->step == STEP_STRING) {
        at = read_string(reader, at, &text);
        set_text(value, MILLRACE_TYPE_STRING, text);
        return at;
    }
    if (node->step == STEP_INT || node->step == STEP_LONG) {
        set_type(value, node->declared.type);
        value->unit = node->declared.unit;
        return node->step == STEP_INT ? read_int(reader, at, &value->as.integer)
                                      : read_long(reader, at, &value->as.integer);
    }
    if (node->step == STEP_NULL) {
        set_type(value, MILLRACE_TYPE_NULL);
        return at;
    }
    if (node->step == STEP_BOOLEAN)
        return decode_boolean(reader, at, value);
    if (node->step == STEP_FLOAT || node->step == STEP_DOUBLE)
        return decode_real(reader, node->step == STEP_DOUBLE, at, value);
    return decode_other(decoder, node, at, value);
}

/* The fields, which are left for the caller to fill; or NULL. */
ALWAYS_INLINE struct millrace_value *
make_struct(struct decoder *decoder, const struct node *node, uint32_t count,
            struct millrace_value *value)
{
    struct {
        struct millrace_struct head;
        struct millrace_value fields[];
    } *const room =
        millrace_arena_alloc(decoder->arena, sizeof *room + count * sizeof room->fields[0]);

    if (room == NULL)
        return NULL;
    room->head = (struct millrace_struct){decoder->declared[node->index].shape, room->fields};
    set_type(value, MILLRACE_TYPE_STRUCT);
    value->as.structure = &room->head;
    return room->fields;
}

static const uint8_t *
decode_record(struct decoder *decoder, const struct node *node, const uint8_t *at,
              struct millrace_value *value)
{
    const struct member *const members = node->members;
    const uint32_t count = node->count;

    if (decoder->depth == decoder->limits.max_depth)
        return refuse_depth(decoder, at);
    if (count > decoder->values_left)
        return refuse_values(decoder, at, "a record has", count);

    struct millrace_value *const fields = make_struct(decoder, node, count, value);
    if (fields == NULL)
        return out_of_memory(decoder);
    decoder->values_left -= count;
    decoder->depth++;
    for (uint32_t i = 0; i < count; i++) {
        at = decode(decoder, members[i].node, at, &fields[i]);
        if (at == NULL) {
            millrace_error_in_field(decoder->reader.error, members[i].name);
            return NULL;
        }
    }
    decoder->depth--;
    return at;
}

/* `claimed` is how many more values the block says that it has. */
static bool
make_room(struct decoder *decoder, struct collection *collection, uint64_t claimed)
{
    const size_t first = claimed < TRUSTED_COUNT ? (size_t)claimed : TRUSTED_COUNT;
    const size_t capacity = collection->capacity == 0 ? first : 2 * collection->capacity;
    struct millrace_value *const values =
        millrace_arena_alloc(decoder->arena, capacity * sizeof *values);

    if (values == NULL)
        return false;
    if (collection->length > 0)
        memcpy(values, collection->values, collection->length * sizeof *values);
    collection->values = values;
    collection->capacity = capacity;
    return true;
}

/* The node has one member for an array, and two, which take turns, for a map. */
static const uint8_t *
decode_block(struct decoder *decoder, const struct node *node, const uint8_t *at, uint64_t count,
             struct collection *collection)
{
    const unsigned paired = node->count - 1;

    if (count > decoder->values_left >> paired)
        return refuse_values(decoder, at, "a block claims", count);
    count <<= paired;
    decoder->values_left -= count;
    for (; count > 0; count--, collection->length++) {
        if (collection->length == collection->capacity && !make_room(decoder, collection, count))
            return out_of_memory(decoder);
        at = decode(decoder, node->members[collection->length & paired].node, at,
                    &collection->values[collection->length]);
        if (at == NULL) {
            millrace_error_in_item(decoder->reader.error, collection->length >> paired);
            return NULL;
        }
    }
    return at;
}

/* After a negative count comes the block's size in bytes. */
static const uint8_t *
decode_sized_block(struct decoder *decoder, const struct node *node, const uint8_t *at,
                   uint64_t count, struct collection *collection)
{
    struct millrace_text block = {0};

    if (read_bytes(&decoder->reader, at, "a block", &block) == NULL)
        return NULL;

    const uint8_t *const start = (const uint8_t *)block.data;
    const uint8_t *const after = decode_block(decoder, node, start, count, collection);
    if (after != NULL && (size_t)(after - start) != block.length)
        return reader_refuse(&decoder->reader, at,
                             "a block has the size %zu, but that of its items is %td", block.length,
                             after - start);
    return after;
}

static const uint8_t *
decode_collection(struct decoder *decoder, const struct node *node, const uint8_t *at,
                  struct millrace_value *value)
{
    /* Even an empty one points somewhere. */
    struct collection collection = {.values = value};
    int64_t count = 0;

    if (decoder->depth == decoder->limits.max_depth)
        return refuse_depth(decoder, at);
    decoder->depth++;
    while (at != NULL && (at = read_small(&decoder->reader, at, &count)) != NULL && count != 0) {
        at = count > 0 ? decode_block(decoder, node, at, (uint64_t)count, &collection)
                       : decode_sized_block(decoder, node, at, -(uint64_t)count, &collection);
    }
    decoder->depth--;
    set_type(value, node->declared.type);
    value->length = (uint32_t)(collection.length >> (node->count - 1));
    value->as.items = collection.values;
    return at;
}

static const uint8_t *
decode_union(struct decoder *decoder, const struct node *node, const uint8_t *at,
             struct millrace_value *value)
{
    int64_t index = 0;

    at = read_index(&decoder->reader, node, at, &index);
    if (at == NULL)
        return NULL;
    if (node->members[index].node->step == STEP_NULL) {
        set_type(value, MILLRACE_TYPE_NULL);
        return at;
    }

    struct millrace_choice *const choice = millrace_arena_alloc(decoder->arena, sizeof *choice);
    if (choice == NULL)
        return out_of_memory(decoder);
    choice->schema = &decoder->declared[node->index];
    choice->branch = (uint32_t)index;
    set_type(value, MILLRACE_TYPE_UNION);
    value->as.choice = choice;
    return decode(decoder, node->members[index].node, at, &choice->value);
}

static const uint8_t *
decode_enum(struct decoder *decoder, const struct node *node, const uint8_t *at,
            struct millrace_value *value)
{
    int64_t index = 0;

    at = read_index(&decoder->reader, node, at, &index);
    if (at != NULL)
        set_text(value, MILLRACE_TYPE_STRING, decoder->declared[node->index].members[index].name);
    return at;
}

static const uint8_t *
decode_uuid(struct decoder *decoder, const uint8_t *at, struct millrace_value *value)
{
    struct millrace_text text = {0};

    at = read_string(&decoder->reader, at, &text);
    return at == NULL || logical_uuid(text, decoder->arena, value) ? at : out_of_memory(decoder);
}

static bool
make_decimal(struct decoder *decoder, struct millrace_text bytes, int64_t scale,
             struct millrace_value *value)
{
    struct reader *const reader = &decoder->reader;

    reader->status = logical_decimal(bytes, (int32_t)scale, decoder->arena, value, reader->error);
    if (reader->status == MILLRACE_BAD_RECORD)
        reader_refuse(reader, (const uint8_t *)bytes.data, "%s", reader->error->message);
    return reader->status == MILLRACE_OK;
}

static const uint8_t *
decode_variable_decimal(struct decoder *decoder, const uint8_t *at, struct millrace_value *value)
{
    struct millrace_text bytes = {0};
    int64_t scale = 0;

    at = read_int(&decoder->reader, at, &scale);
    if (at != NULL)
        at = read_bytes(&decoder->reader, at, "a decimal", &bytes);
    return at != NULL && make_decimal(decoder, bytes, scale, value) ? at : NULL;
}

/* What is in `whole` is itself Avro: the unscaled value's bytes, and an int. */
static bool
make_big_decimal(struct decoder *decoder, struct millrace_text whole, struct millrace_value *value)
{
    struct reader *const reader = &decoder->reader;
    const uint8_t *const start = (const uint8_t *)whole.data;
    struct millrace_text bytes = {0};
    int64_t scale = 0;
    const uint8_t *at = read_bytes(reader, start, "a decimal", &bytes);

    if (at != NULL)
        at = read_int(reader, at, &scale);
    if (at != NULL && at != start + whole.length)
        at = reader_refuse(reader, start,
                           "a big-decimal has the length %zu, but that of its parts is %td",
                           whole.length, at - start);
    return at != NULL && make_decimal(decoder, bytes, scale, value);
}

static bool
make_duration(struct decoder *decoder, const struct node *node, struct millrace_text bytes,
              struct millrace_value *value)
{
    const uint32_t count = (uint32_t)(bytes.length / sizeof(uint32_t));
    struct millrace_value *const fields = make_struct(decoder, node, count, value);

    if (fields == NULL) {
        out_of_memory(decoder);
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        set_type(&fields[i], MILLRACE_TYPE_UINT);
        fields[i].as.natural = load_32((const uint8_t *)bytes.data + i * sizeof(uint32_t));
    }
    return true;
}

/* Gives bytes or a fixed their meaning. */
static bool
interpret(struct decoder *decoder, const struct node *node, struct millrace_text bytes,
          struct millrace_value *value)
{
    switch (node->step) {
    case STEP_DECIMAL:
        return make_decimal(decoder, bytes, node->declared.scale, value);
    case STEP_BIG_DECIMAL:
        return make_big_decimal(decoder, bytes, value);
    case STEP_DURATION:
        return make_duration(decoder, node, bytes, value);
    default:
        set_text(value, node->declared.type, bytes);
        return true;
    }
}

static const uint8_t *
decode_other(struct decoder *decoder, const struct node *node, const uint8_t *at,
             struct millrace_value *value)
{
    struct millrace_text bytes = {0};

    switch (node->step) {
    case STEP_RECORD:
        return decode_record(decoder, node, at, value);
    case STEP_ARRAY:
    case STEP_MAP:
    case STEP_ENTRIES:
        return decode_collection(decoder, node, at, value);
    case STEP_UNION:
        return decode_union(decoder, node, at, value);
    case STEP_ENUM:
        return decode_enum(decoder, node, at, value);
    case STEP_UUID:
        return decode_uuid(decoder, at, value);
    case STEP_VARIABLE_DECIMAL:
        return decode_variable_decimal(decoder, at, value);
    default:
        at = node->base == STEP_FIXED
                 ? read_fixed(&decoder->reader, at, "a fixed", node->size, &bytes)
                 : read_bytes(&decoder->reader, at, "a run of bytes", &bytes);
        return at != NULL && interpret(decoder, node, bytes, value) ? at : NULL;
    }
}

enum millrace_status
plan_decode(const struct plan *plan, const struct datum *datum, struct datum_limits limits,
            struct millrace_arena *arena, struct millrace_value *value,
            struct millrace_error *error)
{
    const uint8_t *const start = (const uint8_t *)datum->bytes.data;
    const uint64_t values =
        VALUES_PER_BYTE * (uint64_t)datum->bytes.length + limits.max_empty_values;
    struct decoder decoder = {
        .reader = {start, start + datum->bytes.length, datum->offset, error, MILLRACE_OK},
        .declared = plan->declared,
        .arena = arena,
        .values_left = values < UINT32_MAX ? values : UINT32_MAX,
        .limits = limits,
    };

    if (datum->unframed) {
        interpret(&decoder, datum->node, datum->bytes, value);
        return decoder.reader.status;
    }

    const uint8_t *const after = decode(&decoder, datum->node, start, value);
    if (after != NULL && after != decoder.reader.end)
        reader_refuse(&decoder.reader, after,
                      "the datum ends here, but the message goes on to byte %zu",
                      datum->offset + datum->bytes.length);
    return decoder.reader.status;
}
