/* What the files behind read.h share.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_JSON_SCHEMA_READING_H
#define CONVERTERS_JSON_SCHEMA_READING_H

#include "facets.h"
#include "typed/conform.h"

#define READING_BUCKETS 1024

struct reading {
    struct conformer conformer;
    struct resources resources;
    struct rule *any;
    unsigned depth;
    size_t member_count;
    struct visit *visits[READING_BUCKETS]; /* each node is read once, so recursion ends */
};

/* The rule for a node, which in a cycle is still unfinished. A NULL node allows anything. */
enum millrace_status read_rule(struct reading *reading, struct place place, struct rule **rule);

enum millrace_status make_members(struct reading *reading, struct rule *rule, size_t count);

/* The members of a RULE_STRUCT. */
enum millrace_status read_properties(struct reading *reading, const struct facets *facets,
                                     struct rule *rule);

/* The schema of every property that is not listed. Its node is NULL if they have no single one. */
struct place other_properties(const struct facets *facets);

#endif
