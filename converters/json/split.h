/* Finds the schema and the payload in an envelope without decoding either.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_JSON_SPLIT_H
#define CONVERTERS_JSON_SPLIT_H

#include <millrace/text.h>

struct envelope_parts {
    struct millrace_text schema;
    struct millrace_text payload;
};

/* Decoded on its own, a part could get away with a byte-order mark. */
static inline bool
envelope_may_start_part(struct millrace_text text)
{
    return text.length > 0 && text.data[0] != '\xEF';
}

/* True only if `text` is a valid envelope provided that each part is valid JSON. False for some
 * that are valid too, such as those with a key that is escaped or repeated. */
bool envelope_split(struct millrace_text text, struct envelope_parts *parts) MILLRACE_CHECK_RESULT;

#endif
