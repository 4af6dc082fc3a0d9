/* The `memory` setting: its default, and the least that will do.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_CEILING_H
#define CORE_CONFIG_CEILING_H

#include <millrace/error.h>

#include <stdint.h>

/* For a process with so many workers, whose control group has this limit; see cgroup.h. */
int64_t ceiling_default(int64_t cgroup_limit, int64_t workers);

/* What each of so many workers has for records, once the fixed costs are met. */
int64_t ceiling_share(int64_t memory, int64_t workers);

/* INVALID, with the setting that would do, if that is too little to work with. */
enum millrace_status ceiling_check(int64_t memory, int64_t workers, struct millrace_error *error);

#endif
