/* A ledger keeps, for each partition, the offset before which everything is stored, and the mark of
 * the batch that begins there, if one is unfinished.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_DELIVERY_LEDGER_H
#define CORE_DELIVERY_LEDGER_H

#include "delivery/mark.h"

#include <millrace/extension/marks.h>
#include <millrace/extension/reread.h>

struct ledger_entry {
    struct millrace_origin at; /* MILLRACE_NO_OFFSET if nothing was ever written */
    enum note_kind kind;
    struct mark mark; /* for NOTE_MARK */
    /* A ledger that is made of two stores may say these of a partition that was taken. */
    bool unsettled; /* they do not both say the above, so it is to be written */
    bool overtaken; /* someone else has written to one of them since the first read */
};

struct ledger_entries {
    struct ledger_entry *items;
    size_t count;
};

struct ledger {
    void *context;

    /* Optional. Names the partitions that are written from now on. Their names stay valid until
     * they are released. Must succeed before a read, and again after a write has failed. */
    enum millrace_status (*take)(void *context, const struct millrace_origin *partitions,
                                 size_t count, struct millrace_error *error);

    /* Every partition of these topics, whoever owns it, as of one moment. NULL for a ledger that
     * can only be written, which therefore keeps no marks. */
    enum millrace_status (*read)(void *context, struct millrace_list topics,
                                 struct millrace_arena *arena, struct ledger_entries *entries,
                                 struct millrace_error *error);

    /* Optional. A cheaper `read`, which will do before a write that only renews marks. */
    enum millrace_status (*glance)(void *context, struct millrace_list topics,
                                   struct millrace_arena *arena, struct ledger_entries *entries,
                                   struct millrace_error *error);

    /* Must be refused once the writer has lost its partitions. After anything but OK, each entry
     * may or may not have been written. */
    enum millrace_status (*write)(void *context, struct ledger_entries entries,
                                  struct millrace_arena *arena, struct millrace_error *error);

    /* Set by a ledger whose batches are ranged: each is of one partition, and gets its id here. */
    void (*name_batch)(void *context, const struct millrace_range *range, struct batch_id *id);
};

/* Reads, and puts the entries in the order that ledger_find needs. */
enum millrace_status ledger_read(const struct ledger *ledger, struct millrace_list topics,
                                 struct millrace_arena *arena, struct ledger_entries *entries,
                                 struct millrace_error *error);

/* NULL if the partition is not there. */
const struct ledger_entry *ledger_find(struct ledger_entries entries,
                                       const struct millrace_origin *partition);

/* Orders by topic and then partition, for qsort and bsearch. Each argument is a struct
 * millrace_origin, or something that begins with one. */
int compare_partitions(const void *left, const void *right);

#endif
