/* The callbacks of a source.
 *
 * A source hands the core partitions, each a sequence of messages with rising offsets:
 *
 *     ASSIGNED, start(), any number of MESSAGE, CAUGHT_UP and GAP, then REVOKED, release()
 *
 * and so on again. The whole assignment comes and goes at once. A source with one stream assigns
 * one partition and never revokes it.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_SOURCE_H
#define MILLRACE_SOURCE_H

#include <millrace/error.h>
#include <millrace/record.h>

#define MILLRACE_NO_OFFSET INT64_C(-1)

/* Where a partition is to be read from next. */
struct millrace_position {
    struct millrace_origin at; /* its offset may be MILLRACE_NO_OFFSET */
    const char *note;          /* ASCII kept beside a committed offset; NULL for none */
};

enum millrace_event_kind {
    MILLRACE_EVENT_NONE = 0,
    MILLRACE_EVENT_MESSAGE,   /* slot, message */
    MILLRACE_EVENT_ASSIGNED,  /* partitions, partition_count, which may be zero */
    MILLRACE_EVENT_REVOKED,   /* lost */
    MILLRACE_EVENT_CAUGHT_UP, /* slot, offset: no further message lies before that offset */
    /* slot, offset: the source no longer has the place that was to be read next, and goes on from
     * that offset. If it is higher, messages were lost; if lower, the partition has begun again. */
    MILLRACE_EVENT_GAP,
    MILLRACE_EVENT_EXHAUSTED /* there will never be another message */
};

/* Owned by the core, and not cleared between polls. A source sets `kind` and the members that its
 * comment names. */
struct millrace_event {
    enum millrace_event_kind kind;
    bool lost;   /* others may own the partitions already, so nothing can be committed */
    size_t slot; /* index into the assignment */
    int64_t offset;
    /* The source's own. Their offsets are unused. They and their names stay valid until release().
     */
    const struct millrace_origin *partitions;
    size_t partition_count;
    uint64_t reserved[2]; /* for later revisions, since `message` has to stay last to grow */
    /* To be set whole. Its bytes are the source's own, and stay valid until the next poll that is
     * `accepting`, or release(). */
    struct millrace_message message;
};

struct millrace_source {
    size_t size; /* sizeof(struct millrace_source) */

    /* [record thread] Gives the next event, waiting up to `timeout_ms` for one. While the core is
     * not `accepting`, only ASSIGNED and REVOKED may be given; such a poll keeps the source alive
     * through an outage of the sink. After TRANSIENT or BLOCKED the core just polls again. */
    enum millrace_status (*poll)(void *self, int timeout_ms, bool accepting,
                                 struct millrace_event *event, struct millrace_error *error);

    /* [any thread; optional] Makes the poll under way, or else the next one, return early. */
    void (*wake)(void *self);

    /* [record thread; optional] Answers ASSIGNED: one position for each partition, in order. Its
     * offset is MILLRACE_NO_OFFSET unless the source has <millrace/extension/marks.h>. */
    enum millrace_status (*start)(void *self, const struct millrace_position *positions,
                                  size_t count, struct millrace_error *error);

    /* [record thread; optional] Answers REVOKED, once the core has made its last commit. */
    void (*release)(void *self);

    /* [record thread, which it may hold for a bounded time; optional] Records that everything
     * before each position is stored. OK only if that succeeded for every one of them. */
    enum millrace_status (*commit)(void *self, const struct millrace_position *positions,
                                   size_t count, struct millrace_error *error);
};

#endif
