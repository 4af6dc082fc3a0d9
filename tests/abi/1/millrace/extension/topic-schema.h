/* A converter that can tell the schema of a topic's values without seeing a message.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_TOPIC_SCHEMA_H
#define MILLRACE_EXTENSION_TOPIC_SCHEMA_H

#include <millrace/error.h>
#include <millrace/shape.h>

#define MILLRACE_EXTENSION_TOPIC_SCHEMA "millrace.topic-schema/1"

struct millrace_topic_schema {
    /* [both threads at once, so it may wait and use the workspace] The shape of the records that
     * the topic's latest schema describes. NULL if there is no schema, or it is not a record's. */
    enum millrace_status (*find)(void *self, const char *topic, const struct millrace_shape **shape,
                                 struct millrace_error *error);
};

#endif
