/* Compressing columns as they fill.
 *
 * A request's body is one LZ4 frame of independent blocks, so any stretch of it can be compressed
 * ahead of time. Doing that while the values are in the processor's cache costs nothing extra, and
 * a batch then takes little more memory than it does on the wire.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_NATIVE_PACK_H
#define CLICKHOUSE_NATIVE_PACK_H

#include "column.h"

/* One block of an LZ4 frame. */
struct pack {
    struct pack *next;
    size_t plain_size;
    size_t size;
    char bytes[];
};

/* How much a node gathers before it is packed, in a block that fills so many columns. */
size_t pack_threshold(size_t columns);

/* Moves the data of a column of `count` values into packs, at each node that has `threshold` bytes.
 * Afterwards it can be truncated to zero, or to `count` or more. Whatever there is no memory for
 * stays as it is. */
void column_pack(struct column *column, size_t count, size_t threshold,
                 struct millrace_arena *arena);

#endif
