/* Showing a batch as rows.
 *
 * The server has the last word on a row: it works out defaults, parses text and checks constraints.
 * So the block is sent to a temporary copy of its table and read back. Where that is not allowed,
 * the cells are read from the block itself.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect.h"

#include "../failure.h"
#include "../native/block.h"
#include "../native/render.h"
#include "../probe.h"

static bool
is_kind(const struct native_column_description *column, const char *kind)
{
    return millrace_text_equal(column->default_kind, millrace_text_of(kind));
}

static bool
describe_column(const struct table_column *own, struct millrace_arena *arena,
                struct millrace_column *column)
{
    static const char *const fallbacks[] = {[FALLBACK_DEFAULT] = "its DEFAULT ",
                                            [FALLBACK_NULL] = "NULL",
                                            [FALLBACK_ZERO] = "its type's zero",
                                            [FALLBACK_REFUSE] = "the record refused"};
    const struct native_column_description *const description = &own->description;
    const bool has_expression = own->fallback == FALLBACK_DEFAULT;
    struct draft fallback = {0};

    draft_add(&fallback, "$$", fallbacks[own->fallback],
              has_expression ? description->default_expression.data : "");
    *column = (struct millrace_column){
        .name = millrace_arena_copy(arena, description->name),
        .type = millrace_arena_copy(arena, description->type),
        .fallback = draft_keep(&fallback, arena),
        .has_expression = has_expression,
        .computed = own->computed,
        .stored = !is_kind(description, "EPHEMERAL") && !is_kind(description, "ALIAS"),
    };
    return column->name != NULL && column->type != NULL && column->fallback != NULL;
}

/* `layout` is NULL if the name is all that is known. */
static bool
describe_table(const struct options *options, struct millrace_text name,
               const struct native_layout *layout, struct millrace_arena *arena,
               struct millrace_table *table)
{
    const size_t count = layout != NULL ? layout->column_count : 0;
    struct millrace_column *const columns = millrace_arena_array(arena, count, sizeof *columns);
    struct draft label = {0};

    draft_add(&label, "$.$", database_of(options, name), name.data);
    *table = (struct millrace_table){
        .name = draft_keep(&label, arena),
        .columns = columns,
        .column_count = count,
        .takes_fields = !options->debezium && options->insert_format == FORMAT_NATIVE,
    };

    bool made = table->name != NULL && columns != NULL;
    for (size_t i = 0; made && i < count; i++)
        made = describe_column(&layout->columns[i], arena, &columns[i]);
    return made;
}

static enum millrace_status
read_table(struct sink *sink, struct millrace_text name, struct millrace_arena *arena,
           struct millrace_table *table, struct millrace_error *error)
{
    enum millrace_status status = tables_want(&sink->tables, name, false, MILLRACE_OK, error);

    if (status == MILLRACE_OK)
        status = tables_resolve(&sink->tables, &sink->server, error);
    if (status != MILLRACE_OK && sink->server.last_code == CODE_UNKNOWN_TABLE)
        (void)millrace_fail(error, status,
                            "table %s.%s does not exist; run the statement that `millrace ddl` "
                            "prints, or correct the sink's table or tables",
                            database_of(&sink->options, name), name.data);

    const struct table *const known =
        status == MILLRACE_OK ? index_find(&sink->tables.known, name) : NULL;
    if (!describe_table(&sink->options, name, known != NULL ? known->layout : NULL, arena, table))
        return millrace_fail_memory(error);
    return status;
}

static enum millrace_status
describe(void *self, const char *destination, struct millrace_arena *arena,
         struct millrace_table *table, struct millrace_error *error)
{
    struct sink *const sink = self;
    struct destination route = {0};
    enum millrace_status status =
        routes_follow(&sink->tables.routes, millrace_text_of(destination), &route, error);

    if (status == MILLRACE_OK)
        status = read_table(sink, millrace_buffer_text(&route.name), arena, table, error);
    millrace_buffer_release(&route.name);
    return status;
}

