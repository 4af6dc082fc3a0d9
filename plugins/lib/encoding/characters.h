/* Classes of characters, free of the locale and cheap enough for inner loops.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_LIB_CHARACTERS_H
#define MILLRACE_LIB_CHARACTERS_H

#include <millrace/text.h>

/* Unoptimised, each inlined copy has stack of its own, which is too much for deep recursion. */
#ifdef __OPTIMIZE__
#define ALWAYS_INLINE inline __attribute__((always_inline))
#else
#define ALWAYS_INLINE inline
#endif
#define NEVER_INLINE __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

static inline bool
is_ascii(char byte)
{
    return (unsigned char)byte < 0x80;
}

static inline bool
is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool
is_letter(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

/* From 0 to 15, or -1. */
static inline int
hex_digit_value(char byte)
{
    static const signed char one_more[256] = {
        ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,
        ['6'] = 7,  ['7'] = 8,  ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
        ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16, ['A'] = 11, ['B'] = 12,
        ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
    };

    return one_more[(unsigned char)byte] - 1;
}

/* Of the lowest four bits. */
static inline char
hex_digit(unsigned value)
{
    return "0123456789abcdef"[value & 15];
}

/* Eight bytes, the first of them lowest on every machine. */
static inline uint64_t
load_word(const char *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

static inline uint64_t
in_each_byte(unsigned char byte)
{
    return UINT64_C(0x0101010101010101) * byte;
}

static inline bool
is_continuation(unsigned char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* The length of the UTF-8 character beyond ASCII that starts here, or zero. `left` is not zero. */
static inline size_t
multibyte_length(const char *start, size_t left)
{
    const unsigned char *const bytes = (const unsigned char *)start;

    if (left < 2 || bytes[0] < 0xC2 || !is_continuation(bytes[1]))
        return 0;
    if (bytes[0] < 0xE0)
        return 2;

    /* The first two bytes decide whether it is overlong, a surrogate or too large. */
    const unsigned head = (unsigned)bytes[0] << 8 | bytes[1];
    if (left < 3 || !is_continuation(bytes[2]))
        return 0;
    if (bytes[0] < 0xF0)
        return head < 0xE0A0 || (head >= 0xEDA0 && head <= 0xEDBF) ? 0 : 3;
    if (left < 4 || !is_continuation(bytes[3]))
        return 0;
    return head < 0xF090 || head > 0xF48F ? 0 : 4;
}

#endif
