/* Messages tried against their tables one by one, and what that shows of each table.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_INSPECT_TRIAL_H
#define CORE_INSPECT_TRIAL_H

#include "inspect/inspection.h"

#include <millrace/extension/preview.h>
#include <millrace/json.h>

struct tried_table {
    struct millrace_table table;
    const char *destination;     /* one that leads to it */
    enum millrace_status status; /* of reading it */
    struct millrace_error error;
    bool needed;  /* a record has to go there; a heartbeat, say, need not */
    bool guessed; /* it is not known that any record will */
    size_t rows;
    bool *filled;        /* for each column */
    json_t *unmatched;   /* the fields, as keys */
    json_t *new_columns; /* the type of each */
    json_t *skeleton;    /* of the records; NULL if there were none */
    const char *caveat;
    struct tried_table *next;
};

struct trial {
    struct inspection *inspection;
    const struct millrace_preview *preview; /* NULL if the sink cannot be asked */
    struct millrace_json_decoder *decoder;
    struct tried_table *tables;
    struct route *routes;
    size_t route_count;
    json_t *skeleton; /* of the records that have no table to be compared with */
    struct millrace_arena message_arena;
};

/* What became of one message. Valid until the next is tried. */
struct result {
    /* OK, BAD_RECORD, or whatever would hold a pipeline up. */
    enum millrace_status status;
    struct objection objection;
    bool lacks_table; /* that is what holds it up, and the table has a finding of its own */
    struct outcome outcome;
    struct millrace_rows *rows;
};

/* For an inspection whose chain is open. */
void trial_open(struct trial *trial, struct inspection *inspection);
void trial_close(struct trial *trial);

void trial_run(struct trial *trial, const struct millrace_message *message, bool with_cells,
               struct result *result);

/* Notes a table that records are expected for, though none was seen. */
void trial_expect(struct trial *trial, struct millrace_text destination, bool guessed);

/* The columns that no record has filled, each with what it gets instead. NULL without memory. */
json_t *tried_table_unfilled(const struct tried_table *tried);

/* Adds the findings on how the records fit a table, or on why it could not be read. */
void trial_judge(struct trial *trial, const struct tried_table *tried);

#endif
