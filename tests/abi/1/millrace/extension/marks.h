/* A source whose commits can be read back, notes included, and are refused from anyone who has
 * lost the partition. The core keeps its marks in the notes.
 *
 * These may also be called on an instance that is never polled, which must then join no group; its
 * `commit` succeeds only while nobody is reading. Results are put in `arena`.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_MARKS_H
#define MILLRACE_EXTENSION_MARKS_H

#include <millrace/option.h>
#include <millrace/source.h>

#define MILLRACE_EXTENSION_MARKS "millrace.marks/1"

struct millrace_positions {
    struct millrace_position *items;
    size_t count;
};

enum millrace_landmark {
    MILLRACE_LANDMARK_EARLIEST,
    MILLRACE_LANDMARK_END,   /* just past the last message that can be read now */
    MILLRACE_LANDMARK_START, /* where a partition with no committed offset is to begin */
    MILLRACE_LANDMARK_TIME   /* the first message at or after a time, else the end */
};

/* All on the [record thread], which they may hold for a bounded time. */
struct millrace_marks {
    /* The topics that the source's options select now. */
    enum millrace_status (*topics)(void *self, struct millrace_arena *arena,
                                   struct millrace_list *topics, struct millrace_error *error);

    /* What is committed for every partition of these topics, whoever owns it, in one request. */
    enum millrace_status (*read)(void *self, struct millrace_list topics,
                                 struct millrace_arena *arena, struct millrace_positions *positions,
                                 struct millrace_error *error);

    /* Moves the offset of each position to the landmark. Only TIME uses `time_ms`. */
    enum millrace_status (*locate)(void *self, enum millrace_landmark landmark, int64_t time_ms,
                                   struct millrace_positions positions,
                                   struct millrace_error *error);

    /* Brings about a REVOKED and a new ASSIGNED, unless they are on their way already. */
    void (*rejoin)(void *self);
};

#endif
