/* Values into Nullable, Array, Map and Tuple.
 * SPDX-License-Identifier: Apache-2.0 */
#include "encode.h"

enum outcome
encode_nullable(struct column *column, const struct millrace_value *value,
                struct encoding *encoding)
{
    struct column *const inner = column->children;
    const enum outcome outcome = is_null(value) ? MISSING : inner->encode(inner, value, encoding);

    if (outcome == STORED)
        return stored_if(append_word(&column->data, 0, 1), encoding);
    return outcome == MISSING ? stored_if(column_append_blanks(column, 1), encoding) : outcome;
}

/* For an item or element, which has no DEFAULT to fall back on. Never MISSING. */
static inline enum outcome
encode_inner(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    const enum outcome outcome = column->encode(column, value, encoding);

    return outcome == MISSING ? fill_missing(column, encoding) : outcome;
}

static enum outcome
failed_in_item(enum outcome outcome, struct encoding *encoding, size_t index)
{
    millrace_error_in_item(encoding->error, index);
    return outcome;
}

static enum outcome
failed_in_field(enum outcome outcome, struct encoding *encoding, struct millrace_text name)
{
    millrace_error_in_field(encoding->error, name);
    return outcome;
}

/* Closes an array or map whose items have been appended. */
static inline enum outcome
end_items(struct column *column, size_t count, struct encoding *encoding)
{
    for (uint32_t i = 0; i < column->child_count; i++)
        encoding->bytes += count * column->children[i].type->blank_size;
    return stored_if(
        append_word(&column->data, column_item_count(column) + count, sizeof(uint64_t)), encoding);
}

enum outcome
encode_array(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    if (value->type != MILLRACE_TYPE_ARRAY)
        return refuse(column, value, encoding, "it is not an array");
    for (uint32_t i = 0; i < value->length; i++) {
        const enum outcome outcome = encode_inner(column->children, &value->as.items[i], encoding);

        if (outcome != STORED)
            return failed_in_item(outcome, encoding, i);
    }
    return end_items(column, value->length, encoding);
}

/* Maps. */

static __attribute__((cold)) enum outcome
failed_in_entry(enum outcome outcome, struct encoding *encoding, const struct millrace_value *key)
{
    if (key->type == MILLRACE_TYPE_STRING)
        return failed_in_field(outcome, encoding, millrace_value_text(key));

    const struct millrace_excerpt excerpt = millrace_value_excerpt(key);
    return failed_in_field(outcome, encoding, millrace_text_of(excerpt.text));
}

static __attribute__((cold)) enum outcome
failed_in_key(enum outcome outcome, struct encoding *encoding)
{
    if (outcome == MISSING)
        (void)millrace_fail(encoding->error, MILLRACE_BAD_RECORD, "a key is null or empty");
    else if (outcome == REFUSED)
        (void)millrace_fail(encoding->error, MILLRACE_BAD_RECORD, "the key %s",
                            encoding->error->message);
    return outcome == MISSING ? REFUSED : outcome;
}

static inline enum outcome
encode_entry(struct column *column, const struct millrace_value *key,
             const struct millrace_value *value, struct encoding *encoding)
{
    struct column *const keys = &column->children[0];
    enum outcome outcome = keys->encode(keys, key, encoding);

    if (outcome != STORED)
        return failed_in_key(outcome, encoding);
    outcome = encode_inner(&column->children[1], value, encoding);
    return outcome == STORED ? STORED : failed_in_entry(outcome, encoding, key);
}

static enum outcome
encode_fields_as_map(struct column *column, const struct millrace_struct *structure,
                     struct encoding *encoding)
{
    const struct millrace_shape *const shape = structure->shape;
    size_t count = 0;

    for (uint32_t i = 0; i < shape->count; i++) {
        if (structure->fields[i].type == MILLRACE_TYPE_ABSENT)
            continue;

        const struct millrace_value key =
            millrace_value_borrow(MILLRACE_TYPE_STRING, shape->fields[i].name);
        const enum outcome outcome = encode_entry(column, &key, &structure->fields[i], encoding);
        if (outcome != STORED)
            return outcome;
        count++;
    }
    return end_items(column, count, encoding);
}

enum outcome
encode_map(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    if (value->type == MILLRACE_TYPE_STRUCT)
        return encode_fields_as_map(column, value->as.structure, encoding);
    if (value->type != MILLRACE_TYPE_MAP)
        return refuse(column, value, encoding, "it is not a map or object");
    for (size_t i = 0; i < value->length; i++) {
        const struct millrace_value *const pair = &value->as.items[2 * i];
        const enum outcome outcome = encode_entry(column, &pair[0], &pair[1], encoding);

        if (outcome != STORED)
            return outcome;
    }
    return end_items(column, value->length, encoding);
}

/* Tuples. */

static __attribute__((cold)) enum outcome
failed_in_element(enum outcome outcome, struct encoding *encoding, const struct type *tuple,
                  uint32_t index)
{
    const struct millrace_text name = tuple->members[index].name;

    return name.data != NULL ? failed_in_field(outcome, encoding, name)
                             : failed_in_item(outcome, encoding, index);
}

static inline enum outcome
encode_element(struct column *column, uint32_t index, const struct millrace_value *value,
               struct encoding *encoding)
{
    const enum outcome outcome = encode_inner(&column->children[index], value, encoding);

    return outcome == STORED ? STORED : failed_in_element(outcome, encoding, column->type, index);
}

