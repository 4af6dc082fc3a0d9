/* hoist-field: wrap a value, even a null, in a struct of one field.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/transform.h>

struct hoist {
    int part;
    const char *field;
    struct millrace_plans wrappers;    /* for each shape that has a schema, the shape around it */
    const struct millrace_shape *bare; /* around anything else */
    uint64_t generation;               /* of `bare` */
};

struct wrapper {
    struct millrace_schema inner;
    const struct millrace_shape *shape;
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(struct hoist, field, .required = true, .help = "The field's name."),
    MILLRACE_OPTION_PART(struct hoist),
    MILLRACE_OPTION_END,
};

/* Both of these return NULL if memory has run out. */
static const struct millrace_shape *
declared_shape(struct hoist *hoist, struct millrace_workspace *workspace,
               const struct millrace_shape *inner)
{
    struct wrapper *wrapper = millrace_plans_find(&hoist->wrappers, inner);

    if (wrapper != NULL)
        return wrapper->shape;
    wrapper = millrace_arena_alloc(&workspace->lasting, sizeof *wrapper);
    if (wrapper == NULL)
        return NULL;
    wrapper->inner = (struct millrace_schema){
        .type = MILLRACE_TYPE_STRUCT,
        .name = inner->name[0] != '\0' ? inner->name : NULL,
        .shape = inner,
    };

    const struct millrace_field field = {millrace_text_of(hoist->field), &wrapper->inner, NULL};
    wrapper->shape = millrace_shape_intern(workspace, "", &field, 1);
    if (wrapper->shape == NULL || !millrace_plans_keep(&hoist->wrappers, workspace, inner, wrapper))
        return NULL;
    return wrapper->shape;
}

static const struct millrace_shape *
bare_shape(struct hoist *hoist, struct millrace_workspace *workspace)
{
    if (hoist->bare == NULL || hoist->generation != workspace->generation) {
        const struct millrace_field field = {.name = millrace_text_of(hoist->field)};

        hoist->bare = millrace_shape_intern(workspace, NULL, &field, 1);
        hoist->generation = workspace->generation;
    }
    return hoist->bare;
}

static enum millrace_status
hoist_apply(void *self, struct millrace_record *record, struct millrace_error *error)
{
    struct hoist *const hoist = self;
    struct millrace_value *const value = millrace_record_part(record, hoist->part);
    const struct millrace_value inner = *value;
    const struct millrace_shape *const shape =
        inner.type == MILLRACE_TYPE_STRUCT && inner.as.structure->shape->name != NULL
            ? declared_shape(hoist, record->workspace, inner.as.structure->shape)
            : bare_shape(hoist, record->workspace);

    if (shape == NULL || !millrace_struct_make(record->workspace, shape, value))
        return millrace_fail_memory(error);
    value->as.structure->fields[0] = inner;
    return MILLRACE_OK;
}

MILLRACE_TRANSFORM(.name = "hoist-field",
                   .summary = "Wrap the whole value in an object of one field",
                   .instance_size = sizeof(struct hoist), .options = options, .apply = hoist_apply,
                   .shows_field_order = true);
