/* What the parts of the JSON decoder share.
 *
 * A function that reads takes the position to start at and returns the position after what it read.
 * On failure it returns NULL, and `status` and `error` say why.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_LIB_JSON_DECODER_H
#define MILLRACE_LIB_JSON_DECODER_H

#include <millrace/json.h>

#include "keys.h"

struct millrace_json_decoder {
    struct millrace_json_limits limits;
    struct millrace_arena *scratch;
    struct key_tree keys;

    /* Of the text in hand. */
    const char *start;
    const char *end;
    uint32_t depth;
    /* These keep the memory that outlines take in proportion to the text. */
    size_t outline_fields_left;
    bool may_widen;
    enum millrace_status status;
    struct millrace_error *error;
};

/* These fill in the error, and return NULL. */

#define COLD __attribute__((cold))

COLD const char *json_fail_expected(struct millrace_json_decoder *decoder, const char *at,
                                    const char *expected);
COLD const char *json_fail_in_string(struct millrace_json_decoder *decoder, const char *at);
COLD const char *json_fail_depth(struct millrace_json_decoder *decoder, const char *at);
COLD const char *json_fail_fields(struct millrace_json_decoder *decoder, const char *at);
COLD const char *json_fail_memory(struct millrace_json_decoder *decoder);

/* These add a step to the path of an error already filled in, and return NULL. */

COLD const char *json_failed_in_field(struct millrace_json_decoder *decoder,
                                      const struct key_node *key);
COLD const char *json_failed_in_item(struct millrace_json_decoder *decoder, size_t index);

/* The byte at `at`, or at the end a zero, which is valid nowhere in JSON. */
static ALWAYS_INLINE char
peek(const char *at, const char *end)
{
    if (UNLIKELY(at == end))
        return '\0';
    return *at;
}

#endif
