/* What `millrace status` is told of a process.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONTROL_SNAPSHOT_H
#define CORE_CONTROL_SNAPSHOT_H

#include "fleet/roster.h"

/* {"process": {...}, "pipelines": [...]}, with the keys that the manual gives for `status --json`.
 * NULL if memory has run out. */
json_t *snapshot_take(struct roster *roster, int64_t started_ms);

#endif