static enum outcome
encode_by_position(struct column *column, const struct millrace_value *value,
                   const struct millrace_value *items, uint32_t count, struct encoding *encoding)
{
    enum outcome outcome = STORED;

    if (count != column->child_count)
        return refuse(column, value, encoding, "its length is %u, not %u", count,
                      column->child_count);
    if (count == 0)
        return stored_if(column_append_blanks(column, 1), encoding);
    for (uint32_t i = 0; outcome == STORED && i < count; i++)
        outcome = encode_element(column, i, &items[i], encoding);
    return outcome;
}

static enum outcome
encode_by_name(struct column *column, const struct millrace_value *value, struct object *object,
               struct encoding *encoding)
{
    static const struct millrace_value absent = {.type = MILLRACE_TYPE_ABSENT};
    const struct native_layout *const layout = encoding->writer->layout;
    const struct plan *const plan = writer_plan(encoding->writer, &column->type->member_names,
                                                column->owner->description.name, object);
    enum outcome outcome = STORED;
    uint32_t next = 0;

    if (plan == NULL)
        return out_of_memory(encoding);
    if (!has_matched_field(object, plan) && has_any_field(object))
        return refuse(column, value, encoding, "none of its fields is named after an element");
    count_ignored(plan, object, encoding);
    for (uint32_t i = 0; outcome == STORED && i < column->child_count; i++) {
        const bool given = next < plan->matched_count && plan->matched[next].to == i;
        const uint32_t field = given ? plan->matched[next++].field : 0;
        const struct millrace_value *element = given ? &object->values[field] : &absent;

        if (is_null(element) && given && layout->null_as_default)
            element = default_of(&object->fields[field]);
        if (is_null(element) && layout->reject_typed_missing && has_schema(object) &&
            type_is_scalar(column->children[i].type))
            return failed_in_element(refuse_missing(NULL, encoding), encoding, column->type, i);
        outcome = encode_element(column, i, element, encoding);
    }
    return outcome;
}

/* As in Protobuf, the seconds and the nanoseconds have the same sign. */
static enum outcome
encode_duration(struct column *column, const struct millrace_value *value,
                struct encoding *encoding)
{
    const struct names *const names = &column->type->member_names;
    const struct millrace_span span = millrace_value_span(value);
    const bool borrowed = span.seconds < 0 && span.nanoseconds > 0;
    bool exact;
    const uint32_t seconds = names_find(names, millrace_text_of("seconds"), &exact);
    uint32_t nanos = names_find(names, millrace_text_of("nanos"), &exact);
    struct millrace_value elements[2];

    if (nanos == NO_NAME)
        nanos = names_find(names, millrace_text_of("nano"), &exact);
    if (seconds == NO_NAME || nanos == NO_NAME || names->count != MILLRACE_COUNT(elements))
        return refuse(column, value, encoding, "a duration needs the elements seconds and nanos");
    elements[seconds] = millrace_value_int(span.seconds + (borrowed ? 1 : 0));
    elements[nanos] = millrace_value_int((int64_t)span.nanoseconds -
                                         (borrowed ? MILLRACE_NANOSECONDS_PER_SECOND : 0));
    return encode_by_position(column, value, elements, MILLRACE_COUNT(elements), encoding);
}

/* The tuple is either one element for each member of the oneof, or the member that is set. */
static enum outcome
encode_oneof(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    const struct millrace_choice *const choice = value->as.choice;
    const struct millrace_shape *const shape = choice->schema->shape;
    struct millrace_value *const values =
        millrace_arena_array(&encoding->writer->workspace->scratch, shape->count, sizeof *values);
    const struct object members = {shape->fields, values, shape->count, shape};
    struct object object = members;

    if (values == NULL)
        return out_of_memory(encoding);
    values[choice->branch] = choice->value;

    const struct plan *const plan = writer_plan(encoding->writer, &column->type->member_names,
                                                column->owner->description.name, &object);
    if (plan == NULL)
        return out_of_memory(encoding);
    if (plan->matched_count == 0 ||
        (plan->matched_count < column->child_count && is_object(&choice->value)))
        return encode_tuple(column, &choice->value, encoding);
    object = members;
    return encode_by_name(column, value, &object, encoding);
}

enum outcome
encode_tuple(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    struct object object;

    if (value->type == MILLRACE_TYPE_ARRAY)
        return encode_by_position(column, value, value->as.items, value->length, encoding);
    if (value->type == MILLRACE_TYPE_DURATION)
        return encode_duration(column, value, encoding);
    if (value->type == MILLRACE_TYPE_UNION && value->as.choice->schema != NULL &&
        value->as.choice->schema->shape != NULL && column->type->member_names.count > 0)
        return encode_oneof(column, value, encoding);
    if (!is_object(value))
        return refuse(column, value, encoding, "it is not an object or array");
    if (!writer_open_object(encoding->writer, value, &object))
        return out_of_memory(encoding);
    if (column->type->member_names.count > 0)
        return encode_by_name(column, value, &object, encoding);
    /* Only a schema gives fields an order that can be relied on. */
    if (has_schema(&object))
        return encode_by_position(column, value, object.values, object.count, encoding);
    if (has_any_field(&object))
        return refuse(column, value, encoding,
                      "the elements have no names; send an array, or name them");
    return encode_by_position(column, value, NULL, 0, encoding);
}
