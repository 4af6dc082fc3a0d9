/* Values into integers, floats, decimals and booleans.
 * SPDX-License-Identifier: Apache-2.0 */
#include "encode.h"

#include <math.h>

#define WORDS 4
#define WORD_BITS 64

static const char not_a_number[] = "it is not a number";
static const char out_of_range[] = "it is out of range";

static bool
is_text(const struct millrace_value *value)
{
    return value->type == MILLRACE_TYPE_NUMBER || value->type == MILLRACE_TYPE_STRING;
}

static bool
is_float(const struct millrace_value *value)
{
    return value->type == MILLRACE_TYPE_FLOAT32 || value->type == MILLRACE_TYPE_FLOAT64;
}

bool
is_written_as_integer(const struct millrace_value *number)
{
    for (uint32_t i = 0; i < number->length; i++) {
        if (number->as.text[i] == '.' || number->as.text[i] == 'e' || number->as.text[i] == 'E')
            return false;
    }
    return true;
}

static struct millrace_decimal
decimal_of(int64_t integer)
{
    const uint64_t magnitude = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;

    return (struct millrace_decimal){.magnitude = {magnitude}, .negative = integer < 0};
}

enum millrace_number_result
value_to_decimal(const struct millrace_value *value, int32_t scale,
                 struct millrace_decimal *decimal)
{
    char text[MILLRACE_NUMBER_TEXT_SIZE];

    switch (value->type) {
    case MILLRACE_TYPE_NUMBER:
    case MILLRACE_TYPE_STRING:
        return millrace_parse_decimal(millrace_value_text(value), scale, decimal);
    case MILLRACE_TYPE_FLOAT32:
        (void)millrace_format_float32((float)value->as.real, text);
        return millrace_parse_decimal(millrace_text_of(text), scale, decimal);
    case MILLRACE_TYPE_FLOAT64:
        (void)millrace_format_float64(value->as.real, text);
        return millrace_parse_decimal(millrace_text_of(text), scale, decimal);
    case MILLRACE_TYPE_INT:
        *decimal = decimal_of(value->as.integer);
        break;
    case MILLRACE_TYPE_UINT:
        *decimal = (struct millrace_decimal){.magnitude = {value->as.natural}};
        break;
    case MILLRACE_TYPE_DECIMAL:
        *decimal = *value->as.decimal;
        break;
    default:
        return MILLRACE_NUMBER_INVALID;
    }
    return millrace_decimal_rescale(decimal, scale);
}

bool
decimal_to_int64(const struct millrace_decimal *decimal, int64_t *integer)
{
    const uint64_t *const words = decimal->magnitude;

    if (words[0] > INT64_MAX || (words[1] | words[2] | words[3]) != 0)
        return false;
    *integer = decimal->negative ? -(int64_t)words[0] : (int64_t)words[0];
    return true;
}

bool
value_to_int64(const struct millrace_value *value, int64_t *integer)
{
    struct millrace_decimal decimal;

    return value_to_decimal(value, 0, &decimal) == MILLRACE_NUMBER_OK &&
           decimal_to_int64(&decimal, integer);
}

bool
decimal_apply_sign(struct millrace_decimal *decimal)
{
    bool below_zero = false;

    for (size_t i = 0; decimal->negative && i < WORDS; i++) {
        const uint64_t word = decimal->magnitude[i];

        decimal->magnitude[i] = below_zero ? ~word : -word;
        below_zero |= word != 0;
    }
    return below_zero;
}

static inline bool
append_wide(struct column *column, const uint64_t words[WORDS])
{
    const size_t width = column->type->width;

    if (width <= sizeof *words)
        return append_word(&column->data, words[0], width);
    for (size_t i = 0; i < WORDS && i < width / sizeof *words; i++) {
        if (!append_word(&column->data, words[i], sizeof *words))
            return false;
    }
    return true;
}

/* Integers. */

/* The exact value, which for a large float is not what its shortest text says. */
static enum millrace_number_result
float_to_whole(double real, struct millrace_decimal *whole)
{
    double rest = real < 0 ? -real : real;
    double unit = 0x1p192;

    if (isnan(real))
        return MILLRACE_NUMBER_INVALID;
    if (rest >= 0x1p256)
        return MILLRACE_NUMBER_TOO_LARGE;
    *whole = (struct millrace_decimal){.negative = real < 0};
    for (size_t i = WORDS; i-- > 0;) {
        whole->magnitude[i] = (uint64_t)(rest / unit);
        rest -= (double)whole->magnitude[i] * unit;
        unit *= 0x1p-64;
    }
    return rest == 0 ? MILLRACE_NUMBER_OK : MILLRACE_NUMBER_CUT;
}

