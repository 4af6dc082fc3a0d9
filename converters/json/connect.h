/* The schemas that Kafka Connect's JsonConverter writes.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_JSON_CONNECT_H
#define CONVERTERS_JSON_CONNECT_H

#include "typed/conform.h"

/* Makes the rule for a decoded schema. The conformer must have begun a message. */
enum millrace_status connect_read_schema(struct conformer *conformer,
                                         const struct millrace_value *schema, struct rule **rule);

#endif
