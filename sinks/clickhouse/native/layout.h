/* The inside of a layout.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_NATIVE_LAYOUT_H
#define CLICKHOUSE_NATIVE_LAYOUT_H

#include "native.h"
#include "type.h"

#include <stdatomic.h>

#define NO_UNIT (-1)
#define NO_NEST UINT32_MAX

/* What becomes of a row that has nothing for a column. */
enum fallback {
    FALLBACK_DEFAULT, /* the server works out the column's expression */
    FALLBACK_NULL,
    FALLBACK_ZERO,
    FALLBACK_REFUSE
};

struct table_column {
    struct native_column_description description; /* its texts are terminated */
    const struct type *type;                      /* NULL if it cannot be written */
    bool computed;                                /* MATERIALIZED or ALIAS */
    enum fallback fallback;
    uint32_t nest;                         /* the one that it is part of, or NO_NEST */
    int32_t unit;                          /* from time_units, or NO_UNIT */
    struct millrace_time_pattern *pattern; /* from time_formats, or NULL */
    bool pattern_is_digits;                /* what it matches looks like a number */
};

/* Arrays that go in step. Either they are the columns `n.a` and `n.b`, which the server requires
 * to be equally long, or they are the elements of the one column `n`, an array of tuples. */
struct nest {
    struct millrace_text name;
    bool flattened;
    const uint32_t *columns;
    const struct names *member_names; /* `a` and `b` */
};

enum target_kind {
    TARGET_COLUMN, /* `index` is a column */
    TARGET_NEST,   /* `index` is a flattened nest, named as a whole */
    TARGET_MEMBER  /* `index` is a nest that is not flattened, named by one `member` */
};

/* Something that a field of a record can be named after. */
struct target {
    enum target_kind kind;
    uint32_t index;
    uint32_t member;
};

struct native_layout {
    atomic_size_t references;
    struct millrace_arena arena;
    struct millrace_text server_zone;
    bool far_timestamps;
    bool reject_missing;
    bool reject_typed_missing;
    bool null_as_default;
    bool store_ambiguous;
    struct table_column *columns;
    uint32_t column_count;
    uint32_t *zeroed_scalars; /* with reject_typed_missing, the columns that it is about */
    uint32_t zeroed_scalar_count;
    struct nest *nests;
    uint32_t nest_count;
    struct target *targets; /* the columns come first, under their own indexes */
    struct names target_names;
    uint32_t name_sets;
};

/* Sets the nests and targets from the columns. False if memory has run out. */
bool layout_find_targets(struct native_layout *layout);

#endif
