/* The inside of a block.
 *
 * A record touches only the columns that it fills, so a wide table costs no more than a narrow
 * one. The others fall behind, and are padded when they are next filled or the block is finished.
 * A column that no row fills is left out of the insert, and so to the server.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_NATIVE_BLOCK_H
#define CLICKHOUSE_NATIVE_BLOCK_H

#include "encode.h"

/* One column of the table. */
struct slot {
    size_t rows;     /* that `column` holds; zero while no row has filled it */
    bool notes_gaps; /* padding is to be counted, or to become a DEFAULT */
    struct column column;
    size_t first_row;            /* that filled it */
    struct millrace_buffer gaps; /* for each row, 1 if it is padding; may end before `rows` */
};

struct native_block {
    struct encoding encoding;
    struct native_layout *layout;
    struct slot *slots;
    size_t rows;
    size_t row_size; /* the blank sizes of the columns that are filled */
    size_t saved_rows;
    size_t saved_bytes;
    struct millrace_arena packing; /* holds the columns' packs */

    /* What native_block_finish answers with. */
    struct millrace_buffer statement;
    struct millrace_buffer pieces;
    struct millrace_buffer packs;
    struct millrace_arena framing; /* the pieces that are not in the columns */
};

/* Pads a slot up to `rows`. False if memory has run out. */
bool slot_pad(struct slot *slot, size_t rows);

/* Stores a value in the row being appended. MISSING leaves the row to the column's fallback. */
enum outcome block_fill(struct native_block *block, uint32_t column,
                        const struct millrace_value *value);

/* Fills and checks the nests that a record reaches, once its plain columns are filled. */
enum outcome block_fill_nests(struct native_block *block, const struct plan *plan,
                              const struct object *record);

/* REFUSED, for a column whose fallback is to refuse. */
enum outcome block_refuse_missing(struct native_block *block, uint32_t column);

static inline bool
block_row_has(const struct native_block *block, uint32_t column)
{
    return block->slots[column].rows > block->rows;
}

#endif
