/* The decoder. This runs for every field of every message.
 *
 * A message starts as a copy of its plan's blank, and each field on the wire overwrites its slot.
 * A field may recur, and two occurrences of a message merge, so a message stays a plain STRUCT
 * until nothing more can be added to it. Only then is it finished: required fields are checked,
 * maps lose their repeated keys, and a well-known message becomes the value that it stands for.
 *
 * Readers return where they stopped, or NULL.
 * SPDX-License-Identifier: Apache-2.0 */
#include "decoding.h"

#include "../words.h"
#include "known.h"
#include "plain.h"
#include "wire.h"

#include <millrace/json.h>
#include <millrace/utf8.h>

#include <inttypes.h>
#include <stdlib.h>

#define FIRST_CAPACITY 8
#define NO_GROUP 0

static const char *read_fields(struct pb_decoding *decoding, const struct pb_plan *plan,
                               struct millrace_value *slots, const char *at, const char *end,
                               uint64_t group);

/* Containers. */

static PB_INLINE bool
begin_struct(struct pb_decoding *decoding, const struct pb_plan *plan, struct millrace_value *value)
{
    struct block {
        struct millrace_struct structure;
        struct millrace_value slots[];
    };
    const size_t size = plan->slot_count * sizeof *plan->blank;

    if (plan->field_count > decoding->limits->max_fields) {
        pb_refuse(decoding, "%s has more fields than max_fields (%" PRIu32 "); raise it",
                  plan->message->full_name, decoding->limits->max_fields);
        return false;
    }

    struct block *const block = pb_claim(decoding, sizeof *block + size);
    if (block == NULL)
        return false;
    block->structure = (struct millrace_struct){decoding->shapes[plan->index], block->slots};
    /* Times and decimals are so small that a call of memcpy would be most of their cost. */
    if (plan->slot_count == 2)
        memcpy(block->slots, plan->blank, 2 * sizeof *plan->blank);
    else if (plan->slot_count == 3)
        memcpy(block->slots, plan->blank, 3 * sizeof *plan->blank);
    else
        memcpy(block->slots, plan->blank, size);
    *value = millrace_value_of(MILLRACE_TYPE_STRUCT);
    value->as.structure = &block->structure;
    return true;
}

bool
pb_grow(struct pb_decoding *decoding, struct millrace_value *list, size_t used, size_t extra)
{
    size_t capacity = used + (extra > used ? extra : used);

    if (capacity < FIRST_CAPACITY)
        capacity = FIRST_CAPACITY;

    /* The allowance is far too small for this many, so they cannot overflow `length`. */
    const size_t size =
        capacity < UINT32_MAX / sizeof *list ? (capacity + 1) * sizeof *list : SIZE_MAX;
    struct millrace_value *const block = pb_claim(decoding, size);
    if (block == NULL)
        return false;
    if (used > 0)
        memcpy(block + 1, list->as.items, used * sizeof *list);
    list->as.items = block + 1;
    *pb_capacity_of(list->as.items) = capacity;
    return true;
}

/* Finishing. */

static bool finish_fields(struct pb_decoding *decoding, const struct pb_plan *plan,
                          struct millrace_value *slots);

static PB_INLINE bool
finish_message(struct pb_decoding *decoding, const struct pb_plan *plan,
               struct millrace_value *value)
{
    return (plan->unfinished_count == 0 ||
            finish_fields(decoding, plan, value->as.structure->fields)) &&
           (plan->meaning == PB_MEANS_STRUCT || pb_interpret(decoding, plan, value));
}

static PB_INLINE bool
finish_field(struct pb_decoding *decoding, const struct pb_step *step, struct millrace_value *value)
{
    if (step->repeated)
        return value->length < 2 || pb_drop_repeated_keys(decoding, value);
    if (value->type != MILLRACE_TYPE_ABSENT)
        return step->plan == NULL || finish_message(decoding, step->plan, value);
    if (step->field->options.presence == PB_PRESENCE_REQUIRED) {
        pb_refuse(decoding, "field %" PRIu32 " is required, but the message lacks it",
                  step->number);
        return false;
    }
    /* Only a map's value is a message without presence: left out, it is an empty one. */
    return step->field->options.presence == PB_PRESENCE_EXPLICIT ||
           (begin_struct(decoding, step->plan, value) &&
            finish_message(decoding, step->plan, value));
}

static bool
finish_fields(struct pb_decoding *decoding, const struct pb_plan *plan,
              struct millrace_value *slots)
{
    for (uint32_t i = 0; i < plan->unfinished_count; i++) {
        const struct pb_step *const step = plan->unfinished[i];

        if (!finish_field(decoding, step, &slots[step->slot])) {
            pb_failed_in(decoding, plan, step);
            return false;
        }
    }
    return true;
}

