/* The bytes converter: the payload as it is.
 * SPDX-License-Identifier: Apache-2.0 */
#include "verbatim.h"

static enum millrace_status
bytes_convert(void *self, const struct millrace_payload *payload, struct millrace_decoded *decoded,
              struct millrace_error *error)
{
    return verbatim_convert(self, MILLRACE_TYPE_BYTES, payload->bytes, decoded, error);
}

MILLRACE_CONVERTER(.name = "bytes", .summary = "Take a payload as bytes",
                   .instance_size = sizeof(struct verbatim), .open = verbatim_open,
                   .extension = verbatim_extension, .convert = bytes_convert);