static enum millrace_number_result
value_to_whole(const struct millrace_value *value, struct millrace_decimal *whole)
{
    switch (value->type) {
    case MILLRACE_TYPE_BOOL:
        *whole = decimal_of(value->as.boolean ? 1 : 0);
        return MILLRACE_NUMBER_OK;
    case MILLRACE_TYPE_DATE:
    case MILLRACE_TYPE_TIME:
    case MILLRACE_TYPE_TIMESTAMP:
    case MILLRACE_TYPE_DURATION:
        *whole = decimal_of(value->as.integer);
        return MILLRACE_NUMBER_OK;
    case MILLRACE_TYPE_FLOAT32:
    case MILLRACE_TYPE_FLOAT64:
        return float_to_whole(value->as.real, whole);
    default:
        return value_to_decimal(value, 0, whole);
    }
}

/* Whether all the bits that the type lacks, and its sign bit, agree with the sign. */
static bool
integer_fits(const uint64_t words[WORDS], bool below_zero, const struct type *type)
{
    const size_t bits = 8 * (size_t)type->width - (type->kind == KIND_INT ? 1 : 0);
    const uint64_t sign = below_zero ? UINT64_MAX : 0;
    uint64_t differing = 0;

    for (size_t i = bits / WORD_BITS; i < WORDS; i++)
        differing |= (words[i] ^ sign) >> (i == bits / WORD_BITS ? bits % WORD_BITS : 0);
    return differing == 0 && !(below_zero && type->kind == KIND_UINT);
}

static __attribute__((noinline)) enum outcome
encode_any_integer(struct column *column, const struct millrace_value *value,
                   struct encoding *encoding)
{
    struct millrace_decimal whole;
    const enum millrace_number_result result = value_to_whole(value, &whole);

    if (result == MILLRACE_NUMBER_INVALID)
        return refuse(column, value, encoding, not_a_number);
    if (result == MILLRACE_NUMBER_CUT)
        return refuse(column, value, encoding, "it is not a whole number");
    if (result == MILLRACE_NUMBER_TOO_LARGE ||
        !integer_fits(whole.magnitude, decimal_apply_sign(&whole), column->type))
        return refuse(column, value, encoding, out_of_range);
    return stored_if(append_wide(column, whole.magnitude), encoding);
}

enum outcome
encode_integer(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    const struct type *const type = column->type;
    const bool is_int64 = value->type == MILLRACE_TYPE_INT ||
                          (value->type == MILLRACE_TYPE_UINT && value->as.natural <= INT64_MAX);

    if (!is_int64 || value->as.integer < type->least || value->as.integer > type->greatest ||
        type->width > sizeof(uint64_t))
        return encode_any_integer(column, value, encoding);
    return stored_if(append_word(&column->data, value->as.natural, type->width), encoding);
}

/* Decimals. */

bool
decimal_within(const struct millrace_decimal *decimal, const uint64_t bound[WORDS])
{
    for (size_t i = WORDS; i-- > 0;) {
        if (decimal->magnitude[i] != bound[i])
            return decimal->magnitude[i] < bound[i];
    }
    return false;
}

static __attribute__((noinline)) enum outcome
encode_any_decimal(struct column *column, const struct millrace_value *value,
                   struct encoding *encoding)
{
    struct millrace_decimal decimal;
    const enum millrace_number_result result =
        value_to_decimal(value, column->type->scale, &decimal);

    if (result == MILLRACE_NUMBER_INVALID)
        return refuse(column, value, encoding, "it is not a finite number");
    if (result == MILLRACE_NUMBER_TOO_LARGE || !decimal_within(&decimal, column->type->bound))
        return refuse(column, value, encoding, "it has too many digits before the point");
    (void)decimal_apply_sign(&decimal);
    return stored_if(append_wide(column, decimal.magnitude), encoding);
}

enum outcome
encode_decimal(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    const struct type *const type = column->type;

    if (value->type != MILLRACE_TYPE_DECIMAL || value->as.decimal->scale != type->scale ||
        type->width > sizeof(uint64_t) || !decimal_within(value->as.decimal, type->bound))
        return encode_any_decimal(column, value, encoding);

    const uint64_t magnitude = value->as.decimal->magnitude[0];
    const uint64_t word = value->as.decimal->negative ? 0 - magnitude : magnitude;
    return stored_if(append_word(&column->data, word, type->width), encoding);
}

/* Floats. Each width rounds from the value itself, since rounding twice can miss the nearest. */

/* For text and decimals; `room` is for the latter. False for other values. */
static bool
numeric_text(const struct millrace_value *value, char room[MILLRACE_DECIMAL_TEXT_SIZE],
             struct millrace_text *text)
{
    if (is_text(value))
        *text = millrace_value_text(value);
    else if (value->type == MILLRACE_TYPE_DECIMAL)
        *text = (struct millrace_text){room, millrace_format_decimal(value->as.decimal, room)};
    else
        return false;
    return true;
}

