/* A sink that keeps a small record for each partition, beside the data: the latest range of offsets
 * that was sent to it, and whether that has landed. The core can use these records as its ledger.
 *
 * The core calls these on an instance that it uses for nothing else, from one thread, which they
 * may hold for a bounded time.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_STATE_H
#define MILLRACE_EXTENSION_STATE_H

#include <millrace/sink.h>

#define MILLRACE_EXTENSION_STATE "millrace.state/1"

enum millrace_progress {
    MILLRACE_PROGRESS_NONE = 0, /* there is no record */
    MILLRACE_PROGRESS_BEGUN,
    MILLRACE_PROGRESS_STORED
};

/* All zeros is a partition that the sink has never heard of. */
struct millrace_state {
    enum millrace_progress progress;
    int64_t first;
    int64_t last; /* inclusive; first - 1 for a STORED range that is empty */

    /* These are kept apart, as other programs write the above and know nothing of them. */
    bool has_generation;
    int64_t generation;
    int64_t generation_last; /* `last` of the latest range that was begun under it, or -1 */
};

/* What the sink calls one destination. */
struct millrace_state_names {
    uint64_t store;    /* equal for instances that are known to share their records */
    const char *key;   /* of its records */
    const char *label; /* what the tokens of its batches begin with */
};

struct millrace_state_record {
    const char *key;
    int32_t partition;
    struct millrace_state state;
};

struct millrace_state_change {
    struct millrace_state_record from;
    struct millrace_state to;
};

struct millrace_state_store {
    /* Offline. The names are put in `arena`. */
    enum millrace_status (*name)(void *self, struct millrace_text destination,
                                 struct millrace_arena *arena, struct millrace_state_names *names,
                                 struct millrace_error *error);

    /* Fills the state of each record. If there is no store yet, `create` says whether to make it;
     * otherwise it reads as empty. */
    enum millrace_status (*read)(void *self, struct millrace_state_record *records, size_t count,
                                 bool create, struct millrace_error *error);

    /* Compares and sets, each partition atomically. OK only if every record was as `from` says.
     * After anything else, any of the changes may have been made, or may yet be. */
    enum millrace_status (*swap)(void *self, const struct millrace_state_change *changes,
                                 size_t count, struct millrace_error *error);
};

static inline bool
millrace_state_equal(const struct millrace_state *a, const struct millrace_state *b)
{
    return a->progress == b->progress && a->first == b->first && a->last == b->last &&
           a->has_generation == b->has_generation && a->generation == b->generation &&
           a->generation_last == b->generation_last;
}

#endif