/* What the records fill, and what is left of them. */

struct leftovers {
    const struct wishes *wishes;
    struct millrace_arena *arena;
    const char **names;
    size_t count;
    bool failed;
};

static void
note_ignored(void *context, enum native_count what, const char *name, uint64_t count)
{
    struct leftovers *const leftovers = context;

    (void)count;
    if (what != NATIVE_FIELD_IGNORED || name == NULL)
        return;
    for (size_t i = 0; i < leftovers->wishes->count; i++) {
        if (strcmp(wishes_at(leftovers->wishes, i)->name.data, name) == 0)
            return;
    }
    leftovers->names[leftovers->count] =
        millrace_arena_copy(leftovers->arena, millrace_text_of(name));
    leftovers->failed = leftovers->names[leftovers->count++] == NULL || leftovers->failed;
}

static bool
list_new_columns(const struct wishes *wishes, const struct options *options,
                 struct millrace_arena *arena, struct millrace_pairs *columns)
{
    struct millrace_pair *const pairs = millrace_arena_array(arena, wishes->count, sizeof *pairs);
    bool made = pairs != NULL;

    for (size_t i = 0; made && i < wishes->count; i++) {
        struct draft type = {0};

        guess_write(&type, &wishes_at(wishes, i)->type, options);
        pairs[i].value = draft_keep(&type, arena);
        pairs[i].key = millrace_arena_copy(arena, wishes_at(wishes, i)->name);
        made = pairs[i].key != NULL && pairs[i].value != NULL;
    }
    *columns = (struct millrace_pairs){pairs, wishes->count};
    return made;
}

static bool
outline(const struct options *options, const struct block *block, struct millrace_arena *arena,
        struct millrace_rows *rows)
{
    const struct native_layout *const layout = block->table->layout;
    bool *const filled = millrace_arena_array(arena, layout->column_count, sizeof *filled);
    struct leftovers leftovers = {
        .wishes = &block->wishes,
        .arena = arena,
        .names = millrace_arena_array(arena, MOST_IGNORED_NAMES, sizeof *leftovers.names),
    };

    if (filled == NULL || leftovers.names == NULL)
        return false;
    /* Which columns a text fills is for the server to know. */
    for (uint32_t i = 0; i < layout->column_count; i++)
        filled[i] = block->rows == NULL || block->rows->slots[i].rows > 0;
    if (block->rows != NULL)
        native_block_counts(block->rows, note_ignored, &leftovers);
    rows->count = block_rows(block);
    rows->filled = filled;
    rows->unmatched = (struct millrace_list){leftovers.names, leftovers.count};
    return !leftovers.failed && describe_table(options, block->name, layout, arena, &rows->table) &&
           list_new_columns(&block->wishes, options, arena, &rows->new_columns);
}

/* Cells. */

static bool
keep_cell(struct millrace_text text, struct millrace_arena *arena, struct millrace_text *cell)
{
    *cell = (struct millrace_text){millrace_arena_copy(arena, text), text.length};
    return cell->data != NULL;
}

static enum millrace_status
ask_server(struct sink *sink, struct block *block, struct millrace_arena *arena,
           struct millrace_rows *rows, struct millrace_error *error)
{
    const struct millrace_table *const table = &rows->table;
    struct draft selection = {0};
    struct rows answer = {0};

    for (size_t i = 0; i < table->column_count; i++)
        draft_add(&selection,
                  table->columns[i].stored ? "$isNull(#), ifNull(toString(#), '')" : "$1, ''",
                  i > 0 ? ", " : "", table->columns[i].name, table->columns[i].name);

    const enum millrace_status status =
        selection.failed ? millrace_fail_memory(error)
                         : sink_rehearse(sink, block, draft_string(&selection),
                                         2 * table->column_count, &answer, error);
    draft_release(&selection);
    if (status != MILLRACE_OK)
        return status;

