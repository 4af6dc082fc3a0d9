/* The encoders, one for each kind of column, and what they share.
 *
 * An encoder deals with the values that it can store, and hands all others to `refuse`. Nulls,
 * empty text and unions are recognised there, so they cost the usual value nothing.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_NATIVE_ENCODE_H
#define CLICKHOUSE_NATIVE_ENCODE_H

#include "column.h"
#include "writer.h"

#include <millrace/number.h>

/* A count that can be put back to what it was at the savepoint. */
struct tally {
    uint64_t count;
    uint64_t saved;     /* `count` before it first changed under... */
    uint64_t savepoint; /* ...this savepoint */
};

/* What the encoders of one block have in common. */
struct encoding {
    struct native_writer *writer;
    struct millrace_error *error;
    size_t bytes;                       /* held beyond the blank size of each row */
    uint64_t savepoint;                 /* counts them */
    bool probing;                       /* the value is only being tried, so nothing is counted */
    struct tally *zeros;                /* for each column, those filled inside its values */
    const struct table_column *doubted; /* the last that stored an ambiguous epoch */
    struct tally ignored[MOST_IGNORED_NAMES + 1];
};

encoder encode_integer, encode_bfloat16, encode_float32, encode_float64, encode_decimal,
    encode_bool;
encoder encode_string, encode_fixed_string, encode_uuid, encode_ipv4, encode_ipv6, encode_enum;
encoder encode_moment, encode_time;
encoder encode_nullable, encode_array, encode_map, encode_tuple;
encoder encode_variant, encode_dynamic, encode_json;

/* MISSING for what counts as null; for a union, the outcome of its branch; otherwise REFUSED, with
 * "VALUE does not fit TYPE: REASON". */
enum outcome refuse(struct column *column, const struct millrace_value *value,
                    struct encoding *encoding, const char *reason, ...) MILLRACE_PRINTF(4, 5)
    __attribute__((cold));

/* REFUSED, for a column, element or item that was given nothing and may not be left so. */
enum outcome refuse_missing(const struct type *type, struct encoding *encoding);

/* Appends the zero that stands in for a MISSING element or item, or refuses to. */
enum outcome fill_missing(struct column *column, struct encoding *encoding);

/* Encodes into the column's emptied probe, and leaves the column itself alone. */
enum outcome probe(struct column *column, const struct millrace_value *value,
                   struct encoding *encoding);

enum outcome out_of_memory(struct encoding *encoding) __attribute__((cold));

static inline enum outcome
stored_if(bool appended, struct encoding *encoding)
{
    return appended ? STORED : out_of_memory(encoding);
}

static inline void
tally_add(struct tally *tally, const struct encoding *encoding)
{
    if (tally->savepoint != encoding->savepoint) {
        tally->savepoint = encoding->savepoint;
        tally->saved = tally->count;
    }
    tally->count += encoding->probing ? 0 : 1;
}

static inline void
count_ignored(const struct plan *plan, const struct object *object, struct encoding *encoding)
{
    for (uint32_t i = 0; i < plan->ignored_count; i++) {
        if (object->values[plan->ignored[i].field].type != MILLRACE_TYPE_ABSENT)
            tally_add(&encoding->ignored[plan->ignored[i].to], encoding);
    }
}

/* The value that a union holds, or `value` itself. */
static inline const struct millrace_value *
branch_of(const struct millrace_value *value)
{
    while (value->type == MILLRACE_TYPE_UNION)
        value = &value->as.choice->value;
    return value;
}

static inline bool
is_null(const struct millrace_value *value)
{
    return value->type == MILLRACE_TYPE_NULL || value->type == MILLRACE_TYPE_ABSENT;
}

/* Whether it counts as null in a column that does not hold text. */
static inline bool
is_null_or_empty(const struct millrace_value *value)
{
    return is_null(value) || (value->length == 0 && (value->type == MILLRACE_TYPE_STRING ||
                                                     value->type == MILLRACE_TYPE_BYTES));
}

/* Whether a NUMBER has neither a point nor an exponent. */
bool is_written_as_integer(const struct millrace_value *number);

/* Any number or numeric text, with `scale` fraction digits. A float counts as its shortest text. */
enum millrace_number_result value_to_decimal(const struct millrace_value *value, int32_t scale,
                                             struct millrace_decimal *decimal);

/* Its digits with their sign, whatever the scale. False if they do not fit. */
bool decimal_to_int64(const struct millrace_decimal *decimal, int64_t *integer);

/* Turns the magnitude into two's complement, or back. Returns whether it is below zero. */
bool decimal_apply_sign(struct millrace_decimal *decimal);

/* Whether `value` is a whole number within 64 bits, however it is written. */
bool value_to_int64(const struct millrace_value *value, int64_t *integer);

/* Whether a decimal at the type's scale is within its precision. */
bool decimal_within(const struct millrace_decimal *decimal, const uint64_t bound[4]);

/* What a date, timestamp or time column holds, in ISO 8601. */
void format_ticks(const struct type *type, int64_t ticks, char text[MILLRACE_CALENDAR_TEXT_SIZE]);

/* For nulls = "default": what stands in for a field that is null or absent. */
static inline const struct millrace_value *
default_of(const struct millrace_field *field)
{
    static const struct millrace_value absent = {.type = MILLRACE_TYPE_ABSENT};

    return field->fallback != NULL && !is_null(field->fallback) ? field->fallback : &absent;
}

#endif
