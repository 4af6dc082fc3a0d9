/* The json-schema converter: JSON text, typed by its schema in a registry.
 * SPDX-License-Identifier: Apache-2.0 */
#include "read.h"
#include "typed/conform.h"
#include "typed/options.h"

#include <millrace/extension/topic-schema.h>

#include <stdlib.h>

struct json_schema_converter {
    struct registry_options registry;
    int64_t max_depth;
    int64_t max_fields;
    struct registry_client *client;
    struct millrace_json_decoder *decoder;
    struct conformer conformer;
};

/* Rules lie in the workspace, and are made again from these texts in each generation. */
struct source {
    struct registry_schema schema;
    struct millrace_arena arena;
};

static const struct millrace_option options[] = {
    REGISTRY_OPTION_ROWS(struct json_schema_converter, true),
    JSON_LIMIT_ROWS(struct json_schema_converter),
    MILLRACE_OPTION_END,
};

static void
release_source(void *compiled)
{
    struct source *const source = compiled;

    millrace_arena_release(&source->arena);
    free(source);
}

static bool
copy_documents(const struct registry_schema *schema, struct source *source)
{
    struct registry_document *const copies =
        millrace_arena_array(&source->arena, schema->count, sizeof *copies);

    for (size_t i = 0; copies != NULL && i < schema->count; i++) {
        copies[i] = schema->documents[i];
        copies[i].name = millrace_arena_copy(&source->arena, millrace_text_of(copies[i].name));
        copies[i].text.data = millrace_arena_copy(&source->arena, copies[i].text);
        if (copies[i].name == NULL || copies[i].text.data == NULL)
            return false;
    }
    source->schema = (struct registry_schema){copies, schema->count};
    return copies != NULL;
}

/* Reads the schema once for nothing, so that its faults are found here and remembered. The registry
 * has accepted it, so they are no fault of the messages. */
static enum millrace_status
compile_source(void *context, const struct registry_schema *schema, void **compiled,
               struct millrace_error *error)
{
    struct millrace_workspace *const trial = millrace_workspace_new(SIZE_MAX);
    struct rule *rule = NULL;

    (void)context;
    if (trial == NULL)
        return millrace_fail_memory(error);

    const enum millrace_status status = json_schema_read(trial, schema, &rule, error);
    millrace_workspace_free(trial);
    if (status != MILLRACE_OK)
        return status == MILLRACE_BAD_RECORD ? MILLRACE_BLOCKED : status;

    struct source *const source = calloc(1, sizeof *source);
    if (source == NULL)
        return millrace_fail_memory(error);
    if (!copy_documents(schema, source)) {
        release_source(source);
        return millrace_fail_memory(error);
    }
    *compiled = source;
    return MILLRACE_OK;
}

static enum millrace_status
bind_source(void *context, void *compiled, void **bound, struct millrace_error *error)
{
    const struct json_schema_converter *const converter = context;
    const struct source *const source = compiled;
    struct rule *rule = NULL;
    const enum millrace_status status =
        json_schema_read(converter->conformer.workspace, &source->schema, &rule, error);

    *bound = rule;
    return status;
}

static enum millrace_status
json_schema_check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    const struct json_schema_converter *const converter = self;

    (void)host;
    if (converter->registry.urls.count == 0)
        return millrace_fail_option(error, "registry",
                                    "registry is empty; write \"http://host:8081\"");
    return registry_check(&converter->registry, error);
}

static enum millrace_status
json_schema_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    static const struct registry_format format = {.type = REGISTRY_JSON_SCHEMA,
                                                  .compile = compile_source,
                                                  .bind = bind_source,
                                                  .release = release_source};
    struct json_schema_converter *const converter = self;

    converter->conformer.workspace = host->workspace;
    converter->decoder = millrace_json_decoder_new(
        host->workspace, json_limits(converter->max_depth, converter->max_fields));
    if (converter->decoder == NULL)
        return millrace_fail_memory(error);
    return registry_open(&converter->registry, &format, converter, host, &converter->client, error);
}

static void
json_schema_close(void *self)
{
    struct json_schema_converter *const converter = self;

    registry_close(converter->client);
    millrace_json_decoder_free(converter->decoder);
}

static enum millrace_status
json_schema_resolve(void *self, struct millrace_error *error)
{
    const struct json_schema_converter *const converter = self;

    return registry_resolve(converter->client, error);
}

static enum millrace_status
json_schema_convert(void *self, const struct millrace_payload *payload,
                    struct millrace_decoded *decoded, struct millrace_error *error)
{
    struct json_schema_converter *const converter = self;
    struct conformer *const conformer = &converter->conformer;
    struct registry_match match;
    enum millrace_status status = registry_find(converter->client, payload, &match, error);

    if (status != MILLRACE_OK)
        return status;

    struct millrace_value *const value =
        millrace_arena_alloc(&conformer->workspace->scratch, sizeof *value);
    if (value == NULL)
        return millrace_fail_memory(error);
    conformer_begin(conformer, match.body.length, error);
    status = millrace_json_decode(converter->decoder, match.body, value, error);
    if (status == MILLRACE_OK && value->type != MILLRACE_TYPE_NULL)
        status = conform_record(conformer, match.bound, value);
    if (status == MILLRACE_OK)
        *decoded = records_of(value, payload->is_key);
    return status;
}

static bool
json_schema_examine(void *self, const struct millrace_findings *findings)
{
    const struct json_schema_converter *const converter = self;

    return registry_examine(converter->client, findings);
}

static enum millrace_status
json_schema_find_schema(void *self, const char *topic, const struct millrace_shape **shape,
                        struct millrace_error *error)
{
    const struct json_schema_converter *const converter = self;
    struct registry_match match;
    const enum millrace_status status =
        registry_find_latest(converter->client, topic, &match, error);
    const struct rule *const rule = status == MILLRACE_OK ? match.bound : NULL;

    *shape = rule != NULL ? rule->schema.shape : NULL;
    return status;
}

static const void *
json_schema_extension(const void *self, const char *id)
{
    static const struct millrace_checkup checkup = {.examine = json_schema_examine};
    static const struct millrace_topic_schema schema = {json_schema_find_schema};

    (void)self;
    if (strcmp(id, MILLRACE_EXTENSION_CHECKUP) == 0)
        return &checkup;
    return strcmp(id, MILLRACE_EXTENSION_TOPIC_SCHEMA) == 0 ? &schema : NULL;
}

MILLRACE_CONVERTER(.name = "json-schema", .summary = "Decode JSON with a schema from a registry",
                   .instance_size = sizeof(struct json_schema_converter), .options = options,
                   .check = json_schema_check, .open = json_schema_open, .close = json_schema_close,
                   .resolve = json_schema_resolve, .extension = json_schema_extension,
                   .convert = json_schema_convert);
