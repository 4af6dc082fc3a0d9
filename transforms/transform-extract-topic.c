/* extract-topic: route a record by one of its fields, or by its whole key or value.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/extension/router.h>
#include <millrace/transform.h>

struct extract {
    int part;
    const char *field_name;
    int field_syntax_version;
    bool skip_missing_or_null;
    struct millrace_path path; /* of no steps, for the whole */
    struct millrace_buffer spare;
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(
        struct extract, field_name, .fallback = "",
        .help = "The field that names the destination. Without one, the whole part does."),
    MILLRACE_OPTION_BOOL(struct extract, skip_missing_or_null,
                         .help = "Keep the destination where that is missing, null or empty, "
                                 "instead of refusing the record."),
    MILLRACE_OPTION_PATH_SYNTAX(struct extract),
    MILLRACE_OPTION_PART(struct extract),
    MILLRACE_OPTION_END,
};

static enum millrace_status
topic_check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    const struct extract *const topic = self;

    (void)host;
    return millrace_path_check(topic->field_name,
                               (enum millrace_path_syntax)topic->field_syntax_version, "field_name",
                               error);
}

static enum millrace_status
topic_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct extract *const topic = self;

    (void)host;
    if (topic->field_name[0] == '\0')
        return MILLRACE_OK;
    topic->path.replace_null_with_default = true;
    return millrace_path_compile(&topic->path, topic->field_name,
                                 (enum millrace_path_syntax)topic->field_syntax_version,
                                 "field_name", error);
}

static void
topic_close(void *self)
{
    struct extract *const topic = self;

    millrace_path_release(&topic->path);
    millrace_buffer_release(&topic->spare);
}

static enum millrace_status
route_by(struct extract *topic, const struct millrace_value *name, struct millrace_record *record,
         struct millrace_error *error)
{
    struct millrace_text text = {0};

    if (name->type == MILLRACE_TYPE_ARRAY || name->type == MILLRACE_TYPE_MAP ||
        name->type == MILLRACE_TYPE_STRUCT)
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "a value of type %s cannot name a destination; set field_name to a "
                             "field that holds text or a number",
                             millrace_type_name(name->type));
    if (name->type != MILLRACE_TYPE_NULL &&
        !millrace_value_spell(name, &topic->spare, &record->workspace->scratch, &text))
        return millrace_fail_memory(error);
    if (text.length > 0)
        return millrace_record_route(record, text, error);
    if (topic->skip_missing_or_null)
        return MILLRACE_OK;
    return millrace_fail(error, MILLRACE_BAD_RECORD,
                         "the destination is missing, null or empty; set skip_missing_or_null = "
                         "true to keep the topic for such records");
}

static enum millrace_status
topic_apply(void *self, struct millrace_record *record, struct millrace_error *error)
{
    struct extract *const topic = self;
    struct millrace_value *const root = millrace_record_part(record, topic->part);
    struct millrace_value name;

    if (topic->path.count > 0 && millrace_require_struct(root, error) != MILLRACE_OK)
        return MILLRACE_BAD_RECORD;

    enum millrace_status status =
        millrace_path_read(&topic->path, record->workspace, *root, &name, error);
    if (status != MILLRACE_OK)
        return status;
    status = route_by(topic, &name, record, error);
    if (status != MILLRACE_OK && topic->path.count > 0)
        millrace_error_in_field(error, millrace_text_of(topic->field_name));
    return status;
}

static const void *
topic_extension(const void *self, const char *id)
{
    (void)self;
    return millrace_offer_router(id, false);
}

MILLRACE_TRANSFORM(.name = "extract-topic",
                   .summary = "Route each record by a field, its key or its value",
                   .instance_size = sizeof(struct extract), .options = options,
                   .check = topic_check, .open = topic_open, .close = topic_close,
                   .extension = topic_extension, .apply = topic_apply);
