/* A pipeline as Kafka Connect would describe it: a connector, with a task for each worker.
 * Each result is NULL if memory has run out.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_REST_DESCRIBE_H
#define CORE_REST_DESCRIBE_H

#include "rest/rest.h"

/* A stopped connector has none. */
size_t count_tasks(const struct entry *entry);

json_t *describe_info(const struct entry *entry);
json_t *describe_tasks(const struct entry *entry);
json_t *describe_status(const struct rest *rest, const struct entry *entry);
json_t *describe_task_status(const struct rest *rest, const struct entry *entry, size_t task);

#endif
