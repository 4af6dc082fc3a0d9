/* How a worker is doing, for the log and for whoever asks.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_HEALTH_H
#define CORE_PIPELINE_HEALTH_H

#include "pipeline/pipeline.h"
#include "pipeline/tally.h"

#include <stdatomic.h>

enum concern {
    CONCERN_SOURCE,
    CONCERN_LEDGER,
    CONCERN_INTAKE,
    CONCERN_DELIVERY,
    CONCERN_KINDS
};

struct trouble {
    enum millrace_status status;
    char reason[sizeof(struct millrace_error)];
    int64_t since_ms;
    int64_t reported_ms;
    int64_t logged_ms;
    bool unlogged; /* the reason has changed since then */
};

/* Where a worker stands, as it last looked. */
struct bearings {
    bool paused; /* it takes nothing, and has stored all that it can */
    int64_t partitions;
    int64_t lag;
    char cluster[CLUSTER_ID_SIZE];
};

/* Changed by the worker's thread alone, which may also read it without the lock. */
struct health {
    struct tally *tally;
    pthread_mutex_t lock;
    struct trouble troubles[CONCERN_KINDS];
    enum pipeline_state course; /* the state, were there no trouble */
    struct bearings bearings;
    atomic_int_least64_t pulse_ms; /* when its loop last came round */
    bool failed;
};

void health_init(struct health *health, struct tally *tally);
void health_end(struct health *health);

/* How something went. A trouble is logged when it begins, now and then while it lasts, and when it
 * is over. A status that is neither OK, TRANSIENT nor BLOCKED is the worker's end. */
void health_report(struct health *health, enum concern concern, enum millrace_status status,
                   const struct millrace_error *error);

/* Ends a trouble without a word, when what it was about has gone. */
void health_dismiss(struct health *health, enum concern concern);

void health_set_course(struct health *health, enum pipeline_state course);

void health_set_bearings(struct health *health, const struct bearings *bearings);

/* [any thread] From the status of no worker at all, each merge makes `status` the worse of itself
 * and this worker's, and adds up the rest. It returns whether the worker has ended. */
void health_begin_merging(struct pipeline_status *status);
bool health_merge_into(struct health *health, struct pipeline_status *status);

#endif
