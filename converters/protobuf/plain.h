/* The decoder's fast lane: text that is ASCII, bytes and small unsigned varints, and lists and maps
 * of such text. It stops before any field that needs more thought, which is then read the long way.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_PROTOBUF_PLAIN_H
#define CONVERTERS_PROTOBUF_PLAIN_H

#include "decoding.h"

/* Returns where it stopped, which is at a tag or at `end`. */
const char *pb_read_plain_fields(struct pb_decoding *decoding, const struct pb_plan *plan,
                                 struct millrace_value *slots, const char *at, const char *end);

#endif
