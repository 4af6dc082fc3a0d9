/* Opening a pipeline's plugins outside a pipeline, and passing messages through them.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect/inspection.h"

#include "log/log.h"

#include <millrace/clock.h>
#include <millrace/extension/design.h>
#include <millrace/extension/embedded-schemas.h>
#include <millrace/extension/preview.h>
#include <millrace/extension/topic-schema.h>

#include <inttypes.h>
#include <poll.h>

#define PREFETCH_LIMIT ((size_t)8 << 20)
#define WORKSPACE_LIMIT ((size_t)32 << 20)
/* Long enough for a registry to be asked twice about an id that it does not know. */
#define PATIENCE_MS 5000
#define PAUSE_MS 200

/* What a plugin warns of would be in the log of a run, so it belongs among the findings. */
static void
log_as_finding(const struct millrace_host *host, enum millrace_level level, bool once,
               const char *text)
{
    if (level >= MILLRACE_WARNING)
        findings_add(host->context, MILLRACE_VERDICT_WARNING, "log", "%s", text);
    else
        log_for_host(host, MILLRACE_DEBUG, once, text);
}

static bool
examine(struct inspection *inspection, const struct plugin_config *config,
        const struct instance *instance)
{
    const struct millrace_checkup *const checkup =
        config->plugin != NULL ? plugin_config_extension(config, MILLRACE_EXTENSION_CHECKUP) : NULL;

    return checkup == NULL || checkup->examine(instance->self, &inspection->findings.port);
}

static bool
can_be_asked(const struct plugin_config *sink)
{
    return plugin_config_extension(sink, MILLRACE_EXTENSION_CHECKUP) != NULL ||
           plugin_config_extension(sink, MILLRACE_EXTENSION_PREVIEW) != NULL ||
           plugin_config_extension(sink, MILLRACE_EXTENSION_DESIGN) != NULL;
}

static void
open_chain(struct inspection *inspection)
{
    static const struct millrace_plugin no_sink = {.kind = MILLRACE_KIND_SINK, .name = "none"};
    const struct pipeline_config *const config = inspection->config;
    struct pipeline_config opened = *config;
    struct millrace_host host = inspection->source_host;
    struct millrace_error error;

    host.log = log_as_finding;
    host.context = &inspection->findings;
    if (!can_be_asked(&config->sink))
        opened.sink = (struct plugin_config){.plugin = &no_sink};
    if (chain_open(&inspection->chain, &opened, &host, WORKSPACE_LIMIT, &error) != MILLRACE_OK) {
        findings_add(&inspection->findings, MILLRACE_VERDICT_FAULT, "plugins", "%s", error.message);
        chain_close(&inspection->chain);
        return;
    }

    const bool key_works = examine(inspection, &config->key, &inspection->chain.key);
    inspection->converters_work =
        examine(inspection, &config->value, &inspection->chain.value) && key_works;
    for (size_t i = 0; i < config->transform_count; i++) {
        if (!examine(inspection, &config->transforms[i], &inspection->chain.transforms[i]))
            inspection->converters_work = false;
    }
}

void
inspection_open(struct inspection *inspection, const struct pipeline_config *config)
{
    struct millrace_error error;

    *inspection = (struct inspection){.config = config};
    inspection->source_host = (struct millrace_host){
        .pipeline = config->name,
        .workers = (uint32_t)config->workers,
        .delivery = (enum millrace_delivery)config->delivery,
        .dead_letter_topic = config->dead_letter_topic,
        .prefetch_limit = PREFETCH_LIMIT,
        .log = log_for_host,
        .max_message_size = (size_t)config->max_message_size,
        .embedded_schemas =
            plugin_config_extension(&config->source, MILLRACE_EXTENSION_EMBEDDED_SCHEMAS) != NULL,
        .read_only = true,
    };
    findings_open(&inspection->findings);
    if (instance_open(&inspection->source, &config->source, &inspection->source_host, &error) ==
        MILLRACE_OK)
        inspection->source_works = examine(inspection, &config->source, &inspection->source);
    else
        findings_add(&inspection->findings, MILLRACE_VERDICT_FAULT, "source", "%s", error.message);
    open_chain(inspection);
}

void
inspection_examine_sink(struct inspection *inspection)
{
    inspection->sink_works =
        inspection->chain.sink.plugin == inspection->config->sink.plugin &&
        examine(inspection, &inspection->config->sink, &inspection->chain.sink);
}

void
inspection_close(struct inspection *inspection)
{
    chain_close(&inspection->chain);
    instance_close(&inspection->source);
    findings_close(&inspection->findings);
    millrace_arena_release(&inspection->arena);
}

