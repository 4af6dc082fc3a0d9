/* Appending records to a block, and taking them back.
 * SPDX-License-Identifier: Apache-2.0 */
#include "block.h"

#include "pack.h"

#include <stdlib.h>

#define MOST_NAMES_SHOWN 6
/* How often the average column is looked at while it gathers a pack. */
#define LOOKS_PER_PACK 4
#define WIDE_RECORD 32

struct native_block *
native_block_new(struct native_writer *writer)
{
    struct native_layout *const layout = writer->layout;
    struct native_block *const block = calloc(1, sizeof *block);

    if (block == NULL)
        return NULL;
    atomic_fetch_add(&writer->references, 1);
    block->encoding.writer = writer;
    block->layout = layout;
    block->slots = calloc(layout->column_count + 1, sizeof *block->slots);
    block->encoding.zeros = calloc(layout->column_count + 1, sizeof *block->encoding.zeros);

    bool made = block->slots != NULL && block->encoding.zeros != NULL;
    for (uint32_t i = 0; made && i < layout->column_count; i++) {
        const struct table_column *const column = &layout->columns[i];

        block->slots[i].notes_gaps =
            column->fallback == FALLBACK_DEFAULT || column->fallback == FALLBACK_ZERO;
        if (column->type != NULL && !column->computed)
            made = column_init(&block->slots[i].column, column->type, column);
    }
    if (made)
        return block;
    native_block_free(block);
    return NULL;
}

void
native_block_free(struct native_block *block)
{
    if (block == NULL)
        return;
    for (uint32_t i = 0; block->slots != NULL && i < block->layout->column_count; i++) {
        column_release(&block->slots[i].column);
        millrace_buffer_release(&block->slots[i].gaps);
    }
    millrace_buffer_release(&block->statement);
    millrace_buffer_release(&block->pieces);
    millrace_buffer_release(&block->packs);
    millrace_arena_release(&block->packing);
    millrace_arena_release(&block->framing);
    native_writer_release(block->encoding.writer);
    free(block->encoding.zeros);
    free(block->slots);
    free(block);
}

/* Savepoints. */

static void
truncate_rows(struct native_block *block, size_t rows)
{
    block->rows = rows;
    block->row_size = 0;
    for (uint32_t i = 0; i < block->layout->column_count; i++) {
        struct slot *const slot = &block->slots[i];

        if (slot->column.type == NULL)
            continue;
        if (slot->rows > rows)
            slot->rows = rows;
        if (slot->first_row >= rows)
            slot->rows = 0;
        if (slot->gaps.length > slot->rows)
            slot->gaps.length = slot->rows;
        column_truncate(&slot->column, slot->rows);
        block->row_size += slot->rows > 0 ? slot->column.type->blank_size : 0;
    }
}

void
native_block_clear(struct native_block *block)
{
    struct encoding *const encoding = &block->encoding;

    truncate_rows(block, 0);
    millrace_arena_release(&block->packing);
    encoding->bytes = 0;
    memset(encoding->zeros, 0, block->layout->column_count * sizeof *encoding->zeros);
    encoding->doubted = NULL;
    memset(encoding->ignored, 0, sizeof encoding->ignored);
    native_block_save(block);
}

void
native_block_save(struct native_block *block)
{
    block->saved_rows = block->rows;
    block->saved_bytes = block->encoding.bytes;
    block->encoding.savepoint++;
}

size_t
native_block_pack(struct native_block *block)
{
    size_t filled = 0;

    for (uint32_t i = 0; i < block->layout->column_count; i++)
        filled += block->slots[i].rows > 0 ? 1 : 0;

    const size_t threshold = pack_threshold(filled);
    for (uint32_t i = 0; i < block->layout->column_count; i++) {
        struct slot *const slot = &block->slots[i];

        if (slot->rows > 0)
            column_pack(&slot->column, slot->rows, threshold, &block->packing);
    }
    native_block_save(block);
    return filled * threshold / LOOKS_PER_PACK;
}

static void
undo_tallies(struct tally *tallies, size_t count, uint64_t savepoint)
{
    for (size_t i = 0; i < count; i++) {
        if (tallies[i].savepoint == savepoint)
            tallies[i].count = tallies[i].saved;
    }
}

void
native_block_undo(struct native_block *block)
{
    struct encoding *const encoding = &block->encoding;

    truncate_rows(block, block->saved_rows);
    encoding->bytes = block->saved_bytes;
    undo_tallies(encoding->zeros, block->layout->column_count, encoding->savepoint);
    undo_tallies(encoding->ignored, MILLRACE_COUNT(encoding->ignored), encoding->savepoint);
}

/* Filling columns. */

static bool
note_gap(struct slot *slot, size_t missing)
{
    return append_repeated(&slot->gaps, 0, slot->rows - slot->gaps.length) &&
           append_repeated(&slot->gaps, 1, missing);
}