    const size_t count = answer.count * table->column_count;
    struct millrace_text *const cells = millrace_arena_array(arena, count, sizeof *cells);
    bool kept = cells != NULL;
    for (size_t i = 0; kept && i < count; i++)
        kept = rows_integer(answer.cells[2 * i]) != 0 ||
               keep_cell(answer.cells[2 * i + 1], arena, &cells[i]);
    rows->count = answer.count;
    rows->cells = cells;
    rows_release(&answer);
    return kept ? MILLRACE_OK : millrace_fail_memory(error);
}

static bool
read_cell(struct native_block *block, uint32_t index, size_t row, struct millrace_arena *arena,
          struct millrace_text *cell)
{
    const struct table_column *const own = &block->layout->columns[index];
    struct slot *const slot = &block->slots[index];
    struct column *column = &slot->column;
    const bool given = row < slot->rows && (row >= slot->gaps.length || slot->gaps.data[row] == 0);
    struct millrace_buffer json = {0};

    if (own->computed || (!given && own->fallback == FALLBACK_DEFAULT))
        return keep_cell(own->description.default_expression, arena, cell);
    if (column->type == NULL || !can_render(column->type))
        return keep_cell(millrace_text_of("?"), arena, cell);
    if (!slot_pad(slot, block->rows))
        return false;
    if (column->type->kind == KIND_NULLABLE) {
        if (column->data.data[row] != 0)
            return true;
        column = column->children;
    }
    if (column->type->kind == KIND_STRING)
        return keep_cell(column_string(column, row), arena, cell);

    bool kept = render(&json, column, row);
    if (kept) {
        const size_t quote = json.data[0] == '"' ? 1 : 0;

        kept = keep_cell((struct millrace_text){json.data + quote, json.length - 2 * quote}, arena,
                         cell);
    }
    millrace_buffer_release(&json);
    return kept;
}

static bool
read_block(struct native_block *block, struct millrace_arena *arena, struct millrace_rows *rows)
{
    const size_t width = rows->table.column_count;
    struct millrace_text *const cells =
        millrace_arena_array(arena, rows->count * width, sizeof *cells);
    bool kept = cells != NULL;

    for (size_t i = 0; kept && i < rows->count * width; i++)
        kept = read_cell(block, (uint32_t)(i % width), i / width, arena, &cells[i]);
    rows->cells = cells;
    return kept;
}

static enum millrace_status
find_cells(struct sink *sink, struct block *block, struct millrace_arena *arena,
           struct millrace_rows *rows, struct millrace_error *error)
{
    const enum millrace_status status = ask_server(sink, block, arena, rows, error);
    struct draft caveat = {0};

    if (status == MILLRACE_OK || status == MILLRACE_BAD_RECORD || status == MILLRACE_FAILED)
        return status;
    draft_add(&caveat, "defaults are not worked out, nor constraints checked: $", error->message);
    rows->caveat = draft_keep(&caveat, arena);
    if (rows->caveat == NULL || (block->rows != NULL && !read_block(block->rows, arena, rows)))
        return millrace_fail_memory(error);
    return MILLRACE_OK;
}

static enum millrace_status
show(void *self, void *batch, bool with_cells, struct millrace_arena *arena,
     struct millrace_rows **shown, struct millrace_error *error)
{
    struct sink *const sink = self;
    const struct batch *const whole = batch;
    enum millrace_status status = MILLRACE_OK;

    *shown = NULL;
    for (struct block *block = whole->blocks; status == MILLRACE_OK && block != NULL;
         block = block->next) {
        if (!block->used)
            continue;

        struct millrace_rows *const rows = millrace_arena_array(arena, 1, sizeof *rows);
        if (rows == NULL || !outline(&sink->options, block, arena, rows))
            return millrace_fail_memory(error);
        if (with_cells && rows->count > 0)
            status = find_cells(sink, block, arena, rows, error);
        rows->next = *shown;
        *shown = rows;
    }
    return status;
}

const struct millrace_preview sink_preview = {describe, show};