/* Whether to make the offer again, after it was answered with `status`. */
static bool
see_to(struct objection *objection, int64_t deadline_ms, enum millrace_status *status)
{
    if (*status != MILLRACE_PENDING)
        return false;
    for (;;) {
        *status = instance_resolve(objection->instance, &objection->error);
        if (*status != MILLRACE_TRANSIENT || millrace_steady_ms() >= deadline_ms)
            return *status == MILLRACE_OK;
        (void)poll(NULL, 0, PAUSE_MS);
    }
}

enum millrace_status
inspection_prepare(struct inspection *inspection, const struct millrace_message *message,
                   struct outcome *outcome, struct objection *objection)
{
    const int64_t deadline_ms = millrace_steady_ms() + PATIENCE_MS;
    const int64_t limit = inspection->config->max_message_size;
    enum millrace_status status = MILLRACE_OK;

    *outcome = (struct outcome){0};
    objection->stage = STAGE_VALUE;
    if (message->key.length + message->value.length > (size_t)limit)
        return millrace_fail(&objection->error, MILLRACE_BAD_RECORD,
                             "the message is longer than max_message_size, %" PRId64
                             " bytes; raise that limit",
                             limit);
    do {
        millrace_workspace_recycle(inspection->chain.host.workspace);
        status = chain_prepare(&inspection->chain, message, outcome, objection);
    } while (see_to(objection, deadline_ms, &status));
    return status;
}

enum millrace_status
inspection_append(struct inspection *inspection, void *batch, const struct millrace_record *records,
                  struct objection *objection)
{
    const struct instance *const sink = &inspection->chain.sink;
    const int64_t deadline_ms = millrace_steady_ms() + PATIENCE_MS;
    enum millrace_status status = MILLRACE_OK;
    size_t bytes = 0;

    objection->stage = STAGE_SINK;
    objection->instance = sink;
    do
        status = sink->plugin->sink->append(sink->self, batch, records, &bytes, &objection->error);
    while (see_to(objection, deadline_ms, &status));
    return status;
}

/* A converter whose instance is the one value that it ever gives. */
static enum millrace_status
convert_to_self(void *self, const struct millrace_payload *payload,
                struct millrace_decoded *decoded, struct millrace_error *error)
{
    (void)payload;
    (void)error;
    *decoded = (struct millrace_decoded){self, 1};
    return MILLRACE_OK;
}

static const struct millrace_shape *
find_declared_shape(struct inspection *inspection, const char *topic)
{
    const struct millrace_topic_schema *const schemas =
        plugin_config_extension(&inspection->config->value, MILLRACE_EXTENSION_TOPIC_SCHEMA);
    const struct millrace_shape *shape = NULL;
    struct millrace_error error;

    if (schemas == NULL || !inspection->converters_work ||
        schemas->find(inspection->chain.value.self, topic, &shape, &error) == MILLRACE_OK)
        return shape;
    findings_add(&inspection->findings, MILLRACE_VERDICT_WARNING, "schema", "topic %s: %s", topic,
                 error.message);
    return NULL;
}

const struct millrace_record *
inspection_imagine(struct inspection *inspection, const char *topic, bool *declared)
{
    static const struct millrace_plugin stand_in = {.name = "none", .convert = convert_to_self};
    struct millrace_workspace *const workspace = inspection->chain.host.workspace;
    struct chain chain = inspection->chain;
    struct millrace_value blank;
    struct objection objection;
    struct outcome outcome;

    millrace_workspace_recycle(workspace);

    const struct millrace_shape *shape = find_declared_shape(inspection, topic);
    *declared = shape != NULL;
    if (shape == NULL)
        shape = millrace_shape_intern(workspace, NULL, &(struct millrace_field){0}, 0);

    struct millrace_message *const message =
        millrace_arena_alloc(&workspace->scratch, sizeof *message);
    if (shape == NULL || message == NULL || !millrace_struct_make(workspace, shape, &blank)) {
        findings_expect(&inspection->findings, false);
        return NULL;
    }
    *message = (struct millrace_message){
        .origin = {topic, 0, 0}, .timestamp_ms = millrace_wall_ms(), .value = {"", 0}};
    chain.value = (struct instance){&stand_in, &blank};
    return chain_prepare(&chain, message, &outcome, &objection) == MILLRACE_OK ? outcome.records
                                                                               : NULL;
}

void
inspection_blame(struct inspection *inspection, enum millrace_verdict verdict, const char *preamble,
                 const struct millrace_origin *origin, const struct millrace_error *error)
{
    findings_add(&inspection->findings, verdict, "records",
                 "%s %s:%" PRId32 ":%" PRId64 ": %s%s%s%s", preamble, origin->topic,
                 origin->partition, origin->offset, error->field,
                 error->field[0] != '\0' ? ": " : "", error->message,
                 strstr(error->message, "; ") == NULL
                     ? "; mend the table, the pipeline or the producer, or set such messages "
                       "aside as dead letters"
                     : "");
}
