/* Kafka Connect's JSON with a schema in each message: {"schema": ..., "payload": ...}.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_JSON_ENVELOPE_H
#define CONVERTERS_JSON_ENVELOPE_H

#include <millrace/json.h>
#include <millrace/plugin.h>

/* It belongs to the workspace's thread. */
struct envelope_reader;

/* The limits are those of a payload. NULL if memory has run out. */
struct envelope_reader *envelope_reader_new(struct millrace_workspace *workspace,
                                            struct millrace_json_limits limits);

/* Takes NULL. */
void envelope_reader_free(struct envelope_reader *reader);

enum millrace_status envelope_read(struct envelope_reader *reader,
                                   const struct millrace_payload *payload,
                                   struct millrace_decoded *decoded, struct millrace_error *error);

#endif
