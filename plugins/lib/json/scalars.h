/* Reading strings, numbers and words. The commonest are dealt with inline.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_LIB_JSON_SCALARS_H
#define MILLRACE_LIB_JSON_SCALARS_H

#include "decoder.h"
#include "scan.h"

/* This many always fit an INT. */
#define SAFE_DIGITS 18

/* These read any string. `start` is just past its opening quote, and all is plain from there to
 * `at`. */
const char *json_read_string(struct millrace_json_decoder *decoder, const char *start,
                             const char *at, struct millrace_text *contents);
const char *json_read_string_value(struct millrace_json_decoder *decoder, const char *start,
                                   const char *at, struct millrace_value *value);

/* Reads any number. */
const char *json_read_number(struct millrace_json_decoder *decoder, const char *start,
                             struct millrace_value *value);

static ALWAYS_INLINE const char *
read_string(struct millrace_json_decoder *decoder, const char *start, const char *end,
            struct millrace_value *value)
{
    const char *const at = find_special(start, end);

    if (UNLIKELY(at == end || *at != '"'))
        return json_read_string_value(decoder, start, at, value);
    *value = (struct millrace_value){
        .type = MILLRACE_TYPE_STRING, .length = (uint32_t)(at - start), .as.text = start};
    return at + 1;
}

/* Takes up to eight digits, of which there is at least one, without a branch on their number. */
static ALWAYS_INLINE size_t
read_digits_at_once(const char *at, uint64_t *number)
{
    const uint64_t values = load_word(at) ^ in_each_byte('0');
    const uint64_t others = (values | (values + in_each_byte(0x80 - 10))) & in_each_byte(0x80);
    const size_t count = others == 0 ? sizeof values : (size_t)__builtin_ctzll(others) / 8;
    uint64_t sums = values << 8 * (sizeof values - count);

    sums = (sums * 10 + (sums >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    sums = (sums * 100 + (sums >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    *number = (sums * 10000 + (sums >> 32)) & UINT32_MAX;
    return count;
}

/* Deals with short integers and plain fractions, and leaves the rest to json_read_number. */
static ALWAYS_INLINE const char *
read_unsigned(struct millrace_json_decoder *decoder, const char *start, const char *end,
              struct millrace_value *value)
{
    const char *at = start;
    uint64_t magnitude = 0;

    if (LIKELY((size_t)(end - at) >= sizeof magnitude))
        at += read_digits_at_once(at, &magnitude);
    for (; is_digit(peek(at, end)); at++)
        magnitude = magnitude * 10 + (uint64_t)(*at - '0');
    if (UNLIKELY(at - start > SAFE_DIGITS || (*start == '0' && at - start > 1)))
        return json_read_number(decoder, start, value);

    if (peek(at, end) == '.' && is_digit(peek(at + 1, end))) {
        at += 2;
        while (is_digit(peek(at, end)))
            at++;
        *value = (struct millrace_value){
            .type = MILLRACE_TYPE_NUMBER, .length = (uint32_t)(at - start), .as.text = start};
    } else {
        *value = (struct millrace_value){.type = MILLRACE_TYPE_INT, .as.natural = magnitude};
    }

    const char next = peek(at, end);
    if (UNLIKELY(next == '.' || next == 'e' || next == 'E'))
        return json_read_number(decoder, start, value);
    return at;
}

static ALWAYS_INLINE bool
word_is_at(const char *word, const char *at, const char *end)
{
    return (size_t)(end - at) >= strlen(word) && memcmp(at, word, strlen(word)) == 0;
}

static ALWAYS_INLINE const char *
read_word(struct millrace_json_decoder *decoder, const char *at, const char *end,
          struct millrace_value *value)
{
    if (word_is_at("true", at, end)) {
        *value = millrace_value_of(MILLRACE_TYPE_BOOL);
        value->as.boolean = true;
        return at + strlen("true");
    }
    if (word_is_at("false", at, end)) {
        *value = millrace_value_of(MILLRACE_TYPE_BOOL);
        return at + strlen("false");
    }
    if (word_is_at("null", at, end)) {
        *value = millrace_value_of(MILLRACE_TYPE_NULL);
        return at + strlen("null");
    }
    return json_fail_expected(decoder, at, "a value");
}

#endif
