/* The contents of one batch: the sink's rows, and the messages that were refused.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_LOAD_H
#define CORE_PIPELINE_LOAD_H

#include "pipeline/chain.h"
#include "pipeline/names.h"
#include "pipeline/shared.h"

#include <millrace/extension/dead-letters.h>

/* All zeros is empty. */
struct load {
    const struct chain *chain; /* whose sink made `batch` */
    void *batch;
    size_t batch_bytes;
    size_t most_bytes; /* that `batch` has ever held */
    struct load_counts counts;
    struct names destinations;

    struct millrace_arena refusal_arena;
    size_t refusal_bytes;
    struct millrace_letter *letters;
    struct millrace_letter *last_letter;
};

static inline size_t
load_bytes(const struct load *load)
{
    return load->batch_bytes + load->refusal_bytes;
}

/* Passes a message through `chain`, which must be the same until the load is released. A bad record
 * that is tolerated is kept as a refusal, with OK. Any other status leaves the load as it was. */
enum millrace_status load_offer(struct load *load, const struct shared *shared,
                                const struct chain *chain, const struct millrace_message *message,
                                struct objection *objection);

/* Keeps a message as refused, whatever the tolerance. False if memory has run out. */
bool load_refuse(struct load *load, const struct shared *shared, const struct chain *chain,
                 const struct millrace_message *message,
                 const struct objection *objection) MILLRACE_CHECK_RESULT;

/* Gives the load a batch of the chain's sink, if it has none yet. False if memory has run out. */
bool load_begin(struct load *load, const struct chain *chain) MILLRACE_CHECK_RESULT;

/* Asks the sink which part of `counts.records` it does not store. */
void load_count_discards(struct load *load, const struct shared *shared);

/* Empties it, keeping the sink's memory if this batch made good use of it. */
void load_clear(struct load *load);

/* Frees the memory and leaves an empty load. */
void load_release(struct load *load);

#endif
