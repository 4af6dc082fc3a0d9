/* Appending records to the blocks of their tables.
 * SPDX-License-Identifier: Apache-2.0 */
#include "batch.h"

#include "native/layout.h"

#include <millrace/json.h>

#include <stdlib.h>

/* What a block takes however few its rows. It counts from a batch's second on, so that many tables
 * make for fewer rows and not for more memory. */
#define BLOCK_COST ((size_t)12 << 10)
#define COLUMN_COST ((size_t)400)

struct batch *
batch_new(void)
{
    return calloc(1, sizeof(struct batch));
}

static void
free_block(struct batch *batch, struct tables *tables, struct block *block)
{
    index_remove(&batch->index, &block->name);
    tables_drop(tables, block->table);
    block_free(block);
}

void
batch_clear(struct batch *batch, struct tables *tables)
{
    struct block **link = &batch->blocks;

    /* A block keeps its memory until it has gone unused for one whole batch. */
    while (*link != NULL) {
        struct block *const block = *link;

        if (!block->used) {
            *link = block->next;
            free_block(batch, tables, block);
            continue;
        }
        block_clear(block);
        link = &block->next;
    }
    batch->bytes = 0;
    batch->used_blocks = 0;
    batch->discarded = 0;
    batch->stale = false;
    millrace_buffer_release(&batch->strays.hashes);
    batch->last_block = NULL;
}

void
batch_free(struct batch *batch, struct tables *tables)
{
    if (batch == NULL)
        return;
    while (batch->blocks != NULL) {
        struct block *const block = batch->blocks;

        batch->blocks = block->next;
        free_block(batch, tables, block);
    }
    millrace_buffer_release(&batch->strays.hashes);
    millrace_buffer_release(&batch->last_destination);
    millrace_buffer_release(&batch->destination.name);
    free(batch);
}

enum millrace_status
batch_check(const struct batch *batch, struct millrace_error *error)
{
    if (batch->stale)
        return millrace_fail(error, MILLRACE_STALE, "a table changed while the batch was filling");
    return MILLRACE_OK;
}

static struct block *
add_block(struct batch *batch, struct tables *tables, struct table *table)
{
    struct block *const block = calloc(1, sizeof *block);

    if (block == NULL)
        return NULL;
    block->name = table->name;
    if (!index_add(&batch->index, &block->name)) {
        free(block);
        return NULL;
    }
    block->table = table;
    tables_hold(tables, table);
    block->next = batch->blocks;
    batch->blocks = block;
    return block;
}

static bool
is_current(const struct block *block)
{
    return block->columns_hash == block->table->columns_hash && !table_is_outdated(block->table);
}

/* A table that the options or the topic's own name lead to is the operator's to provide. */
static bool
may_stray(const struct options *options, const struct destination *destination,
          const struct millrace_record *record)
{
    if (options->unknown_table == UNKNOWN_TABLE_SKIP)
        return true;
    return options->unknown_table == UNKNOWN_TABLE_REJECT && !destination->configured &&
           !millrace_text_equal(record->destination,
                                millrace_text_of(record->message->origin.topic));
}

static enum millrace_status
miss_table(struct batch *batch, struct tables *tables, struct millrace_text name, bool strays,
           struct millrace_error *error)
{
    if (!strays || !tables_lack(tables, name))
        return tables_want(tables, name, strays, MILLRACE_PENDING, error);

    const size_t strays_before = batch->strays.hashes.length;
    if (!strays_add(&batch->strays, name))
        return millrace_fail_memory(error);
    if (tables->options->unknown_table == UNKNOWN_TABLE_SKIP) {
        if (batch->strays.hashes.length > strays_before)
            millrace_log_once(tables->host, MILLRACE_WARNING,
                              "table %s of database %s does not exist, so its records are dropped",
                              name.data, database_of(tables->options, name));
        return MILLRACE_OK;
    }
    (void)millrace_fail(
        error, MILLRACE_BAD_RECORD,
        "the record is routed to table %s of database %s, which does not exist; "
        "create the table, or check what routes the record",
        millrace_text_excerpt(millrace_text_of(name.data)).text,
        millrace_text_excerpt(millrace_text_of(database_of(tables->options, name))).text);
    return tables_want(tables, name, true, MILLRACE_BAD_RECORD, error);
}

static enum millrace_status
find_block(struct batch *batch, struct tables *tables, const struct millrace_record *record,
           struct millrace_error *error)
{
    const enum millrace_status status =
        routes_follow(&tables->routes, record->destination, &batch->destination, error);

