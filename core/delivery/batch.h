/* A batch, as the protocol knows it: which messages, under which id. Never their contents.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_DELIVERY_BATCH_H
#define CORE_DELIVERY_BATCH_H

#include "delivery/mark.h"

#include <millrace/extension/reread.h>

struct batch {
    struct batch_id id;
    size_t lane; /* see struct cursor */
    struct millrace_range *ranges;
    uint64_t *checksums; /* of the last message of each range */
    size_t range_count;
    int64_t sealed_ms;     /* zero if another program began it; there are no checksums then */
    uint64_t routing_hash; /* zero unless it has several destinations */
    bool marked;           /* it must be in the ledger before it is sent */
    bool ranged;           /* its id is its one range, and unique only within its topic */
    bool recovered;        /* found in the ledger, so its contents have to be read again */
};

/* Batches that travel together. */
struct convoy {
    struct batch *batches;
    size_t count;
};

#endif
