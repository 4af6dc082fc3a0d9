/* What Avro and Protobuf are both read with: varints and strings, a word at a time. Mispredicted
 * branches cost a decoder more than all else, so few here depend on a value's length.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_WORDS_H
#define CONVERTERS_WORDS_H

#include <millrace/text.h>

#include <endian.h>

#define WORDS_HIGH_BITS UINT64_C(0x8080808080808080)
#define WORDS_STRIDE 16

typedef uint64_t words_pair __attribute__((vector_size(WORDS_STRIDE)));

static inline uint64_t
words_load(const void *at)
{
    uint64_t word;

    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

/* The length of the varint that `word` begins with, or zero if it goes on beyond the word. */
static inline size_t
words_read_varint(uint64_t word, uint64_t *number)
{
    const uint64_t last_bytes = ~word & WORDS_HIGH_BITS;

    if (last_bytes == 0)
        return 0;

    /* Keeps the bytes up to the first of those, and closes the gaps that their high bits leave. */
    word &= (last_bytes ^ (last_bytes - 1)) & ~WORDS_HIGH_BITS;
    word = (word & UINT64_C(0x007F007F007F007F)) | (word & UINT64_C(0x7F007F007F007F00)) >> 1;
    word = (word & UINT64_C(0x00003FFF00003FFF)) | (word & UINT64_C(0x3FFF00003FFF0000)) >> 2;
    *number = (word & UINT64_C(0x000000000FFFFFFF)) | (word & UINT64_C(0x0FFFFFFF00000000)) >> 4;
    return (size_t)__builtin_ctzll(last_bytes) / 8 + 1;
}

static inline words_pair
words_load_pair(const void *at)
{
    words_pair pair;

    memcpy(&pair, at, sizeof pair);
    return pair;
}

/* Reads before `text` too, but not before `start`. */
static inline bool
words_are_ascii(const char *start, struct millrace_text text)
{
    /* From the right place, this keeps the last so many bytes of a stride. */
    static const uint64_t masks[] = {0, 0, UINT64_MAX, UINT64_MAX};
    const char *const stop = text.data + text.length;

    if (__builtin_expect(stop - start < WORDS_STRIDE, 0)) {
        uint8_t bits = 0;

        for (size_t i = 0; i < text.length; i++)
            bits |= (uint8_t)text.data[i];
        return bits < 0x80;
    }

    words_pair seen = words_load_pair(stop - WORDS_STRIDE);
    if (text.length <= WORDS_STRIDE) {
        seen &= words_load_pair((const char *)masks + text.length);
    } else {
        for (const char *at = text.data; at < stop - WORDS_STRIDE; at += WORDS_STRIDE)
            seen |= words_load_pair(at);
    }
    return ((seen[0] | seen[1]) & WORDS_HIGH_BITS) == 0;
}

#endif
