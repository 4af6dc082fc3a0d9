/* The protobuf converter: messages framed for a schema registry, or bare ones of a known type.
 * SPDX-License-Identifier: Apache-2.0 */
#include "decode.h"

#include <millrace/extension/topic-schema.h>
#include <millrace/json.h>

#include <inttypes.h>
#include <stdio.h>

#define GREATEST_DECODED_SIZE (INT64_C(2) << 30)
#define REGISTRY_PREFIX_SIZE 5

struct protobuf {
    struct registry_options registry;
    const char *schema_file;
    const char *message;
    struct millrace_list import_path;
    struct pb_style style;
    int64_t max_depth;
    int64_t max_fields;
    int64_t max_decoded_size;

    struct millrace_workspace *workspace;
    struct pb_limits limits;
    struct registry_client *client; /* NULL for bare messages, which have the rest */
    struct pb_schema *schema;
    const struct pb_message *type;
    struct pb_shapes *shapes;
    uint64_t generation; /* of the shapes */
};

static const struct millrace_option protobuf_options[] = {
    REGISTRY_OPTION_ROWS(struct protobuf, false),
    MILLRACE_OPTION_STRING(
        struct protobuf, schema_file,
        .help = "A .proto file or a descriptor set, for messages without a registry's framing."),
    MILLRACE_OPTION_STRING(
        struct protobuf, message,
        .help = "The type of those messages. May be left out if the file declares only one."),
    MILLRACE_OPTION_LIST(
        struct protobuf, import_path,
        .help = "Directories to seek imports in, before the file's own and those above it."),
    MILLRACE_OPTION_BOOL(struct protobuf, style.enum_numbers, .key = "enum_numbers",
                         .fallback = "false", .help = "Give enums as numbers, not labels."),
    MILLRACE_OPTION_BOOL(struct protobuf, style.oneof_suffix, .key = "oneof_suffix",
                         .fallback = "false",
                         .help = "Name a oneof as Kafka Connect does, with its index: payload_0."),
    MILLRACE_OPTION_INTEGER(struct protobuf, max_depth, .fallback = "128", .minimum = 1,
                            .maximum = MILLRACE_JSON_GREATEST_DEPTH,
                            .help = "How deep messages may nest."),
    MILLRACE_OPTION_INTEGER(struct protobuf, max_fields, .fallback = "10000", .minimum = 1,
                            .maximum = MILLRACE_JSON_GREATEST_FIELDS,
                            .help = "How many fields one message type may have."),
    MILLRACE_OPTION_SIZE(struct protobuf, max_decoded_size, .fallback = "256MiB", .minimum = 1,
                         .maximum = GREATEST_DECODED_SIZE,
                         .help = "How much memory the values of one message may take."),
    MILLRACE_OPTION_END,
};

/* Bare messages. */

/* The caller frees the schema, whatever the status. */
static enum millrace_status
load_schema_file(const struct protobuf *protobuf, struct pb_schema **schema,
                 const struct pb_message **type, struct millrace_error *error)
{
    const enum millrace_status status = pb_compile_file(
        protobuf->schema_file, protobuf->import_path, protobuf->style, schema, error);

    if (status == MILLRACE_INVALID)
        return millrace_fail_option(error, "schema_file", "%s", error->message);
    if (status != MILLRACE_OK)
        return status;
    *type = pb_schema_find_named(*schema, protobuf->message, error);
    return *type == NULL ? MILLRACE_INVALID : MILLRACE_OK;
}

static const char *
guess_format(struct millrace_text bytes)
{
    if (bytes.length > REGISTRY_PREFIX_SIZE && (bytes.data[0] == 0 || bytes.data[0] == 1))
        return ". It starts like a registry prefix; if it is one, set registry, not schema_file";
    if (bytes.length > 0 && bytes.data[0] == '{')
        return ". It starts with `{`; is this topic JSON?";
    return "";
}

