/* A pipeline's own settings, its stages, and what they demand of each other.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/pipeline.h"

#include "config/bind.h"
#include "config/routing.h"
#include "config/stage.h"
#include "log/log.h"

#include <millrace/extension/dead-letters.h>
#include <millrace/extension/deduplication.h>
#include <millrace/extension/embedded-schemas.h>
#include <millrace/extension/marks.h>
#include <millrace/extension/reread.h>
#include <millrace/extension/router.h>
#include <millrace/extension/state.h>
#include <millrace/extension/text-values.h>

#define GIB (INT64_C(1) << 30)
#define DAY_MS INT64_C(86400000)
#define LONGEST_NAME 200

/* Each in the order of its enumeration. */
static const char *const deliveries[] = {"auto", "exactly-once", "at-least-once", NULL};
static const char *const tolerances[] = {"none", "all", NULL};
static const char *const expired_windows[] = {"replay", "stop", NULL};
static const char *const ledgers[] = {"offsets", "keepermap", NULL};
static const char *const state_mismatches[] = {"stop", "skip", NULL};

static const struct millrace_option pipeline_options[] = {
    MILLRACE_OPTION_STRING(struct pipeline_config, name, .required = true),
    MILLRACE_OPTION_INTEGER(struct pipeline_config, workers, .fallback = "1", .minimum = 1,
                            .maximum = MOST_WORKERS),
    MILLRACE_OPTION_SIZE(struct pipeline_config, max_message_size, .fallback = "64MiB",
                         .minimum = 1, .maximum = GIB),
    MILLRACE_OPTION_CHOICE(struct pipeline_config, delivery, .choices = deliveries),
    MILLRACE_OPTION_BOOL(struct pipeline_config, delivery_warning, .fallback = "true"),
    MILLRACE_OPTION_CHOICE(struct pipeline_config, ledger, .choices = ledgers),
    MILLRACE_OPTION_CHOICE(struct pipeline_config, state_mismatch, .choices = state_mismatches),
    MILLRACE_OPTION_CHOICE(struct pipeline_config, expired_window, .choices = expired_windows),
    MILLRACE_OPTION_END,
};

static const char *const pipeline_parts[] = {"source", "key",    "value",  "transforms",
                                             "sink",   "buffer", "errors", NULL};

static const struct millrace_option buffer_options[] = {
    MILLRACE_OPTION_INTEGER(struct buffer_limits, rows, .fallback = "1000000", .minimum = 1),
    MILLRACE_OPTION_SIZE(struct buffer_limits, size, .fallback = "32MiB", .minimum = 1),
    MILLRACE_OPTION_DURATION(struct buffer_limits, time, .fallback = "1s", .minimum = 1,
                             .maximum = 7 * DAY_MS),
    MILLRACE_OPTION_DURATION(struct buffer_limits, quiet, .maximum = 7 * DAY_MS),
    MILLRACE_OPTION_END,
};

static const struct millrace_option error_options[] = {
    MILLRACE_OPTION_CHOICE(struct pipeline_config, tolerance, .choices = tolerances),
    MILLRACE_OPTION_STRING(struct pipeline_config, dead_letter_topic, .required = false),
    MILLRACE_OPTION_END,
};

/* For a group that may be left out. Its key is the binding's owner. */
static void
bind_part(struct loading *loading, const struct node *pipeline, struct binding *binding)
{
    const char *const key = binding->owner;
    const struct node absent = {.kind = NODE_GROUP, .place = pipeline->place, .key = key};
    const struct node *const group = node_find(pipeline, key);

    bind_group(loading, group != NULL ? group : &absent, binding);
}

static struct place
dead_letter_place(const struct node *group)
{
    return node_place(node_find(group, "errors"), "dead_letter_topic");
}

static bool
bind_own_settings(struct loading *loading, const struct node *group,
                  struct pipeline_config *pipeline, const struct secret **secrets)
{
    const size_t problems_before = loading->problems;
    struct binding own = {"a pipeline", pipeline_options, pipeline_parts, pipeline, NULL};
    struct binding buffer = {"buffer", buffer_options, NULL, &pipeline->buffer, NULL};
    struct binding errors = {"errors", error_options, NULL, pipeline, NULL};

