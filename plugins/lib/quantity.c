/* Reading and writing sizes and durations.
 * SPDX-License-Identifier: Apache-2.0 */
#include "quantity.h"

#include "encoding/characters.h"

#include <millrace/text.h>

#include <inttypes.h>
#include <stdio.h>

#define KIB INT64_C(1024)
#define KB INT64_C(1000)
#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* Six fraction digits times the largest factor still fit in 64 bits. */
#define FINEST_FRACTION 1000000

/* A bare K, M or G is left out: tools disagree on whether it counts in 1000s or 1024s. */
static const struct unit sizes[] = {
    {"B", 1},
    {"bytes", 1},
    {"KiB", KIB},
    {"Ki", KIB},
    {"MiB", KIB << 10},
    {"Mi", KIB << 10},
    {"GiB", KIB << 20},
    {"Gi", KIB << 20},
    {"TiB", KIB << 30},
    {"kB", KB},
    {"MB", KB * 1000},
    {"GB", KB * 1000000},
    {"TB", KB * 1000000000},
    {NULL, 0},
};

static const struct unit durations[] = {
    {"ms", 1},          {"milliseconds", 1}, {"s", SECOND}, {"sec", SECOND},
    {"second", SECOND}, {"seconds", SECOND}, {"m", MINUTE}, {"min", MINUTE},
    {"minute", MINUTE}, {"minutes", MINUTE}, {"h", HOUR},   {"hour", HOUR},
    {"hours", HOUR},    {"d", DAY},          {"day", DAY},  {"days", DAY},
    {NULL, 0},
};

const struct scale scale_of_sizes = {
    sizes, "write a size with its unit, such as \"32MiB\" (B, KiB, MiB, GiB, kB, MB or GB)"};
const struct scale scale_of_durations = {
    durations, "write a duration with its unit, such as \"500ms\" (ms, s, m, h or d)"};

static const char blanks[] = " \t\r\n";

/* The unit's factor, or zero. */
static int64_t
take_unit(const struct scale *scale, const char **text)
{
    *text += strspn(*text, blanks);

    const struct millrace_text name = {*text, strcspn(*text, "0123456789 \t\r\n")};
    *text += name.length;
    *text += strspn(*text, blanks);
    for (const struct unit *unit = scale->units; unit->name != NULL; unit++) {
        if (millrace_text_equal_fold(name, millrace_text_of(unit->name)))
            return unit->factor;
    }
    return 0;
}

static bool
take_term(const struct scale *scale, const char **text, int64_t *amount)
{
    int64_t whole = 0;
    int64_t numerator = 0;
    int64_t denominator = 1;

    if (!is_digit(**text))
        return false;
    for (; is_digit(**text); ++*text) {
        if (whole > (INT64_MAX - 9) / 10)
            return false;
        whole = whole * 10 + (**text - '0');
    }
    if (**text == '.') {
        for (++*text; is_digit(**text) && denominator < FINEST_FRACTION; ++*text) {
            numerator = numerator * 10 + (**text - '0');
            denominator *= 10;
        }
    }

    const int64_t factor = take_unit(scale, text);
    return factor != 0 && !__builtin_mul_overflow(whole, factor, amount) &&
           !__builtin_add_overflow(*amount, numerator * factor / denominator, amount);
}

bool
quantity_parse(const struct scale *scale, const char *text, int64_t *amount)
{
    *amount = 0;
    text += strspn(text, blanks);
    do {
        int64_t term = 0;

        if (!take_term(scale, &text, &term) || __builtin_add_overflow(*amount, term, amount))
            return false;
    } while (*text != '\0');
    return true;
}

void
quantity_format(const struct scale *scale, int64_t amount, char text[static QUANTITY_SIZE])
{
    struct unit best = {"", 1};

    if (scale != NULL) {
        best = scale->units[0];
        for (const struct unit *unit = scale->units; unit->name != NULL; unit++) {
            if (unit->factor > best.factor && amount != 0 && amount % unit->factor == 0)
                best = *unit;
        }
    }
    (void)snprintf(text, QUANTITY_SIZE, "%" PRId64 "%s", amount / best.factor, best.name);
}
