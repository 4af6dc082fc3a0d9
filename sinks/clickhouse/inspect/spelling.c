/* Reading numbers and texts for their types.
 * SPDX-License-Identifier: Apache-2.0 */
#include "spelling.h"

#include <millrace/calendar.h>
#include <millrace/number.h>
#include <millrace/uuid.h>

#include <ctype.h>

#define GREATEST_EXPONENT 100000
#define YEAR_1900 INT64_C(-2208988800)
#define YEAR_2262 INT64_C(9214646400)
#define YEAR_2300 INT64_C(10413792000)
#define DATE_LENGTH (sizeof "2025-03-14" - 1)
#define SECONDS_LENGTH (sizeof "2025-03-14T09:26:53" - 1)

/* A number as 0.DIGITS times ten to the power `point`. */
struct significand {
    struct millrace_text digits; /* no zero at either end; may hold the written point */
    int64_t count;
    int64_t point;
};

static int64_t
read_exponent(const char *next, const char *end)
{
    const bool negative = next < end && *next == '-';
    int64_t exponent = 0;

    for (; next < end && exponent < GREATEST_EXPONENT; next++) {
        if (isdigit((unsigned char)*next))
            exponent = exponent * 10 + (*next - '0');
    }
    return negative ? -exponent : exponent;
}

static struct significand
read_significand(struct millrace_text number)
{
    const char *const end = number.data + number.length;
    const char *next = number.data;
    struct significand found = {0};
    bool after_point = false;
    int64_t seen = 0;

    for (; next < end && *next != 'e' && *next != 'E'; next++) {
        after_point = after_point || *next == '.';
        if (!isdigit((unsigned char)*next))
            continue;
        if (seen == 0 && *next == '0') {
            found.point -= after_point ? 1 : 0;
            continue;
        }
        if (seen++ == 0)
            found.digits.data = next;
        found.point += after_point ? 0 : 1;
        if (*next != '0') {
            found.count = seen;
            found.digits.length = (size_t)(next + 1 - found.digits.data);
        }
    }
    if (found.count == 0)
        return (struct significand){0};
    found.point += next < end ? read_exponent(next + 1, end) : 0;
    return found;
}

struct digits
spelling_count_digits(struct millrace_text number)
{
    const struct significand found = read_significand(number);

    return (struct digits){found.point > 0 ? found.point : 0,
                           found.count > found.point ? found.count - found.point : 0};
}

bool
spelling_survives_float(struct millrace_text number)
{
    char printed[MILLRACE_NUMBER_TEXT_SIZE];
    double real = 0;

    if (millrace_parse_float64(number, &real) != MILLRACE_NUMBER_OK)
        return false;
    (void)millrace_format_float64(real, printed);

    const struct significand before = read_significand(number);
    const struct significand after = read_significand(millrace_text_of(printed));
    if (before.count != after.count || before.point != after.point)
        return false;
    for (size_t i = 0, j = 0; i < before.digits.length; i++, j++) {
        i += before.digits.data[i] == '.' ? 1 : 0;
        j += after.digits.data[j] == '.' ? 1 : 0;
        if (before.digits.data[i] != after.digits.data[j])
            return false;
    }
    return true;
}

bool
spelling_in_usual_years(int64_t seconds, int32_t precision)
{
    return seconds >= YEAR_1900 &&
           seconds < (precision > MILLRACE_MICROSECONDS ? YEAR_2262 : YEAR_2300);
}

/* In the template, 9 stands for a digit, and T for itself or a space. */
static bool
begins_like(struct millrace_text text, const char *template)
{
    for (size_t i = 0; template[i] != '\0'; i++) {
        if (i == text.length)
            return false;

        const char character = text.data[i];
        if (template[i] == '9'
                ? !isdigit((unsigned char)character)
                : character != template[i] && (template[i] != 'T' || character != ' '))
            return false;
    }
    return true;
}

/* Any other spelling would not read back as it was written. */
static bool
is_usual_uuid(struct millrace_text text)
{
    uint8_t bytes[MILLRACE_UUID_SIZE];
    char usual[MILLRACE_UUID_TEXT_LENGTH];

    if (!millrace_uuid_parse(text, bytes))
        return false;
    millrace_uuid_format(bytes, usual);
    return millrace_text_equal(text, (struct millrace_text){usual, sizeof usual});
}

enum meaning
spelling_meaning(struct millrace_text text, int32_t *precision)
{
    struct millrace_moment moment;

    *precision = 0;
    if (is_usual_uuid(text))
        return MEANS_UUID;
    if (!begins_like(text, "9999-99-99") || !millrace_moment_parse(text, &moment))
        return MEANS_TEXT;
    if (text.length == DATE_LENGTH)
        return spelling_in_usual_years(moment.seconds, 0) ? MEANS_DATE : MEANS_TEXT;
    if (!begins_like(text, "9999-99-99T99:99:99"))
        return MEANS_TEXT;

    const bool has_fraction = text.length > SECONDS_LENGTH && (text.data[SECONDS_LENGTH] == '.' ||
                                                               text.data[SECONDS_LENGTH] == ',');
    for (size_t i = SECONDS_LENGTH + 1;
         has_fraction && i < text.length && isdigit((unsigned char)text.data[i]); i++)
        ++*precision;
    /* Another value may need nanoseconds of the column. */
    return *precision <= MILLRACE_NANOSECONDS &&
                   spelling_in_usual_years(moment.seconds, MILLRACE_NANOSECONDS)
               ? MEANS_TIMESTAMP
               : MEANS_TEXT;
}
