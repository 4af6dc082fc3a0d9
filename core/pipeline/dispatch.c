/* One attempt at delivery: build what is missing, verify, post dead letters, send.
 *
 * Nothing is given up as bad until the sink has confirmed the facts behind that verdict, and
 * nothing is sent until what was given up is safe in the dead-letter topic.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/dispatch.h"

#include "pipeline/bisect.h"
#include "pipeline/doubt.h"
#include "pipeline/rebuild.h"

#include <millrace/clock.h>

#include <stdio.h>
#include <stdlib.h>

/* A rebuild or a search for bad rows is followed at once by another pass, up to this many. */
#define PASSES_PER_ATTEMPT 4

static bool
may_finish(const struct millrace_shipment *shipment)
{
    const struct dispatch *const dispatch = shipment->context;

    if (millrace_cancelled(dispatch->host))
        return false;
    return !shipment->marked || millrace_steady_ms() < atomic_load(&dispatch->lease_until_ms);
}

static bool
give_whole_token(const struct dispatch *dispatch, struct parcel *parcel)
{
    const struct batch *const batch = parcel->batch;

    parcel->alias = aliases_find(dispatch->aliases, batch->ranges[0].topic);

    const size_t size = strlen(parcel->alias->names.label) + 1 + sizeof batch->id.text;
    parcel->token = malloc(size);
    if (parcel->token == NULL)
        return false;
    (void)snprintf(parcel->token, size, "%s-%s", parcel->alias->names.label, batch->id.text);
    parcel->shipment.token = parcel->token;
    parcel->shipment.whole_token = true;
    return true;
}

bool
dispatch_load(struct dispatch *dispatch, struct convoy convoy, struct load *loads)
{
    dispatch->parcels = calloc(convoy.count, sizeof dispatch->parcels[0]);
    dispatch->shipments = calloc(convoy.count, sizeof dispatch->shipments[0]);
    if (dispatch->parcels == NULL || dispatch->shipments == NULL)
        return false;
    dispatch->count = convoy.count;

    for (size_t i = 0; i < convoy.count; i++) {
        struct batch *const batch = &convoy.batches[i];
        struct parcel *const parcel = &dispatch->parcels[i];

        if (batch->recovered) {
            tally_add(&dispatch->shared->tally, COUNT_REPLAYS, 1);
        } else {
            parcel->load = &loads[batch->lane];
            if (parcel->load->destinations.count > 1)
                batch->routing_hash = dispatch->shared->config->routing_hash;
        }
        parcel->batch = batch;
        parcel->shipment = (struct millrace_shipment){
            .token = batch->id.text,
            .sealed_ms = batch->sealed_ms,
            .marked = batch->marked,
            .replay = batch->recovered,
            .may_finish = may_finish,
            .context = dispatch,
        };
        if (batch->ranged && !give_whole_token(dispatch, parcel))
            return false;
    }
    return true;
}

void
dispatch_drop(struct dispatch *dispatch)
{
    for (size_t i = 0; i < dispatch->count; i++) {
        load_release(&dispatch->parcels[i].rebuilt);
        verdicts_release(&dispatch->parcels[i].verdicts);
        free(dispatch->parcels[i].token);
    }
    chain_close(&dispatch->spare);
    free(dispatch->parcels);
    free(dispatch->shipments);
    dispatch->parcels = NULL;
    dispatch->shipments = NULL;
    dispatch->count = 0;
}

/* Whether nothing has gone wrong with the parcel so far in this pass. */
static bool
on_course(const struct parcel *parcel)
{
    return !parcel->landed && parcel->shipment.status == MILLRACE_OK;
}

static void
build(struct dispatch *dispatch, struct parcel *parcel)
{
    struct millrace_shipment *const shipment = &parcel->shipment;

    shipment->status = MILLRACE_OK;
    shipment->doubt = MILLRACE_DOUBT_NONE;
    if (parcel->suspected)
        shipment->status = bisect(dispatch, parcel, &shipment->error);
    if (shipment->status == MILLRACE_OK && parcel->load == NULL)
        shipment->status = rebuild(dispatch, parcel, &shipment->error);
    if (shipment->status == MILLRACE_OK)
        shipment->batch = parcel->load->batch;
}

/* Makes one call of a sink instance for all the parcels that it built. */
static void
call_sink(struct dispatch *dispatch, bool spare,
          void (*callback)(void *self, struct millrace_shipment *const *shipments, size_t count))
{
    void *self = NULL;
    size_t count = 0;

    for (size_t i = 0; i < dispatch->count; i++) {
        struct parcel *const parcel = &dispatch->parcels[i];

        if (on_course(parcel) && (parcel->load->chain == &dispatch->spare) == spare) {
            self = parcel->load->chain->sink.self;
            dispatch->shipments[count++] = &parcel->shipment;
        }
    }
    if (count > 0 && callback != NULL)
        callback(self, dispatch->shipments, count);
}

static int64_t
count_unposted(const struct millrace_letter *letter)
{
    int64_t count = 0;

    for (; letter != NULL; letter = letter->next)
        count += letter->posted ? 0 : 1;
    return count;
}

