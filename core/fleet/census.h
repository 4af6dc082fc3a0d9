/* A copy of how the fleet stands, to read at leisure. Any thread may take one.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_FLEET_CENSUS_H
#define CORE_FLEET_CENSUS_H

#include "fleet/fleet.h"

/* A worker that has not come round its loop for this long is called stuck. Every wait of a worker
 * is bounded, and far shorter. */
#define STUCK_AFTER_MS 60000

struct task {
    enum worker_state state;
    bool at_rest;
    const char *reason; /* empty if all is well */
};

struct entry {
    struct definition *definition;
    enum target target;
    bool restarting; /* its run is ending, and another will follow */
    struct pipeline_status status;
    uint64_t records_per_second; /* over the last few seconds */
    size_t share;                /* of the memory */
    struct task *tasks;          /* one for each worker that has threads */
    size_t task_count;
    struct millrace_list topics; /* only in a census of one name */
};

struct census {
    struct entry *entries;
    size_t count;
    int64_t memory;
    bool closing;
    struct millrace_registry *registry; /* the fleet's own, and no copy */
    struct millrace_arena arena;
};

/* Of the pipeline of that name, if there is one, or of all for NULL. False if memory has run out.
 * Release it either way. */
bool census_take(struct fleet *fleet, const char *name, struct census *census);

void census_release(struct census *census);

#endif
