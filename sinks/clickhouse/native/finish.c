/* Turning a block into an insert: which columns go, and in what form.
 * SPDX-License-Identifier: Apache-2.0 */
#include "block.h"
#include "statement.h"
#include "wire.h"

static bool
has_gaps(const struct slot *slot)
{
    return slot->gaps.length > 0 && memchr(slot->gaps.data, 1, slot->gaps.length) != NULL;
}

/* Rows that fill nothing at all still need one column to be counted by. A nest's would have to be
 * as long as any DEFAULT of the others, so it is the last resort. */
static uint32_t
choose_stand_in(const struct native_block *block)
{
    uint32_t chosen = NO_NAME;

    for (uint32_t i = 0; i < block->layout->column_count; i++) {
        if (block->slots[i].rows > 0)
            return NO_NAME;
        if (block->slots[i].column.type != NULL &&
            (chosen == NO_NAME || block->layout->columns[chosen].nest != NO_NEST))
            chosen = i;
    }
    return chosen;
}

/* Also pads the columns that are sent. */
static bool
choose_parts(struct native_block *block, struct statement *statement)
{
    const uint32_t stand_in = choose_stand_in(block);

    for (uint32_t i = 0; i < block->layout->column_count; i++) {
        struct slot *const slot = &block->slots[i];
        struct part *const part = &statement->parts[i];

        part->sent = slot->rows > 0 || i == stand_in;
        if (!part->sent)
            continue;
        if (!slot_pad(slot, block->rows))
            return false;
        part->defaults = block->layout->columns[i].fallback == FALLBACK_DEFAULT && has_gaps(slot);
        if (part->defaults && !append_repeated(&slot->gaps, 0, block->rows - slot->gaps.length))
            return false;
    }
    return true;
}

static size_t
count_wire_columns(const struct statement *statement)
{
    size_t count = 0;

    for (uint32_t i = 0; i < statement->layout->column_count; i++) {
        if (statement->parts[i].sent)
            count += statement->selects && statement->parts[i].defaults ? 2 : 1;
    }
    return count;
}

/* Sends what `text` has been filled with, and empties it. */
static void
flush_string(struct wire *wire, struct millrace_buffer *text, bool filled)
{
    wire->failed |= !filled;
    wire_string(wire, millrace_buffer_text(text));
    text->length = 0;
}

static void
write_column(struct wire *wire, const struct native_block *block, const struct statement *statement,
             uint32_t index, struct millrace_buffer *text)
{
    const struct slot *const slot = &block->slots[index];
    const bool defaults = statement->parts[index].defaults;
    const bool as_nullable = defaults && !statement->selects;

    if (statement->selects)
        flush_string(wire, text, statement_input_name(statement, index, false, text));
    else
        wire_string(wire, block->layout->columns[index].description.name);
    flush_string(wire, text,
                 millrace_buffer_append_string(text, as_nullable ? "Nullable(" : "") &&
                     append_wire_type(text, slot->column.type) &&
                     millrace_buffer_append_string(text, as_nullable ? ")" : ""));
    if (as_nullable)
        wire_bytes(wire, millrace_buffer_text(&slot->gaps));
    wire_column(wire, &slot->column, block->rows);

    if (defaults && statement->selects) {
        flush_string(wire, text, statement_input_name(statement, index, true, text));
        wire_string(wire, millrace_text_of("UInt8"));
        wire_bytes(wire, millrace_buffer_text(&slot->gaps));
    }
}

enum millrace_status
native_block_finish(struct native_block *block, struct native_insert *insert,
                    struct millrace_error *error)
{
    const uint32_t column_count = block->layout->column_count;
    struct statement statement = {.layout = block->layout};
    struct wire wire = {.pieces = &block->pieces, .packs = &block->packs, .arena = &block->framing};
    struct millrace_buffer text = {0};

    millrace_arena_reset(&block->framing);
    block->pieces.length = 0;
    block->packs.length = 0;
    block->statement.length = 0;
    statement.parts = millrace_arena_array(&block->framing, column_count, sizeof *statement.parts);
    if (statement.parts == NULL || !choose_parts(block, &statement) ||
        !statement_write(&statement, &block->statement))
        return millrace_fail_memory(error);

    wire_varint(&wire, count_wire_columns(&statement));
    wire_varint(&wire, block->rows);
    for (uint32_t i = 0; i < column_count; i++) {
        if (statement.parts[i].sent)
            write_column(&wire, block, &statement, i, &text);
    }
    millrace_buffer_release(&text);
    if (wire.failed)
        return millrace_fail_memory(error);

    *insert = (struct native_insert){
        .statement_tail = millrace_buffer_text(&block->statement),
        .selects = statement.selects,
        .pieces = (const void *)block->pieces.data,
        .piece_count = block->pieces.length / sizeof *insert->pieces,
        .packs = (const void *)block->packs.data,
        .pack_count = block->packs.length / sizeof *insert->packs,
        .size = wire.size,
    };
    return MILLRACE_OK;
}