/* Scalars. */

/* Where the schema allows a string any bytes, those that are not text travel as bytes. */
static PB_INLINE const char *
read_text(struct pb_decoding *decoding, const struct pb_step *step, struct millrace_value *value,
          const char *at, const char *end)
{
    struct millrace_text text;
    const char *const next = pb_read_bytes(at, end, &text);

    if (next == NULL)
        return pb_refuse_payload(decoding, PB_WIRE_LENGTH, at, end);
    if (step->type == PB_STRING &&
        (words_are_ascii(decoding->start, text) || millrace_utf8_valid(text)))
        *value = millrace_value_borrow(MILLRACE_TYPE_STRING, text);
    else if (step->type == PB_BYTES || step->field->options.utf8 == PB_UTF8_ANY_BYTES)
        *value = millrace_value_borrow(MILLRACE_TYPE_BYTES, text);
    else
        return pb_refuse(decoding, "the string %s is not UTF-8; declare the field as bytes",
                         millrace_text_excerpt(text).text);
    return next;
}

static inline struct millrace_value
value_of_bits(enum millrace_type type, uint64_t bits)
{
    struct millrace_value value = millrace_value_of(type);

    value.as.natural = bits;
    return value;
}

static inline struct millrace_value
value_of_float(uint32_t bits)
{
    struct millrace_value value = millrace_value_of(MILLRACE_TYPE_FLOAT32);
    float real;

    memcpy(&real, &bits, sizeof real);
    value.as.real = real;
    return value;
}

/* A negative int32 is written in 64 bits, but by some encoders in 32. */
static inline bool
fits_int32(uint64_t bits)
{
    return bits <= UINT32_MAX || bits >= (uint64_t)INT32_MIN;
}

/* False where other readers would drop the upper bits. */
static PB_INLINE bool
convert_number(const struct pb_step *step, uint64_t bits, struct millrace_value *value)
{
    switch (step->type) {
    case PB_DOUBLE:
        *value = value_of_bits(MILLRACE_TYPE_FLOAT64, bits);
        return true;
    case PB_FLOAT:
        *value = value_of_float((uint32_t)bits);
        return true;
    case PB_INT64:
    case PB_SFIXED64:
        *value = value_of_bits(MILLRACE_TYPE_INT, bits);
        return true;
    case PB_INT32:
    case PB_SFIXED32:
        *value = millrace_value_int((int32_t)bits);
        return fits_int32(bits);
    case PB_SINT32:
    case PB_SINT64:
        *value = value_of_bits(MILLRACE_TYPE_INT, (bits >> 1) ^ (0 - (bits & 1)));
        return step->type == PB_SINT64 || bits <= UINT32_MAX;
    case PB_BOOL:
        *value = millrace_value_of(MILLRACE_TYPE_BOOL);
        value->as.boolean = bits != 0;
        return true;
    case PB_ENUM:
        *value = pb_enum_value(step->field->enumeration, (int32_t)bits);
        return fits_int32(bits);
    default:
        *value = value_of_bits(MILLRACE_TYPE_UINT, bits);
        return step->type != PB_UINT32 || bits <= UINT32_MAX;
    }
}

static PB_INLINE const char *
read_number(struct pb_decoding *decoding, const struct pb_step *step, struct millrace_value *value,
            const char *at, const char *end)
{
    struct millrace_text unused;
    uint64_t bits = 0;
    const char *const next = step->wire == PB_WIRE_VARINT
                                 ? pb_read_varint(at, end, &bits)
                                 : pb_read_payload(at, end, step->wire, &bits, &unused);

    if (next == NULL)
        return pb_refuse_payload(decoding, step->wire, at, end);
    return convert_number(step, bits, value) ? next : pb_refuse_width(decoding, step, bits);
}

/* Counts a last one that is cut off, too. */
static size_t
count_packed(unsigned wire, struct millrace_text run)
{
    const size_t width = wire == PB_WIRE_FIXED32 ? sizeof(uint32_t) : sizeof(uint64_t);
    size_t count = run.length > 0 ? 1 : 0;

    if (wire != PB_WIRE_VARINT)
        return (run.length + width - 1) / width;
    for (size_t i = 0; i + 1 < run.length; i++)
        count += (uint8_t)run.data[i] < 0x80 ? 1 : 0;
    return count;
}