    batch->last_block = NULL;
    if (status != MILLRACE_OK) {
        tables->wanted.length = 0;
        return status;
    }

    const struct millrace_text name = millrace_buffer_text(&batch->destination.name);
    const bool strays = may_stray(tables->options, &batch->destination, record);
    struct block *block = index_find(&batch->index, name);
    struct table *const table = block != NULL ? block->table : index_find(&tables->known, name);
    if (table == NULL || table_is_outdated(table))
        return miss_table(batch, tables, name, strays, error);
    if (block == NULL)
        block = add_block(batch, tables, table);
    if (block == NULL)
        return millrace_fail_memory(error);
    if (block->columns_hash != table->columns_hash ||
        (block->rows == NULL && block->text == NULL)) {
        if (!block_rebase(block, tables->options, record->workspace))
            return millrace_fail_memory(error);
        batch->stale = batch->stale || block->used;
    }

    batch->last_destination.length = 0;
    if (!millrace_buffer_append(&batch->last_destination, record->destination.data,
                                record->destination.length))
        return millrace_fail_memory(error);
    if (!block->used && batch->used_blocks++ > 0)
        batch->bytes += BLOCK_COST + table->layout->column_count * COLUMN_COST;
    block->used = true;
    block->may_stray = block->may_stray || strays;
    batch->last_block = block;
    return MILLRACE_OK;
}

static enum millrace_status
append_change(struct block *block, const struct tables *tables, const struct change *change,
              struct millrace_error *error)
{
    struct millrace_value rows[DEBEZIUM_MOST_ROWS];
    size_t count = 0;
    enum millrace_status status =
        debezium_rows(tables->debezium, block->table->mirror, change, rows, &count, error);

    for (size_t i = 0; status == MILLRACE_OK && i < count; i++)
        status = block_append(block, tables->options, &rows[i], error);
    return status;
}

/* For a record that reaches no block. */
static enum millrace_status
discard(struct batch *batch, enum millrace_status status)
{
    if (status == MILLRACE_OK)
        batch->discarded++;
    return status;
}

/* `touched` lists the blocks of the message so far. */
static enum millrace_status
append_record(struct batch *batch, struct tables *tables, const struct millrace_record *record,
              struct block **touched, struct millrace_error *error)
{
    struct change change;

    if (tables->debezium != NULL) {
        const enum millrace_status read = debezium_read(tables->debezium, record, &change, error);

        if (read != MILLRACE_OK || change.operation == OPERATION_NONE)
            return discard(batch, read);
    }
    if (batch->last_block == NULL || !is_current(batch->last_block) ||
        !millrace_text_equal(record->destination, millrace_buffer_text(&batch->last_destination))) {
        const enum millrace_status found = find_block(batch, tables, record, error);

        if (batch->last_block == NULL)
            return discard(batch, found);
    }

    struct block *const block = batch->last_block;
    if (block->message != batch->message) {
        block->message = batch->message;
        block->next_of_message = *touched;
        *touched = block;
        block_save(block);
    }

    const enum millrace_status status =
        tables->debezium != NULL ? append_change(block, tables, &change, error)
                                 : block_append(block, tables->options, &record->value, error);
    if (status == MILLRACE_OK)
        return MILLRACE_OK;
    /* Only an ALTER can end such a block, so the next offer has to look at the table again. */
    if (status == MILLRACE_BLOCKED)
        atomic_store(&block->table->outdated, true);
    return tables_want(tables, block->name, block->may_stray, status, error);
}

enum millrace_status
batch_append(struct batch *batch, struct tables *tables, const struct millrace_record *records,
             size_t *bytes, struct millrace_error *error)
{
    enum millrace_status status = MILLRACE_OK;
    struct block *touched = NULL;
    const size_t discarded_before = batch->discarded;

    batch->message++;
    for (; records != NULL && status == MILLRACE_OK; records = records->next)
        status = append_record(batch, tables, records, &touched, error);

    for (struct block *block = touched; block != NULL; block = block->next_of_message) {
        if (status == MILLRACE_OK && block->wishes.sightings.length > 0 &&
            !wishes_keep(&block->wishes))
            status = millrace_fail_memory(error);
    }
    for (struct block *block = touched; block != NULL; block = block->next_of_message) {
        if (status != MILLRACE_OK) {
            block_undo(block);
        } else {
            batch->bytes -= block->bytes;
            block->bytes = block_bytes(block);
            batch->bytes += block->bytes;
            block_pack(block, tables->options);
        }
    }
    if (status != MILLRACE_OK)
        batch->discarded = discarded_before;
    *bytes = batch->bytes + batch->strays.hashes.length;
    return status;
}
