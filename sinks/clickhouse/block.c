/* What the two kinds of block have in common.
 * SPDX-License-Identifier: Apache-2.0 */
#include "block.h"

#include <stdlib.h>

static bool
rebase_text(struct block *block, const struct options *options,
            struct millrace_workspace *workspace)
{
    const struct table *const table = block->table;
    struct text_block *const text =
        text_block_new(options, table->layout, table->folds_case, workspace);

    if (text == NULL)
        return false;
    text_block_free(block->text);
    block->text = text;
    return true;
}

static bool
rebase_native(struct block *block, struct millrace_workspace *workspace)
{
    struct table *const table = block->table;

    if (table->writer == NULL)
        table->writer = native_writer_new(table->layout, workspace);

    struct native_block *const rows =
        table->writer != NULL ? native_block_new(table->writer) : NULL;
    if (rows == NULL)
        return false;
    native_block_free(block->rows);
    block->rows = rows;
    block->writer = table->writer;
    return true;
}

bool
block_rebase(struct block *block, const struct options *options,
             struct millrace_workspace *workspace)
{
    const bool made = options->insert_format == FORMAT_NATIVE
                          ? rebase_native(block, workspace)
                          : rebase_text(block, options, workspace);

    if (!made)
        return false;
    block->columns_hash = block->table->columns_hash;
    wishes_release(&block->wishes);
    return true;
}

void
block_free(struct block *block)
{
    native_block_free(block->rows);
    text_block_free(block->text);
    wishes_release(&block->wishes);
    free(block);
}

void
block_clear(struct block *block)
{
    if (block->text != NULL)
        text_block_clear(block->text);
    else
        native_block_clear(block->rows);
    wishes_release(&block->wishes);
    block->bytes = 0;
    block->bytes_to_pack_at = 0;
    block->used = false;
    block->may_stray = false;
    block->history = (struct history){0};
}

enum millrace_status
block_append_evolving(struct block *block, const struct options *options,
                      const struct millrace_value *value, struct millrace_error *error)
{
    bool all_new = false;
    const enum millrace_status status =
        wishes_note(&block->wishes, block->writer, options, value, &all_new, error);

    /* These rows will never be sent, but storing them is what shows a record to be bad. */
    if (status != MILLRACE_OK || all_new)
        return status;
    return native_block_append(block->rows, value, error);
}

void
block_undo(struct block *block)
{
    wishes_undo(&block->wishes);
    if (block->text != NULL)
        text_block_undo(block->text);
    else
        native_block_undo(block->rows);
}

enum millrace_status
block_finish(struct block *block, struct native_insert *insert, struct millrace_error *error)
{
    if (block->text == NULL)
        return native_block_finish(block->rows, insert, error);
    text_block_finish(block->text, insert);
    return MILLRACE_OK;
}
