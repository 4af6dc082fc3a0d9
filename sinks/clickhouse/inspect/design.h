/* One table in the making, from the records that are meant for it to its CREATE TABLE.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_INSPECT_DESIGN_H
#define CLICKHOUSE_INSPECT_DESIGN_H

#include "inspect.h"
#include "sketch.h"

#define MOST_NOTES 20

struct outline {
    struct millrace_text name; /* as in route.h */
    struct sketch *record;
    uint32_t version_bits;        /* under debezium = true */
    struct millrace_buffer lines; /* under insert_format CSV or TSV */
    struct outline *next;
};

/* What the server is like. All zeros is a lone one. */
struct setting {
    bool far_timestamps;
    bool shared;         /* it replicates every table by itself, as ClickHouse Cloud does */
    const char *cluster; /* that it is a replica in, or NULL */
    bool has_shard_macro;
    struct rows databases; /* name and engine */
    struct rows facts;
};

struct drawing {
    const struct options *options;
    const struct millrace_table_choices *choices;
    const struct setting *setting;
    const struct outline *outline;
    struct draft sql;

    /* Found along with the columns. Each is a list of quoted names. */
    struct draft key_columns;  /* those that the messages' keys hold */
    struct draft id_column;    /* one named so */
    struct draft time_column;  /* the first timestamp that is never null */
    struct draft all_sortable; /* every scalar */
    bool versioned;            /* rows have a version and a deletion flag */

    struct draft notes[MOST_NOTES];
    size_t note_count;
};

/* A draft for one more note. Those beyond the limit take the place of the last. */
static inline struct draft *
drawing_note(struct drawing *drawing)
{
    if (drawing->note_count < MOST_NOTES)
        drawing->note_count++;

    struct draft *const note = &drawing->notes[drawing->note_count - 1];
    note->text.length = 0;
    return note;
}

/* Appends the columns, one on each line. False if there is none. */
bool drawing_add_columns(struct drawing *drawing);

/* Failures leave the setting as that of a lone server. Release it either way. */
enum millrace_status setting_read(struct setting *setting, struct server *server,
                                  struct millrace_error *error);
void setting_release(struct setting *setting);

/* Appends all that comes before the columns. */
void drawing_begin(struct drawing *drawing);

/* Appends all that follows them. INVALID if the engine needs a key that only the user knows. */
enum millrace_status drawing_finish(struct drawing *drawing, struct millrace_error *error);

#endif
