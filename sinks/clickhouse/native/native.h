/* Turns records into ClickHouse's Native format, by the rules of docs/values.md. No I/O.
 *
 *   layout   what a table looks like; immutable, and shared by any threads
 *   writer   a layout, and the plans that one record thread has made for it
 *   block    the rows of one batch for one table, column by column
 *
 * A writer holds a reference to its layout and a block to its writer, so the three may be given up
 * in any order. Every function that gives one up takes NULL.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_NATIVE_H
#define CLICKHOUSE_NATIVE_H

#include <millrace/buffer.h>
#include <millrace/error.h>
#include <millrace/value.h>
#include <millrace/workspace.h>

struct native_layout;
struct native_writer;
struct native_block;

/* Quoting. Each appends, leaves a terminator after the contents, and returns false if memory has
 * run out. */

bool native_quote_identifier(struct millrace_buffer *sql,
                             struct millrace_text name) MILLRACE_CHECK_RESULT;
bool native_quote_string(struct millrace_buffer *sql,
                         struct millrace_text text) MILLRACE_CHECK_RESULT;

/* Layouts. */

/* One row of system.columns. */
struct native_column_description {
    struct millrace_text name;
    struct millrace_text type;
    struct millrace_text default_kind;
    struct millrace_text default_expression;
};

/* One "column=value" of an option. A table need not have the column. */
struct native_column_option {
    const char *column;
    const char *value;
};

struct native_options {
    bool reject_missing;       /* missing = "reject" */
    bool reject_typed_missing; /* missing = "reject-typed" */
    bool null_as_default;      /* nulls = "default" */
    bool store_ambiguous;      /* ambiguous_epochs = "store" */
    const struct native_column_option *time_units;
    size_t time_unit_count;
    const struct native_column_option *time_formats;
    size_t time_format_count;
    /* A fact of the server: its DateTime64 spans the years 0 to 9999, not just 1900 to 2299. */
    bool far_timestamps;
};

/* For the sink's configuration check: OK, or INVALID with the option's key. */
enum millrace_status native_options_check(const struct native_options *options,
                                          struct millrace_error *error);

/* [background thread] Copies what it needs. `columns` are all the table's, in its order. A column
 * that cannot be written is no error until a record fills it. OK, INVALID or FAILED. */
enum millrace_status native_layout_new(const struct native_column_description *columns,
                                       size_t count, const char *server_zone,
                                       const struct native_options *options,
                                       struct native_layout **layout, struct millrace_error *error);

/* [any thread] A new layout has one reference. */
struct native_layout *native_layout_retain(struct native_layout *layout);
void native_layout_release(struct native_layout *layout);

/* [any thread] Whether both were made from the same columns and server zone. */
bool native_layout_equal(const struct native_layout *a, const struct native_layout *b);

/* Writers and blocks, on the record thread. The two `new` return NULL if memory has run out. */

/* Keep it for as long as the layout holds: it is what carries plans from batch to batch. */
struct native_writer *native_writer_new(struct native_layout *layout,
                                        struct millrace_workspace *workspace);
void native_writer_release(struct native_writer *writer); /* on any thread */

struct native_block *native_block_new(struct native_writer *writer);
void native_block_free(struct native_block *block);

/* Drops the rows and the counts, and keeps the memory. */
void native_block_clear(struct native_block *block);

/* Sets the one savepoint. Call it before the first append of each message; it costs two stores. */
void native_block_save(struct native_block *block);

/* Adds one row. BAD_RECORD names field, value and reason; BLOCKED means that the record fills a
 * column that cannot be written; FAILED, that memory has run out. After any of those the block is
 * back at its savepoint. */
enum millrace_status native_block_append(struct native_block *block,
                                         const struct millrace_value *record,
                                         struct millrace_error *error);

/* Goes back to the savepoint, for when another table refused its part of the message. */
void native_block_undo(struct native_block *block);

/* Between messages: compresses the columns that have grown long, and sets the savepoint. Returns by
 * how many bytes the block should grow before the next call. */
size_t native_block_pack(struct native_block *block);

/* The rest is for whichever thread has the block, and never touches the workspace. */

struct native_layout *native_block_layout(const struct native_block *block); /* borrowed */
size_t native_block_rows(const struct native_block *block);
size_t native_block_bytes(const struct native_block *block); /* about; in constant time */

/* Send it with input_format_native_allow_types_conversion=0, input_format_null_as_default=1 and
 * input_format_defaults_for_omitted_fields=1. */
struct native_insert {
    /* What follows "INSERT INTO db.table ", terminated: "(`a`, `b`) FORMAT Native", or
     * "(`a`, `b`) WITH ... SELECT ... FROM input(...) FORMAT Native". */
    struct millrace_text statement_tail;
    bool selects; /* it has the second form */
    /* One Native block, in order. None is empty. */
    const struct millrace_text *pieces;
    size_t piece_count;
    /* The indexes, rising, of the pieces that native_block_pack has made. Each is one independent
     * block of an LZ4 frame, for at most 64 KiB. */
    const size_t *packs;
    size_t pack_count;
    size_t size; /* of the pieces together, uncompressed */
};

/* Describes the insert of a block that has rows. May be repeated, with the same result, which is
 * valid until the next call that takes the block as other than const. OK or FAILED. */
enum millrace_status native_block_finish(struct native_block *block, struct native_insert *insert,
                                         struct millrace_error *error);

enum native_count {
    NATIVE_ZEROS_FILLED,  /* `name` is a column */
    NATIVE_EPOCH_DOUBTED, /* `name` is the last column that stored an ambiguous epoch */
    NATIVE_FIELD_IGNORED  /* `name` is a field; NULL for all beyond a writer's first 256 names */
};

/* Calls `report` for each count that is not zero. `name` lasts as long as the block. */
void native_block_counts(const struct native_block *block,
                         void (*report)(void *context, enum native_count what, const char *name,
                                        uint64_t count),
                         void *context);

#endif
