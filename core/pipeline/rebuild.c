/* Reading a batch's ranges again, and making sure that they are still the same messages.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/rebuild.h"

#include "delivery/checksum.h"
#include "pipeline/letter.h"
#include "pipeline/refusal.h"

#include <inttypes.h>

#define WAIT_MS 100
#define LONGEST_SILENCE_MS 30000

static enum millrace_status
open_spare(struct dispatch *dispatch, struct millrace_error *error)
{
    const struct shared *const shared = dispatch->shared;

    if (dispatch->spare.sink.self != NULL)
        return MILLRACE_OK;

    const enum millrace_status status = chain_open(&dispatch->spare, shared->config, dispatch->host,
                                                   shared->workspace_limit, error);
    if (status == MILLRACE_OK)
        return MILLRACE_OK;
    chain_close(&dispatch->spare);
    /* The worker's own chain has opened with these settings, so a file is being replaced. */
    return millrace_fail(error, MILLRACE_BLOCKED, "cannot build a batch again: %s", error->message);
}

/* Other messages under the batch's token would be dropped by the sink, and so lost. */
static enum millrace_status
check_last_message(const struct batch *batch, const struct millrace_event *event,
                   struct millrace_error *error)
{
    const struct millrace_origin *const origin = &event->message.origin;

    if (!batch->marked || batch->sealed_ms == 0 ||
        origin->offset != batch->ranges[event->slot].end - 1 ||
        message_checksum(&event->message) == batch->checksums[event->slot])
        return MILLRACE_OK;
    return millrace_fail(error, MILLRACE_BLOCKED,
                         "topic %s partition %" PRId32 " offset %" PRId64
                         " is not the message that "
                         "the unfinished batch %s ended with, so the topic was truncated or made "
                         "anew; stop the pipeline and choose where to go on with `millrace offsets "
                         "FILE reset`",
                         origin->topic, origin->partition, origin->offset, batch->id.text);
}

static void
report_gap(struct dispatch *dispatch, const struct millrace_range *range, int64_t offset)
{
    tally_lost(&dispatch->shared->tally, range->topic, range->partition, range->first,
               offset < range->end ? offset : range->end);
}

static enum millrace_status
visit_ranges(struct dispatch *dispatch, const struct millrace_reread *reread,
             const struct batch *batch, struct message_visitor visitor,
             struct millrace_error *error)
{
    struct millrace_event event = {0};
    enum millrace_status status = MILLRACE_OK;
    int silence_ms = 0;

    while (status == MILLRACE_OK) {
        if (millrace_cancelled(dispatch->host) || silence_ms >= LONGEST_SILENCE_MS)
            return millrace_fail(error, MILLRACE_TRANSIENT,
                                 "the source has not given the messages of batch %s again",
                                 batch->id.text);
        event.kind = MILLRACE_EVENT_NONE;
        status = reread->next(dispatch->source->self, WAIT_MS, &event, error);
        if (status != MILLRACE_OK || event.kind == MILLRACE_EVENT_EXHAUSTED)
            break;

        silence_ms = event.kind == MILLRACE_EVENT_NONE ? silence_ms + WAIT_MS : 0;
        if (event.kind == MILLRACE_EVENT_GAP)
            report_gap(dispatch, &batch->ranges[event.slot], event.offset);
        if (event.kind != MILLRACE_EVENT_MESSAGE)
            continue;
        status = check_last_message(batch, &event, error);
        if (status == MILLRACE_OK)
            status = visitor.visit(visitor.context, &event.message, error);
    }
    return status;
}

enum millrace_status
rebuild_visit(struct dispatch *dispatch, const struct batch *batch, struct message_visitor visitor,
              struct millrace_error *error)
{
    const struct millrace_reread *const reread =
        plugin_config_extension(&dispatch->shared->config->source, MILLRACE_EXTENSION_REREAD);

    if (reread == NULL)
        return millrace_fail(error, MILLRACE_FAILED,
                             "a batch has to be built again, but the %s source cannot read "
                             "messages twice; run the pipeline again",
                             dispatch->source->plugin->name);

    enum millrace_status status = open_spare(dispatch, error);
    if (status != MILLRACE_OK)
        return status;
    status = reread->begin(dispatch->source->self, batch->ranges, batch->range_count, error);
    if (status == MILLRACE_OK)
        status = visit_ranges(dispatch, reread, batch, visitor, error);
    reread->end(dispatch->source->self);
    return status;
}