static const char *
read_packed(struct pb_decoding *decoding, const struct pb_step *step, struct millrace_value *array,
            const char *at, const char *end)
{
    struct millrace_text run;
    const char *const next = pb_read_bytes(at, end, &run);

    if (next == NULL)
        return pb_refuse_payload(decoding, PB_WIRE_LENGTH, at, end);

    const size_t count = count_packed(step->wire, run);
    struct millrace_value *const items = pb_reserve(decoding, array, array->length, count);
    if (items == NULL)
        return NULL;
    at = run.data;
    for (size_t i = 0; i < count; i++) {
        at = read_number(decoding, step, &items[i], at, next);
        if (at == NULL) {
            millrace_error_in_item(decoding->error, array->length + i);
            return NULL;
        }
    }
    array->length += (uint32_t)count;
    return next;
}

/* Messages. */

/* The fields of a message in either framing: after a length, or up to the end of a group. */
static PB_INLINE const char *
read_nested(struct pb_decoding *decoding, const struct pb_plan *plan, struct millrace_value *slots,
            uint64_t tag, const char *at, const char *end)
{
    /* These two add no level to the value, and always have something around them that does. */
    const uint32_t levels =
        plan->meaning == PB_MEANS_ENTRY || plan->meaning == PB_MEANS_ANY_VALUE ? 0 : 1;
    uint64_t group = pb_tag_number(tag);

    if (pb_tag_wire(tag) == PB_WIRE_LENGTH) {
        struct millrace_text body;

        if (pb_read_bytes(at, end, &body) == NULL)
            return pb_refuse_payload(decoding, PB_WIRE_LENGTH, at, end);
        at = body.data;
        end = at + body.length;
        group = NO_GROUP;
    }
    decoding->depth += levels;
    if (decoding->depth > decoding->limits->max_depth)
        return pb_refuse_depth(decoding);
    /* Most nested messages are plain throughout. */
    at = pb_read_plain_fields(decoding, plan, slots, at, end);
    if (at < end || group != NO_GROUP)
        at = read_fields(decoding, plan, slots, at, end, group);
    decoding->depth -= levels;
    return at;
}

static PB_INLINE const char *
read_entry(struct pb_decoding *decoding, const struct pb_plan *plan, struct millrace_value *map,
           uint64_t tag, const char *at, const char *end)
{
    struct millrace_value *const pair = pb_reserve(decoding, map, 2 * (size_t)map->length, 2);

    if (pair == NULL)
        return NULL;
    memcpy(pair, plan->blank, 2 * sizeof *pair);
    at = read_nested(decoding, plan, pair, tag, at, end);
    if (at != NULL && plan->unfinished_count > 0 && !finish_fields(decoding, plan, pair))
        return NULL;
    return at;
}

/* A message merges into one that `value` already holds. */
static PB_INLINE const char *
read_value(struct pb_decoding *decoding, const struct pb_step *step, struct millrace_value *value,
           uint64_t tag, const char *at, const char *end)
{
    if (step->wire != PB_WIRE_LENGTH)
        return read_number(decoding, step, value, at, end);
    if (step->plan == NULL)
        return read_text(decoding, step, value, at, end);
    if (value->type == MILLRACE_TYPE_ABSENT && !begin_struct(decoding, step->plan, value))
        return NULL;
    return read_nested(decoding, step->plan, value->as.structure->fields, tag, at, end);
}

static PB_INLINE const char *
read_item(struct pb_decoding *decoding, const struct pb_step *step, struct millrace_value *list,
          uint64_t tag, const char *at, const char *end)
{
    if (list->type == MILLRACE_TYPE_MAP) {
        at = read_entry(decoding, step->plan, list, tag, at, end);
    } else {
        struct millrace_value *const item = pb_reserve(decoding, list, list->length, 1);

        if (item == NULL)
            return NULL;
        item->type = MILLRACE_TYPE_ABSENT;
        at = read_value(decoding, step, item, tag, at, end);
        if (at != NULL && step->plan != NULL && !finish_message(decoding, step->plan, item))
            at = NULL;
    }
    if (at == NULL)
        millrace_error_in_item(decoding->error, list->length);
    list->length++;
    return at;
}

/* Setting one member of a oneof clears the one before. */
static inline void
choose_member(const struct pb_step *step, struct millrace_value *slots)
{
    struct millrace_value *const chosen = &slots[step->oneof_slot];

    if (chosen->type != MILLRACE_TYPE_ABSENT && chosen->as.natural != step->slot)
        slots[chosen->as.natural] = millrace_value_of(MILLRACE_TYPE_ABSENT);
    *chosen = value_of_bits(MILLRACE_TYPE_UINT, step->slot);
}

static PB_INLINE const char *
read_field(struct pb_decoding *decoding, const struct pb_step *step, struct millrace_value *slots,
           uint64_t tag, const char *at, const char *end)
{
    if (step->repeated)
        return read_item(decoding, step, &slots[step->slot], tag, at, end);
    if (step->oneof_slot != 0)
        choose_member(step, slots);
    return read_value(decoding, step, &slots[step->slot], tag, at, end);
}