    bind_group(loading, group, &own);
    bind_part(loading, group, &buffer);
    errors.secrets = own.secrets;
    bind_part(loading, group, &errors);
    *secrets = errors.secrets;
    if (loading->problems > problems_before)
        return false;

    if (strlen(pipeline->name) > LONGEST_NAME)
        return complain(loading, node_place(group, "name"),
                        "name is too long; write at most %d bytes", LONGEST_NAME);
    if (pipeline->dead_letter_topic == NULL)
        return true;
    if (pipeline->dead_letter_topic[0] == '\0')
        return complain(loading, dead_letter_place(group),
                        "dead_letter_topic is empty; name a topic, or remove the setting");
    if (pipeline->tolerance == TOLERANCE_NONE)
        return complain(loading, dead_letter_place(group),
                        "dead_letter_topic would never be used, since the first bad record stops "
                        "the pipeline; add tolerance = \"all\"; beside it");
    return true;
}

static void
build_transforms(struct loading *loading, struct stage_context context,
                 struct pipeline_config *pipeline)
{
    size_t count = 0;
    const struct node *const items = node_items(node_find(context.pipeline, "transforms"), &count);
    struct plugin_config *const stages =
        millrace_arena_array(loading->arena, count, sizeof *stages);

    if (stages == NULL) {
        complain_of_memory(loading, context.pipeline->place);
        return;
    }
    for (size_t i = 0; i < count; i++)
        stage_build(loading, &items[i], MILLRACE_KIND_TRANSFORM, context, &stages[i]);
    pipeline->transforms = stages;
    pipeline->transform_count = count;
}

static bool
offers(const struct plugin_config *stage, const char *id)
{
    return plugin_config_extension(stage, id) != NULL;
}

static void
build_stages(struct loading *loading, struct stage_context context, struct millrace_host *host,
             struct pipeline_config *pipeline)
{
    const struct {
        const char *key;
        enum millrace_kind kind;
        struct plugin_config *stage;
        const char *example; /* NULL if it may be left out */
    } stages[] = {
        {"source", MILLRACE_KIND_SOURCE, &pipeline->source, "\"kafka\"; ..."},
        {"key", MILLRACE_KIND_CONVERTER, &pipeline->key, NULL},
        {"value", MILLRACE_KIND_CONVERTER, &pipeline->value, "\"json\";"},
        {"sink", MILLRACE_KIND_SINK, &pipeline->sink, "\"clickhouse\"; ..."},
    };

    for (size_t i = 0; i < MILLRACE_COUNT(stages); i++) {
        const struct node *const node = node_find(context.pipeline, stages[i].key);

        if (node != NULL)
            stage_build(loading, node, stages[i].kind, context, stages[i].stage);
        else if (stages[i].example != NULL && context.host != NULL)
            complain(loading, context.pipeline->place,
                     "a pipeline needs a %s; add %s = { plugin = %s };", stages[i].key,
                     stages[i].key, stages[i].example);
        if (stages[i].kind == MILLRACE_KIND_SOURCE && pipeline->source.plugin != NULL)
            host->embedded_schemas = offers(&pipeline->source, MILLRACE_EXTENSION_EMBEDDED_SCHEMAS);
    }
    build_transforms(loading, context, pipeline);
}

