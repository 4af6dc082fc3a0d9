/* Reading Avro's scalars. This runs for every value.
 *
 * Each function takes the place to read at and returns the place after what it read, which keeps
 * that in a register. NULL means that the reader's status and error are set.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_AVRO_READER_H
#define CONVERTERS_AVRO_READER_H

#include "../words.h"

#include <millrace/error.h>
#include <millrace/utf8.h>

#include <endian.h>
#include <inttypes.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

struct reader {
    const uint8_t *start;
    const uint8_t *end;
    size_t offset; /* of `start` in the message */
    struct millrace_error *error;
    enum millrace_status status;
};

/* These two return NULL. */
const uint8_t *reader_refuse(struct reader *reader, const uint8_t *at, const char *format, ...)
    MILLRACE_PRINTF(3, 4) __attribute__((cold));
const uint8_t *reader_refuse_short(struct reader *reader, const uint8_t *at, const char *what,
                                   int64_t length) __attribute__((cold));

/* The slow halves of read_long and read_string. */
const uint8_t *read_last_long(struct reader *reader, const uint8_t *at, int64_t *number);
const uint8_t *check_utf8(struct reader *reader, struct millrace_text text);

ALWAYS_INLINE size_t
bytes_left(const struct reader *reader, const uint8_t *at)
{
    return (size_t)(reader->end - at);
}

ALWAYS_INLINE uint32_t
load_32(const uint8_t *at)
{
    uint32_t word;

    memcpy(&word, at, sizeof word);
    return le32toh(word);
}

ALWAYS_INLINE int64_t
unzigzag(uint64_t bits)
{
    return (int64_t)(bits >> 1) ^ -(int64_t)(bits & 1);
}

ALWAYS_INLINE const uint8_t *
read_long(struct reader *reader, const uint8_t *at, int64_t *number)
{
    uint64_t bits = 0;
    const size_t length =
        bytes_left(reader, at) >= sizeof bits ? words_read_varint(words_load(at), &bits) : 0;

    if (length == 0)
        return read_last_long(reader, at, number);
    *number = unzigzag(bits);
    return at + length;
}

/* A long that is most often one byte: a length, a count or an index. */
ALWAYS_INLINE const uint8_t *
read_small(struct reader *reader, const uint8_t *at, int64_t *number)
{
    if (__builtin_expect(at == reader->end || *at >= 0x80, 0))
        return read_last_long(reader, at, number);
    *number = unzigzag(*at);
    return at + 1;
}

ALWAYS_INLINE const uint8_t *
read_int(struct reader *reader, const uint8_t *at, int64_t *number)
{
    const uint8_t *const after = read_long(reader, at, number);

    if (after != NULL && (*number < INT32_MIN || *number > INT32_MAX))
        return reader_refuse(reader, at, "found %" PRId64 ", which is too large for an int",
                             *number);
    return after;
}

ALWAYS_INLINE const uint8_t *
read_fixed(struct reader *reader, const uint8_t *at, const char *what, int64_t length,
           struct millrace_text *bytes)
{
    if ((uint64_t)length > bytes_left(reader, at)) {
        reader_refuse_short(reader, at, what, length);
        return NULL;
    }
    *bytes = (struct millrace_text){(const char *)at, (size_t)length};
    return at + length;
}

ALWAYS_INLINE const uint8_t *
read_bytes(struct reader *reader, const uint8_t *at, const char *what, struct millrace_text *bytes)
{
    int64_t length = 0;

    at = read_small(reader, at, &length);
    return at != NULL ? read_fixed(reader, at, what, length, bytes) : NULL;
}

ALWAYS_INLINE const uint8_t *
read_string(struct reader *reader, const uint8_t *at, struct millrace_text *text)
{
    at = read_bytes(reader, at, "a string", text);
    if (at == NULL || words_are_ascii((const char *)reader->start, *text))
        return at;
    return check_utf8(reader, *text);
}

#endif
