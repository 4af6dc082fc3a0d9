/* Keeping the rows of text, and the statement that goes with them.
 * SPDX-License-Identifier: Apache-2.0 */
#include "block.h"

#include "../native/layout.h"

#include <stdlib.h>

static const char *const server_formats[] = {
    [FORMAT_JSON] = "JSONEachRow", [FORMAT_CSV] = "CSV", [FORMAT_TSV] = "TabSeparated"};

static bool
starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A type's name without the wrappers that leave its text as it is. */
static const char *
bare_type(const char *type)
{
    if (starts_with(type, "SimpleAggregateFunction(") && strstr(type, ", ") != NULL)
        type = strstr(type, ", ") + 2;
    while (starts_with(type, "Nullable(") || starts_with(type, "LowCardinality("))
        type = strchr(type, '(') + 1;
    return type;
}

static enum reach
reach_of(const char *type)
{
    static const char *const bracketed[] = {"Array(", "Map(",    "Tuple(",     "Nested(", "Point",
                                            "Ring",   "Polygon", "LineString", "Multi",   "QBit("};

    for (size_t i = 0; i < MILLRACE_COUNT(bracketed); i++) {
        if (starts_with(type, bracketed[i]))
            return REACH_BRACKETS;
    }
    return starts_with(type, "Date") && !starts_with(type, "DateTime") ? REACH_DATE : REACH_FIELD;
}

/* By position, text fills what an INSERT without a list of columns would. */
static bool
is_filled(const struct table_column *column, enum insert_format format)
{
    return !column->computed && (format == FORMAT_JSON ||
                                 strcmp(column->description.default_kind.data, "EPHEMERAL") != 0);
}

/* Naming the columns makes the insert fail if one has been dropped, rather than shift the rest. */
static bool
describe_columns(struct text_block *block)
{
    const enum insert_format format = block->dialect.format;
    bool in_step = true;

    for (uint32_t i = 0; i < block->layout->column_count; i++) {
        const struct table_column *const column = &block->layout->columns[i];
        const char *const type = bare_type(column->description.type.data);
        const char reach = (char)reach_of(type);

        if (!is_filled(column, format))
            continue;
        draft_add(&block->statement_tail, block->column_count++ == 0 ? "(#" : ", #",
                  column->description.name.data);
        /* In CSV a tuple may take one field or several. */
        if (format == FORMAT_CSV && (starts_with(type, "Tuple(") || starts_with(type, "Point")))
            in_step = false;
        if (in_step && !millrace_buffer_append(&block->reaches, &reach, 1))
            return false;
    }
    draft_add(&block->statement_tail, ") FORMAT $", server_formats[format]);
    return !block->statement_tail.failed;
}

struct text_block *
text_block_new(const struct options *options, struct native_layout *layout, bool folds_case,
               struct millrace_workspace *workspace)
{
    struct text_block *const block = calloc(1, sizeof *block);

    if (block == NULL)
        return NULL;
    block->dialect = dialect_of(options);
    block->layout = native_layout_retain(layout);
    block->folds_case = folds_case;
    block->workspace = workspace;
    if (describe_columns(block))
        return block;
    text_block_free(block);
    return NULL;
}

void
text_block_free(struct text_block *block)
{
    if (block == NULL)
        return;
    millrace_json_decoder_free(block->decoder);
    native_layout_release(block->layout);
    millrace_buffer_release(&block->reaches);
    draft_release(&block->statement_tail);
    millrace_buffer_release(&block->body);
    free(block);
}

void
text_block_clear(struct text_block *block)
{
    block->body.length = 0;
    block->rows = 0;
    text_block_save(block);
}

void
text_block_save(struct text_block *block)
{
    block->saved_length = block->body.length;
    block->saved_rows = block->rows;
}

void
text_block_undo(struct text_block *block)
{
    block->body.length = block->saved_length;
    block->rows = block->saved_rows;
}

enum millrace_status
text_add_row(struct text_block *block, const char *start, const char *end,
             struct millrace_error *error)
{
    if (!millrace_buffer_append(&block->body, start, (size_t)(end - start)) ||
        !millrace_buffer_append(&block->body, "\n", 1))
        return millrace_fail_memory(error);
    block->rows++;
    return MILLRACE_OK;
}

enum millrace_status
text_block_append(struct text_block *block, const struct millrace_value *value,
                  struct millrace_error *error)
{
    while (value->type == MILLRACE_TYPE_UNION)
        value = &value->as.choice->value;
    /* Every record would be refused alike, so the fault is the configuration's. */
    if (value->type != MILLRACE_TYPE_STRING && value->type != MILLRACE_TYPE_BYTES)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "insert_format passes text to the server, but the value is of type "
                             "%s; use the string or bytes converter, or remove insert_format",
                             millrace_type_name((enum millrace_type)value->type));

    const struct millrace_text message =
        value->length > 0 ? millrace_value_text(value) : millrace_text_of("");
    const enum millrace_status status = block->dialect.format == FORMAT_JSON
                                            ? text_add_objects(block, message, error)
                                            : text_add_lines(block, message, error);
    if (status != MILLRACE_OK)
        text_block_undo(block);
    return status;
}

size_t
text_block_rows(const struct text_block *block)
{
    return block->rows;
}

size_t
text_block_bytes(const struct text_block *block)
{
    return block->body.length;
}

void
text_block_finish(struct text_block *block, struct native_insert *insert)
{
    block->piece = millrace_buffer_text(&block->body);
    *insert = (struct native_insert){
        .statement_tail = millrace_buffer_text(&block->statement_tail.text),
        .pieces = &block->piece,
        .piece_count = 1,
        .size = block->piece.length,
    };
}