static const char *
skip_field(struct pb_decoding *decoding, uint64_t tag, const char *at, const char *end)
{
    static const struct pb_plan no_fields = {.meaning = PB_MEANS_STRUCT};
    struct millrace_text bytes;
    uint64_t number;

    if (pb_tag_wire(tag) == PB_WIRE_GROUP)
        return read_nested(decoding, &no_fields, NULL, tag, at, end);

    const char *const next = pb_read_payload(at, end, pb_tag_wire(tag), &number, &bytes);
    return next != NULL ? next : pb_refuse_payload(decoding, pb_tag_wire(tag), at, end);
}

static int
compare_step_number(const void *key, const void *element)
{
    const uint64_t number = *(const uint64_t *)key;
    const struct pb_step *const step = element;

    return (number > step->number) - (number < step->number);
}

/* All but the usual case: a field that is unknown, has a large number, is packed or is a group. */
static __attribute__((noinline)) const char *
read_other_field(struct pb_decoding *decoding, const struct pb_plan *plan,
                 struct millrace_value *slots, uint64_t tag, const char *at, const char *end)
{
    const uint64_t number = pb_tag_number(tag);
    const unsigned wire = pb_tag_wire(tag);
    const struct pb_step *step = NULL;

    if (number == 0 || number > PB_GREATEST_FIELD_NUMBER || wire == PB_WIRE_GROUP_END ||
        wire > PB_WIRE_FIXED32)
        return pb_refuse_tag(decoding, tag, at);
    if (number < plan->table_size)
        step = plan->by_number[number];
    else if (plan->field_count > 0)
        step = bsearch(&number, plan->steps, plan->field_count, sizeof *step, compare_step_number);
    if (step == NULL)
        return skip_field(decoding, tag, at, end);

    if (wire == step->wire || (wire == PB_WIRE_GROUP && step->plan != NULL))
        at = read_field(decoding, step, slots, tag, at, end);
    else if (wire == PB_WIRE_LENGTH && step->repeated)
        at = read_packed(decoding, step, &slots[step->slot], at, end);
    else
        at = pb_refuse_wire(decoding, step, wire, at);
    return at != NULL ? at : pb_failed_in(decoding, plan, step);
}

static const char *
read_fields(struct pb_decoding *decoding, const struct pb_plan *plan, struct millrace_value *slots,
            const char *at, const char *end, uint64_t group)
{
    while ((at = pb_read_plain_fields(decoding, plan, slots, at, end)) < end) {
        uint64_t tag;
        const char *const payload = pb_read_varint(at, end, &tag);

        if (payload == NULL)
            return pb_refuse_payload(decoding, PB_WIRE_VARINT, at, end);

        const uint64_t number = pb_tag_number(tag);
        const struct pb_step *const step =
            number < plan->table_size ? plan->by_number[number] : NULL;
        if (step != NULL && step->wire == pb_tag_wire(tag)) {
            at = read_field(decoding, step, slots, tag, payload, end);
            if (at == NULL)
                return pb_failed_in(decoding, plan, step);
            continue;
        }
        if (group != NO_GROUP && number == group && pb_tag_wire(tag) == PB_WIRE_GROUP_END)
            return payload;
        at = read_other_field(decoding, plan, slots, tag, payload, end);
        if (at == NULL)
            return NULL;
    }
    if (group != NO_GROUP)
        return pb_refuse(decoding, "group %" PRIu64 " is never ended; the message is not whole",
                         group);
    return at;
}

enum millrace_status
pb_decode(struct pb_shapes *shapes, const struct pb_message *type, const struct pb_limits *limits,
          struct millrace_text bytes, struct millrace_value *value, struct millrace_error *error)
{
    const struct pb_plan *const plan = &shapes->schema->plans[type->index];
    struct pb_decoding decoding = {
        .scratch = &shapes->workspace->scratch,
        .shapes = shapes->by_message,
        .limits = limits,
        .allowance = limits->max_decoded_size,
        .depth = 1,
        .start = bytes.data,
        .end = bytes.data + bytes.length,
        .error = error,
    };

    if (shapes->by_message[type->index] == NULL && !pb_shapes_make(shapes, type))
        return millrace_fail_memory(error);
    if (begin_struct(&decoding, plan, value) &&
        read_fields(&decoding, plan, value->as.structure->fields, decoding.start, decoding.end,
                    NO_GROUP) != NULL)
        finish_message(&decoding, plan, value);
    return decoding.status;
}