static enum millrace_status
post_letters(const struct dispatch *dispatch, const struct load *load, struct millrace_error *error)
{
    const struct millrace_dead_letters *const dead_letters =
        plugin_config_extension(&dispatch->shared->config->source, MILLRACE_EXTENSION_DEAD_LETTERS);

    /* With nowhere to go they are given up all the same: the batch may now land without them. */
    if (dispatch->shared->config->dead_letter_topic == NULL) {
        for (struct millrace_letter *letter = load->letters; letter != NULL; letter = letter->next)
            letter->posted = true;
    }

    const int64_t requests = count_unposted(load->letters);
    if (requests == 0)
        return MILLRACE_OK;

    const enum millrace_status status =
        dead_letters->post(dispatch->source->self, load->letters, error);
    tally_add(&dispatch->shared->tally, COUNT_LETTER_REQUESTS, requests);
    tally_add(&dispatch->shared->tally, COUNT_LETTER_FAILURES, count_unposted(load->letters));
    return status;
}

/* A transform may route without having said that it does. */
static enum millrace_status
check_alias(const struct parcel *parcel, struct millrace_error *error)
{
    const struct names *const destinations = &parcel->load->destinations;

    for (size_t i = 0; parcel->alias != NULL && i < destinations->count; i++) {
        if (strcmp(destinations->items[i].data, parcel->alias->destination.data) != 0)
            return millrace_fail(error, MILLRACE_FAILED,
                                 "a transform has sent a record of topic %s to %s, but the "
                                 "keepermap ledger needs one name for each topic; run `millrace "
                                 "offsets FILE reset --to current --execute`, and then set ledger "
                                 "= \"offsets\"",
                                 parcel->alias->topic, destinations->items[i].data);
    }
    return MILLRACE_OK;
}

static enum millrace_status
clear_for_sending(struct dispatch *dispatch, struct parcel *parcel, struct millrace_error *error)
{
    const struct load *const load = parcel->load;
    enum millrace_status status = check_alias(parcel, error);

    if (status == MILLRACE_OK)
        status = doubt_heed(dispatch->shared, parcel, error);
    for (size_t i = 0; status == MILLRACE_OK && i < load->destinations.count; i++)
        status = guarantee_assess(&dispatch->shared->guarantee, &load->chain->sink,
                                  load->destinations.items[i].data, error);
    return status == MILLRACE_OK ? post_letters(dispatch, load, error) : status;
}

/* Decides what the next pass is to do with the parcel. Leaves STALE if that can be at once. */
static void
conclude(struct dispatch *dispatch, struct parcel *parcel)
{
    struct millrace_shipment *const shipment = &parcel->shipment;

    doubt_report(dispatch->shared, parcel);
    if (shipment->status != MILLRACE_OK && parcel->load != NULL)
        tally_add(&dispatch->shared->tally, COUNT_RECORDS_RETRIED, parcel->load->counts.records);
    if (shipment->status == MILLRACE_OK) {
        parcel->landed = true;
        load_count_discards(parcel->load, dispatch->shared);
        tally_landed(&dispatch->shared->tally, &parcel->load->counts, parcel->load->batch_bytes);
    } else if (shipment->status == MILLRACE_STALE) {
        shipment->status = rebuild_later(dispatch, parcel, &shipment->error);
    } else if (shipment->status == MILLRACE_BAD_RECORD) {
        shipment->status = bisect_later(dispatch, parcel);
    }
}

/* Returns the shipment whose status matters most, or NULL if all have landed. */
static const struct millrace_shipment *
make_pass(struct dispatch *dispatch)
{
    const struct millrace_sink *const sink = dispatch->shared->config->sink.plugin->sink;
    const struct millrace_shipment *gravest = NULL;

    for (size_t i = 0; i < dispatch->count; i++) {
        if (!dispatch->parcels[i].landed)
            build(dispatch, &dispatch->parcels[i]);
    }
    call_sink(dispatch, false, sink->verify);
    call_sink(dispatch, true, sink->verify);
    for (size_t i = 0; i < dispatch->count; i++) {
        struct parcel *const parcel = &dispatch->parcels[i];

        if (on_course(parcel))
            parcel->shipment.status = clear_for_sending(dispatch, parcel, &parcel->shipment.error);
    }
    call_sink(dispatch, false, sink->send);
    call_sink(dispatch, true, sink->send);
    for (size_t i = 0; i < dispatch->count; i++) {
        struct parcel *const parcel = &dispatch->parcels[i];

        if (!parcel->landed)
            conclude(dispatch, parcel);
        if (!parcel->landed && (gravest == NULL || millrace_urgency(parcel->shipment.status) >
                                                       millrace_urgency(gravest->status)))
            gravest = &parcel->shipment;
    }
    return gravest;
}

static enum millrace_status
make_passes(struct dispatch *dispatch, struct millrace_error *error)
{
    for (int pass = 0; pass < PASSES_PER_ATTEMPT; pass++) {
        const struct millrace_shipment *const gravest = make_pass(dispatch);

        if (gravest == NULL)
            return MILLRACE_OK;
        *error = gravest->error;
        if (gravest->status != MILLRACE_STALE)
            return gravest->status;
    }
    return MILLRACE_TRANSIENT;
}

enum millrace_status
dispatch_attempt(void *context, struct millrace_error *error)
{
    struct dispatch *const dispatch = context;
    const int64_t began_us = millrace_steady_us();
    const enum millrace_status status = make_passes(dispatch, error);

    tally_observe(&dispatch->shared->tally, COUNT_DELIVERY_US, millrace_steady_us() - began_us);
    return status;
}
