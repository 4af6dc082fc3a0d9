/* The type to give a new column, from a field's schema or from the values seen so far.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_EVOLVE_GUESS_H
#define CLICKHOUSE_EVOLVE_GUESS_H

#include "../draft.h"
#include "../options.h"

#include <millrace/shape.h>

enum guess_kind {
    GUESS_NOTHING, /* only nulls so far */
    GUESS_STRING,  /* takes any value as text, so it is where all else fails */
    GUESS_BOOL,
    GUESS_INT,     /* size: bits */
    GUESS_UINT,    /* size: bits */
    GUESS_FLOAT,   /* size: bits */
    GUESS_DECIMAL, /* size: precision; scale */
    GUESS_WHOLE,   /* numbers without a schema, none with a fraction yet; size: bits needed */
    GUESS_UUID,
    GUESS_DATE,
    GUESS_TIMESTAMP, /* scale */
    GUESS_OBJECT,
    GUESS_ARRAY,  /* members: the item */
    GUESS_MAP,    /* members: the key and the value */
    GUESS_VARIANT /* members: the branches */
};

/* All zeros is GUESS_NOTHING. */
struct guess {
    enum guess_kind kind;
    int32_t size;
    int32_t scale;
    uint32_t member_count;
    struct guess *members;
};

/* Each keeps members in `arena`, and returns false if memory has run out. */

bool guess_from_schema(struct guess *guess, const struct millrace_schema *schema,
                       struct millrace_arena *arena) MILLRACE_CHECK_RESULT;
bool guess_from_value(struct guess *guess, const struct millrace_value *value,
                      struct millrace_arena *arena) MILLRACE_CHECK_RESULT;

/* Makes `guess` hold the values of `other` too. It keeps no pointer into `other`. */
bool guess_widen(struct guess *guess, const struct guess *other,
                 struct millrace_arena *arena) MILLRACE_CHECK_RESULT;

/* Appends the type, without Nullable around it. */
void guess_write_bare(struct draft *sql, const struct guess *guess, const struct options *options);

/* Appends what follows a column's name in ADD COLUMN. */
void guess_write(struct draft *sql, const struct guess *guess, const struct options *options);

#endif
