/* UUIDs to and from text.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/uuid.h>

#include "characters.h"

#include <endian.h>

#define DIGITS (2 * MILLRACE_UUID_SIZE)

/* The compiler's vectors, which become SSE2 or NEON where there is one. */
typedef uint8_t byte_lanes __attribute__((vector_size(16)));
typedef uint64_t word_lanes __attribute__((vector_size(16)));

/* Sixteen digits into eight bytes. False unless all are digits. */
static inline bool
decode_words(uint64_t first, uint64_t second, uint8_t bytes[8])
{
    const byte_lanes text = (byte_lanes)(word_lanes){first, second};
    const byte_lanes digits = (byte_lanes)(text - '0' < 10);
    const byte_lanes letters = (byte_lanes)((text | 0x20) - 'a' < 6);
    const word_lanes valid = (word_lanes)(digits | letters);
    word_lanes packed = (word_lanes)((text & 0x0F) + (letters & 9));

    packed = (packed << 4 | packed >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    packed = (packed | packed >> 8) & UINT64_C(0x0000FFFF0000FFFF);
    packed |= packed >> 16;

    const uint64_t word = htole64((packed[0] & UINT32_MAX) | packed[1] << 32);
    memcpy(bytes, &word, sizeof word);
    return (valid[0] & valid[1]) == UINT64_MAX;
}

/* The four bytes on either side of a dash, as one word. */
static inline uint64_t
around_dash(const char *dash)
{
    return (load_word(dash - 4) & UINT32_MAX) | load_word(dash + 1) << 32;
}

bool
millrace_uuid_parse(struct millrace_text text, uint8_t bytes[MILLRACE_UUID_SIZE])
{
    const char *const at = text.data;
    uint64_t second;
    uint64_t third;

    if (text.length == MILLRACE_UUID_TEXT_LENGTH) {
        if (at[8] != '-' || at[13] != '-' || at[18] != '-' || at[23] != '-')
            return false;
        second = around_dash(at + 13);
        third = around_dash(at + 23);
    } else if (text.length == DIGITS) {
        second = load_word(at + 8);
        third = load_word(at + 16);
    } else {
        return false;
    }

    return decode_words(load_word(at), second, bytes) &&
           decode_words(third, load_word(at + text.length - 8), bytes + 8);
}

void
millrace_uuid_format(const uint8_t bytes[MILLRACE_UUID_SIZE], char text[MILLRACE_UUID_TEXT_LENGTH])
{
    for (size_t i = 0; i < MILLRACE_UUID_SIZE; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *text++ = '-';
        *text++ = hex_digit(bytes[i] >> 4);
        *text++ = hex_digit(bytes[i]);
    }
}
