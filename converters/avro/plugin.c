/* The avro converter. A datum's schema comes with its message, from a registry, or from a file.
 * SPDX-License-Identifier: Apache-2.0 */
#include "plan.h"

#include "schema-file.h"

#include <millrace/buffer.h>
#include <millrace/extension/embedded-schemas.h>
#include <millrace/extension/topic-schema.h>
#include <millrace/plugin.h>
#include <millrace/transform.h>

#define LARGEST_SCHEMA_FILE_MIB 16

/* A schema that is not the registry client's to keep. */
struct own_schema {
    struct schema *schema;
    const struct plan *plan;
    uint64_t generation; /* of the plan */
};

struct avro_converter {
    struct registry_options registry;
    const char *schema_file;
    int64_t max_depth;
    int64_t max_fields;
    int64_t max_empty_values;

    const struct millrace_host *host;
    struct registry_client *client;
    struct own_schema from_file;
    struct own_schema embedded;
    struct millrace_buffer embedded_text;
};

static const struct millrace_option avro_options[] = {
    REGISTRY_OPTION_ROWS(struct avro_converter, false),
    MILLRACE_OPTION_STRING(struct avro_converter, schema_file,
                           .help = "The writer's schema (.avsc), for datums without a schema id."),
    MILLRACE_OPTION_INTEGER(struct avro_converter, max_depth, .fallback = "128", .minimum = 1,
                            .maximum = 1000, .help = "How deep records, arrays and maps may nest."),
    MILLRACE_OPTION_INTEGER(struct avro_converter, max_fields, .fallback = "10000", .minimum = 1,
                            .maximum = 1000000, .help = "How many fields one record may have."),
    MILLRACE_OPTION_INTEGER(struct avro_converter, max_empty_values, .fallback = "100000",
                            .maximum = 100000000,
                            .help = "How many values a message may have beyond four for each of "
                                    "its bytes. Nulls and records take no bytes."),
    MILLRACE_OPTION_END,
};

static enum millrace_status
load_schema_file(const struct avro_converter *converter, struct schema **schema,
                 struct millrace_error *error)
{
    const char *const path = converter->schema_file;
    struct millrace_buffer text = {0};
    const int cause = schema_file_read(path, (size_t)LARGEST_SCHEMA_FILE_MIB << 20, &text);
    enum millrace_status status = MILLRACE_OK;

    if (cause != 0)
        status = millrace_fail_option(error, "schema_file",
                                      "cannot read %s: %s; name an .avsc file of up to %d MiB "
                                      "that this user may read",
                                      path, strerror(cause), LARGEST_SCHEMA_FILE_MIB);
    else
        status = schema_compile_text(millrace_buffer_text(&text), (uint32_t)converter->max_fields,
                                     schema, error);
    if (cause == 0 && schema_is_refused(status))
        status = millrace_fail_option(error, "schema_file", "%s is %s", path, error->message);
    millrace_buffer_release(&text);
    return status;
}

static enum millrace_status
avro_check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    const struct avro_converter *const converter = self;
    const bool has_registry = converter->registry.urls.count > 0;
    struct schema *schema = NULL;

    if (has_registry && converter->schema_file != NULL)
        return millrace_fail_option(error, "schema_file",
                                    "registry and schema_file exclude each other; keep registry "
                                    "if messages carry a schema id, and else schema_file");
    if (!has_registry && converter->schema_file == NULL && !host->embedded_schemas)
        return millrace_fail_option(error, "plugin",
                                    "avro needs the writer's schema; write registry = \"URL\", or "
                                    "schema_file = \"FILE.avsc\" for bare datums");

    enum millrace_status status = registry_check(&converter->registry, error);
    if (status == MILLRACE_OK && converter->schema_file != NULL)
        status = load_schema_file(converter, &schema, error);
    schema_free(schema);
    return status;
}

/* The registry has accepted the schema, so if we cannot, that is no fault of the messages. */
static enum millrace_status
compile_registered(void *context, const struct registry_schema *source, void **compiled,
                   struct millrace_error *error)
{
    const struct avro_converter *const converter = context;
    struct schema *schema = NULL;
    const enum millrace_status status =
        schema_compile(source, (uint32_t)converter->max_fields, &schema, error);

    *compiled = schema;
    return status == MILLRACE_INVALID ? MILLRACE_BLOCKED : status;
}

