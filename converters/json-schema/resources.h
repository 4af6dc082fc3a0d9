/* The documents of a JSON Schema, and where its $refs lead. Nothing is ever fetched by its URL.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_JSON_SCHEMA_RESOURCES_H
#define CONVERTERS_JSON_SCHEMA_RESOURCES_H

#include "typed/rule.h"

/* A schema, and the resource that its references are relative to. */
struct place {
    const struct millrace_value *node;
    const struct resource *resource;
};

/* Set `arena`, and leave the rest zero. */
struct resources {
    struct millrace_arena *arena;
    struct resource *first;
};

/* Adds a decoded document, known by `name`, with the resources and anchors inside it. False if
 * memory has run out. */
bool resources_add(struct resources *resources, const char *name, const struct millrace_value *root,
                   struct place *place) MILLRACE_CHECK_RESULT;

/* The place of `node`, which lies inside `outer` and may have an $id of its own. */
struct place resources_enter(const struct resources *resources, struct place outer,
                             const struct millrace_value *node);

/* BLOCKED if the reference leads nowhere. */
enum millrace_status resources_follow(const struct resources *resources, struct place from,
                                      const struct millrace_value *reference, struct place *to,
                                      struct millrace_error *error);

#endif
