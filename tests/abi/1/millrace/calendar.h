/* Dates and times: arithmetic, text, named zones and Java's patterns.
 *
 * The calendar is Gregorian for all years, and has no leap seconds. Nothing here depends on the
 * locale or the process's time zone, and everything is safe on any thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_CALENDAR_H
#define MILLRACE_CALENDAR_H

#include <millrace/error.h>
#include <millrace/value.h>

#define MILLRACE_SECONDS_PER_DAY 86400
#define MILLRACE_NANOSECONDS_PER_SECOND 1000000000

struct millrace_date {
    int64_t year;
    int month; /* from 1 */
    int day;   /* from 1 */
};

/* A point in time, or a reading of some clock. */
struct millrace_moment {
    int64_t seconds;      /* since 1970-01-01T00:00:00; rounded down */
    uint32_t nanoseconds; /* to add; fewer than a second */
    bool zoned;           /* `seconds` is in UTC; if not, it is what an unnamed clock showed */
    bool has_time;        /* more than a date was written */
};

/* A length of time, or a time of day. */
struct millrace_span {
    int64_t seconds;      /* rounded down, so -0.25 is -1 and 750,000,000 */
    uint32_t nanoseconds; /* to add; fewer than a second */
};

/* Arithmetic. It is exact for all the days that 64 bits of seconds reach. */

MILLRACE_API bool millrace_date_valid(struct millrace_date date);

/* Days since 1970-01-01, of a valid date. */
MILLRACE_API int64_t millrace_date_to_days(struct millrace_date date);
MILLRACE_API struct millrace_date millrace_date_from_days(int64_t days);

/* The day in which a second falls. */
static inline int64_t
millrace_days_from_seconds(int64_t seconds)
{
    return seconds / MILLRACE_SECONDS_PER_DAY - (seconds % MILLRACE_SECONDS_PER_DAY < 0 ? 1 : 0);
}

/* What a TIME, TIMESTAMP or DURATION amounts to, whatever its unit. */
MILLRACE_API struct millrace_span millrace_value_span(const struct millrace_value *value);

/* Parsing. The whole text must fit and name something that exists: no 30 February, no leap second,
 * no wrong weekday. Fraction digits after the ninth are dropped. */

/* A date, perhaps with a time, perhaps with a zone:
 *
 *     2025-03-14T09:26:53.589Z    2025-03-14 09:26:53,5 +02    2025/3/14 9:26 PM UTC
 *     20250314T092653+0200        Fri, 14 Mar 2025 09:26:53 GMT    March 14, 2025
 *
 * Text that is just a number is refused, as is 03/04/2025: either could mean two things. */
MILLRACE_API bool millrace_moment_parse(struct millrace_text text,
                                        struct millrace_moment *moment) MILLRACE_CHECK_RESULT;

/* [-]h:mm[:ss[.fraction]], with up to nine digits of hours. The caller judges the range. */
MILLRACE_API bool millrace_time_parse(struct millrace_text text,
                                      struct millrace_span *time) MILLRACE_CHECK_RESULT;

/* Formatting, by ISO 8601. Each writes terminated text and returns its length. A fraction has
 * `digits` digits, from 0 to 9, or as many more, in threes, as it takes to lose nothing. */

#define MILLRACE_CALENDAR_TEXT_SIZE 48

/* 2025-03-14 */
MILLRACE_API size_t millrace_date_format(int64_t days, char text[MILLRACE_CALENDAR_TEXT_SIZE]);

/* 09:26:53.589 */
MILLRACE_API size_t millrace_time_format(struct millrace_span time, unsigned digits,
                                         char text[MILLRACE_CALENDAR_TEXT_SIZE]);

/* 2025-03-14T09:26:53.589Z */
MILLRACE_API size_t millrace_timestamp_format(struct millrace_span since_epoch, unsigned digits,
                                              char text[MILLRACE_CALENDAR_TEXT_SIZE]);

/* PT90.500S */
MILLRACE_API size_t millrace_duration_format(struct millrace_span duration, unsigned digits,
                                             char text[MILLRACE_CALENDAR_TEXT_SIZE]);

/* Named time zones. */

/* Immutable, shared by the whole process, and never freed. */
struct millrace_zone;

/* Finds a zone such as "Europe/Berlin" in the system's database; "UTC" needs none. The name may be
 * any text. May read a file, so keep the result. Answers OK, BLOCKED if there is
 * no such zone, or FAILED if memory has run out. */
MILLRACE_API enum millrace_status millrace_zone_find(struct millrace_text name,
                                                     const struct millrace_zone **zone,
                                                     struct millrace_error *error);

/* Reads a zone's clocks, remembering the stretch of time that it last met. Set `zone`, and leave
 * the rest zero. One thread at a time. */
struct millrace_clock {
    const struct millrace_zone *zone;
    int64_t from; /* readings from here, and before `until`, are `offset` seconds ahead of UTC */
    int64_t until;
    int32_t offset;
};

/* The slow half of millrace_clock_to_utc. */
MILLRACE_API void millrace_clock_seek(struct millrace_clock *clock, int64_t local_seconds);

/* The UTC second at which the clocks showed `local_seconds`, which must lie within 2^62 of zero.
 * A reading that was skipped or shown twice gives the earlier of its two possible moments, as it
 * does in ClickHouse. */
static inline int64_t
millrace_clock_to_utc(struct millrace_clock *clock, int64_t local_seconds)
{
    if (local_seconds < clock->from || local_seconds >= clock->until)
        millrace_clock_seek(clock, local_seconds);
    return local_seconds - clock->offset;
}

/* Patterns in the letters of Java's DateTimeFormatter, with English names. */

/* Immutable. */
struct millrace_time_pattern;

/* Answers OK, INVALID with what is wrong with the pattern, or FAILED if memory has run out. */
MILLRACE_API enum millrace_status
millrace_time_pattern_compile(const char *source, struct millrace_time_pattern **pattern,
                              struct millrace_error *error);

MILLRACE_API bool millrace_time_pattern_parse(const struct millrace_time_pattern *pattern,
                                              struct millrace_text text,
                                              struct millrace_moment *moment) MILLRACE_CHECK_RESULT;

/* Accepts NULL. */
MILLRACE_API void millrace_time_pattern_free(struct millrace_time_pattern *pattern);

#endif
