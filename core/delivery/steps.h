/* The protocol's larger steps. Private to it.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_DELIVERY_STEPS_H
#define CORE_DELIVERY_STEPS_H

#include "delivery/protocol.h"

/* Sets every cursor from the ledger, and makes the batches found there the sealed ones. Writes
 * nothing, so it may be tried again. */
enum millrace_status recover_from_ledger(struct protocol *protocol, struct millrace_error *error);

/* Makes a sealed batch of each lane that has taken anything. False if memory has run out. */
bool seal_lanes(struct protocol *protocol, struct moment now);

enum record_outcome {
    RECORD_WRITTEN,
    RECORD_NOT_TRIED, /* the ledger is as it was */
    RECORD_IN_DOUBT   /* the ledger may hold anything */
};

struct record_result {
    enum record_outcome outcome;
    enum millrace_status status;
};

/* Makes the ledger say what the cursors say, writing every mark anew. */
struct record_result record_in_ledger(struct protocol *protocol, struct millrace_error *error);

#endif
