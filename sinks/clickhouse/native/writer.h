/* The inside of a writer: which field goes where, worked out once for each shape.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_NATIVE_WRITER_H
#define CLICKHOUSE_NATIVE_WRITER_H

#include "layout.h"
#include "oneof.h"

#include <millrace/json.h>
#include <millrace/shape.h>

/* Ignored fields are counted under this many names, and all further ones under one more index. */
#define MOST_IGNORED_NAMES 256

struct route {
    uint32_t field;
    uint32_t to;
};

/* How the fields of one object meet one set of names. */
struct plan {
    const struct route *matched; /* to the index of a name; each at most once, in their order */
    uint32_t matched_count;
    const struct route *ignored; /* to the index of an ignored name */
    uint32_t ignored_count;
    const uint32_t *rivalled; /* fields that won their name from one in other letter case */
    uint32_t rivalled_count;
    struct oneofs oneofs; /* those that a name takes as a whole */

    /* The rest is for whole records. */
    uint32_t column_count;    /* how many of `matched`, from the first, lead to columns */
    const uint32_t *required; /* columns that refuse to be left out */
    uint32_t required_count;
    const uint32_t *nests; /* those that any field leads to */
    uint32_t nest_count;
};

/* A STRUCT, or a MAP seen as one. */
struct object {
    const struct millrace_field *fields;
    const struct millrace_value *values;
    uint32_t count;
    const struct millrace_shape *shape; /* NULL for a MAP */
};

struct native_writer {
    atomic_size_t references;
    struct native_layout *layout;
    struct millrace_workspace *workspace;
    struct millrace_plans *plans;          /* for each set of names in the layout */
    struct route *present;                 /* room for a route to each column */
    struct millrace_json_decoder *decoder; /* made when a JSON column first meets text */
    struct millrace_buffer text;           /* for any encoder, until it calls another */
    struct millrace_buffer binary;         /* for a value on its way to a Dynamic's shared column */
    /* Only ever added to, so another thread may read those that its block has counted. */
    char *ignored_names[MOST_IGNORED_NAMES];
    uint32_t ignored_count;
};

static inline bool
is_object(const struct millrace_value *value)
{
    return value->type == MILLRACE_TYPE_STRUCT || value->type == MILLRACE_TYPE_MAP;
}

static inline bool
has_schema(const struct object *object)
{
    return object->shape != NULL && object->shape->name != NULL;
}

/* A field that a schema declares belongs to the object even while it is ABSENT. Without a schema
 * it does not: one shape may serve objects with different keys. */
static inline bool
has_field(const struct object *object, uint32_t index)
{
    return object->values[index].type != MILLRACE_TYPE_ABSENT || has_schema(object);
}

static inline bool
has_any_field(const struct object *object)
{
    for (uint32_t i = 0; i < object->count; i++) {
        if (has_field(object, i))
            return true;
    }
    return false;
}

static inline bool
has_undeclared_field(const struct object *object)
{
    for (uint32_t i = 0; i < object->count; i++) {
        if (object->values[i].type != MILLRACE_TYPE_ABSENT && object->fields[i].schema == NULL)
            return true;
    }
    return false;
}

/* A declared field that is absent is a match too, unless the object holds what its schema does not
 * know: JSON Schema lets in data of any other kind, which would become a row of blanks. */
static inline bool
has_matched_field(const struct object *object, const struct plan *plan)
{
    for (uint32_t i = 0; i < plan->matched_count; i++) {
        if (object->values[plan->matched[i].field].type != MILLRACE_TYPE_ABSENT)
            return true;
    }
    return plan->matched_count > 0 && has_schema(object) && !has_undeclared_field(object);
}

/* The slow halves of writer_open_object() and writer_plan(). A plan is either for the object's
 * whole shape, and is kept, or for this object `alone`. */
bool writer_open_map(struct native_writer *writer, const struct millrace_value *map,
                     struct object *object);
const struct plan *writer_make_plan(struct native_writer *writer, const struct names *names,
                                    struct millrace_text owner, const struct object *object,
                                    bool alone);

/* A map's keys become their usual text. False if memory has run out. */
static inline bool
writer_open_object(struct native_writer *writer, const struct millrace_value *value,
                   struct object *object)
{
    if (value->type != MILLRACE_TYPE_STRUCT)
        return writer_open_map(writer, value, object);

    const struct millrace_shape *const shape = value->as.structure->shape;
    *object = (struct object){shape->fields, value->as.structure->fields, shape->count, shape};
    return true;
}

/* A field that is absent must not keep its name from one that is there. */
static inline bool
lacks_rivalled_field(const struct object *object, const struct plan *plan)
{
    for (uint32_t i = 0; i < plan->rivalled_count; i++) {
        if (object->values[plan->rivalled[i]].type == MILLRACE_TYPE_ABSENT)
            return true;
    }
    return false;
}

/* `owner` goes in front of the names of ignored fields. The object gains the oneofs that the plan
 * routes as a whole. NULL if memory has run out. */
static inline const struct plan *
writer_plan(struct native_writer *writer, const struct names *names, struct millrace_text owner,
            struct object *object)
{
    const struct plan *plan = object->shape == NULL
                                  ? NULL
                                  : millrace_plans_find(&writer->plans[names->id], object->shape);

    if (plan == NULL)
        plan = writer_make_plan(writer, names, owner, object, object->shape == NULL);
    if (plan != NULL && lacks_rivalled_field(object, plan))
        plan = writer_make_plan(writer, names, owner, object, true);
    if (plan != NULL && plan->oneofs.member_count > 0 &&
        !oneofs_gather(&plan->oneofs, &writer->workspace->scratch, object))
        return NULL;
    return plan;
}

#endif
