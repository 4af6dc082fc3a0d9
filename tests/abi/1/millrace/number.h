/* Numbers to and from text, exactly and whatever the locale. Safe on any thread.
 *
 * The parsers take an optional sign, digits with an optional point, and an optional exponent:
 * JSON's numbers, and also `+1`, `007`, `.5` and `5.`. The whole text must be the number.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_NUMBER_H
#define MILLRACE_NUMBER_H

#include <millrace/value.h>

enum millrace_number_result {
    MILLRACE_NUMBER_OK = 0,
    MILLRACE_NUMBER_CUT,       /* digits other than zero were dropped, toward zero */
    MILLRACE_NUMBER_TOO_LARGE, /* the result is not set */
    MILLRACE_NUMBER_INVALID    /* not a number; the result is not set */
};

/* The number with exactly `scale` fraction digits, taken digit for digit. A scale of 0 gives
 * integers of up to 256 bits. `negative` is the sign as written, also where the rest is zero. */
MILLRACE_API enum millrace_number_result
millrace_parse_decimal(struct millrace_text text, int32_t scale, struct millrace_decimal *decimal);

/* The nearest float, ties to even; never CUT. These also take `nan`, `inf` and `infinity`, in any
 * letter case and with a sign. A finite number that would round to infinity is TOO_LARGE. */
MILLRACE_API enum millrace_number_result millrace_parse_float64(struct millrace_text text,
                                                                double *real);
MILLRACE_API enum millrace_number_result millrace_parse_float32(struct millrace_text text,
                                                                float *real);

/* Gives `decimal` exactly `scale` fraction digits. After TOO_LARGE it is unchanged. */
MILLRACE_API enum millrace_number_result millrace_decimal_rescale(struct millrace_decimal *decimal,
                                                                  int32_t scale);

/* Room for the text of any integer or float, and of any decimal, with its terminator. */
#define MILLRACE_NUMBER_TEXT_SIZE 32
#define MILLRACE_DECIMAL_TEXT_SIZE 168

/* Each of these writes terminated text and returns its length. */
MILLRACE_API size_t millrace_format_int(int64_t integer, char text[MILLRACE_NUMBER_TEXT_SIZE]);
MILLRACE_API size_t millrace_format_uint(uint64_t natural, char text[MILLRACE_NUMBER_TEXT_SIZE]);

/* The fewest digits that parse back to `real`, laid out as JavaScript does: `0.1`, `100`, `-0`,
 * `1e-7`, `1.5e+21`. That is a JSON number, except for `NaN`, `Infinity` and `-Infinity`. */
MILLRACE_API size_t millrace_format_float64(double real, char text[MILLRACE_NUMBER_TEXT_SIZE]);
MILLRACE_API size_t millrace_format_float32(float real, char text[MILLRACE_NUMBER_TEXT_SIZE]);

/* A JSON number with all `scale` fraction digits: `-12.50`. It has an exponent only where the
 * scale is beyond 80 either way. */
MILLRACE_API size_t millrace_format_decimal(const struct millrace_decimal *decimal,
                                            char text[MILLRACE_DECIMAL_TEXT_SIZE]);

#endif
