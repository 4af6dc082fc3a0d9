/* Values into dates, timestamps and times of day. Each is stored as a count of ticks: days for a
 * date, and otherwise seconds with the type's number of fraction digits.
 * SPDX-License-Identifier: Apache-2.0 */
#include "encode.h"

#include <stdio.h>

#define SECOND_1971 INT64_C(31536000)
#define SECOND_2001 INT64_C(978307200)
#define SECOND_2101 INT64_C(4133980800)

/* Beyond every column's range, and well within what clocks and sums can take. */
#define FARTHEST_SECOND INT64_C(1000000000000)

static int64_t
divide_down(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

void
format_ticks(const struct type *type, int64_t ticks, char text[MILLRACE_CALENDAR_TEXT_SIZE])
{
    const int64_t per_second = power_of_ten(type->scale);
    const int64_t seconds = divide_down(ticks, per_second);
    const int64_t fraction =
        (ticks - seconds * per_second) * power_of_ten(MILLRACE_NANOSECONDS - type->scale);
    const struct millrace_span span = {seconds, (uint32_t)fraction};

    if (type->kind == KIND_DATE)
        (void)millrace_date_format(ticks, text);
    else if (type->kind == KIND_TIME)
        (void)millrace_time_format(span, (unsigned)type->scale, text);
    else
        (void)millrace_timestamp_format(span, (unsigned)type->scale, text);
}

static __attribute__((cold)) enum outcome
refuse_range(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    char least[MILLRACE_CALENDAR_TEXT_SIZE];
    char greatest[MILLRACE_CALENDAR_TEXT_SIZE];
    struct millrace_decimal number;
    const bool plain = value_to_decimal(value, 0, &number) != MILLRACE_NUMBER_INVALID;

    format_ticks(column->type, column->type->least, least);
    format_ticks(column->type, column->type->greatest, greatest);
    return refuse(column, value, encoding, "it lies outside %s to %s%s", least, greatest,
                  plain ? "; if it counts in another unit, say which in time_units" : "");
}

static inline enum outcome
store_ticks(struct column *column, const struct millrace_value *value, struct encoding *encoding,
            int64_t ticks)
{
    const struct type *const type = column->type;

    if (ticks < type->least || ticks > type->greatest)
        return refuse_range(column, value, encoding);
    return stored_if(append_word(&column->data, (uint64_t)ticks, type->width), encoding);
}

static inline enum outcome
store_span(struct column *column, const struct millrace_value *value, struct encoding *encoding,
           struct millrace_span span)
{
    const int32_t scale = column->type->scale;
    const uint32_t fraction =
        span.nanoseconds / (uint32_t)power_of_ten(MILLRACE_NANOSECONDS - scale);
    int64_t ticks;

    if (column->type->kind == KIND_DATE)
        return store_ticks(column, value, encoding, millrace_days_from_seconds(span.seconds));
    if (__builtin_mul_overflow(span.seconds, power_of_ten(scale), &ticks) ||
        __builtin_add_overflow(ticks, fraction, &ticks))
        return refuse_range(column, value, encoding);
    return store_ticks(column, value, encoding, ticks);
}

static __attribute__((cold)) enum outcome
block_on_zone(const struct column *column, struct encoding *encoding)
{
    (void)millrace_fail(encoding->error, MILLRACE_BLOCKED,
                        "a time without a zone is in the column's zone, %s, which this machine "
                        "does not know; install or update tzdata, and restart millrace",
                        millrace_text_excerpt(column->type->zone_name).text);
    return BLOCKED;
}

/* Without a zone, a DateTime reads it on its own clock, and a Date takes it as it is written. */
static inline enum outcome
store_moment(struct column *column, const struct millrace_value *value, struct encoding *encoding,
             const struct millrace_moment *moment)
{
    struct millrace_span span = {moment->seconds, moment->nanoseconds};

    if (!moment->zoned && column->type->kind == KIND_DATETIME) {
        if (column->clock.zone == NULL)
            return block_on_zone(column, encoding);
        if (span.seconds < -FARTHEST_SECOND || span.seconds > FARTHEST_SECOND)
            return refuse_range(column, value, encoding);
        span.seconds = millrace_clock_to_utc(&column->clock, span.seconds);
    }
    return store_span(column, value, encoding, span);
}

/* Plain numbers. */

/* The unit in which `ticks` would be a time of this century, when as it stands it is one of 1970;
 * or NULL. */
static const char *
likelier_unit(const struct type *type, int64_t ticks)
{
    static const char *const units[] = {"s", "ms", "us"};

    if (type->kind != KIND_DATETIME || ticks >= SECOND_1971 * power_of_ten(type->scale))
        return NULL;
    for (int32_t i = 0; i < (int32_t)MILLRACE_COUNT(units); i++) {
        const int32_t digits = i * MILLRACE_MILLISECONDS;

        if (digits < type->scale && ticks >= SECOND_2001 * power_of_ten(digits) &&
            ticks < SECOND_2101 * power_of_ten(digits))
            return units[i];
    }
    return NULL;
}

static enum outcome
store_plain_integer(struct column *column, const struct millrace_value *value,
                    struct encoding *encoding, int64_t ticks)
{
    const char *const unit = likelier_unit(column->type, ticks);

    if (unit != NULL && encoding->writer->layout->store_ambiguous)
        encoding->doubted = column->owner;
    else if (unit != NULL)
        return refuse(column, value, encoding,
                      "as ticks it falls in 1970, so its unit is in doubt; say which it is, as in "
                      "time_units = [\"%s=%s\"]",
                      column->owner->description.name.data, unit);
    return store_ticks(column, value, encoding, ticks);
}

/* Whether it has a fraction as it was written or typed, even one of zero. */
static bool
shows_fraction(const struct millrace_value *value)
{
    switch (value->type) {
    case MILLRACE_TYPE_NUMBER:
    case MILLRACE_TYPE_STRING:
        return memchr(value->as.text, '.', value->length) != NULL;
    case MILLRACE_TYPE_DECIMAL:
        return value->as.decimal->scale > 0;
    default:
        return value->type == MILLRACE_TYPE_FLOAT32 || value->type == MILLRACE_TYPE_FLOAT64;
    }
}

static enum outcome
store_counted(struct column *column, const struct millrace_value *value, struct encoding *encoding,
              int32_t unit)
{
    struct millrace_decimal decimal;
    int64_t ticks;
    const enum millrace_number_result result =
        value_to_decimal(value, column->type->scale - unit, &decimal);

    if (result == MILLRACE_NUMBER_TOO_LARGE || !decimal_to_int64(&decimal, &ticks))
        return refuse_range(column, value, encoding);
    if (result == MILLRACE_NUMBER_CUT && decimal.negative)
        ticks--;
    if (column->type->kind == KIND_DATE)
        ticks = millrace_days_from_seconds(ticks);
    return store_ticks(column, value, encoding, ticks);
}

/* Text such as "20250314" or "20250314092653". */
static bool
parse_compact(const struct millrace_value *value, struct millrace_moment *moment)
{
    char text[sizeof "2025-03-14T09:26:53"];

    if (value->type != MILLRACE_TYPE_STRING || (value->length != 8 && value->length != 14))
        return false;

    const char *const date = value->as.text;
    const char *const time = value->length == 8 ? "000000" : date + 8;
    (void)snprintf(text, sizeof text, "%.4s-%.2s-%.2sT%.2s:%.2s:%.2s", date, date + 4, date + 6,
                   time, time + 2, time + 4);
    return millrace_moment_parse(millrace_text_of(text), moment);
}

static enum outcome
encode_plain_number(struct column *column, const struct millrace_value *value,
                    struct encoding *encoding, const char *expected)
{
    const struct type *const type = column->type;
    struct millrace_decimal whole;
    struct millrace_moment moment;
    int64_t ticks;
    const enum millrace_number_result result = value_to_decimal(value, 0, &whole);

    if (result == MILLRACE_NUMBER_INVALID)
        return refuse(column, value, encoding, "%s", expected);
    if (column->owner->unit != NO_UNIT)
        return store_counted(column, value, encoding, column->owner->unit);
    if (type->kind != KIND_DATE && (result == MILLRACE_NUMBER_CUT || shows_fraction(value)))
        return store_counted(column, value, encoding, MILLRACE_SECONDS);
    if (result == MILLRACE_NUMBER_CUT)
        return refuse(column, value, encoding,
                      "it is not a whole number of days; if it counts seconds, say so in "
                      "time_units");
    if (result == MILLRACE_NUMBER_TOO_LARGE || !decimal_to_int64(&whole, &ticks))
        return refuse_range(column, value, encoding);
    /* Digits that cannot be a count can only be a date. */
    if (ticks > type->greatest && type->kind != KIND_TIME && parse_compact(value, &moment))
        return store_moment(column, value, encoding, &moment);
    return store_plain_integer(column, value, encoding, ticks);
}

/* Patterns. */

/* Whether numbers and numeric text are for the column's pattern alone. */
static bool
pattern_takes_numbers(const struct table_column *owner)
{
    return owner->pattern_is_digits && owner->unit == NO_UNIT;
}

static bool
parse_by_pattern(const struct table_column *owner, const struct millrace_value *value,
                 struct millrace_moment *moment)
{
    char digits[MILLRACE_NUMBER_TEXT_SIZE];

    if (value->type == MILLRACE_TYPE_STRING)
        return millrace_time_pattern_parse(owner->pattern, millrace_value_text(value), moment);
    if (!pattern_takes_numbers(owner))
        return false;
    if (value->type == MILLRACE_TYPE_INT)
        (void)millrace_format_int(value->as.integer, digits);
    else if (value->type == MILLRACE_TYPE_UINT)
        (void)millrace_format_uint(value->as.natural, digits);
    else
        return false;
    return millrace_time_pattern_parse(owner->pattern, millrace_text_of(digits), moment);
}

/* Dates and timestamps take the same values. */
enum outcome
encode_moment(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    const struct table_column *const owner = column->owner;
    struct millrace_moment moment = {0};

    if (owner->pattern != NULL && parse_by_pattern(owner, value, &moment))
        return store_moment(column, value, encoding, &moment);

    switch (value->type) {
    case MILLRACE_TYPE_STRING:
        if (millrace_moment_parse(millrace_value_text(value), &moment))
            return store_moment(column, value, encoding, &moment);
        break;
    case MILLRACE_TYPE_INT:
        if (owner->unit == NO_UNIT && !owner->pattern_is_digits)
            return store_plain_integer(column, value, encoding, value->as.integer);
        break;
    case MILLRACE_TYPE_TIMESTAMP:
        if (column->type->kind == KIND_DATETIME && value->unit == column->type->scale &&
            value->length == 0)
            return store_ticks(column, value, encoding, value->as.integer);
        return store_span(column, value, encoding, millrace_value_span(value));
    case MILLRACE_TYPE_DATE:
        if (__builtin_mul_overflow(value->as.integer, MILLRACE_SECONDS_PER_DAY, &moment.seconds))
            return refuse_range(column, value, encoding);
        return store_moment(column, value, encoding, &moment);
    default:
        break;
    }

    const char *const expected =
        owner->pattern != NULL
            ? "it matches neither its pattern in time_formats nor ISO 8601"
            : "it is not an existing date or time in ISO 8601; for another layout, give its "
              "pattern in time_formats";
    if (pattern_takes_numbers(owner))
        return refuse(column, value, encoding, "%s", expected);
    return encode_plain_number(column, value, encoding, expected);
}

enum outcome
encode_time(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    struct millrace_span span;

    if (value->type == MILLRACE_TYPE_TIME || value->type == MILLRACE_TYPE_DURATION)
        return store_span(column, value, encoding, millrace_value_span(value));
    if (value->type == MILLRACE_TYPE_STRING &&
        millrace_time_parse(millrace_value_text(value), &span))
        return store_span(column, value, encoding, span);
    return encode_plain_number(column, value, encoding, "it is not a time such as 09:26:53");
}
