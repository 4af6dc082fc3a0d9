/* Decimals from their bytes, and UUIDs from their text.
 * SPDX-License-Identifier: Apache-2.0 */
#include "logical.h"

#include <millrace/number.h>
#include <millrace/uuid.h>

#define WORD sizeof(uint64_t)
#define DECIMAL_WORDS 4
#define LONGEST_WORDS (LOGICAL_LONGEST_DECIMAL / WORD + 1)

#define GROUP_DIGITS 9
#define GROUP_BASE 1000000000
#define DIGITS_PER_WORD 20

/* Writes the absolute value, least significant word first. The words must be able to hold it. */
static inline void
load_magnitude(struct millrace_text bytes, bool negative, uint64_t *words, size_t count)
{
    bool carry = negative;

    for (size_t i = 0; i < count; i++) {
        const size_t end = bytes.length > i * WORD ? bytes.length - i * WORD : 0;
        uint64_t word = negative ? UINT64_MAX : 0;

        for (size_t at = end > WORD ? end - WORD : 0; at < end; at++)
            word = word << 8 | (uint8_t)bytes.data[at];
        words[i] = negative ? ~word + (carry ? 1 : 0) : word;
        carry = carry && word == 0;
    }
}

/* Divides in place, and returns the remainder. */
static uint64_t
take_group(uint64_t *words, size_t count)
{
    uint64_t rest = 0;

    for (size_t i = count; i-- > 0;) {
        const uint64_t high = rest << 32 | words[i] >> 32;
        const uint64_t low = high % GROUP_BASE << 32 | (words[i] & UINT32_MAX);

        words[i] = high / GROUP_BASE << 32 | low / GROUP_BASE;
        rest = low % GROUP_BASE;
    }
    return rest;
}

/* Writes the digits so that they stop at `end`, and returns the first. Uses up the words. */
static char *
write_digits(uint64_t *words, size_t count, char *end)
{
    char *first = end;

    while (count > 0) {
        uint64_t group = take_group(words, count);

        while (count > 0 && words[count - 1] == 0)
            count--;
        for (int i = 0; i < GROUP_DIGITS && (count > 0 || group > 0); i++, group /= 10)
            *--first = (char)('0' + group % 10);
    }
    return first;
}

static bool
make_number(uint64_t *words, size_t count, bool negative, int32_t scale,
            struct millrace_arena *arena, struct millrace_value *value)
{
    const size_t front = sizeof "-." + count * DIGITS_PER_WORD;
    char *const room = millrace_arena_alloc(arena, front + 1 + MILLRACE_NUMBER_TEXT_SIZE);

    if (room == NULL)
        return false;

    char *end = room + front;
    char *first = write_digits(words, count, end);
    if (scale > 0 && scale < end - first) {
        memmove(first - 1, first, (size_t)(end - first - scale));
        first--;
        *(end - scale - 1) = '.';
    } else if (scale != 0) {
        *end++ = 'e';
        end += millrace_format_int(-(int64_t)scale, end);
    }
    if (negative)
        *--first = '-';
    *value = millrace_value_borrow(MILLRACE_TYPE_NUMBER,
                                   (struct millrace_text){first, (size_t)(end - first)});
    return true;
}

/* Its magnitude is zero, for the caller to fill. NULL if memory has run out. */
static inline struct millrace_decimal *
new_decimal(bool negative, int32_t scale, struct millrace_arena *arena,
            struct millrace_value *value)
{
    struct millrace_decimal *const decimal = millrace_arena_alloc(arena, sizeof *decimal);

    if (decimal == NULL)
        return NULL;
    *decimal = (struct millrace_decimal){.scale = scale, .negative = negative};
    *value = (struct millrace_value){.type = MILLRACE_TYPE_DECIMAL, .as.decimal = decimal};
    return decimal;
}

static __attribute__((noinline)) enum millrace_status
read_long_decimal(struct millrace_text bytes, bool negative, int32_t scale,
                  struct millrace_arena *arena, struct millrace_value *value,
                  struct millrace_error *error)
{
    uint64_t words[LONGEST_WORDS];

    while (bytes.length > 0 && (uint8_t)bytes.data[0] == (negative ? 0xFF : 0))
        bytes = (struct millrace_text){bytes.data + 1, bytes.length - 1};
    if (bytes.length > LOGICAL_LONGEST_DECIMAL)
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "a decimal has %zu bytes, and the limit is %d; send it as text",
                             bytes.length, LOGICAL_LONGEST_DECIMAL);

    size_t count = bytes.length < DECIMAL_WORDS * WORD ? DECIMAL_WORDS : bytes.length / WORD + 1;
    load_magnitude(bytes, negative, words, count);
    while (count > DECIMAL_WORDS && words[count - 1] == 0)
        count--;
    if (count > DECIMAL_WORDS)
        return make_number(words, count, negative, scale, arena, value)
                   ? MILLRACE_OK
                   : millrace_fail_memory(error);

    struct millrace_decimal *const decimal = new_decimal(negative, scale, arena, value);
    if (decimal == NULL)
        return millrace_fail_memory(error);
    memcpy(decimal->magnitude, words, sizeof decimal->magnitude);
    return MILLRACE_OK;
}

enum millrace_status
logical_decimal(struct millrace_text bytes, int32_t scale, struct millrace_arena *arena,
                struct millrace_value *value, struct millrace_error *error)
{
    if (bytes.length == 0)
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "a decimal has no bytes; even zero takes one");

    const bool negative = (uint8_t)bytes.data[0] >= 0x80;
    if (bytes.length > WORD)
        return read_long_decimal(bytes, negative, scale, arena, value, error);

    struct millrace_decimal *const decimal = new_decimal(negative, scale, arena, value);
    if (decimal == NULL)
        return millrace_fail_memory(error);
    load_magnitude(bytes, negative, decimal->magnitude, 1);
    return MILLRACE_OK;
}

/* Among hexadecimal digits and dashes, only capitals lack this bit. */
static bool
is_lower_case(const char text[MILLRACE_UUID_TEXT_LENGTH])
{
    const uint64_t bits = UINT64_C(0x2020202020202020);
    uint64_t words[5];

    memcpy(words, text, 4 * WORD);
    memcpy(&words[4], text + MILLRACE_UUID_TEXT_LENGTH - WORD, WORD);
    return (words[0] & words[1] & words[2] & words[3] & words[4] & bits) == bits;
}

bool
logical_uuid(struct millrace_text text, struct millrace_arena *arena, struct millrace_value *value)
{
    uint8_t *const bytes = millrace_arena_alloc(arena, MILLRACE_UUID_SIZE);

    if (bytes == NULL)
        return false;
    if (text.length == MILLRACE_UUID_TEXT_LENGTH && is_lower_case(text.data) &&
        millrace_uuid_parse(text, bytes))
        *value = (struct millrace_value){.type = MILLRACE_TYPE_UUID,
                                         .length = MILLRACE_UUID_SIZE,
                                         .as.text = (const char *)bytes};
    else
        *value = millrace_value_borrow(MILLRACE_TYPE_STRING, text);
    return true;
}
