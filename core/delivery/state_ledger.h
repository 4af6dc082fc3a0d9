/* The `keepermap` ledger: the sink's own records of state, as the Java connector keeps them, laid
 * over the source's commits.
 *
 * A batch is one range of one partition, and that range is its id. So the record is all that a
 * replay needs, whichever program began the batch. A partition stands:
 *
 *   at the committed offset     if there is no record, or the offset is past it
 *   just past the record        if that is STORED
 *   at the record, marked       if that is BEGUN
 *
 * Every write is a commit, and then a compare-and-set of the records that change. The commit is
 * refused from a former owner, which gives the lease its meaning. One that stalls between the two
 * either finds the record changed, or changes it first, and then it is the new owner that fails and
 * recovers. The commit's note adds the checksum and the time of sealing, which a record has no room
 * for; a replay can do without them.
 *
 * A position that moves back would meet tokens that the sink remembers. So it raises the
 * partition's generation, which is part of every id from then on.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_DELIVERY_STATE_LEDGER_H
#define CORE_DELIVERY_STATE_LEDGER_H

#include "delivery/offsets_ledger.h"

#include <millrace/extension/state.h>
#include <millrace/host.h>

struct state_ledger_setup {
    struct offsets_ledger *offsets; /* of a source with marks */
    const struct millrace_state_store *store;
    void *sink;

    /* Sets the key of each partition's record, to last until the next call. */
    enum millrace_status (*find_keys)(void *context, const struct millrace_origin *partitions,
                                      struct millrace_state_record *records, size_t count,
                                      struct millrace_error *error);
    void *context;

    const struct millrace_host *host;
    const char *reset_command; /* for messages; lacks the partition and the target */
    bool skips_mismatch;       /* passes over a record that cannot be of its partition's log */
    bool observes;             /* creates no store by reading it */
};

struct state_ledger {
    struct state_ledger_setup setup;
    struct millrace_arena arena;
    struct holding *holdings; /* in the order of compare_partitions */
    size_t count;
    bool learnt; /* they have been read since they were taken */
};

/* Borrows `state`, which is zeroed but for its setup. */
struct ledger state_ledger(struct state_ledger *state);

/* An operator's write, after `take` and `read`: these partitions begin a new generation at these
 * offsets, whatever their records say. */
enum millrace_status state_ledger_reset(struct state_ledger *state, struct ledger_entries entries,
                                        struct millrace_arena *arena, struct millrace_error *error);

void state_ledger_end(struct state_ledger *state);

#endif
