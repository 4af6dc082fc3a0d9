/* The options that every converter of JSON text has.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_TYPED_OPTIONS_H
#define CONVERTERS_TYPED_OPTIONS_H

#include <millrace/json.h>
#include <millrace/option.h>

#define SPELT(number) #number
#define AS_TEXT(constant) SPELT(constant)

/* For an `owner` with the members max_depth and max_fields. */
#define JSON_LIMIT_ROWS(owner)                                                                   \
    MILLRACE_OPTION_INTEGER(owner, max_depth, .fallback = AS_TEXT(MILLRACE_JSON_DEFAULT_DEPTH),  \
                            .minimum = 1, .maximum = MILLRACE_JSON_GREATEST_DEPTH,               \
                            .help = "How deep objects and arrays may nest."),                    \
        MILLRACE_OPTION_INTEGER(owner, max_fields,                                               \
                                .fallback = AS_TEXT(MILLRACE_JSON_DEFAULT_FIELDS), .minimum = 1, \
                                .maximum = MILLRACE_JSON_GREATEST_FIELDS,                        \
                                .help = "How many fields one object may have.")

static inline struct millrace_json_limits
json_limits(int64_t max_depth, int64_t max_fields)
{
    return (struct millrace_json_limits){.max_depth = (uint32_t)max_depth,
                                         .max_fields = (uint32_t)max_fields};
}

#endif
