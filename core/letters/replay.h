/* One pass of a pipeline over its dead letters.
 *
 * It is the ordinary pipeline and protocol, with the dead-letter topic as its source: batches,
 * marks and commits are about places in that topic, while the plugins see the original messages.
 * The shortlist holds only while nobody else moves the ledger, and while this pass knows of every
 * letter that it wrote. So a pass is spoiled by anything that makes the protocol start again.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_LETTERS_REPLAY_H
#define CORE_LETTERS_REPLAY_H

#include "letters/shortlist.h"
#include "pipeline/pipeline.h"

#include <stdatomic.h>

/* Must not move while its pipeline exists, which has the mailbox to itself. */
struct replay {
    struct mailbox *mailbox;
    struct pipeline_config config;
    struct run_options options;
    struct unwrapper unwrapper;
    atomic_bool spoiled; /* the pipeline has to be stopped, and a new shortlist made */
};

/* Borrows all that it is given. NULL, with the error filled, if the pipeline cannot start. */
struct pipeline *replay_start(struct replay *replay, struct mailbox *mailbox,
                              const struct shortlist *shortlist,
                              const struct pipeline_config *config, struct run_options options,
                              struct millrace_error *error);

#endif
