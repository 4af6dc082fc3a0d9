/* Values into strings, UUIDs, addresses and enums.
 * SPDX-License-Identifier: Apache-2.0 */
#include "encode.h"

#include <millrace/uuid.h>

#include <arpa/inet.h>
#include <stdlib.h>

#define IPV4_SIZE 4
#define IPV6_SIZE 16
#define SHORT_STRING 64

static bool
is_text_or_bytes(const struct millrace_value *value)
{
    return value->type == MILLRACE_TYPE_STRING || value->type == MILLRACE_TYPE_BYTES;
}

static bool
is_bytes(const struct millrace_value *value, size_t size)
{
    return value->type == MILLRACE_TYPE_BYTES && value->length == size;
}

static __attribute__((noinline)) enum outcome
encode_any_string(struct column *column, const struct millrace_value *value,
                  struct encoding *encoding)
{
    struct millrace_buffer *const spelt = &encoding->writer->text;

    value = branch_of(value);
    if (is_null(value))
        return MISSING;
    spelt->length = 0;
    if (!is_text_or_bytes(value) && !millrace_value_write(spelt, value))
        return out_of_memory(encoding);

    const struct millrace_text text =
        is_text_or_bytes(value) ? millrace_value_text(value) : millrace_buffer_text(spelt);
    encoding->bytes += text.length;
    return stored_if(append_string(&column->data, text), encoding);
}

/* Four moves that may overlap, for one to four times `step` bytes. */
static inline void
copy_in_steps(char *to, const char *from, size_t length, size_t step)
{
    const size_t inset = length >= 2 * step ? step : 0;

    memcpy(to, from, step);
    memcpy(to + inset, from + inset, step);
    memcpy(to + length - inset - step, from + length - inset - step, step);
    memcpy(to + length - step, from + length - step, step);
}

/* Most strings are so short that a call of memcpy would be most of their cost. */
enum outcome
encode_string(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    struct millrace_buffer *const data = &column->data;
    const size_t length = value->length;

    if (!is_text_or_bytes(value) || length > SHORT_STRING ||
        data->capacity - data->length <= length + 1)
        return encode_any_string(column, value, encoding);

    const char *const from = value->as.text;
    char *const to = data->data + data->length;
    encoding->bytes += length;
    data->length += length + 1;
    *to = (char)length;
    if (length >= 16)
        copy_in_steps(to + 1, from, length, 16);
    else if (length >= 4)
        copy_in_steps(to + 1, from, length, 4);
    else if (length > 0)
        copy_in_steps(to + 1, from, length, 1);
    return STORED;
}

enum outcome
encode_fixed_string(struct column *column, const struct millrace_value *value,
                    struct encoding *encoding)
{
    const size_t width = column->type->width;
    char uuid[MILLRACE_UUID_TEXT_LENGTH];
    struct millrace_text text;

    if (is_text_or_bytes(value)) {
        text = millrace_value_text(value);
    } else if (value->type != MILLRACE_TYPE_UUID) {
        return refuse(column, value, encoding, "it is not text or bytes");
    } else if (width == MILLRACE_UUID_SIZE) {
        text = (struct millrace_text){value->as.text, MILLRACE_UUID_SIZE};
    } else {
        millrace_uuid_format((const uint8_t *)value->as.text, uuid);
        text = (struct millrace_text){uuid, sizeof uuid};
    }
    if (text.length > width)
        return refuse(column, value, encoding, "it is %zu bytes long", text.length);
    return stored_if(millrace_buffer_append(&column->data, text.data, text.length) &&
                         append_repeated(&column->data, 0, width - text.length),
                     encoding);
}

/* The server keeps a UUID as two little-endian halves. */
enum outcome
encode_uuid(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    uint8_t bytes[MILLRACE_UUID_SIZE];
    uint64_t halves[2];

    if (value->type == MILLRACE_TYPE_UUID || is_bytes(value, sizeof bytes))
        memcpy(bytes, value->as.text, sizeof bytes);
    else if (!is_text_or_bytes(value) || !millrace_uuid_parse(millrace_value_text(value), bytes))
        return refuse(column, value, encoding, "it is not 32 hexadecimal digits or 16 raw bytes");
    memcpy(halves, bytes, sizeof halves);
    halves[0] = __builtin_bswap64(halves[0]);
    halves[1] = __builtin_bswap64(halves[1]);
    return stored_if(millrace_buffer_append(&column->data, halves, sizeof halves), encoding);
}

/* Fills `address` in network order. */
static bool
read_address(const struct millrace_value *value, int family, void *address)
{
    const size_t size = family == AF_INET ? IPV4_SIZE : IPV6_SIZE;
    char text[INET6_ADDRSTRLEN];

    if (is_bytes(value, size)) {
        memcpy(address, value->as.text, size);
        return true;
    }
    if (value->type != MILLRACE_TYPE_STRING || value->length == 0 || value->length >= sizeof text)
        return false;
    memcpy(text, value->as.text, value->length);
    text[value->length] = '\0';
    return strlen(text) == value->length && inet_pton(family, text, address) == 1;
}

enum outcome
encode_ipv4(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    uint32_t address;

    if (!read_address(value, AF_INET, &address))
        return refuse(column, value, encoding, "it is not an address such as 192.0.2.7");
    return stored_if(append_word(&column->data, ntohl(address), sizeof address), encoding);
}

enum outcome
encode_ipv6(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    uint8_t address[IPV6_SIZE] = {[10] = 0xFF, [11] = 0xFF}; /* ::ffff:0.0.0.0 */

    if (!read_address(value, AF_INET, address + IPV6_SIZE - IPV4_SIZE) &&
        !read_address(value, AF_INET6, address))
        return refuse(column, value, encoding,
                      "it is not an address such as 2001:db8::1 or 192.0.2.7");
    return stored_if(millrace_buffer_append(&column->data, address, sizeof address), encoding);
}

enum outcome
encode_enum(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    const struct type *const type = column->type;
    const struct label *label = NULL;
    struct label wanted = {0};

    if (is_text_or_bytes(value)) {
        wanted.text = millrace_value_text(value);
        label = bsearch(&wanted, type->labels, type->count, sizeof wanted, compare_label_texts);
    }
    if (label == NULL && (value->flags & MILLRACE_FLAG_UNLABELLED) != 0)
        return refuse(column, value, encoding,
                      "its schema has no label for this number; bring the schema up to date");
    if (label == NULL && value_to_int64(value, &wanted.number) && wanted.number >= type->least &&
        wanted.number <= type->greatest)
        label = bsearch(&wanted, type->numbered, type->count, sizeof wanted, compare_label_numbers);
    if (label == NULL)
        return refuse(column, value, encoding, "it is none of these labels or numbers");
    return stored_if(append_word(&column->data, (uint64_t)label->number, type->width), encoding);
}
