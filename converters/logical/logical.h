/* The logical types of Kafka Connect and Debezium, which any format with a schema may name, and
 * the values that their bytes and text stand for. Safe on any thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_LOGICAL_LOGICAL_H
#define CONVERTERS_LOGICAL_LOGICAL_H

#include <millrace/arena.h>
#include <millrace/error.h>
#include <millrace/value.h>

struct logical_type {
    const char *name;
    /* INT, STRING, BYTES or STRUCT. On any other type the name means nothing. The one STRUCT is a
     * decimal with the fields `scale` and `value`. */
    enum millrace_type carrier;
    enum millrace_type type;
    enum millrace_unit unit;
};

/* The static row of this name, or NULL. A linear search, for use while compiling a schema. */
const struct logical_type *logical_find(struct millrace_text name);

/* The keys of a Decimal's parameters. Their values are integers written as text. */
#define LOGICAL_SCALE_PARAMETER "scale"
#define LOGICAL_PRECISION_PARAMETER "connect.decimal.precision"

/* Reads such a parameter. */
bool logical_parameter(struct millrace_text text, int32_t *number) MILLRACE_CHECK_RESULT;

/* Some 2,400 digits, not counting padding. Writing them out takes quadratic time. */
#define LOGICAL_LONGEST_DECIMAL 1024

/* The big-endian two's complement integer in `bytes`, divided by 10^scale: a DECIMAL, or a NUMBER
 * if it needs more than 256 bits. BAD_RECORD if there are no bytes, or too many. */
enum millrace_status logical_decimal(struct millrace_text bytes, int32_t scale,
                                     struct millrace_arena *arena, struct millrace_value *value,
                                     struct millrace_error *error);

/* The most bytes that base64 of this length can stand for. */
static inline size_t
logical_base64_room(size_t length)
{
    return length / 4 * 3;
}

/* Padded base64, which like Java's may have line breaks between its groups of four. Without the
 * padding, "125" would pass for a Decimal of quite another value. With NULL for `bytes`, only
 * checks the text and gives the length. */
bool logical_base64(struct millrace_text text, char *bytes, size_t *length) MILLRACE_CHECK_RESULT;

/* A UUID, if `text` is just what that UUID would be written as. Any other text stays a STRING that
 * borrows it, so that a text column gets it unchanged. False if memory has run out. */
bool logical_uuid(struct millrace_text text, struct millrace_arena *arena,
                  struct millrace_value *value) MILLRACE_CHECK_RESULT;

#endif
