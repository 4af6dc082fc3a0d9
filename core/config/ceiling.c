/* The fixed costs, as scripts/memory measures them.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/ceiling.h"

#include "config/cgroup.h"

#include <inttypes.h>

#define MIB (INT64_C(1) << 20)
#define USUAL_CEILING (512 * MIB)
/* The program and its libraries, as far as they become resident. */
#define PROCESS_COST (20 * MIB)
/* A worker's threads, clients and connections. */
#define WORKER_COST (2 * MIB)
/* A producer's batch is up to a megabyte, and a few copies of one must fit. */
#define LEAST_SHARE (6 * MIB)

/* The group is also charged for sockets and page tables, and the ceiling has its tolerance. */
int64_t
ceiling_default(int64_t cgroup_limit, int64_t workers)
{
    const int64_t needed = PROCESS_COST + workers * (WORKER_COST + 2 * LEAST_SHARE);
    const int64_t wanted = needed > USUAL_CEILING ? needed : USUAL_CEILING;
    const int64_t allowed = cgroup_limit / 5 * 4 / MIB * MIB;

    return allowed < wanted ? allowed : wanted;
}

int64_t
ceiling_share(int64_t memory, int64_t workers)
{
    const int64_t share = (memory - PROCESS_COST) / workers - WORKER_COST;

    return share > 0 ? share : 0;
}

enum millrace_status
ceiling_check(int64_t memory, int64_t workers, struct millrace_error *error)
{
    const int64_t least = PROCESS_COST + workers * (WORKER_COST + LEAST_SHARE);

    if (workers == 0 || memory >= least)
        return MILLRACE_OK;

    const bool confined = memory == ceiling_default(cgroup_memory_limit(""), workers);
    return millrace_fail(error, MILLRACE_INVALID,
                         "memory is %" PRId64 "MiB%s, too small for %" PRId64
                         " worker%s; it must be at least %" PRId64 "MiB%s",
                         memory / MIB, confined ? ", four fifths of the cgroup's limit" : "",
                         workers, workers == 1 ? "" : "s", least / MIB,
                         workers == 1 ? "" : ", or there must be fewer workers");
}
