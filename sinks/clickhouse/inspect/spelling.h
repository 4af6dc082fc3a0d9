/* What the spelling of a number or a text says about the column that it needs.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_INSPECT_SPELLING_H
#define CLICKHOUSE_INSPECT_SPELLING_H

#include <millrace/text.h>

struct digits {
    int64_t whole;    /* before the point, once any exponent is applied */
    int64_t fraction; /* after it, without final zeros */
};

/* Of a number in JSON's grammar. */
struct digits spelling_count_digits(struct millrace_text number);

/* Whether the nearest Float64 prints as the same number. */
bool spelling_survives_float(struct millrace_text number);

enum meaning {
    MEANS_TEXT,
    MEANS_UUID,
    MEANS_DATE,
    MEANS_TIMESTAMP
};

/* Only the usual spelling of a value that its column can hold has a meaning other than text. Sets
 * `precision` to the fraction digits of a timestamp. */
enum meaning spelling_meaning(struct millrace_text text, int32_t *precision);

/* Whether a second lies in the years 1900 to 2299, or for nanoseconds 2261. */
bool spelling_in_usual_years(int64_t seconds, int32_t precision);

#endif
