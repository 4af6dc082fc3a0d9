/* Taking messages, and seeing a held one through to its fate.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/intake.h"

#include "pipeline/heap.h"
#include "pipeline/random.h"
#include "pipeline/refusal.h"

#include <millrace/clock.h>

#include <stdlib.h>

/* What a load takes however few its rows. It counts from a batch's second on, so that many lanes
 * make for fewer rows and not for more memory. */
#define LOAD_COST (INT64_C(16) << 10)

static void
release_loads(struct load *loads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        load_release(&loads[i]);
}

void
intake_forget(struct intake *intake)
{
    release_loads(intake->filling, intake->lane_count);
    release_loads(intake->sealed, intake->lane_count);
    intake->hold = HOLD_NONE;
    intake->reconsidered = false;
    intake->backoff = (struct backoff){0};
    health_dismiss(intake->health, CONCERN_INTAKE);
}

bool
intake_assigned(struct intake *intake, size_t lane_count)
{
    intake_forget(intake);
    free(intake->filling);
    free(intake->sealed);
    intake->filling = calloc(lane_count + 1, sizeof intake->filling[0]);
    intake->sealed = calloc(lane_count + 1, sizeof intake->sealed[0]);

    const bool allocated = intake->filling != NULL && intake->sealed != NULL;
    intake->lane_count = allocated ? lane_count : 0;
    return allocated;
}

void
intake_end(struct intake *intake)
{
    intake_forget(intake);
    free(intake->filling);
    free(intake->sealed);
    chain_close(&intake->chain);
}

struct load *
intake_seal(struct intake *intake)
{
    struct load *const full = intake->filling;

    intake->filling = intake->sealed;
    intake->sealed = full;
    return full;
}

void
intake_unload(struct intake *intake)
{
    for (size_t i = 0; i < intake->lane_count; i++)
        load_clear(&intake->sealed[i]);
    intake->chain.host.workspace->lasting_limit = atomic_load(&intake->shared->workspace_limit);
    heap_tidy();
}

/* The Java connector never sees what a filter drops, and finishes a batch of ours only if it finds
 * the same first and last offsets. So such a message is taken for a hole in the log. */
static void
pass_over(struct intake *intake, size_t slot, struct load *load, int64_t offset)
{
    /* No batch may follow to be counted with. */
    if (!protocol_filling(intake->protocol, slot)) {
        tally_add(&intake->shared->tally, COUNT_RECORDS_FILTERED, load->counts.filtered);
        load->counts = (struct load_counts){0};
    }
    protocol_caught_up(intake->protocol, slot, offset + 1);
}

static int64_t
count_unfiltered(const struct load *load)
{
    return load->counts.records + load->counts.tombstones + load->counts.refused;
}

static enum millrace_status
offer(struct intake *intake, size_t slot, const struct millrace_message *message)
{
    struct protocol *const protocol = intake->protocol;
    struct load *const load = &intake->filling[protocol->cursors[slot].lane];
    const int64_t records_before = load->counts.records;
    const int64_t unfiltered_before = count_unfiltered(load);
    const size_t bytes_before = load_bytes(load);
    const enum millrace_status status =
        load_offer(load, intake->shared, &intake->chain, message, &intake->objection);

    if (status != MILLRACE_OK)
        return status;
    if (protocol_ranged(protocol) && count_unfiltered(load) == unfiltered_before) {
        pass_over(intake, slot, load, message->origin.offset);
        return MILLRACE_OK;
    }

    const int64_t cost =
        bytes_before == 0 && load_bytes(load) > 0 && protocol->filling_bytes > 0 ? LOAD_COST : 0;
    protocol_took(protocol, slot, message, load->counts.records - records_before,
                  (int64_t)load_bytes(load) - (int64_t)bytes_before + cost);
    return MILLRACE_OK;
}

static void
try_later(struct intake *intake, enum millrace_status status, const struct millrace_error *error)
{
    health_report(intake->health, CONCERN_INTAKE, status, error);
    backoff_fail(&intake->backoff, millrace_steady_ms(), random_bits());
}

static void
hold(struct intake *intake, enum millrace_status status)
{
    const struct shared *const shared = intake->shared;
    struct objection *const objection = &intake->objection;

    intake->hold = status == MILLRACE_PENDING ? HOLD_RESOLVING : HOLD_DRAINING;
    if (status == MILLRACE_BAD_RECORD && intake->reconsidered) {
        struct millrace_error error;

        status = refusal_stop(shared->config->name, shared->options, &intake->held.origin,
                              objection, &error);
        health_report(intake->health, CONCERN_INTAKE, status, &error);
    } else if (status == MILLRACE_BAD_RECORD) {
        intake->reconsidered = true;
    } else if (status != MILLRACE_PENDING) {
        if (status == MILLRACE_BLOCKED)
            refusal_explain_block(shared->config->name, shared->options, &intake->held.origin,
                                  objection);
        try_later(intake, status, &objection->error);
    }
}

void
intake_take(struct intake *intake, size_t slot, const struct millrace_message *message)
{
    const enum millrace_status status = offer(intake, slot, message);

    intake->messages_read++;
    intake->bytes_read += (int64_t)(message->key.length + message->value.length);
    if (status != MILLRACE_OK) {
        intake->held = *message;
        intake->held_slot = slot;
        hold(intake, status);
    }
}

static void
offer_again(struct intake *intake)
{
    const enum millrace_status status = offer(intake, intake->held_slot, &intake->held);

    if (status != MILLRACE_OK) {
        hold(intake, status);
        return;
    }
    intake->hold = HOLD_NONE;
    intake->reconsidered = false;
    intake->backoff = (struct backoff){0};
    health_report(intake->health, CONCERN_INTAKE, MILLRACE_OK, NULL);
}

bool
intake_wants_resolving(struct intake *intake, int64_t now_ms)
{
    if (intake->hold == HOLD_DRAINING && protocol_settled(intake->protocol)) {
        /* Even an empty batch remembers the facts under which it refused the message. */
        release_loads(intake->filling, intake->lane_count);
        intake->hold = HOLD_RESOLVING;
    }
    return intake->hold == HOLD_RESOLVING && backoff_due(&intake->backoff, now_ms);
}

enum millrace_status
intake_resolve(void *context, struct millrace_error *error)
{
    const struct intake *const intake = context;

    return instance_resolve(intake->objection.instance, error);
}

void
intake_resolved(struct intake *intake, enum millrace_status status,
                const struct millrace_error *error)
{
    if (status == MILLRACE_OK)
        offer_again(intake);
    else
        try_later(intake, status, error);
}
