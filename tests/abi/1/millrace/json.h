/* JSON text into values, and values into JSON or plain text.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_JSON_H
#define MILLRACE_JSON_H

#include <millrace/buffer.h>
#include <millrace/error.h>
#include <millrace/shape.h>

/* Decoding follows RFC 8259, UTF-8 included, but skips a byte-order mark, lets the last of
 * duplicate keys win, and turns a lone surrogate escape into U+FFFD. An object becomes a STRUCT. An
 * integer becomes an INT, or else a UINT, if it fits; any other number, -0 too, stays a NUMBER.
 * A struct's fields are in the order written; ABSENT ones, which other objects had, may lie
 * between. */

#define MILLRACE_JSON_DEFAULT_DEPTH 128
#define MILLRACE_JSON_GREATEST_DEPTH 1000
#define MILLRACE_JSON_DEFAULT_FIELDS 10000
#define MILLRACE_JSON_GREATEST_FIELDS 1000000

/* Zero stands for the default. */
struct millrace_json_limits {
    uint32_t max_depth;  /* objects and arrays inside each other */
    uint32_t max_fields; /* keys written in one object */
};

/* Learns the shapes that it meets, so keep one for each stream of similar texts. It belongs to the
 * workspace's thread. */
struct millrace_json_decoder;

/* NULL if memory has run out. */
MILLRACE_API struct millrace_json_decoder *
millrace_json_decoder_new(struct millrace_workspace *workspace, struct millrace_json_limits limits);

/* From now on, the fields of the outermost objects need not be in the order written. That is many
 * times faster where the order varies. */
MILLRACE_API void millrace_json_decoder_allow_any_order(struct millrace_json_decoder *decoder);

/* Accepts NULL. */
MILLRACE_API void millrace_json_decoder_free(struct millrace_json_decoder *decoder);

/* Decodes exactly one value, which points into `text` and the workspace. Nothing past the end of
 * `text` is read. Answers OK, BAD_RECORD, or FAILED if memory has run out. */
MILLRACE_API enum millrace_status millrace_json_decode(struct millrace_json_decoder *decoder,
                                                       struct millrace_text text,
                                                       struct millrace_value *value,
                                                       struct millrace_error *error);

/* The same for the records of a message: one value, several objects one after another, or the
 * items of an array that holds only objects, of which there may be none. `records` becomes an ARRAY
 * of them. */
MILLRACE_API enum millrace_status
millrace_json_decode_records(struct millrace_json_decoder *decoder, struct millrace_text text,
                             struct millrace_value *records, struct millrace_error *error);

/* The writers append to `output`. False means that memory has run out, and that nothing was
 * appended. */

/* Compact JSON, always valid. Absent fields are left out and a union is its branch. Bytes are
 * base64. UUIDs, dates, times, durations, NaN, infinities and the keys of maps are strings of their
 * usual text. */
MILLRACE_API bool millrace_json_write(struct millrace_buffer *output,
                                      const struct millrace_value *value) MILLRACE_CHECK_RESULT;

/* A quoted string. Each byte that is not part of valid UTF-8 becomes U+FFFD. */
MILLRACE_API bool millrace_json_write_string(struct millrace_buffer *output,
                                             struct millrace_text text) MILLRACE_CHECK_RESULT;

/* A value's usual text: strings, bytes and numbers as they are; floats in the shortest form that
 * reads back the same; dates, times and durations in ISO 8601; anything else as JSON. */
MILLRACE_API bool millrace_value_write(struct millrace_buffer *output,
                                       const struct millrace_value *value) MILLRACE_CHECK_RESULT;

/* Appends JSON as Java and Python write schemas, respelt for a strict parser with its lines kept: a
 * byte-order mark and comments go, a bare NaN or Infinity becomes a string, and an integer beyond
 * 64 bits becomes a real. Validates nothing. */
MILLRACE_API bool millrace_json_tighten(struct millrace_buffer *strict,
                                        struct millrace_text text) MILLRACE_CHECK_RESULT;

/* Terminated, valid UTF-8 without control characters. */
struct millrace_excerpt {
    char text[96];
};

/* The start of a value, for messages: 70707, "abc…", {"id":1,…. Takes bounded time and cannot fail:
 *
 *     millrace_fail(error, status, "%s is too long", millrace_value_excerpt(value).text); */
MILLRACE_API struct millrace_excerpt millrace_value_excerpt(const struct millrace_value *value);

/* The same for any bytes, shown as a quoted string. */
MILLRACE_API struct millrace_excerpt millrace_text_excerpt(struct millrace_text text);

#endif