static enum millrace_status
bind_registered(void *context, void *compiled, void **bound, struct millrace_error *error)
{
    const struct avro_converter *const converter = context;

    *bound = plan_make(compiled, converter->host->workspace);
    return *bound != NULL ? MILLRACE_OK : millrace_fail_memory(error);
}

static void
release_registered(void *compiled)
{
    schema_free(compiled);
}

static enum millrace_status
avro_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    static const struct registry_format format = {
        .type = REGISTRY_AVRO,
        .compile = compile_registered,
        .bind = bind_registered,
        .release = release_registered,
    };
    struct avro_converter *const converter = self;

    converter->host = host;
    if (converter->schema_file != NULL)
        return load_schema_file(converter, &converter->from_file.schema, error);
    if (converter->registry.urls.count == 0)
        return MILLRACE_OK;
    return registry_open(&converter->registry, &format, converter, host, &converter->client, error);
}

static void
avro_close(void *self)
{
    struct avro_converter *const converter = self;

    registry_close(converter->client);
    schema_free(converter->from_file.schema);
    schema_free(converter->embedded.schema);
    millrace_buffer_release(&converter->embedded_text);
}

static enum millrace_status
avro_resolve(void *self, struct millrace_error *error)
{
    const struct avro_converter *const converter = self;

    return registry_resolve(converter->client, error);
}

static enum millrace_status
decode(const struct avro_converter *converter, const struct plan *plan, const struct datum *datum,
       struct millrace_decoded *decoded, struct millrace_error *error)
{
    struct millrace_arena *const scratch = &converter->host->workspace->scratch;
    struct millrace_value *const value = millrace_arena_alloc(scratch, sizeof *value);
    const struct datum_limits limits = {(uint32_t)converter->max_depth,
                                        (uint32_t)converter->max_empty_values};

    if (value == NULL)
        return millrace_fail_memory(error);

    const enum millrace_status status = plan_decode(plan, datum, limits, scratch, value, error);
    if (status != MILLRACE_OK)
        return status;
    /* A topic with several kinds of event has their union as its schema. */
    *decoded = (struct millrace_decoded){
        value->type == MILLRACE_TYPE_UNION ? &value->as.choice->value : value, 1};
    return MILLRACE_OK;
}

/* Ends the decoder's error, which says what it found, with what that may mean. */
static void
suggest(struct millrace_error *error, const char *question, const char *subject)
{
    millrace_error_reword(error, "%s; %s%s?", error->message, question, subject);
}

static enum millrace_status
convert_registered(const struct avro_converter *converter, const struct millrace_payload *payload,
                   struct millrace_decoded *decoded, struct millrace_error *error)
{
    struct registry_match match;
    enum millrace_status status = registry_find(converter->client, payload, &match, error);

    if (status != MILLRACE_OK)
        return status;

    const struct plan *const plan = match.bound;
    const struct datum datum = {
        .node = plan->root,
        .bytes = match.body,
        .offset = payload->bytes.length - match.body.length,
        .unframed = plan->root->base == STEP_BYTES,
    };
    status = decode(converter, plan, &datum, decoded, error);
    if (status == MILLRACE_BAD_RECORD)
        suggest(error, "is it whole, and written with ", match.label);
    return status;
}

static enum millrace_status
convert_bare(const struct avro_converter *converter, struct own_schema *own,
             struct millrace_text bytes, struct millrace_decoded *decoded,
             struct millrace_error *error)
{
    struct millrace_workspace *const workspace = converter->host->workspace;

    if (own->generation != workspace->generation) {
        own->plan = plan_make(own->schema, workspace);
        if (own->plan == NULL)
            return millrace_fail_memory(error);
        own->generation = workspace->generation;
    }
    return decode(converter, own->plan, &(struct datum){.node = own->plan->root, .bytes = bytes},
                  decoded, error);
}

static void
suggest_for_bare(struct millrace_error *error, struct millrace_text bytes, const char *schema_file)
{
    static const struct {
        struct millrace_text start;
        const char *question;
    } signs[] = {
        {{"\0\0", 2}, "it starts like a registry prefix, so should the converter have `registry`"},
        {{"{\"", 2}, "it starts with `{`, so is this topic JSON"},
        {{"Obj\1", 4}, "it starts like a container file, so should the file source read it"},
        {{"\xc3\x01", 2}, "is it in Avro's single-object encoding, and not a bare datum"},
    };

    for (size_t i = 0; i < MILLRACE_COUNT(signs); i++) {
        if (millrace_text_starts_with(bytes, signs[i].start)) {
            suggest(error, signs[i].question, "");
            return;
        }
    }
    suggest(error, "is it whole, and written with ", schema_file);
}