static void
check_abilities(struct loading *loading, const struct node *group,
                const struct pipeline_config *pipeline)
{
    const struct plugin_config *const source = &pipeline->source;
    const bool exactly_once = pipeline->delivery == MILLRACE_DELIVERY_EXACTLY_ONCE;

    if (exactly_once &&
        !(offers(source, MILLRACE_EXTENSION_MARKS) && offers(source, MILLRACE_EXTENSION_REREAD)))
        complain(loading, node_place(group, "delivery"),
                 "exactly-once needs a source that can mark and reread a batch, which the %s "
                 "source cannot; write delivery = \"at-least-once\"",
                 source->plugin->name);
    if (exactly_once && !offers(&pipeline->sink, MILLRACE_EXTENSION_DEDUPLICATION))
        complain(loading, node_place(group, "delivery"),
                 "exactly-once needs a sink that drops a repeated batch, which the %s sink does "
                 "not; write delivery = \"at-least-once\"",
                 pipeline->sink.plugin->name);
    if (offers(&pipeline->sink, MILLRACE_EXTENSION_TEXT_VALUES) && pipeline->transform_count == 0 &&
        !offers(&pipeline->value, MILLRACE_EXTENSION_TEXT_VALUES))
        complain(loading, node_place(node_find(group, "sink"), "insert_format"),
                 "the sink takes only text, and the %s converter decodes it; use the string "
                 "converter, or remove insert_format",
                 pipeline->value.plugin->name);
    if (pipeline->dead_letter_topic != NULL && !offers(source, MILLRACE_EXTENSION_DEAD_LETTERS))
        complain(loading, dead_letter_place(group),
                 "the %s source cannot keep dead letters; remove dead_letter_topic, and bad "
                 "records will be counted and skipped",
                 source->plugin->name);
}

static bool
routes_by_record(const struct plugin_config *transform)
{
    const struct millrace_router *const router =
        plugin_config_extension(transform, MILLRACE_EXTENSION_ROUTER);
    const struct predicate *const when = transform->when;

    return router != NULL && (!router->by_name ||
                              (when != NULL && (when->has_header != NULL || when->asks_tombstone)));
}

static void
check_keepermap(struct loading *loading, const struct node *group,
                const struct pipeline_config *pipeline)
{
    const struct place place = node_place(group, "ledger");
    const struct plugin_config *const source = &pipeline->source;

    if (pipeline->delivery == MILLRACE_DELIVERY_AT_LEAST_ONCE)
        complain(loading, place,
                 "the keepermap ledger is for exactly-once, but delivery is \"at-least-once\"; "
                 "remove one of the two settings");
    if (!offers(source, MILLRACE_EXTENSION_MARKS) || !offers(source, MILLRACE_EXTENSION_REREAD))
        complain(loading, place,
                 "the keepermap ledger needs a source that can mark and reread a batch, which the "
                 "%s source cannot; remove ledger",
                 source->plugin->name);
    if (!offers(&pipeline->sink, MILLRACE_EXTENSION_STATE) ||
        !offers(&pipeline->sink, MILLRACE_EXTENSION_DEDUPLICATION))
        complain(loading, place,
                 "the keepermap ledger needs a sink that keeps state, which the %s sink does not; "
                 "remove ledger",
                 pipeline->sink.plugin->name);
    for (size_t i = 0; i < pipeline->transform_count; i++) {
        if (routes_by_record(&pipeline->transforms[i]))
            complain(loading, place,
                     "the keepermap ledger needs one name for each topic, but transform %zu (%s) "
                     "routes record by record; set ledger = \"offsets\" (exactlyOnce=false), which "
                     "is exactly-once with any routing",
                     i + 1, pipeline->transforms[i].plugin->name);
    }
}

bool
pipeline_config_build(struct loading *loading, const struct node *group,
                      struct pipeline_config *pipeline)
{
    const size_t problems_before = loading->problems;
    const struct secret *secrets = NULL;
    const bool sound = bind_own_settings(loading, group, pipeline, &secrets);
    struct millrace_host host = {
        .pipeline = pipeline->name,
        .workers = (uint32_t)pipeline->workers,
        .delivery = (enum millrace_delivery)pipeline->delivery,
        .dead_letter_topic = pipeline->dead_letter_topic,
        .log = log_for_host,
    };

    pipeline->path = group->place.path;
    pipeline->written = group;
    pipeline->original = group->original;
    build_stages(loading, (struct stage_context){group, sound ? &host : NULL, secrets}, &host,
                 pipeline);
    if (loading->problems > problems_before)
        return false;
    check_abilities(loading, group, pipeline);
    if (pipeline->ledger == LEDGER_KEEPERMAP)
        check_keepermap(loading, group, pipeline);
    if (!routing_hash_set(pipeline, loading->arena))
        complain_of_memory(loading, group->place);
    return loading->problems == problems_before;
}
