/* Making, sending and freeing a sink's batches.
 * SPDX-License-Identifier: Apache-2.0 */
#include "conformance/shipping.h"

#include "conformance/watch.h"

#include <millrace/clock.h>

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define ALLOWED (ALLOW(TRANSIENT) | ALLOW(BLOCKED) | ALLOW(BAD_RECORD) | ALLOW(STALE))

enum millrace_status
shipping_new_batch(struct trial *trial, void **batch)
{
    watch_enter("new_batch");
    *batch = trial->plugin->sink->new_batch(trial->self);
    watch_leave();
    return *batch != NULL ? MILLRACE_OK : millrace_fail_memory(&trial->error);
}

void
shipping_free_batch(struct trial *trial, void **batch)
{
    if (*batch == NULL)
        return;
    watch_enter("free_batch");
    trial->plugin->sink->free_batch(trial->self, *batch);
    watch_leave();
    *batch = NULL;
}

static bool
permit(const struct millrace_shipment *shipment)
{
    (void)shipment;
    return true;
}

static bool
veto(const struct millrace_shipment *shipment)
{
    (void)shipment;
    return false;
}

static enum millrace_status
attempt(struct trial *trial, struct millrace_shipment shipment)
{
    const struct millrace_sink *const sink = trial->plugin->sink;
    struct millrace_shipment *const shipments[] = {&shipment};

    if (sink->verify != NULL) {
        watch_enter("verify");
        sink->verify(trial->self, shipments, 1);
        (void)watch_judge(shipment.status, ALLOWED, &shipment.error);
    }
    if (shipment.status == MILLRACE_OK) {
        watch_enter("send");
        sink->send(trial->self, shipments, 1);
        (void)watch_judge(shipment.status, ALLOWED, &shipment.error);
    }
    trial->error = shipment.error;
    return shipment.status;
}

enum millrace_status
shipping_deliver(struct trial *trial, void **batch, bool has_records)
{
    static uint64_t serial;
    char token[64];
    struct millrace_shipment shipment = {
        .batch = *batch, .token = token, .sealed_ms = millrace_wall_ms(), .may_finish = veto};

    (void)snprintf(token, sizeof token, "test-%" PRId64 "-%jd-%" PRIu64, shipment.sealed_ms,
                   (intmax_t)getpid(), serial++);
    watch_describe_input("%s", "");

    enum millrace_status status = attempt(trial, shipment);
    if (status == MILLRACE_OK && has_records)
        watch_blame("answered OK though `may_finish` would have said no; ask it just before the "
                    "batch takes effect");
    shipment.may_finish = permit;
    if (status == MILLRACE_TRANSIENT)
        status = attempt(trial, shipment);

    if (trial->plugin->sink->clear_batch == NULL) {
        shipping_free_batch(trial, batch);
    } else {
        watch_enter("clear_batch");
        trial->plugin->sink->clear_batch(trial->self, *batch);
        watch_leave();
    }
    return status == MILLRACE_BAD_RECORD || status == MILLRACE_STALE ? MILLRACE_OK : status;
}
