/* The string converter: the payload as text. Its encoding is neither checked nor changed.
 * SPDX-License-Identifier: Apache-2.0 */
#include "verbatim.h"

static enum millrace_status
string_convert(void *self, const struct millrace_payload *payload, struct millrace_decoded *decoded,
               struct millrace_error *error)
{
    return verbatim_convert(self, MILLRACE_TYPE_STRING, payload->bytes, decoded, error);
}

MILLRACE_CONVERTER(.name = "string", .summary = "Take a payload as text",
                   .instance_size = sizeof(struct verbatim), .open = verbatim_open,
                   .extension = verbatim_extension, .convert = string_convert);
