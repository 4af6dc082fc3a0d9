/* The buffers of one column, as a tree that follows its type.
 *
 * `data` holds what the Native format has at that node: the values of a scalar, the null flags of
 * a Nullable, the end offsets of an Array or Map, the discriminators of a Variant or Dynamic.
 * LowCardinality has no node; it is stored as the type inside.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_NATIVE_COLUMN_H
#define CLICKHOUSE_NATIVE_COLUMN_H

#include "layout.h"

#include <endian.h>

#define LONGEST_VARINT 10
#define SHORT_RUN 64

/* In the `data` of a Dynamic, a value that lies in `shared`. */
#define SHARED_DISCRIMINATOR 254

enum outcome {
    STORED,
    MISSING, /* the value counts as null, and nothing was written */
    /* After these the error is filled, and a column that is not a scalar may hold part of the
     * value until it is truncated. */
    REFUSED,
    BLOCKED,
    NO_MEMORY
};

struct column;
struct encoding;

typedef enum outcome encoder(struct column *column, const struct millrace_value *value,
                             struct encoding *encoding);

/* What a JSON column needs while it writes one document. */
struct json_scratch {
    struct millrace_buffer text;
    struct millrace_buffer path;   /* of the value in hand */
    struct millrace_buffer leaves; /* a hash of each path that has a value */
};

/* The values that come before those in `data`; see pack.h. */
struct packed {
    struct pack *first;
    struct pack *last;
    size_t count;
    uint32_t resting; /* how many of the next packs are to be stored as they are */
};

/* All zeros may be released. */
struct column {
    encoder *encode;
    struct millrace_buffer data;
    const struct type *type; /* never LowCardinality */
    struct column *children; /* for the members of `type`; in a Dynamic, for the types met */
    const struct table_column *owner;
    uint32_t child_count;
    size_t chosen; /* for the child of a Variant or Dynamic, how many values it has */
    struct millrace_clock clock;
    /* Where a string is known to start. Strings can only be counted forward, so a search goes on
     * from where it last stopped, and appending need keep no account at all. */
    size_t known_index;
    size_t known_offset;
    struct packed packed;
    struct column *probe;  /* a twin for trying values out; NULL until needed */
    struct column *shared; /* of a Dynamic: strings, for the values of types beyond its limit */
    struct json_scratch json;
    struct millrace_arena types; /* of a Dynamic's child: holds `type` */
};

/* Here and below, false means that memory has run out. The column must be released even so. */
bool column_init(struct column *column, const struct type *type, const struct table_column *owner);
void column_release(struct column *column);

/* The slow half of column_append_blanks(). */
bool column_append_any_blanks(struct column *column, size_t count);

/* Keeps the first `count` values, which must all be there. */
void column_truncate(struct column *column, size_t count);

/* A value of a String or JSON column. Cheap as long as `index` does not go back. */
struct millrace_text column_string(struct column *column, size_t index);

/* Sparse columns are padded a few rows at a time, and a memset of fixed size needs no call. */
static inline bool
append_repeated(struct millrace_buffer *buffer, uint8_t byte, size_t count)
{
    if (!millrace_buffer_reserve(buffer, count + SHORT_RUN))
        return false;
    if (count <= SHORT_RUN)
        memset(buffer->data + buffer->length, byte, SHORT_RUN);
    else
        memset(buffer->data + buffer->length, byte, count);
    buffer->length += count;
    return true;
}

/* Appends zeros, or NULLs where the type holds them. */
static inline bool
column_append_blanks(struct column *column, size_t count)
{
    if (column->type->kind == KIND_NULLABLE) {
        if (!append_repeated(&column->data, 1, count))
            return false;
        column = column->children;
    }
    if (type_is_scalar(column->type) && column->type->kind != KIND_ENUM)
        return append_repeated(&column->data, 0, count * column->type->blank_size);
    return column_append_any_blanks(column, count);
}

/* Appends the `width` low bytes, of at most eight. */
static inline bool
append_word(struct millrace_buffer *buffer, uint64_t word, size_t width)
{
    const uint64_t little = htole64(word);

    if (!millrace_buffer_reserve(buffer, sizeof little))
        return false;
    memcpy(buffer->data + buffer->length, &little, sizeof little);
    buffer->length += width;
    return true;
}

/* Returns the end of what it wrote. */
static inline char *
write_varint(char *next, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *next++ = (char)(number | 0x80);
    *next++ = (char)number;
    return next;
}

static inline bool
append_varint(struct millrace_buffer *buffer, uint64_t number)
{
    if (!millrace_buffer_reserve(buffer, LONGEST_VARINT))
        return false;
    buffer->length = (size_t)(write_varint(buffer->data + buffer->length, number) - buffer->data);
    return true;
}

/* Its length, then its bytes. */
static inline bool
append_string(struct millrace_buffer *buffer, struct millrace_text text)
{
    return append_varint(buffer, text.length) &&
           millrace_buffer_append(buffer, text.data, text.length);
}

/* The offset in the `count`th word of the `data` of an Array or Map. */
static inline size_t
column_offset(const struct column *column, size_t count)
{
    uint64_t offset = 0;

    if (count > 0)
        memcpy(&offset, column->data.data + (count - 1) * sizeof offset, sizeof offset);
    return (size_t)le64toh(offset);
}

/* How many items the first `count` values of an Array or Map have. */
static inline size_t
column_items_before(const struct column *column, size_t count)
{
    return column_offset(column, count - column->packed.count);
}

static inline size_t
column_item_count(const struct column *column)
{
    return column_offset(column, column->data.length / sizeof(uint64_t));
}

#endif
