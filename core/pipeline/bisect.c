/* The search for bad rows. The batch is read again a stretch at a time, so that memory stays
 * bounded; a stretch that the sink refuses is halved until single messages are left.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/bisect.h"

#include "pipeline/letter.h"
#include "pipeline/rebuild.h"
#include "pipeline/refusal.h"

#include <millrace/extension/dry-run.h>

#define STRETCH_BYTES ((size_t)4 << 20)
/* A search that found nothing is made again after this many refusals, as their cause may change. */
#define ACQUITTAL_LENGTH 12

struct search {
    struct dispatch *dispatch;
    struct parcel *parcel;
    const struct millrace_dry_run *dry_run;
    struct millrace_arena arena;
    struct millrace_buffer stretch; /* of struct millrace_message */
    size_t stretch_bytes;
    struct load trial;
};

enum millrace_status
bisect_later(struct dispatch *dispatch, struct parcel *parcel)
{
    const struct pipeline_config *const config = dispatch->shared->config;

    if (plugin_config_extension(&config->sink, MILLRACE_EXTENSION_DRY_RUN) == NULL ||
        plugin_config_extension(&config->source, MILLRACE_EXTENSION_REREAD) == NULL)
        return MILLRACE_BLOCKED;
    if (parcel->acquitted_for == 0) {
        parcel->suspected = true;
        return MILLRACE_STALE;
    }
    parcel->acquitted_for--;
    return millrace_fail(&parcel->shipment.error, MILLRACE_BLOCKED,
                         "the batch is refused, though each of its rows passes a dry run, so look "
                         "at the table and its views: %s",
                         parcel->shipment.error.message);
}

static bool
read_copied_headers(const struct millrace_message *message, struct millrace_arena *arena,
                    struct millrace_headers *headers)
{
    const struct millrace_letter *const copy = message->handle;

    (void)arena;
    *headers = copy->headers;
    return true;
}

static enum millrace_status
try_messages(struct search *search, const struct millrace_message *messages, size_t count,
             struct objection *objection)
{
    const struct instance *const sink = &search->dispatch->spare.sink;

    if (millrace_cancelled(search->dispatch->host))
        return millrace_fail(&objection->error, MILLRACE_TRANSIENT, "cancelled");
    load_clear(&search->trial);
    for (size_t i = 0; i < count; i++) {
        const enum millrace_status status =
            rebuild_offer(search->dispatch, &search->trial, &messages[i], objection);

        if (status != MILLRACE_OK)
            return status;
    }
    if (search->trial.counts.records == 0)
        return MILLRACE_OK;

    tally_add(&search->dispatch->shared->tally, COUNT_DRY_RUNS, 1);
    objection->stage = STAGE_SINK;
    objection->instance = sink;
    return search->dry_run->try_batch(sink->self, search->trial.batch, &objection->error);
}

static enum millrace_status
convict(struct search *search, const struct millrace_origin *origin,
        const struct objection *objection, struct millrace_error *error)
{
    const struct shared *const shared = search->dispatch->shared;

    if (shared->config->tolerance == TOLERANCE_NONE)
        return refusal_stop(shared->config->name, shared->options, origin, objection, error);
    if (!verdicts_put(&search->parcel->verdicts, origin, objection->error.message, false))
        return millrace_fail_memory(error);
    search->parcel->convicted = true;
    return MILLRACE_OK;
}

static enum millrace_status
search_messages(struct search *search, const struct millrace_message *messages, size_t count,
                struct millrace_error *error)
{
    struct objection objection;
    enum millrace_status status = try_messages(search, messages, count, &objection);

    if (status != MILLRACE_BAD_RECORD) {
        if (status != MILLRACE_OK)
            *error = objection.error;
        return status;
    }
    if (count == 1)
        return convict(search, &messages[0].origin, &objection, error);

    const size_t half = count / 2;
    status = search_messages(search, messages, half, error);
    if (status != MILLRACE_OK)
        return status;
    return search_messages(search, messages + half, count - half, error);
}

static enum millrace_status
search_stretch(struct search *search, struct millrace_error *error)
{
    const void *const messages = search->stretch.data;
    const size_t count = search->stretch.length / sizeof(struct millrace_message);
    const enum millrace_status status = search_messages(search, messages, count, error);

    search->stretch.length = 0;
    search->stretch_bytes = 0;
    millrace_arena_reset(&search->arena);
    return status;
}

static enum millrace_status
gather(void *context, const struct millrace_message *message, struct millrace_error *error)
{
    struct search *const search = context;

    if (verdicts_find(&search->parcel->verdicts, &message->origin) != NULL)
        return MILLRACE_OK;

    struct millrace_letter *const copy = letter_new(&search->arena, NULL, message, NULL);
    if (copy == NULL)
        return millrace_fail_memory(error);

    const struct millrace_message kept = {
        .origin = copy->origin,
        .timestamp_ms = copy->timestamp_ms,
        .key = copy->key,
        .value = copy->value,
        .read_headers = read_copied_headers,
        .handle = copy,
    };
    if (!millrace_buffer_append(&search->stretch, &kept, sizeof kept))
        return millrace_fail_memory(error);
    search->stretch_bytes += sizeof kept + letter_size(copy);
    return search->stretch_bytes < STRETCH_BYTES ? MILLRACE_OK : search_stretch(search, error);
}

enum millrace_status
bisect(struct dispatch *dispatch, struct parcel *parcel, struct millrace_error *error)
{
    struct search search = {
        .dispatch = dispatch,
        .parcel = parcel,
        .dry_run =
            plugin_config_extension(&dispatch->shared->config->sink, MILLRACE_EXTENSION_DRY_RUN),
    };
    const struct message_visitor visitor = {gather, &search};
    enum millrace_status status = rebuild_visit(dispatch, parcel->batch, visitor, error);

    if (status == MILLRACE_OK)
        status = search_stretch(&search, error);
    load_release(&search.trial);
    millrace_buffer_release(&search.stretch);
    millrace_arena_release(&search.arena);
    /* What was found before an interruption is kept, and not looked for again. */
    verdicts_sort(&parcel->verdicts);
    if (status != MILLRACE_OK) {
        rebuild_refresh(dispatch);
        return status;
    }

    parcel->suspected = false;
    if (!parcel->convicted) {
        parcel->acquitted_for = ACQUITTAL_LENGTH;
        return MILLRACE_OK;
    }
    parcel->convicted = false;
    status = rebuild_later(dispatch, parcel, error);
    return status == MILLRACE_STALE ? MILLRACE_OK : status;
}
