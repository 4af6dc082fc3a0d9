/* Copies of some of a source's messages, read without joining its group or moving its place.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_INSPECT_SAMPLE_H
#define CORE_INSPECT_SAMPLE_H

#include "inspect/inspection.h"

#define SAMPLE_MOST_BYTES ((size_t)128 << 20)
#define SAMPLE_POLL_MS 100

/* Where in each partition a sample is taken. A source that keeps no offsets gives its beginning. */
enum sample_place {
    SAMPLE_NEXT, /* what a run would read next */
    SAMPLE_EARLIEST,
    SAMPLE_LATEST,
    SAMPLE_NEXT_ELSE_LATEST, /* the latest, of a topic that has nothing waiting */
    SAMPLE_NEXT_AND_LATEST
};

struct sample_request {
    enum sample_place place;
    size_t count; /* of each topic, and from each place */
};

struct specimen {
    struct millrace_message message;
    bool waiting; /* a run would still read it */
    size_t turn;  /* how many of its partition were taken before it */
};

/* All zeros is empty. */
struct sample {
    struct specimen *specimens; /* by topic, partition and offset */
    size_t count;
    struct millrace_list topics; /* those that could be read, even if empty */
    int64_t behind;              /* offsets that lie before the group's position */

    struct millrace_buffer list;
    struct millrace_arena arena;
};

/* Adds findings on each topic, and on whatever goes wrong. */
void sample_take(struct sample *sample, struct inspection *inspection,
                 struct sample_request request);

/* Keeps no more than `count`, letting the partitions take turns. */
void sample_trim(struct sample *sample, size_t count);

void sample_release(struct sample *sample);

/* The half of sample_take() that is for a source with marks and reread, and what that adds with. */
void sample_topics(struct sample *sample, struct inspection *inspection,
                   struct sample_request request);
enum millrace_status sample_keep(struct sample *sample, struct specimen specimen,
                                 struct millrace_error *error);

#endif
