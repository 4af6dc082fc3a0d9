/* Skeletons: the names that some records have between them, and how those nest.
 *
 * A skeleton is JSON. A record or nested record is an object, and text that holds a JSON object is
 * an array of that one object. A map is false, and any other value true.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_INSPECT_SKELETON_H
#define CORE_INSPECT_SKELETON_H

#include <millrace/json.h>

#include <jansson.h>

/* Widens `*skeleton`, which begins as NULL. False if memory has run out. */
bool skeleton_add(json_t **skeleton, const struct millrace_value *value,
                  struct millrace_json_decoder *decoder) MILLRACE_CHECK_RESULT;

/* The part that holds the data, if the skeleton is of that kind; else NULL. */
json_t *skeleton_connect_payload(const json_t *skeleton);
json_t *skeleton_debezium_row(const json_t *skeleton);

#endif