static inline bool
pad(struct slot *slot, size_t rows)
{
    const size_t missing = rows - slot->rows;

    if ((slot->notes_gaps && !note_gap(slot, missing)) ||
        !column_append_blanks(&slot->column, missing)) {
        if (slot->gaps.length > slot->rows)
            slot->gaps.length = slot->rows;
        column_truncate(&slot->column, slot->rows);
        return false;
    }
    slot->rows = rows;
    return true;
}

bool
slot_pad(struct slot *slot, size_t rows)
{
    return slot->rows == rows || pad(slot, rows);
}

static enum outcome
block_on_type(const struct table_column *column, struct encoding *encoding)
{
    (void)millrace_fail(encoding->error, MILLRACE_BLOCKED,
                        "column %s has the type %.200s, which millrace cannot write; drop the "
                        "field with a transform, or work the column out from an EPHEMERAL one or "
                        "in a materialized view",
                        column->description.name.data, column->description.type.data);
    return BLOCKED;
}

/* Whether it would be MISSING, known without the padding that encoding it needs. */
static bool
is_missing(const struct type *type, const struct millrace_value *value)
{
    return is_null(branch_of(value)) && (type == NULL || !type_holds_null(type));
}

/* For a slot that the row before did not fill. */
static __attribute__((noinline)) enum outcome
fill_after_gap(struct native_block *block, uint32_t index, const struct millrace_value *value)
{
    struct slot *const slot = &block->slots[index];
    const struct type *const type = slot->column.type;

    if (is_missing(type, value))
        return MISSING;
    if (type == NULL)
        return block_on_type(&block->layout->columns[index], &block->encoding);
    if (slot->rows == 0) {
        slot->first_row = block->rows;
        block->row_size += type->blank_size;
    }
    if (!pad(slot, block->rows))
        return out_of_memory(&block->encoding);
    return slot->column.encode(&slot->column, value, &block->encoding);
}

static inline enum outcome
fill(struct native_block *block, size_t row, uint32_t index, const struct millrace_value *value)
{
    if (__builtin_expect(value->type == MILLRACE_TYPE_ABSENT, 0))
        return MISSING;

    struct slot *const slot = &block->slots[index];
    const enum outcome outcome = __builtin_expect(slot->rows == row && row > 0, 1)
                                     ? slot->column.encode(&slot->column, value, &block->encoding)
                                     : fill_after_gap(block, index, value);

    if (__builtin_expect(outcome == STORED, 1))
        slot->rows = row + 1;
    else if (outcome != MISSING)
        millrace_error_in_field(block->encoding.error,
                                block->layout->columns[index].description.name);
    return outcome;
}

enum outcome
block_fill(struct native_block *block, uint32_t column, const struct millrace_value *value)
{
    return fill(block, block->rows, column, value);
}

enum outcome
block_refuse_missing(struct native_block *block, uint32_t column)
{
    const struct table_column *const required = &block->layout->columns[column];
    const enum outcome outcome = refuse_missing(required->type, &block->encoding);

    millrace_error_in_field(block->encoding.error, required->description.name);
    return outcome;
}

/* Appending rows. */

static __attribute__((cold)) enum outcome
refuse_unmatched(const struct object *record, struct encoding *encoding)
{
    char names[MOST_NAMES_SHOWN * (sizeof(struct millrace_excerpt) + 2)] = "none";
    char *next = names;
    uint32_t count = 0;

    for (uint32_t i = 0; i < record->count; i++) {
        if (has_field(record, i) && count++ < MOST_NAMES_SHOWN)
            next = stpcpy(stpcpy(next, count > 1 ? ", " : ""),
                          millrace_text_excerpt(record->fields[i].name).text);
    }
    (void)millrace_fail(encoding->error, MILLRACE_BAD_RECORD,
                        "no field of the record is named after a column (its fields: %s%s); if "
                        "the data lies deeper, use the flatten or extract-field transform, or "
                        "envelope = true for Connect's schema and payload",
                        names, count > MOST_NAMES_SHOWN ? ", ..." : "");
    return REFUSED;
}

static __attribute__((cold)) enum outcome
refuse_scalar(const struct millrace_value *value, struct encoding *encoding)
{
    (void)millrace_fail(encoding->error, MILLRACE_BAD_RECORD,
                        "%s is not a record with fields; give it a field's name with the "
                        "hoist-field transform",
                        millrace_value_excerpt(value).text);
    return REFUSED;
}

/* Which fields of a wide record are absent cannot be predicted, so they are passed over without a
 * branch. Returns how many routes it has put in the writer's `present`. */
static __attribute__((noinline)) uint32_t
list_present(const struct native_writer *writer, const struct plan *plan,
             const struct millrace_value *values)
{
    const struct route *const end = plan->matched + plan->column_count;
    struct route *const present = writer->present;
    uint32_t count = 0;

    for (const struct route *route = plan->matched; route < end; route++) {
        present[count] = *route;
        count += values[route->field].type != MILLRACE_TYPE_ABSENT ? 1 : 0;
    }
    return count;
}

