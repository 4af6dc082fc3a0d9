/* Shapes: the field names and declared types that many structs have in common.
 *
 * Equal shapes are one object, so a plugin can work out once what to do with a shape and keep
 * that plan. Shapes and plans live in the workspace, and end together with its generation.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_SHAPE_H
#define MILLRACE_SHAPE_H

#include <millrace/value.h>
#include <millrace/workspace.h>

/* A declared type, where the format has them. It may refer to itself through `shape`. */
struct millrace_schema {
    enum millrace_type type;
    bool optional;                      /* may be null */
    bool omissible;                     /* a field of this type may be absent */
    uint8_t bits;                       /* INT, UINT: the declared width */
    uint8_t unit;                       /* TIME, TIMESTAMP, DURATION */
    int32_t precision;                  /* DECIMAL; 0 if not declared */
    int32_t scale;                      /* DECIMAL */
    const char *name;                   /* of a named or logical type; NULL if it has none */
    const struct millrace_shape *shape; /* STRUCT */
    /* ARRAY: its item. MAP: its key and value. UNION: its branches. STRING: the symbols of an
     * enum, which have only names. */
    const struct millrace_field *members;
    uint32_t member_count;
    /* For a field of which a struct has at most one present, as in Protobuf's oneof: the UNION of
     * those fields. Its `name` is one by which a sink may take them as a whole, and its `shape`
     * lists them. The whole is no field itself, or recursive data would double at each level. */
    const struct millrace_schema *member_of;
    const void *reserved; /* NULL. Plugins allocate schemas, so this is their only way to grow. */
};

struct millrace_field {
    struct millrace_text name;
    const struct millrace_schema *schema;  /* NULL without a schema, or if a transform knows none */
    const struct millrace_value *fallback; /* the schema's default; NULL if it has none */
};

/* Immutable. No two of its fields have the same name, and each name is terminated. */
struct millrace_shape {
    const struct millrace_field *fields;
    uint32_t count;
    uint32_t index;      /* counts up from 0 within a generation */
    uint64_t generation; /* of the workspace, when the shape was made */
    const char *name;    /* the schema's, "" if unnamed; NULL without a schema */
};

/* The one shape with this name and these fields, or NULL if memory has run out. Names are copied.
 * Schemas and fallbacks are compared by address, and must last as long as the generation. Costs a
 * hash lookup: remember the result, and the generation that it belongs to. */
MILLRACE_API const struct millrace_shape *
millrace_shape_intern(struct millrace_workspace *workspace, const char *name,
                      const struct millrace_field *fields, uint32_t count);

#define MILLRACE_NO_FIELD UINT32_MAX

/* The index of a field, or MILLRACE_NO_FIELD. A linear search, for use while making a plan. */
MILLRACE_API uint32_t millrace_shape_find(const struct millrace_shape *shape,
                                          struct millrace_text name);

/* A struct of this shape in the workspace's scratch arena, with every field ABSENT. False if
 * memory has run out. */
MILLRACE_API bool millrace_struct_make(struct millrace_workspace *workspace,
                                       const struct millrace_shape *shape,
                                       struct millrace_value *value) MILLRACE_CHECK_RESULT;

/* One plan for each shape. All zeros is empty, and there is never anything to free. */
struct millrace_plans {
    uint64_t generation;
    size_t capacity;
    void **slots;
};

/* The plan kept for `shape`, or NULL if it has none yet. */
static inline void *
millrace_plans_find(const struct millrace_plans *plans, const struct millrace_shape *shape)
{
    if (plans->generation != shape->generation || shape->index >= plans->capacity)
        return NULL;
    return plans->slots[shape->index];
}

/* Keeps `plan`, which should lie in the workspace's lasting arena. False if memory has run out. */
MILLRACE_API bool millrace_plans_keep(struct millrace_plans *plans,
                                      struct millrace_workspace *workspace,
                                      const struct millrace_shape *shape,
                                      void *plan) MILLRACE_CHECK_RESULT;

/* Finds one named field in struct after struct, searching once per shape. Set `name`, and leave
 * the rest zero. */
struct millrace_selector {
    const char *name;
    struct millrace_plans plans;
};

/* The field's index in `shape`, or MILLRACE_NO_FIELD. */
MILLRACE_API uint32_t millrace_selector_index(struct millrace_selector *selector,
                                              struct millrace_workspace *workspace,
                                              const struct millrace_shape *shape);

/* The field, which may be overwritten, or NULL if `value`, out of any union, is not a struct or
 * lacks it. The field may itself be a union: see millrace_value_plain(). */
MILLRACE_API struct millrace_value *millrace_select(struct millrace_selector *selector,
                                                    struct millrace_workspace *workspace,
                                                    const struct millrace_value *value);

#endif
