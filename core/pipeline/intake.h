/* Where messages enter the filling batches, and where one waits that cannot yet.
 * For the worker's thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_INTAKE_H
#define CORE_PIPELINE_INTAKE_H

#include "delivery/protocol.h"
#include "pipeline/courier.h"
#include "pipeline/health.h"
#include "pipeline/load.h"

enum hold {
    HOLD_NONE,
    HOLD_DRAINING, /* until all before it is stored, so that it can meet fresh facts alone */
    HOLD_RESOLVING /* until the plugin that objected has fetched what it needs */
};

struct intake {
    struct shared *shared;
    struct protocol *protocol;
    struct health *health;
    struct chain chain;

    /* A load for each lane, twice over: one set fills while the other is sent. */
    struct load *filling;
    struct load *sealed;
    size_t lane_count;

    enum hold hold;
    size_t held_slot;
    struct millrace_message held; /* the source keeps its bytes while we accept nothing */
    struct objection objection;
    bool reconsidered; /* its refusal has been put to the plugin a second time */
    struct backoff backoff;

    /* Since the tally was last told. */
    int64_t messages_read;
    int64_t bytes_read;
};

/* Makes room for a new assignment. False if memory has run out. */
bool intake_assigned(struct intake *intake, size_t lane_count) MILLRACE_CHECK_RESULT;

/* Puts a message into its batch, or holds it. */
void intake_take(struct intake *intake, size_t slot, const struct millrace_message *message);

/* Returns the loads that have been filling, by lane, and starts on empty ones. */
struct load *intake_seal(struct intake *intake);

/* The sealed loads have landed. */
void intake_unload(struct intake *intake);

/* Drops every load and the held message. */
void intake_forget(struct intake *intake);

/* Whether the courier should now run intake_resolve for the held message. */
bool intake_wants_resolving(struct intake *intake, int64_t now_ms);

/* A struct job, and what to call with its result, which offers the message again. */
enum millrace_status intake_resolve(void *context, struct millrace_error *error);
void intake_resolved(struct intake *intake, enum millrace_status status,
                     const struct millrace_error *error);

/* Frees the loads and closes the chain. */
void intake_end(struct intake *intake);

#endif