static enum millrace_status
convert_bare(struct protobuf *protobuf, struct millrace_text bytes, struct millrace_value *value,
             struct millrace_error *error)
{
    if (protobuf->generation != protobuf->workspace->generation) {
        protobuf->shapes = pb_shapes_new(protobuf->schema, protobuf->workspace);
        if (protobuf->shapes == NULL)
            return millrace_fail_memory(error);
        protobuf->generation = protobuf->workspace->generation;
    }

    const enum millrace_status status =
        pb_decode(protobuf->shapes, protobuf->type, &protobuf->limits, bytes, value, error);
    if (status == MILLRACE_BAD_RECORD)
        millrace_error_reword(error, "%s%s", error->message, guess_format(bytes));
    return status;
}

/* Messages with a registry's framing. */

/* The registry has accepted the schema, so if we cannot, that is no fault of the messages. */
static enum millrace_status
compile_registered(void *context, const struct registry_schema *documents, void **compiled,
                   struct millrace_error *error)
{
    const struct protobuf *const protobuf = context;
    struct pb_schema *schema = NULL;
    const enum millrace_status status =
        pb_compile_documents(documents, protobuf->style, &schema, error);

    *compiled = schema;
    return status == MILLRACE_INVALID ? MILLRACE_BLOCKED : status;
}

static enum millrace_status
bind_registered(void *context, void *compiled, void **bound, struct millrace_error *error)
{
    const struct protobuf *const protobuf = context;

    *bound = pb_shapes_new(compiled, protobuf->workspace);
    return *bound == NULL ? millrace_fail_memory(error) : MILLRACE_OK;
}

static void
release_registered(void *compiled)
{
    pb_schema_free(compiled);
}

static const struct registry_format protobuf_format = {
    .type = REGISTRY_PROTOBUF,
    .compile = compile_registered,
    .bind = bind_registered,
    .release = release_registered,
};

static enum millrace_status
refuse_indexes(const struct registry_match *match, struct millrace_error *error)
{
    char path[128] = "";
    size_t length = 0;

    for (size_t i = 0; i < match->index_count && length < sizeof path; i++)
        length += (size_t)snprintf(path + length, sizeof path - length, "%s%" PRIu32,
                                   i > 0 ? ", " : "", match->indexes[i]);
    return millrace_fail(error, MILLRACE_BAD_RECORD,
                         "%s has no message at the indexes [%s]; does the producer write indexes "
                         "after the id?",
                         match->label, path);
}

static enum millrace_status
convert_registered(struct protobuf *protobuf, const struct millrace_payload *payload,
                   struct millrace_value *value, struct millrace_error *error)
{
    struct registry_match match;
    enum millrace_status status = registry_find(protobuf->client, payload, &match, error);

    if (status != MILLRACE_OK)
        return status;

    const struct pb_message *const type =
        pb_schema_find_indexed(match.compiled, match.indexes, match.index_count);
    if (type == NULL)
        return refuse_indexes(&match, error);
    status = pb_decode(match.bound, type, &protobuf->limits, match.body, value, error);
    if (status == MILLRACE_BAD_RECORD)
        millrace_error_reword(error, "%s: %s", match.label, error->message);
    return status;
}

/* The plugin. */

static enum millrace_status
protobuf_check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    const struct protobuf *const protobuf = self;
    const bool registered = protobuf->registry.urls.count > 0;
    struct pb_schema *schema = NULL;
    const struct pb_message *type = NULL;

    (void)host;
    if (registered == (protobuf->schema_file != NULL))
        return millrace_fail_option(error, "schema_file",
                                    "set either registry, or schema_file for bare messages%s",
                                    registered ? ", but not both" : "");
    if (registered && (protobuf->message != NULL || protobuf->import_path.count > 0))
        return millrace_fail_option(
            error, protobuf->message != NULL ? "message" : "import_path",
            "message and import_path go with schema_file; with a registry each message names its "
            "own type, so remove them");

    enum millrace_status status = registry_check(&protobuf->registry, error);
    if (status == MILLRACE_OK && !registered)
        status = load_schema_file(protobuf, &schema, &type, error);
    pb_schema_free(schema);
    return status;
}