static enum millrace_number_result
value_to_float64(const struct millrace_value *value, double *real)
{
    char room[MILLRACE_DECIMAL_TEXT_SIZE];
    struct millrace_text text;

    if (numeric_text(value, room, &text))
        return millrace_parse_float64(text, real);
    if (is_float(value))
        *real = value->as.real;
    else if (value->type == MILLRACE_TYPE_INT)
        *real = (double)value->as.integer;
    else if (value->type == MILLRACE_TYPE_UINT)
        *real = (double)value->as.natural;
    else if (value->type == MILLRACE_TYPE_BOOL)
        *real = value->as.boolean ? 1 : 0;
    else
        return MILLRACE_NUMBER_INVALID;
    return MILLRACE_NUMBER_OK;
}

static enum millrace_number_result
narrow(double wide, float *real)
{
    static const double halfway_to_infinity = 0x1.ffffffp127;

    if (isfinite(wide) && (wide >= halfway_to_infinity || wide <= -halfway_to_infinity))
        return MILLRACE_NUMBER_TOO_LARGE;
    *real = (float)wide;
    return MILLRACE_NUMBER_OK;
}

static enum millrace_number_result
value_to_float32(const struct millrace_value *value, float *real)
{
    char room[MILLRACE_DECIMAL_TEXT_SIZE];
    struct millrace_text text;
    double wide = 0;

    if (numeric_text(value, room, &text))
        return millrace_parse_float32(text, real);
    if (value->type == MILLRACE_TYPE_INT)
        *real = (float)value->as.integer;
    else if (value->type == MILLRACE_TYPE_UINT)
        *real = (float)value->as.natural;
    else
        return value_to_float64(value, &wide) == MILLRACE_NUMBER_OK ? narrow(wide, real)
                                                                    : MILLRACE_NUMBER_INVALID;
    return MILLRACE_NUMBER_OK;
}

static enum outcome
store_float(struct column *column, const struct millrace_value *value, struct encoding *encoding,
            enum millrace_number_result result, uint64_t bits)
{
    if (result != MILLRACE_NUMBER_OK)
        return refuse(column, value, encoding, "%s",
                      result == MILLRACE_NUMBER_INVALID ? not_a_number : out_of_range);
    return stored_if(append_word(&column->data, bits, column->type->width), encoding);
}

static uint32_t
bits_of(float real)
{
    uint32_t bits;

    memcpy(&bits, &real, sizeof bits);
    return bits;
}

enum outcome
encode_float64(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    double real = 0;
    const enum millrace_number_result result = value_to_float64(value, &real);
    uint64_t bits;

    memcpy(&bits, &real, sizeof bits);
    return store_float(column, value, encoding, result, bits);
}

enum outcome
encode_float32(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    float real = 0;
    const enum millrace_number_result result = value_to_float32(value, &real);

    return store_float(column, value, encoding, result, bits_of(real));
}

/* A BFloat16 is the upper half of a Float32. Where that Float32 lies just halfway between two, the
 * Float64 decides which is nearer. */
enum outcome
encode_bfloat16(struct column *column, const struct millrace_value *value,
                struct encoding *encoding)
{
    enum {
        HALFWAY = 0x8000,
        EXPONENT = 0x7F80,
        NOT_A_NUMBER = 0x7FC0
    };
    double wide = 0;
    float real = 0;
    enum millrace_number_result result = value_to_float64(value, &wide);

    if (result == MILLRACE_NUMBER_OK)
        result = narrow(wide, &real);

    const uint32_t lower = bits_of(real) & 0xFFFF;
    uint32_t upper = bits_of(real) >> 16;
    const bool tie_goes_up = wide == (double)real ? upper % 2 == 1 : (wide > real) == (real > 0);
    if (lower > HALFWAY || (lower == HALFWAY && tie_goes_up))
        upper++;
    if (isnan(real))
        upper = NOT_A_NUMBER;
    else if (isfinite(real) && (upper & EXPONENT) == EXPONENT)
        result = MILLRACE_NUMBER_TOO_LARGE;
    return store_float(column, value, encoding, result, upper);
}

/* Booleans. */

static bool
is_word(const struct millrace_value *value, const char *word)
{
    return value->type == MILLRACE_TYPE_STRING &&
           millrace_text_equal_fold(millrace_value_text(value), millrace_text_of(word));
}

enum outcome
encode_bool(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    int64_t truth;

    if (value->type == MILLRACE_TYPE_BOOL)
        truth = value->as.boolean ? 1 : 0;
    else if (is_word(value, "true"))
        truth = 1;
    else if (is_word(value, "false"))
        truth = 0;
    else if (!value_to_int64(value, &truth) || truth < 0 || truth > 1)
        return refuse(column, value, encoding, "it is not true, false, 1 or 0");
    return stored_if(append_word(&column->data, (uint64_t)truth, 1), encoding);
}
