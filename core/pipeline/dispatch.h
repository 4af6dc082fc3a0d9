/* A convoy on its way to the sink, with its contents.
 *
 * dispatch_attempt runs on the courier's thread. The rest is for the worker's, and apart from the
 * lease only while no attempt is under way.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_DISPATCH_H
#define CORE_PIPELINE_DISPATCH_H

#include "delivery/batch.h"
#include "pipeline/aliases.h"
#include "pipeline/load.h"
#include "pipeline/verdicts.h"

/* One batch. */
struct parcel {
    const struct batch *batch;
    const struct alias *alias; /* of its topic, if it is ranged */
    char *token;               /* likewise */
    struct load *load;         /* as it was filled, or `rebuilt`; NULL while it has to be built */
    struct load rebuilt;       /* by the spare chain */
    struct verdicts verdicts;
    struct millrace_shipment shipment;
    bool suspected;           /* the server refused it, and dry runs are to find out why */
    bool convicted;           /* they have found a culprit that is still in the load */
    unsigned acquitted_for;   /* further refusals for which the dry runs' answer stands */
    unsigned reported_doubts; /* a bit for each enum millrace_doubt */
    bool landed;
};

struct dispatch {
    struct shared *shared;
    const struct instance *source;
    const struct millrace_host *host;
    const struct aliases *aliases; /* they do not change while there is a convoy */
    /* Builds batches again on the courier's thread, so that the worker's own chain can go on
     * filling. Opened when needed, and closed with the convoy. */
    struct chain spare;
    struct parcel *parcels;
    struct millrace_shipment **shipments; /* room to list those of all parcels */
    size_t count;
    atomic_int_least64_t lease_until_ms;
};

/* `loads` has one for each lane, and is borrowed until the convoy is dropped. False if memory has
 * run out. */
bool dispatch_load(struct dispatch *dispatch, struct convoy convoy,
                   struct load *loads) MILLRACE_CHECK_RESULT;

/* A struct job. OK once every batch has landed; else TRANSIENT, BLOCKED or FAILED. */
enum millrace_status dispatch_attempt(void *context, struct millrace_error *error);

/* Drops the convoy, if there is one. */
void dispatch_drop(struct dispatch *dispatch);

#endif
