/* Making the dead-letter topic.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_DEAD_TOPIC_H
#define SOURCES_KAFKA_DEAD_TOPIC_H

#include "client.h"

#include <millrace/extension/dead-letters.h>

/* Creates it if it is missing, with one partition, the brokers' replication factor, and room for
 * the largest message of the topics that the options or these letters name. */
enum millrace_status dead_topic_ensure(const struct client *client,
                                       const struct millrace_letter *letters,
                                       struct millrace_error *error);

/* What the brokers would answer to that. They only validate the request. */
rd_kafka_resp_err_t dead_topic_rehearse(const struct client *client);

#endif
