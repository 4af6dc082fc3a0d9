/* Making, padding and truncating columns.
 * SPDX-License-Identifier: Apache-2.0 */
#include "column.h"
#include "encode.h"

#include <stdlib.h>

static encoder *const encoders[] = {
    [KIND_INT] = encode_integer,
    [KIND_UINT] = encode_integer,
    [KIND_BFLOAT16] = encode_bfloat16,
    [KIND_FLOAT32] = encode_float32,
    [KIND_FLOAT64] = encode_float64,
    [KIND_DECIMAL] = encode_decimal,
    [KIND_BOOL] = encode_bool,
    [KIND_STRING] = encode_string,
    [KIND_FIXED_STRING] = encode_fixed_string,
    [KIND_UUID] = encode_uuid,
    [KIND_IPV4] = encode_ipv4,
    [KIND_IPV6] = encode_ipv6,
    [KIND_ENUM] = encode_enum,
    [KIND_DATE] = encode_moment,
    [KIND_DATETIME] = encode_moment,
    [KIND_TIME] = encode_time,
    [KIND_NULLABLE] = encode_nullable,
    [KIND_ARRAY] = encode_array,
    [KIND_MAP] = encode_map,
    [KIND_TUPLE] = encode_tuple,
    [KIND_VARIANT] = encode_variant,
    [KIND_DYNAMIC] = encode_dynamic,
    [KIND_JSON] = encode_json,
};

bool
column_init(struct column *column, const struct type *type, const struct table_column *owner)
{
    static const struct type string = {.kind = KIND_STRING, .blank_size = 1};

    type = type_without_low_cardinality(type);
    column->encode = encoders[type->kind];
    column->type = type;
    column->owner = owner;
    column->clock.zone = type->zone;
    if (type->kind == KIND_DYNAMIC) {
        column->shared = calloc(1, sizeof *column->shared);
        return column->shared != NULL && column_init(column->shared, &string, owner);
    }
    if (type_is_scalar(type) || type->count == 0)
        return true;

    column->children = calloc(type->count, sizeof *column->children);
    if (column->children == NULL)
        return false;
    column->child_count = type->count;
    for (uint32_t i = 0; i < type->count; i++) {
        if (!column_init(&column->children[i], type->members[i].type, owner))
            return false;
    }
    return true;
}

static void
free_column(struct column *column)
{
    if (column != NULL)
        column_release(column);
    free(column);
}

void
column_release(struct column *column)
{
    for (uint32_t i = 0; i < column->child_count; i++)
        column_release(&column->children[i]);
    free(column->children);
    free_column(column->probe);
    free_column(column->shared);
    millrace_buffer_release(&column->data);
    millrace_buffer_release(&column->json.text);
    millrace_buffer_release(&column->json.path);
    millrace_buffer_release(&column->json.leaves);
    millrace_arena_release(&column->types);
}

static bool
append_words(struct millrace_buffer *buffer, uint64_t word, size_t width, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!append_word(buffer, word, width))
            return false;
    }
    return true;
}

static bool
append_blank_children(struct column *column, size_t count)
{
    for (uint32_t i = 0; i < column->child_count; i++) {
        if (!column_append_blanks(&column->children[i], count))
            return false;
    }
    return true;
}

bool
column_append_any_blanks(struct column *column, size_t count)
{
    static const uint64_t empty_object = 2 | '{' << 8 | '}' << 16; /* its length, then its text */
    const struct type *const type = column->type;

    switch (type->kind) {
    case KIND_ENUM: /* only ever under a NULL or a DEFAULT, but it must be a number of the enum */
        return append_words(&column->data, (uint64_t)type->numbered[0].number, type->width, count);
    case KIND_ARRAY:
    case KIND_MAP:
        return append_words(&column->data, column_item_count(column), sizeof(uint64_t), count);
    case KIND_TUPLE: /* one without elements has a byte for each value */
        return type->count > 0 ? append_blank_children(column, count)
                               : append_repeated(&column->data, '0', count);
    case KIND_JSON:
        return append_words(&column->data, empty_object, 3, count);
    default: /* Variant and Dynamic */
        return append_repeated(&column->data, NULL_DISCRIMINATOR, count);
    }
}

static struct millrace_text
string_at_offset(const struct column *column, size_t offset)
{
    struct millrace_text text = {column->data.data + offset, 0};
    uint8_t byte = 0x80;

    for (unsigned shift = 0; byte >= 0x80; shift += 7) {
        byte = (uint8_t)*text.data++;
        text.length |= (size_t)(byte & 0x7F) << shift;
    }
    return text;
}

/* The offset at which a string starts, or would. */
static size_t
seek_string(struct column *column, size_t index)
{
    if (index < column->known_index)
        column->known_index = column->known_offset = 0;
    for (; column->known_index < index; column->known_index++) {
        const struct millrace_text text = string_at_offset(column, column->known_offset);

        column->known_offset = (size_t)(text.data - column->data.data) + text.length;
    }
    return column->known_offset;
}

struct millrace_text
column_string(struct column *column, size_t index)
{
    return string_at_offset(column, seek_string(column, index - column->packed.count));
}

static void
truncate_choices(struct column *column, size_t count)
{
    const bool dynamic = column->type->kind == KIND_DYNAMIC;

    while (column->data.length > count) {
        const uint8_t discriminator = (uint8_t)column->data.data[--column->data.length];

        if (dynamic && discriminator == SHARED_DISCRIMINATOR)
            column->shared->chosen--;
        else if (discriminator != NULL_DISCRIMINATOR)
            column->children[discriminator].chosen--;
    }
    /* Types that only the dropped values had were the last to be met. */
    while (dynamic && column->child_count > 0 &&
           column->children[column->child_count - 1].chosen == 0)
        column_release(&column->children[--column->child_count]);
    for (uint32_t i = 0; i < column->child_count; i++)
        column_truncate(&column->children[i], column->children[i].chosen);
    if (dynamic)
        column_truncate(column->shared, column->shared->chosen);
}

static void
truncate_children(struct column *column, size_t count)
{
    for (uint32_t i = 0; i < column->child_count; i++)
        column_truncate(&column->children[i], count);
}

void
column_truncate(struct column *column, size_t count)
{
    if (count == 0)
        column->packed = (struct packed){0};

    const size_t in_data = count - column->packed.count;
    switch (column->type->kind) {
    case KIND_STRING:
    case KIND_JSON:
        column->data.length = seek_string(column, in_data);
        break;
    case KIND_NULLABLE:
        column->data.length = in_data;
        truncate_children(column, count);
        break;
    case KIND_ARRAY:
    case KIND_MAP:
        column->data.length = in_data * sizeof(uint64_t);
        truncate_children(column, column_item_count(column));
        break;
    case KIND_TUPLE:
        column->data.length = column->child_count == 0 ? in_data : 0;
        truncate_children(column, count);
        break;
    case KIND_VARIANT:
    case KIND_DYNAMIC:
        truncate_choices(column, count);
        break;
    default:
        column->data.length = in_data * column->type->width;
    }
}