static enum millrace_status
protobuf_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct protobuf *const protobuf = self;

    protobuf->workspace = host->workspace;
    protobuf->limits = (struct pb_limits){
        .max_depth = (uint32_t)protobuf->max_depth,
        .max_fields = (uint32_t)protobuf->max_fields,
        .max_decoded_size = (size_t)protobuf->max_decoded_size,
    };
    if (protobuf->schema_file != NULL)
        return load_schema_file(protobuf, &protobuf->schema, &protobuf->type, error);
    return registry_open(&protobuf->registry, &protobuf_format, protobuf, host, &protobuf->client,
                         error);
}

static void
protobuf_close(void *self)
{
    struct protobuf *const protobuf = self;

    registry_close(protobuf->client);
    pb_schema_free(protobuf->schema);
}

static enum millrace_status
protobuf_resolve(void *self, struct millrace_error *error)
{
    const struct protobuf *const protobuf = self;

    return registry_resolve(protobuf->client, error);
}

static enum millrace_status
protobuf_convert(void *self, const struct millrace_payload *payload,
                 struct millrace_decoded *decoded, struct millrace_error *error)
{
    struct protobuf *const protobuf = self;
    struct millrace_value *const value =
        millrace_arena_alloc(&protobuf->workspace->scratch, sizeof *value);

    if (value == NULL)
        return millrace_fail_memory(error);
    *decoded = (struct millrace_decoded){value, 1};
    return protobuf->client != NULL ? convert_registered(protobuf, payload, value, error)
                                    : convert_bare(protobuf, payload->bytes, value, error);
}

static bool
protobuf_examine(void *self, const struct millrace_findings *findings)
{
    const struct protobuf *const protobuf = self;

    return registry_examine(protobuf->client, findings);
}

static enum millrace_status
protobuf_find_schema(void *self, const char *topic, const struct millrace_shape **shape,
                     struct millrace_error *error)
{
    const struct protobuf *const protobuf = self;
    const struct pb_message *type = protobuf->type;
    struct pb_shapes *shapes = NULL;

    *shape = NULL;
    if (protobuf->client != NULL) {
        struct registry_match match;
        const enum millrace_status status =
            registry_find_latest(protobuf->client, topic, &match, error);

        if (status != MILLRACE_OK || match.compiled == NULL)
            return status;
        type = pb_schema_find_indexed(match.compiled, match.indexes, match.index_count);
        shapes = match.bound;
    } else {
        shapes = pb_shapes_new(protobuf->schema, protobuf->workspace);
    }
    if (type == NULL)
        return MILLRACE_OK;
    if (shapes == NULL || !pb_shapes_make(shapes, type))
        return millrace_fail_memory(error);
    *shape = shapes->by_message[type->index];
    return MILLRACE_OK;
}

static const void *
protobuf_extension(const void *self, const char *id)
{
    static const struct millrace_checkup checkup = {.examine = protobuf_examine};
    static const struct millrace_topic_schema schema = {protobuf_find_schema};

    (void)self;
    if (strcmp(id, MILLRACE_EXTENSION_CHECKUP) == 0)
        return &checkup;
    return strcmp(id, MILLRACE_EXTENSION_TOPIC_SCHEMA) == 0 ? &schema : NULL;
}

MILLRACE_CONVERTER(.name = "protobuf", .summary = "Decode Protocol Buffers",
                   .instance_size = sizeof(struct protobuf), .options = protobuf_options,
                   .check = protobuf_check, .open = protobuf_open, .close = protobuf_close,
                   .resolve = protobuf_resolve, .extension = protobuf_extension,
                   .convert = protobuf_convert);
