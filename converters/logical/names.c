/* The table of logical types.
 * SPDX-License-Identifier: Apache-2.0 */
#include "logical.h"

#include <millrace/number.h>

#define CONNECT "org.apache.kafka.connect.data."
#define DEBEZIUM_TIME "io.debezium.time."
#define DEBEZIUM_DATA "io.debezium.data."

/* Debezium's other names are best left as their carriers. A ZonedTimestamp, for one, is ISO 8601
 * text, which a time column parses and a text column keeps with its offset. */
static const struct logical_type types[] = {
    {CONNECT "Date", MILLRACE_TYPE_INT, MILLRACE_TYPE_DATE, 0},
    {CONNECT "Time", MILLRACE_TYPE_INT, MILLRACE_TYPE_TIME, MILLRACE_MILLISECONDS},
    {CONNECT "Timestamp", MILLRACE_TYPE_INT, MILLRACE_TYPE_TIMESTAMP, MILLRACE_MILLISECONDS},
    {CONNECT "Decimal", MILLRACE_TYPE_BYTES, MILLRACE_TYPE_DECIMAL, 0},

    {DEBEZIUM_TIME "Date", MILLRACE_TYPE_INT, MILLRACE_TYPE_DATE, 0},
    {DEBEZIUM_TIME "Time", MILLRACE_TYPE_INT, MILLRACE_TYPE_TIME, MILLRACE_MILLISECONDS},
    {DEBEZIUM_TIME "MicroTime", MILLRACE_TYPE_INT, MILLRACE_TYPE_TIME, MILLRACE_MICROSECONDS},
    {DEBEZIUM_TIME "NanoTime", MILLRACE_TYPE_INT, MILLRACE_TYPE_TIME, MILLRACE_NANOSECONDS},
    {DEBEZIUM_TIME "Timestamp", MILLRACE_TYPE_INT, MILLRACE_TYPE_TIMESTAMP, MILLRACE_MILLISECONDS},
    {DEBEZIUM_TIME "MicroTimestamp", MILLRACE_TYPE_INT, MILLRACE_TYPE_TIMESTAMP,
     MILLRACE_MICROSECONDS},
    {DEBEZIUM_TIME "NanoTimestamp", MILLRACE_TYPE_INT, MILLRACE_TYPE_TIMESTAMP,
     MILLRACE_NANOSECONDS},
    {DEBEZIUM_TIME "MicroDuration", MILLRACE_TYPE_INT, MILLRACE_TYPE_DURATION,
     MILLRACE_MICROSECONDS},
    {DEBEZIUM_TIME "NanoDuration", MILLRACE_TYPE_INT, MILLRACE_TYPE_DURATION, MILLRACE_NANOSECONDS},

    {DEBEZIUM_DATA "Uuid", MILLRACE_TYPE_STRING, MILLRACE_TYPE_UUID, 0},
    {DEBEZIUM_DATA "VariableScaleDecimal", MILLRACE_TYPE_STRUCT, MILLRACE_TYPE_DECIMAL, 0},
};

const struct logical_type *
logical_find(struct millrace_text name)
{
    for (size_t i = 0; i < MILLRACE_COUNT(types); i++) {
        if (millrace_text_equal(name, millrace_text_of(types[i].name)))
            return &types[i];
    }
    return NULL;
}

bool
logical_parameter(struct millrace_text text, int32_t *number)
{
    struct millrace_decimal whole;

    if (millrace_parse_decimal(text, 0, &whole) != MILLRACE_NUMBER_OK ||
        whole.magnitude[0] > INT32_MAX ||
        (whole.magnitude[1] | whole.magnitude[2] | whole.magnitude[3]) != 0)
        return false;
    *number = whole.negative ? -(int32_t)whole.magnitude[0] : (int32_t)whole.magnitude[0];
    return true;
}
