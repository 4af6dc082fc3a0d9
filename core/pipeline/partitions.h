/* A pipeline's partitions, seen from outside its group.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_PARTITIONS_H
#define CORE_PIPELINE_PARTITIONS_H

#include "config/config.h"
#include "pipeline/keeper.h"

#include <millrace/extension/marks.h>

/* Must not move while it is open, since the source keeps a pointer to `host`. */
struct partitions {
    struct instance source; /* open, and never polled */
    struct millrace_host host;
    struct millrace_arena arena;
    struct offsets_ledger offsets;
    struct keeper keeper; /* closed with the offsets ledger */
    /* As the pipeline's ledger has them, by topic and partition. The arrays below have an offset
     * for each. */
    struct millrace_positions committed;
    int64_t *earliest;
    int64_t *end;
};

/* An empty list lets everything through. */
struct partition_filter {
    struct millrace_list topics;
    const int64_t *numbers;
    size_t number_count;
};

/* INVALID if the source keeps no offsets, or the filter names something that is not there. Call
 * partitions_close() either way. */
enum millrace_status partitions_open(struct partitions *partitions,
                                     const struct pipeline_config *pipeline,
                                     struct partition_filter filter, struct millrace_error *error);

/* Makes `offsets` an array with the landmark of each partition. */
enum millrace_status partitions_locate(struct partitions *partitions,
                                       enum millrace_landmark landmark, int64_t time_ms,
                                       int64_t **offsets, struct millrace_error *error);

/* Commits each offset that is not MILLRACE_NO_OFFSET, which erases that partition's mark. With the
 * keepermap ledger, also rewrites its state and raises its generation. */
enum millrace_status partitions_move(struct partitions *partitions, const int64_t *offsets,
                                     struct millrace_error *error);

void partitions_close(struct partitions *partitions);

#endif
