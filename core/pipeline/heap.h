/* The whole process's heap: how much that is free may stay with it.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_HEAP_H
#define CORE_PIPELINE_HEAP_H

#include <stdbool.h>
#include <stdint.h>

/* [any thread, as are the others] Tunes the allocator to the `memory` setting. */
void heap_set_ceiling(int64_t ceiling);

/* Whether so little is in use that empty buffers may be kept for the next batch. */
bool heap_has_slack(void);

/* Gives free pages back to the system if the process is near its ceiling. */
void heap_tidy(void);

#endif
