/* The memory that the process's control groups allow it.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_CGROUP_H
#define CORE_CONFIG_CGROUP_H

#include <stdint.h>

#define CGROUP_NO_LIMIT INT64_MAX

/* The lowest limit of its group and those above it, under cgroup v1 or v2. `root` goes before every
 * path that is read, and is "" outside tests. */
int64_t cgroup_memory_limit(const char *root);

#endif
