/* Sketches: all that has been declared for, or seen at, one place in a topic's records.
 *
 * `evolve` must choose a type from the first values that it meets, and so chooses loosely. A sketch
 * sees a whole sample first, so it can tell what is never null, and give objects their own types.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_INSPECT_SKETCH_H
#define CLICKHOUSE_INSPECT_SKETCH_H

#include "../evolve/guess.h"
#include "../index.h"
#include "spelling.h"

/* Values of one family may share a column of some type other than String. */
enum family {
    FAMILY_NONE = 0,
    FAMILY_MIXED, /* or too deep, too wide or recursive: kept as text */
    FAMILY_BOOL,
    FAMILY_NUMBER,
    FAMILY_TEXT,
    FAMILY_UUID,
    FAMILY_DATE,
    FAMILY_TIMESTAMP,
    FAMILY_SPAN,
    FAMILY_UNION,
    FAMILY_ARRAY,
    FAMILY_MAP,
    FAMILY_STRUCT
};

struct numbers {
    struct digits digits; /* the most of any */
    int64_t least;        /* of the integers that fit 64 bits, once `counted` */
    int64_t greatest;
    bool counted;
    bool undeclared;   /* some had no schema, or went beyond it */
    bool negative;     /* some were */
    bool fractional;   /* some had a point or an exponent */
    bool binary;       /* some were floats */
    bool decimal;      /* some were decimals */
    bool unsigned_64;  /* some need UInt64 */
    bool beyond_64;    /* some need more */
    bool beyond_float; /* some would not survive Float64 */
};

struct sketch {
    struct millrace_text name; /* of a field; terminated */
    enum family family;
    uint64_t count; /* of the values that were not null */
    bool optional;  /* a null was seen, or is allowed */

    struct guess declared; /* for scalars and unions */
    struct numbers numbers;
    unsigned meanings; /* a bit for each enum meaning among the texts */
    bool is_enum;
    int32_t precision; /* fraction digits of the times */
    int64_t earliest;  /* seconds, of the dates and timestamps; both start at 1970 */
    int64_t latest;

    struct sketch *key;    /* of a map */
    struct sketch *item;   /* of an array or map */
    struct sketch *fields; /* of a struct, in the order first seen */
    struct sketch *last_field;
    struct sketch *next;
    struct index by_name;
    bool overflowed; /* it has more fields than are kept */

    const struct millrace_schema *schema; /* the last that was taken in */
    uint64_t generation;                  /* of that schema */
    uint64_t times_key;                   /* how often the message's key was, or had, this field */
    struct sketch *older;
};

/* Owns sketches. All zeros is empty. */
struct sketchbook {
    struct millrace_arena arena;
    struct sketch *newest;
    size_t count;
};

/* NULL if memory has run out. */
struct sketch *sketchbook_add(struct sketchbook *book);
void sketchbook_release(struct sketchbook *book);

/* Each takes in a whole record, and returns false if memory has run out. */
bool sketch_declare(struct sketchbook *book, struct sketch *record,
                    const struct millrace_shape *shape) MILLRACE_CHECK_RESULT;
bool sketch_observe(struct sketchbook *book, struct sketch *record,
                    const struct millrace_value *value, uint64_t generation) MILLRACE_CHECK_RESULT;

static inline bool
sketch_is_nullable(const struct sketch *field, const struct sketch *owner)
{
    return field->optional || field->count < owner->count;
}

static inline bool
sketch_is_container(const struct sketch *sketch)
{
    return sketch->family >= FAMILY_ARRAY;
}

struct typing {
    bool far_timestamps; /* as in struct catalog */
    bool plain_text;     /* text is never taken for a time or a UUID */
    bool exact_nulls;    /* a container that may be null is kept as text, as it cannot be NULL */
};

/* Appends the ClickHouse type. */
void sketch_write_type(struct draft *sql, const struct sketch *sketch, bool nullable,
                       const struct typing *typing);

/* Appends what stands for NULL in the nullable type of a container. False, with nothing written,
 * for a type that has a NULL of its own. */
bool sketch_write_empty(struct draft *sql, const struct sketch *sketch,
                        const struct typing *typing);

/* Whether ClickHouse gives this name to a part of a column, as in `a.null` and `a.size0`. */
bool is_subcolumn_name(const char *name);

#endif
