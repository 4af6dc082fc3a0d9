/* A batch: one block for each table that its messages were meant for.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_BATCH_H
#define CLICKHOUSE_BATCH_H

#include "block.h"

#include <millrace/record.h>

struct batch {
    struct block *blocks;
    struct index index;
    size_t bytes;
    size_t used_blocks;
    uint64_t message; /* counts them */
    size_t discarded; /* records that were taken and made no row */
    /* A table changed while the batch was filling. One token cannot cover two blocks, so the
     * earlier rows have been let go and the batch must be built again. */
    bool stale;
    struct strays strays;
    struct millrace_buffer last_destination;
    struct destination destination; /* what that means */
    struct block *last_block;
};

/* [record thread] As in <millrace/sink.h>. */
struct batch *batch_new(void);
void batch_clear(struct batch *batch, struct tables *tables);
void batch_free(struct batch *batch, struct tables *tables);
enum millrace_status batch_append(struct batch *batch, struct tables *tables,
                                  const struct millrace_record *records, size_t *bytes,
                                  struct millrace_error *error);

/* [whichever thread has the batch] STALE if it is so marked, else OK. */
enum millrace_status batch_check(const struct batch *batch, struct millrace_error *error);

#endif
