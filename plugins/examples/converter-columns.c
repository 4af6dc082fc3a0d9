/* The converter "columns" cuts each message at a separator, and names the pieces.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/plugin.h>

/* One for each worker. The core zeroes it, and sets the members that are options. */
struct instance {
    struct millrace_list names;
    const char *separator;

    struct millrace_workspace *workspace;
    const struct millrace_shape *shape;
    uint64_t generation; /* of the workspace, when `shape` was made: it ends with that */
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_LIST(struct instance, names, .required = true,
                         .help = "The name of each piece, in order."),
    MILLRACE_OPTION_STRING(struct instance, separator, .fallback = ",",
                           .help = "The character between two pieces."),
    MILLRACE_OPTION_END,
};

/* `millrace check` calls this too, and shows the error with the option's file and line. */
static enum millrace_status
check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    const struct instance *const instance = self;

    (void)host;
    if (strlen(instance->separator) != 1)
        return millrace_fail_option(error, "separator", "separator must be one ASCII character");
    for (size_t i = 0; i < instance->names.count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (strcmp(instance->names.items[i], instance->names.items[j]) == 0)
                return millrace_fail_option(error, "names", "names has %s twice; rename one",
                                            instance->names.items[i]);
        }
    }
    return MILLRACE_OK;
}

static enum millrace_status
open_instance(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct instance *const instance = self;

    (void)error;
    instance->workspace = host->workspace;
    return MILLRACE_OK;
}

/* The field names that all records share. NULL if memory has run out. */
static const struct millrace_shape *
shape_of(struct instance *instance)
{
    struct millrace_workspace *const workspace = instance->workspace;
    const uint32_t count = (uint32_t)instance->names.count;

    if (instance->shape != NULL && instance->generation == workspace->generation)
        return instance->shape;

    struct millrace_field *const fields =
        millrace_arena_array(&workspace->scratch, count, sizeof *fields);
    if (fields == NULL)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        fields[i].name = millrace_text_of(instance->names.items[i]);
    instance->shape = millrace_shape_intern(workspace, NULL, fields, count);
    instance->generation = workspace->generation;
    return instance->shape;
}

/* Values point into the message or the scratch arena, so nothing is copied or freed. */
static enum millrace_status
convert(void *self, const struct millrace_payload *payload, struct millrace_decoded *decoded,
        struct millrace_error *error)
{
    struct instance *const instance = self;
    const struct millrace_shape *const shape = shape_of(instance);
    struct millrace_value *const record =
        millrace_arena_alloc(&instance->workspace->scratch, sizeof *record);
    struct millrace_text rest = payload->bytes;

    if (shape == NULL || record == NULL ||
        !millrace_struct_make(instance->workspace, shape, record))
        return millrace_fail_memory(error);
    for (uint32_t i = 0; i < shape->count; i++) {
        const char *const stop = memchr(rest.data, instance->separator[0], rest.length);
        const size_t length = stop != NULL ? (size_t)(stop - rest.data) : rest.length;

        if ((stop == NULL) != (i + 1 == shape->count))
            return millrace_fail(error, MILLRACE_BAD_RECORD,
                                 "the message does not have %u pieces; check `separator`",
                                 (unsigned)shape->count);
        record->as.structure->fields[i] =
            millrace_value_borrow(MILLRACE_TYPE_STRING, (struct millrace_text){rest.data, length});
        if (stop != NULL)
            rest = (struct millrace_text){stop + 1, rest.length - length - 1};
    }
    *decoded = (struct millrace_decoded){record, 1};
    return MILLRACE_OK;
}

MILLRACE_CONVERTER(.name = "columns", .summary = "Cut messages at a separator",
                   .instance_size = sizeof(struct instance), .options = options, .check = check,
                   .open = open_instance, .convert = convert);
