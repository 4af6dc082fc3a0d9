/* Drives the Native encoder as the sink does.
 * SPDX-License-Identifier: Apache-2.0 */
#include "table.h"

#include <inttypes.h>
#include <lz4.h>

#define MOST_COLUMNS 32

static struct millrace_text
text_or_empty(const char *string)
{
    return millrace_text_of(string == NULL ? "" : string);
}

enum millrace_status
table_layout(const struct test_column *columns, const struct native_options *options,
             struct native_layout **layout, struct millrace_error *error)
{
    static const struct native_options usual;
    struct native_column_description descriptions[MOST_COLUMNS];
    size_t count = 0;

    for (; columns->name != NULL; columns++) {
        assert_true(count < MOST_COLUMNS);
        descriptions[count++] = (struct native_column_description){
            millrace_text_of(columns->name), millrace_text_of(columns->type),
            text_or_empty(columns->default_kind), text_or_empty(columns->default_expression)};
    }
    return native_layout_new(descriptions, count, "UTC", options == NULL ? &usual : options, layout,
                             error);
}

void
table_open(struct table *table, const struct test_column *columns,
           const struct native_options *options)
{
    struct native_layout *layout = NULL;

    *table = (struct table){.workspace = millrace_workspace_new(ROOMY_LASTING_LIMIT)};
    assert_non_null(table->workspace);
    assert_int_equal(table_layout(columns, options, &layout, &table->error), MILLRACE_OK);
    table->decoder = millrace_json_decoder_new(table->workspace, (struct millrace_json_limits){0});
    table->writer = native_writer_new(layout, table->workspace);
    native_layout_release(layout);
    assert_non_null(table->writer);
    table->block = native_block_new(table->writer);
    assert_non_null(table->block);
}

void
table_open_single(struct table *table, const char *type)
{
    table_open(table, (const struct test_column[]){{.name = "v", .type = type}, {0}}, NULL);
}

void
table_close(struct table *table)
{
    native_writer_release(table->writer);
    native_block_free(table->block);
    millrace_json_decoder_free(table->decoder);
    millrace_workspace_free(table->workspace);
    millrace_buffer_release(&table->answer);
}

struct millrace_value
table_decode(struct table *table, const char *json)
{
    struct millrace_value value;

    if (millrace_json_decode(table->decoder, millrace_text_of(json), &value, &table->error) !=
        MILLRACE_OK)
        fail_msg("%s: %s", json, table->error.message);
    return value;
}

enum millrace_status
table_append(struct table *table, const char *json)
{
    struct millrace_value records;
    enum millrace_status status = millrace_json_decode_records(
        table->decoder, millrace_text_of(json), &records, &table->error);

    assert_int_not_equal(status, MILLRACE_BAD_RECORD);
    native_block_save(table->block);
    for (uint32_t i = 0; status == MILLRACE_OK && i < records.length; i++)
        status = native_block_append(table->block, &records.as.items[i], &table->error);
    millrace_workspace_recycle(table->workspace);
    return status;
}

enum millrace_status
table_append_value(struct table *table, struct millrace_value value)
{
    const struct millrace_value record = table_decode(table, "{\"v\":null}");

    record.as.structure->fields[0] = value;
    native_block_save(table->block);
    return native_block_append(table->block, &record, &table->error);
}

static struct native_insert
finish(struct table *table)
{
    struct native_insert insert;

    assert_int_equal(native_block_finish(table->block, &insert, &table->error), MILLRACE_OK);
    return insert;
}

const char *
table_statement(struct table *table)
{
    return finish(table).statement_tail.data;
}

/* Valid until the next call. */
static struct millrace_text
unpack(struct millrace_text pack)
{
    static char plain[64 << 10];
    const struct millrace_text contents = {pack.data + 4, pack.length - 4};

    if ((uint8_t)pack.data[3] >= 0x80)
        return contents;

    const int length =
        LZ4_decompress_safe(contents.data, plain, (int)contents.length, sizeof plain);
    assert_true(length > 0);
    return (struct millrace_text){plain, (size_t)length};
}

struct millrace_text
table_bytes(struct table *table)
{
    const struct native_insert insert = finish(table);

    table->answer.length = 0;
    for (size_t i = 0, pack = 0; i < insert.piece_count; i++) {
        struct millrace_text piece = insert.pieces[i];

        if (pack < insert.pack_count && insert.packs[pack] == i) {
            piece = unpack(piece);
            pack++;
        }
        assert_int_not_equal(piece.length, 0);
        assert_true(millrace_buffer_append(&table->answer, piece.data, piece.length));
    }
    assert_int_equal(table->answer.length, insert.size);
    return millrace_buffer_text(&table->answer);
}

static void
note_count(void *answer, enum native_count what, const char *name, uint64_t count)
{
    assert_true(millrace_buffer_printf(answer, "%s %s=%" PRIu64 "; ",
                                       what == NATIVE_ZEROS_FILLED ? "zeros" : "ignored",
                                       name == NULL ? "(others)" : name, count));
}

const char *
table_counts(struct table *table)
{
    table->answer.length = 0;
    append(&table->answer, "");
    native_block_counts(table->block, note_count, &table->answer);
    return table->answer.data;
}
