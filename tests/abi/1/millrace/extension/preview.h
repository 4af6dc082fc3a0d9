/* A sink that stores rows in tables, and can show a batch as those rows without storing it.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_PREVIEW_H
#define MILLRACE_EXTENSION_PREVIEW_H

#include <millrace/option.h>
#include <millrace/sink.h>

#define MILLRACE_EXTENSION_PREVIEW "millrace.preview/1"

struct millrace_column {
    const char *name;
    const char *type;
    const char *fallback; /* in words, what a row gets that has nothing for it: "NULL" */
    bool has_expression;  /* that fallback was chosen by the table's author */
    bool computed;        /* no field can fill it */
    bool stored;          /* false if it only serves to work others out */
};

struct millrace_table {
    const char *name; /* tells it from every other table of the sink */
    const struct millrace_column *columns;
    size_t column_count;
    bool takes_fields; /* a record's own fields fill the columns of their names, in any case */
};

/* The part of a batch that goes to one table. */
struct millrace_rows {
    struct millrace_table table;
    size_t count;
    const bool *filled;                /* for each column: whether a record had a value for it */
    struct millrace_list unmatched;    /* fields that would be ignored */
    struct millrace_pairs new_columns; /* those that the sink would add first, with their types */
    /* Row after row, a cell for each column, whose data is NULL for a null. NULL if not asked for,
     * or not to be had. */
    const struct millrace_text *cells;
    const char *caveat; /* why the cells fall short of what would be stored; else NULL */
    struct millrace_rows *next;
};

/* Both on the [background thread], with results in `arena`. */
struct millrace_preview {
    /* The table that a destination means. Its name is set even if it cannot be read. BAD_RECORD if
     * the text can name no table. */
    enum millrace_status (*describe)(void *self, const char *destination,
                                     struct millrace_arena *arena, struct millrace_table *table,
                                     struct millrace_error *error);

    /* Lists the batch's tables. Only `with_cells` may ask the server, and then BAD_RECORD means
     * that it refuses some row. The batch is good for nothing else afterwards. */
    enum millrace_status (*show)(void *self, void *batch, bool with_cells,
                                 struct millrace_arena *arena, struct millrace_rows **rows,
                                 struct millrace_error *error);
};

#endif
