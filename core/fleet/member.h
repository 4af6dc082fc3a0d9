/* The inside of the fleet, for this folder alone.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_FLEET_MEMBER_H
#define CORE_FLEET_MEMBER_H

#include "fleet/fleet.h"

#include <pthread.h>

#define RATE_SAMPLES 6

/* Only the tending thread changes it. */
struct run {
    struct pipeline *pipeline; /* NULL between runs */
    struct definition *definition;
    struct run_options options;
    size_t share; /* the memory that it may be using now */
    bool stopping;
};

struct sample {
    int64_t at_ms;
    uint64_t records;
};

struct member {
    struct fleet *fleet;
    struct member *next;

    /* What should be. */
    struct definition *definition;
    enum target target;
    bool due;     /* for a start, once any run has ended */
    bool removed; /* it stays in the list until then, but nobody is shown it */
    size_t share;

    /* What is. */
    struct run run;
    struct pipeline_status status;       /* as last seen; between runs, how the latest one ended */
    bool settled;                        /* the two agree */
    json_t *topics;                      /* an object whose keys are those stored from */
    struct sample samples[RATE_SAMPLES]; /* the newest first */
};

struct fleet {
    struct run_options options;
    int bell;

    pthread_mutex_t lock; /* over the rest, and the members */
    pthread_cond_t tended;
    struct member *members; /* only the tending thread takes one out */
    int64_t memory;
    bool shares_stale;
    bool closing;
};

/* NULL if there is none, or it has been removed. */
struct member *member_find(const struct fleet *fleet, const char *name);

/* Its state as others should see it. */
void member_status(const struct member *member, struct pipeline_status *status);

/* Waits for its run, if there is one. */
void member_free(struct member *member);

#endif
