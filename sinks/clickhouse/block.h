/* The part of a batch that goes to one table: Native columns, or text for the server to parse.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_BLOCK_H
#define CLICKHOUSE_BLOCK_H

#include "evolve/wishes.h"
#include "tables.h"
#include "text/text.h"

/* What the background thread has learnt about one block. Times are on the steady clock. */
struct history {
    bool begun;
    bool landed;

    /* As `verify` last saw the table. */
    uint64_t identity;
    uint64_t paths; /* see guarantee/replicas.h */
    bool async;

    /* The first attempt that may have stored rows, and the first whose outcome nobody told us. */
    bool exposed;
    int64_t exposed_ms;
    uint64_t exposed_identity; /* 0 if that attempt was another's */
    uint64_t exposed_paths;    /* likewise */
    bool unanswered;
    int64_t unanswered_ms;

    int64_t token_salt; /* not 0 once the token has been replaced */
    bool may_lose;
};

struct block {
    struct millrace_text name; /* the table's */
    struct table *table;
    uint64_t columns_hash;     /* of the layout that it is built on */
    struct native_block *rows; /* one of these two is NULL */
    struct text_block *text;
    struct native_writer *writer; /* that of `rows`, which keeps it alive */
    struct wishes wishes;
    size_t bytes;
    size_t bytes_to_pack_at;
    bool used;      /* some record was meant for it, stored or not; else it only keeps memory */
    bool may_stray; /* were the table missing, that would be the fault of some such record */
    uint64_t message;
    struct block *next_of_message;
    struct block *next;
    struct history history;
};

/* [record thread] Starts the block afresh on its table's present layout. False if memory has run
 * out. */
bool block_rebase(struct block *block, const struct options *options,
                  struct millrace_workspace *workspace) MILLRACE_CHECK_RESULT;

/* [record thread] Each is like its namesake in native.h. */
void block_free(struct block *block);
void block_clear(struct block *block);

static inline void
block_save(struct block *block)
{
    if (block->text != NULL)
        text_block_save(block->text);
    else
        native_block_save(block->rows);
}

enum millrace_status block_append_evolving(struct block *block, const struct options *options,
                                           const struct millrace_value *value,
                                           struct millrace_error *error);

static inline enum millrace_status
block_append(struct block *block, const struct options *options, const struct millrace_value *value,
             struct millrace_error *error)
{
    if (options->evolve)
        return block_append_evolving(block, options, value, error);
    if (block->text != NULL)
        return text_block_append(block->text, value, error);
    return native_block_append(block->rows, value, error);
}

void block_undo(struct block *block);

/* After a message has gone in, and `bytes` has been brought up to date. */
static inline void
block_pack(struct block *block, const struct options *options)
{
    if (block->bytes >= block->bytes_to_pack_at && block->rows != NULL &&
        options->compression == COMPRESSION_LZ4)
        block->bytes_to_pack_at = block->bytes + native_block_pack(block->rows);
}

/* The rest is for whichever thread has the batch. */

static inline size_t
block_bytes(const struct block *block)
{
    return block->text != NULL ? text_block_bytes(block->text) : native_block_bytes(block->rows);
}

static inline size_t
block_rows(const struct block *block)
{
    return block->text != NULL ? text_block_rows(block->text) : native_block_rows(block->rows);
}

enum millrace_status block_finish(struct block *block, struct native_insert *insert,
                                  struct millrace_error *error);

/* Whether the table's layout still matters to the block. */
static inline bool
block_is_open(const struct block *block)
{
    return block->used && !block->history.landed;
}

static inline bool
block_needs_insert(const struct block *block)
{
    return block_is_open(block) && block_rows(block) > 0;
}

#endif
