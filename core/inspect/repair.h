/* The search for the few steps that would let some records fill more of a table's columns.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_INSPECT_REPAIR_H
#define CORE_INSPECT_REPAIR_H

#include <millrace/extension/preview.h>

#include <jansson.h>

#define MOST_UNWRAPPINGS 4

enum step_kind {
    STEP_ENVELOPE, /* an option of the converter; the others are transforms */
    STEP_DEBEZIUM,
    STEP_PARSE,   /* argument: the field; NULL for the whole */
    STEP_EXTRACT, /* argument: the field */
    STEP_FLATTEN, /* argument: the delimiter */
    STEP_RENAME
};

struct step {
    enum step_kind kind;
    const char *argument;
};

/* All zeros is no repair. Arguments point into the skeleton. */
struct repair {
    struct step steps[MOST_UNWRAPPINGS + 2];
    size_t count;
    bool keeps_maps; /* for STEP_FLATTEN */
    json_t *renames; /* for STEP_RENAME: the column for each field */
    json_t *gained;  /* the columns that it fills at last, as keys */
    size_t score;    /* all the columns that are then filled */
    bool certain;    /* one of the gained is blank now, and was surely meant to be filled */
};

struct mismatch {
    const struct millrace_table *table;
    const bool *filled; /* for each column: whether any record fills it now */
    json_t *skeleton;
    bool may_open_envelope;
};

/* False if memory has run out. Release the repair either way. */
bool repair_find(const struct mismatch *mismatch, struct repair *repair) MILLRACE_CHECK_RESULT;
void repair_release(struct repair *repair);

#endif
