/* One JSON Schema seen together with all that applies to the same value: what its $ref and allOf
 * lead to, and the one branch of a union that is there only to allow null.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_JSON_SCHEMA_FACETS_H
#define CONVERTERS_JSON_SCHEMA_FACETS_H

#include "resources.h"

#define MOST_FACETS 64

struct facets {
    struct place places[MOST_FACETS]; /* the outermost first */
    size_t count;
    bool nullable;         /* by a branch, or by OpenAPI's keyword */
    struct place branches; /* the first oneOf or anyOf with a real choice; its node may be NULL */
};

/* `facets` must be all zeros. */
enum millrace_status facets_gather(const struct resources *resources, struct place place,
                                   struct facets *facets, struct millrace_error *error);

/* The keyword's value in the first facet that has it. Its node is NULL if none has. */
struct place facets_find(const struct facets *facets, const char *keyword);

bool schema_is_null(const struct millrace_value *node);

#endif
