/* A running pipeline, as the commands see it. Safe on any thread, until it is freed.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_PIPELINE_H
#define CORE_PIPELINE_PIPELINE_H

#include "config/config.h"

#define LAG_UNKNOWN INT64_C(-1)
#define CLUSTER_ID_SIZE 64

static inline int64_t
lag_sum(int64_t a, int64_t b)
{
    if (a == LAG_UNKNOWN || b == LAG_UNKNOWN)
        return a == LAG_UNKNOWN ? b : a;
    return a + b;
}

/* For a source whose messages stand for others, as dead letters do. Batches and refusals are about
 * the former, and the plugins see the latter. Called on any thread. */
struct unwrapper {
    /* The rest go into their batch as nothing. */
    bool (*wanted)(const void *context, const struct millrace_origin *place);
    /* False if memory has run out. */
    bool (*unwrap)(const struct millrace_message *message, struct millrace_arena *arena,
                   struct millrace_message *original);
    const void *context;
};

/* What the command line adds to a pipeline's configuration. */
struct run_options {
    bool until_end;
    const struct millrace_origin *skips; /* messages to treat as tolerated bad records */
    size_t skip_count;
    const struct unwrapper *unwrapper; /* NULL, except in a replay of dead letters */
    const char *config_path;           /* for the commands that errors suggest */
    const char *worker_path;           /* likewise; either may be NULL */
    const struct config *config;       /* likewise: all that was loaded with it, or NULL */
    bool chosen;                       /* likewise: by --pipeline */
    size_t memory;                     /* this pipeline's share of the ceiling */
    struct millrace_registry *registry;
    bool paused; /* from the start */
    /* [a worker's thread; optional] A batch of this topic has landed. */
    void (*on_stored)(void *context, const char *topic);
    void *context;
};

enum pipeline_state {
    PIPELINE_STARTING, /* no partitions have been handed out yet */
    PIPELINE_RUNNING,
    PIPELINE_RETRYING, /* after a transient failure */
    PIPELINE_BLOCKED,
    PIPELINE_PAUSED,
    PIPELINE_STOPPED, /* finished because an operator said so; only the fleet can tell */
    PIPELINE_FINISHED,
    PIPELINE_FAILED,
    PIPELINE_STATES
};

enum worker_state {
    WORKER_RUNNING,
    WORKER_PAUSED,
    WORKER_BLOCKED,
    WORKER_FAILED,
    WORKER_UNASSIGNED, /* it holds no partition */
    WORKER_DESTROYED,  /* it has ended, and not by a failure of its own */
    WORKER_STATES
};

const char *pipeline_state_name(enum pipeline_state state);
const char *worker_state_name(enum worker_state state);

struct pipeline_status {
    enum pipeline_state state;
    char reason[sizeof(struct millrace_error)]; /* for RETRYING, BLOCKED and FAILED */
    int64_t since_ms;                           /* of the reason, by the steady clock */
    int64_t workers[WORKER_STATES];             /* how many are in each state */
    bool at_rest;                               /* no worker is taking messages */
    int64_t silent_ms;                          /* the longest that a worker has not stirred */
    int64_t partitions;
    int64_t lag;                   /* of those partitions, or LAG_UNKNOWN */
    char cluster[CLUSTER_ID_SIZE]; /* the source's, or empty */
    bool exactly_once;             /* the guarantee in force */
    uint64_t messages_read;
    uint64_t bytes_read;
    uint64_t records_stored;
    uint64_t records_filtered;
    uint64_t records_discarded; /* by the sink */
    uint64_t tombstones;
    uint64_t messages_skipped; /* bad, with no dead-letter topic to go to */
    uint64_t messages_dead_lettered;
    /* With `until_end`, in offsets. Both are zero while the ends are unknown. */
    uint64_t goal_done;
    uint64_t goal_total;
};

struct pipeline;

/* Starts the workers, which inherit the caller's signal mask. Both arguments must outlive the
 * pipeline. NULL, with the error filled, if it cannot start. */
struct pipeline *pipeline_start(const struct pipeline_config *config,
                                const struct run_options *options, struct millrace_error *error);

void pipeline_status(struct pipeline *pipeline, struct pipeline_status *status);

/* The same for one worker, without the guarantee and the counts. */
void pipeline_worker_status(struct pipeline *pipeline, size_t index,
                            struct pipeline_status *status);

/* Paused workers store what they hold and take no more, but keep their partitions. */
void pipeline_pause(struct pipeline *pipeline, bool paused);

/* Gives it another share of the memory, which holds from its next batch and fetch on. */
void pipeline_resize(struct pipeline *pipeline, size_t memory);

/* Asks it to store what it holds, commit and finish. Returns at once. What cannot be stored within
 * a bounded time stays uncommitted, for the next run. */
void pipeline_stop(struct pipeline *pipeline);

/* Stops it, and waits for its threads. */
void pipeline_free(struct pipeline *pipeline);

#endif
