/* A pipeline's dead-letter topic as it stood at one moment, and a way to read it in order.
 * One thread at a time.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_LETTERS_MAILBOX_H
#define CORE_LETTERS_MAILBOX_H

#include "delivery/ledger.h"
#include "pipeline/instance.h"

#include <millrace/extension/reread.h>

/* One partition. */
struct drawer {
    struct ledger_entry replayed; /* how far replays have come */
    int64_t earliest;
    int64_t end;
};

/* Must not move while it is open. */
struct mailbox {
    struct millrace_arena arena;
    struct millrace_host host;
    struct plugin_config redirected; /* the pipeline's source, made to read the letters */
    const struct millrace_marks *marks;
    const struct millrace_reread *reread;
    struct instance source; /* never polled */
    struct drawer *drawers; /* by partition; none if the topic does not exist */
    size_t count;

    /* The reading: partition after partition, each up to its drawer's end. */
    int64_t *next; /* for each partition */
    size_t partition;
    struct millrace_range range;
    bool begun;
};

/* INVALID if the pipeline has no dead-letter topic that can be read. Close it either way. */
enum millrace_status mailbox_open(struct mailbox *mailbox, const struct pipeline_config *pipeline,
                                  struct millrace_error *error);

void mailbox_close(struct mailbox *mailbox);

/* How far replays have come by now, by partition. */
enum millrace_status mailbox_read_ledger(struct mailbox *mailbox, struct ledger_entries *entries,
                                         struct millrace_error *error);

/* The first offset that no replay has finished, and that the topic still has. */
int64_t drawer_unfinished(const struct drawer *drawer);

/* Starts a reading at the earliest letters, or at the unfinished ones. */
void mailbox_rewind(struct mailbox *mailbox, bool to_earliest);

/* Gives MESSAGE or GAP, whose slot is the partition; CAUGHT_UP at the end of each partition that
 * had something to read; NONE; and at last EXHAUSTED. It may be called again after a failure. */
enum millrace_status mailbox_next(struct mailbox *mailbox, int timeout_ms,
                                  struct millrace_event *event, struct millrace_error *error);

/* `visit` returns false if memory has run out. Its arena is reset after each letter. */
struct letter_visitor {
    bool (*visit)(void *context, const struct millrace_message *letter,
                  struct millrace_arena *arena);
    void *context;
};

/* Shows the visitor the rest of the reading. */
enum millrace_status mailbox_visit(struct mailbox *mailbox, struct letter_visitor visitor,
                                   struct millrace_error *error);

#endif