static inline enum outcome
fill_columns(struct native_block *block, const struct plan *plan,
             const struct millrace_value *values)
{
    const bool wide = plan->column_count >= WIDE_RECORD;
    const struct route *const routes = wide ? block->encoding.writer->present : plan->matched;
    const struct route *const end =
        routes + (wide ? list_present(block->encoding.writer, plan, values) : plan->column_count);
    const size_t row = block->rows;

    for (const struct route *route = routes; route < end; route++) {
        const enum outcome outcome = fill(block, row, route->to, &values[route->field]);

        if (outcome != STORED && outcome != MISSING)
            return outcome;
    }
    for (uint32_t i = 0; i < plan->required_count; i++) {
        if (!block_row_has(block, plan->required[i]))
            return block_refuse_missing(block, plan->required[i]);
    }
    return STORED;
}

/* The record's values, or a copy with defaults for its nulls. NULL if memory has run out. */
static const struct millrace_value *
with_defaults(const struct object *record, struct millrace_arena *scratch)
{
    struct millrace_value *copy = NULL;

    for (uint32_t i = 0; i < record->count; i++) {
        if (!is_null(&record->values[i]) ||
            default_of(&record->fields[i])->type == record->values[i].type)
            continue;
        if (copy == NULL) {
            copy = millrace_arena_alloc(scratch, record->count * sizeof *copy);
            if (copy == NULL)
                return NULL;
            memcpy(copy, record->values, record->count * sizeof *copy);
        }
        copy[i] = *default_of(&record->fields[i]);
    }
    return copy != NULL ? copy : record->values;
}

static enum outcome
append_row(struct native_block *block, const struct millrace_value *value)
{
    struct encoding *const encoding = &block->encoding;
    const struct native_layout *const layout = block->layout;
    struct object record;

    if (!is_object(value))
        return refuse_scalar(value, encoding);
    if (!writer_open_object(encoding->writer, value, &record))
        return out_of_memory(encoding);

    const struct plan *const plan =
        writer_plan(encoding->writer, &layout->target_names, millrace_text_of(""), &record);
    if (plan == NULL)
        return out_of_memory(encoding);
    if (!has_matched_field(&record, plan))
        return refuse_unmatched(&record, encoding);

    const struct millrace_value *const values =
        layout->null_as_default ? with_defaults(&record, &encoding->writer->workspace->scratch)
                                : record.values;
    if (values == NULL)
        return out_of_memory(encoding);

    const enum outcome outcome = fill_columns(block, plan, values);
    if (outcome != STORED)
        return outcome;
    for (uint32_t i = 0; i < layout->zeroed_scalar_count && has_schema(&record); i++) {
        if (!block_row_has(block, layout->zeroed_scalars[i]))
            return block_refuse_missing(block, layout->zeroed_scalars[i]);
    }
    count_ignored(plan, &record, encoding);
    return plan->nest_count > 0 ? block_fill_nests(block, plan, &record) : STORED;
}

enum millrace_status
native_block_append(struct native_block *block, const struct millrace_value *record,
                    struct millrace_error *error)
{
    block->encoding.error = error;

    const enum outcome outcome = append_row(block, branch_of(record));
    if (outcome == STORED) {
        block->rows++;
        return MILLRACE_OK;
    }
    native_block_undo(block);
    if (outcome == REFUSED)
        return MILLRACE_BAD_RECORD;
    return outcome == BLOCKED ? MILLRACE_BLOCKED : MILLRACE_FAILED;
}

/* Questions. */

struct native_layout *
native_block_layout(const struct native_block *block)
{
    return block->layout;
}

size_t
native_block_rows(const struct native_block *block)
{
    return block->rows;
}

size_t
native_block_bytes(const struct native_block *block)
{
    return block->rows * block->row_size + block->encoding.bytes;
}

static uint64_t
count_zeros(const struct native_block *block, uint32_t index)
{
    const struct slot *const slot = &block->slots[index];
    uint64_t count = block->encoding.zeros[index].count;

    if (block->layout->columns[index].fallback != FALLBACK_ZERO)
        return count;
    for (size_t row = 0; row < slot->gaps.length; row++)
        count += (uint8_t)slot->gaps.data[row];
    return count + (block->rows - slot->rows);
}

void
native_block_counts(const struct native_block *block,
                    void (*report)(void *context, enum native_count what, const char *name,
                                   uint64_t count),
                    void *context)
{
    const struct encoding *const encoding = &block->encoding;

    for (uint32_t i = 0; i < block->layout->column_count; i++) {
        const uint64_t count = count_zeros(block, i);

        if (count > 0)
            report(context, NATIVE_ZEROS_FILLED, block->layout->columns[i].description.name.data,
                   count);
    }
    if (encoding->doubted != NULL)
        report(context, NATIVE_EPOCH_DOUBTED, encoding->doubted->description.name.data, 1);
    for (size_t i = 0; i <= MOST_IGNORED_NAMES; i++) {
        if (encoding->ignored[i].count > 0)
            report(context, NATIVE_FIELD_IGNORED,
                   i < MOST_IGNORED_NAMES ? encoding->writer->ignored_names[i] : NULL,
                   encoding->ignored[i].count);
    }
}
