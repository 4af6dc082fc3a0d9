/* One worker: a consumer of the source, the thread that polls it, and its courier.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_WORKER_H
#define CORE_PIPELINE_WORKER_H

#include "pipeline/dispatch.h"
#include "pipeline/finish_line.h"
#include "pipeline/intake.h"
#include "pipeline/keeper.h"
#include "pipeline/lag.h"
#include "pipeline/meter.h"

enum errand {
    ERRAND_ASSESS,
    ERRAND_RESOLVE,
    ERRAND_DELIVER
};

/* Its parts point at each other, so it must not move. Once it is started, other threads may touch
 * only its health. */
struct worker {
    struct shared *shared;
    struct millrace_host host;
    struct instance source;
    struct offsets_ledger offsets;
    struct keeper keeper; /* closed with the offsets ledger */
    struct protocol protocol;
    struct intake intake;
    struct dispatch dispatch;
    struct finish_line finish_line;
    struct lag lag;
    struct health health;
    struct meter meter;

    struct courier courier;
    enum errand errand; /* what the courier is busy with */
    int64_t partitions_held;
    bool source_heard; /* it has given something since its last trouble */
    bool exhausted;
    bool paused;
    int64_t look_at_ms; /* when its bearings are next due */
    int64_t stop_by_ms; /* zero until asked to stop */

    pthread_t thread;
    bool started;
};

/* Opens the plugins of a zeroed worker. It must be closed even if this fails. */
enum millrace_status worker_open(struct worker *worker, struct shared *shared, uint32_t index,
                                 struct millrace_error *error);

/* It runs until the pipeline is stopping, which it may bring about itself. */
enum millrace_status worker_start(struct worker *worker, struct millrace_error *error);

/* Waits for its thread, and frees everything. */
void worker_close(struct worker *worker);

#endif