static enum millrace_status
adopt_embedded(struct avro_converter *converter, struct millrace_text text,
               struct millrace_error *error)
{
    struct own_schema *const own = &converter->embedded;

    if (own->schema != NULL &&
        millrace_text_equal(text, millrace_buffer_text(&converter->embedded_text)))
        return MILLRACE_OK;
    schema_free(own->schema);
    *own = (struct own_schema){0};
    converter->embedded_text.length = 0;
    if (!millrace_buffer_append(&converter->embedded_text, text.data, text.length))
        return millrace_fail_memory(error);

    const enum millrace_status status =
        schema_compile_text(text, (uint32_t)converter->max_fields, &own->schema, error);
    if (schema_is_refused(status))
        return millrace_fail(error, MILLRACE_FAILED, "the input's schema is %s", error->message);
    return status;
}

/* Leaves `text` alone if the message has no schema. False if memory has run out. */
static bool
find_embedded(const struct avro_converter *converter, const struct millrace_message *message,
              struct millrace_text *text)
{
    struct millrace_headers headers;

    if (!millrace_message_headers(message, &converter->host->workspace->scratch, &headers))
        return false;

    const struct millrace_header *const header =
        millrace_headers_find(headers, millrace_text_of(MILLRACE_AVRO_SCHEMA_HEADER));
    if (header != NULL)
        *text = header->value;
    return true;
}

static enum millrace_status
avro_convert(void *self, const struct millrace_payload *payload, struct millrace_decoded *decoded,
             struct millrace_error *error)
{
    struct avro_converter *const converter = self;
    struct millrace_text embedded = {0};
    enum millrace_status status = MILLRACE_OK;

    if (converter->host->embedded_schemas && !payload->is_key &&
        !find_embedded(converter, payload->message, &embedded))
        return millrace_fail_memory(error);
    if (embedded.data != NULL) {
        status = adopt_embedded(converter, embedded, error);
        if (status != MILLRACE_OK)
            return status;
        return convert_bare(converter, &converter->embedded, payload->bytes, decoded, error);
    }
    if (converter->client != NULL)
        return convert_registered(converter, payload, decoded, error);
    if (converter->from_file.schema == NULL)
        return millrace_fail(error, MILLRACE_FAILED,
                             "the input is not an Avro container file, which starts with `Obj` and "
                             "holds its schema; choose the converter that fits it");

    status = convert_bare(converter, &converter->from_file, payload->bytes, decoded, error);
    if (status == MILLRACE_BAD_RECORD)
        suggest_for_bare(error, payload->bytes, converter->schema_file);
    return status;
}

static bool
avro_examine(void *self, const struct millrace_findings *findings)
{
    const struct avro_converter *const converter = self;

    return registry_examine(converter->client, findings);
}

static enum millrace_status
avro_find_schema(void *self, const char *topic, const struct millrace_shape **shape,
                 struct millrace_error *error)
{
    const struct avro_converter *const converter = self;
    const struct plan *plan = NULL;

    if (converter->client != NULL) {
        struct registry_match match;
        const enum millrace_status status =
            registry_find_latest(converter->client, topic, &match, error);

        if (status != MILLRACE_OK)
            return status;
        plan = match.bound;
    } else if (converter->from_file.schema != NULL) {
        plan = plan_make(converter->from_file.schema, converter->host->workspace);
        if (plan == NULL)
            return millrace_fail_memory(error);
    }
    *shape = plan != NULL ? plan->declared[plan->root->index].shape : NULL;
    return MILLRACE_OK;
}

static const void *
avro_extension(const void *self, const char *id)
{
    static const struct millrace_checkup checkup = {.examine = avro_examine};
    static const struct millrace_topic_schema schema = {avro_find_schema};

    (void)self;
    if (strcmp(id, MILLRACE_EXTENSION_CHECKUP) == 0)
        return &checkup;
    return strcmp(id, MILLRACE_EXTENSION_TOPIC_SCHEMA) == 0 ? &schema : NULL;
}

MILLRACE_CONVERTER(.name = "avro", .summary = "Decode Avro",
                   .instance_size = sizeof(struct avro_converter), .options = avro_options,
                   .check = avro_check, .open = avro_open, .close = avro_close,
                   .resolve = avro_resolve, .extension = avro_extension, .convert = avro_convert);
