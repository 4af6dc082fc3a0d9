/* Which letters of a mailbox are still to be replayed.
 *
 * A message may have many letters: the topic is written at least once, and each replay that fails
 * writes another, with a higher count. At most one of them is chosen.
 *
 *   - Only those with the highest count are candidates. A replay that was killed may have written
 *     the next letter without finishing the one before.
 *   - If a replay has finished a candidate, the message is stored, and none is chosen.
 *   - Else one in an unfinished batch is chosen, the earliest such batch's, as it may have landed.
 *   - Else the first by partition and offset. Replays read in that order and put every letter into
 *     a batch, so none is finished before the chosen one has landed.
 *
 * This reads the whole topic, and keeps 32 bytes for each of the pipeline's letters.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_LETTERS_SHORTLIST_H
#define CORE_LETTERS_SHORTLIST_H

#include "letters/mailbox.h"

#include <millrace/buffer.h>

struct shortlist {
    struct millrace_buffer chosen; /* sorted by place */
    uint64_t waiting;              /* how many are chosen */
    /* The rest of the topic. */
    uint64_t replayed;   /* stored by a replay, or followed by a newer letter */
    uint64_t repeated;   /* further copies */
    uint64_t foreign;    /* other pipelines' */
    uint64_t originless; /* without the headers that say where they came from */
};

/* Logs a warning if an earlier replay may have been forgotten. Release the shortlist either way. */
enum millrace_status shortlist_make(struct shortlist *shortlist, struct mailbox *mailbox,
                                    struct millrace_error *error);

/* [any thread] For a place in the dead-letter topic. */
bool shortlist_has(const struct shortlist *shortlist, const struct millrace_origin *place);

void shortlist_release(struct shortlist *shortlist);

#endif