enum millrace_status
rebuild_offer(struct dispatch *dispatch, struct load *load, const struct millrace_message *message,
              struct objection *objection)
{
    for (;;) {
        enum millrace_status status =
            load_offer(load, dispatch->shared, &dispatch->spare, message, objection);

        if (status != MILLRACE_PENDING)
            return status;
        if (millrace_cancelled(dispatch->host))
            return millrace_fail(&objection->error, MILLRACE_TRANSIENT, "cancelled");
        status = instance_resolve(objection->instance, &objection->error);
        if (status != MILLRACE_OK)
            return status;
    }
}

struct rebuilding {
    struct dispatch *dispatch;
    struct parcel *parcel;
};

static enum millrace_status
apply_verdict(struct dispatch *dispatch, struct load *load, const struct verdict *verdict,
              const struct millrace_message *message, struct millrace_error *error)
{
    struct objection objection = {.stage = STAGE_SINK, .instance = &dispatch->spare.sink};

    (void)millrace_fail(&objection.error, MILLRACE_BAD_RECORD, "%s", verdict->reason);
    if (!load_refuse(load, dispatch->shared, &dispatch->spare, message, &objection))
        return millrace_fail_memory(error);
    if (verdict->posted)
        load->last_letter->posted = true;
    return MILLRACE_OK;
}

/* All that is known of another program's batch is what its messages show. */
static void
measure_foreign(struct millrace_shipment *shipment, const struct millrace_message *message)
{
    if (message->timestamp_ms > shipment->sealed_ms)
        shipment->sealed_ms = message->timestamp_ms;
    shipment->foreign_bytes += message->key.length + message->value.length;
}

static enum millrace_status
add_message(void *context, const struct millrace_message *message, struct millrace_error *error)
{
    const struct rebuilding *const rebuilding = context;
    struct dispatch *const dispatch = rebuilding->dispatch;
    const struct shared *const shared = dispatch->shared;
    struct load *const load = &rebuilding->parcel->rebuilt;
    const struct verdict *const verdict =
        verdicts_find(&rebuilding->parcel->verdicts, &message->origin);
    struct objection objection;

    if (rebuilding->parcel->batch->sealed_ms == 0)
        measure_foreign(&rebuilding->parcel->shipment, message);
    if (verdict != NULL)
        return apply_verdict(dispatch, load, verdict, message, error);

    const enum millrace_status status = rebuild_offer(dispatch, load, message, &objection);
    if (status == MILLRACE_BAD_RECORD)
        return refusal_stop(shared->config->name, shared->options, &message->origin, &objection,
                            error);
    if (status != MILLRACE_OK)
        *error = objection.error;
    return status;
}

enum millrace_status
rebuild(struct dispatch *dispatch, struct parcel *parcel, struct millrace_error *error)
{
    struct rebuilding rebuilding = {dispatch, parcel};
    const struct message_visitor visitor = {add_message, &rebuilding};

    tally_add(&dispatch->shared->tally, COUNT_REBUILDS, 1);
    parcel->shipment.foreign_bytes = 0;
    enum millrace_status status = rebuild_visit(dispatch, parcel->batch, visitor, error);
    if (status == MILLRACE_OK && !load_begin(&parcel->rebuilt, &dispatch->spare))
        status = millrace_fail_memory(error);
    if (status == MILLRACE_OK) {
        parcel->load = &parcel->rebuilt;
        return MILLRACE_OK;
    }
    load_release(&parcel->rebuilt);
    rebuild_refresh(dispatch);
    return status;
}

void
rebuild_refresh(struct dispatch *dispatch)
{
    for (size_t i = 0; i < dispatch->count; i++) {
        if (dispatch->parcels[i].landed)
            load_release(&dispatch->parcels[i].rebuilt);
        if (dispatch->parcels[i].rebuilt.batch != NULL)
            return;
    }
    chain_close(&dispatch->spare);
}

enum millrace_status
rebuild_later(struct dispatch *dispatch, struct parcel *parcel, struct millrace_error *error)
{
    const struct millrace_letter *letter = parcel->load == NULL ? NULL : parcel->load->letters;

    /* A message that has been given up stays so. The batch may have landed without it, and the
     * sink would then drop it unnoticed along with the rest. */
    for (; letter != NULL; letter = letter->next) {
        if (letter->posted &&
            !verdicts_put(&parcel->verdicts, &letter->origin, letter_reason(letter), true))
            return millrace_fail_memory(error);
    }
    verdicts_sort(&parcel->verdicts);
    load_release(&parcel->rebuilt);
    rebuild_refresh(dispatch);
    parcel->load = NULL;
    parcel->acquitted_for = 0;
    parcel->shipment.replay = true;
    return MILLRACE_STALE;
}
