/* Carrying out what the protocol decides.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/ports.h"

#include "pipeline/random.h"
#include "pipeline/worker.h"

static enum millrace_status
locate_start(void *context, struct millrace_positions positions, struct millrace_error *error)
{
    const struct worker *const worker = context;

    return worker->offsets.marks->locate(worker->source.self, MILLRACE_LANDMARK_START, 0, positions,
                                         error);
}

static enum millrace_status
start(void *context, struct millrace_positions positions, struct millrace_error *error)
{
    struct worker *const worker = context;
    const struct millrace_source *const source = worker->offsets.source;

    health_set_course(&worker->health, PIPELINE_RUNNING);
    if (source->start == NULL)
        return MILLRACE_OK;
    return source->start(worker->source.self, positions.items, positions.count, error);
}

static void
release(void *context)
{
    struct worker *const worker = context;

    tally_add(&worker->shared->tally, COUNT_PARTITIONS, -worker->partitions_held);
    worker->partitions_held = 0;
    meter_released(&worker->meter);
    lag_end(&worker->lag);
    if (worker->offsets.source->release != NULL)
        worker->offsets.source->release(worker->source.self);
}

static void
rejoin(void *context)
{
    const struct worker *const worker = context;

    if (worker->offsets.marks != NULL)
        worker->offsets.marks->rejoin(worker->source.self);
}

static bool
can_attempt(void *context)
{
    const struct worker *const worker = context;

    return !worker->courier.busy;
}

static bool
load(void *context, struct convoy convoy)
{
    struct worker *const worker = context;

    if (!convoy.batches[0].recovered) {
        meter_sealed(&worker->meter);
        return dispatch_load(&worker->dispatch, convoy, intake_seal(&worker->intake));
    }
    for (size_t i = 0; i < convoy.count; i++)
        millrace_log(&worker->host, MILLRACE_INFO, "replaying the unfinished batch %s of topic %s",
                     convoy.batches[i].id.text, convoy.batches[i].ranges[0].topic);
    return dispatch_load(&worker->dispatch, convoy, NULL);
}

static void
attempt(void *context)
{
    struct worker *const worker = context;

    worker->errand = ERRAND_DELIVER;
    courier_submit(&worker->courier, (struct job){dispatch_attempt, &worker->dispatch});
}

static void
unload(void *context)
{
    struct worker *const worker = context;

    dispatch_drop(&worker->dispatch);
    intake_unload(&worker->intake);
    meter_landed(&worker->meter);
}

static void
forget(void *context)
{
    struct worker *const worker = context;

    courier_abandon(&worker->courier);
    dispatch_drop(&worker->dispatch);
    intake_forget(&worker->intake);
    meter_forget(&worker->meter);
    health_dismiss(&worker->health, CONCERN_DELIVERY);
}

static void
lease(void *context, int64_t until_ms)
{
    struct worker *const worker = context;

    atomic_store(&worker->dispatch.lease_until_ms, until_ms);
}

static void
report(void *context, enum millrace_status status, const struct millrace_error *error)
{
    struct worker *const worker = context;

    meter_ledger_used(&worker->meter);
    if (status != MILLRACE_OK)
        tally_add(&worker->shared->tally, COUNT_COMMIT_FAILURES, 1);
    health_report(&worker->health, CONCERN_LEDGER, status, error);
}

static bool
marks_dropped(void *context)
{
    const struct worker *const worker = context;

    return guarantee_lose_marks(&worker->shared->guarantee);
}

static uint64_t
draw(void *context)
{
    (void)context;
    return random_bits();
}

const struct protocol_ports worker_ports = {
    .locate_start = locate_start,
    .start = start,
    .release = release,
    .rejoin = rejoin,
    .can_attempt = can_attempt,
    .load = load,
    .attempt = attempt,
    .unload = unload,
    .forget = forget,
    .lease = lease,
    .report = report,
    .marks_dropped = marks_dropped,
    .random = draw,
};
