/* A connector's pipeline as a whole: its name, errors, delivery and buffer.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/translation.h"

#include "connect/keys.h"

#include <fnmatch.h>
#include <inttypes.h>

#define DAY_MS INT64_C(86400000)

/* The Java connector would hold the last rows for ever. */
#define WAIT_FOR_A_COUNT "10s"
/* It stores what a poll returns at once, so the rows of a quiet topic must not wait for more. */
#define QUIET_AFTER "10ms"

void
put_duration(struct translation *translation, struct node *group, const char *key,
             const struct setting *setting, const char *unit)
{
    const int64_t day = strcmp(unit, "s") == 0 ? DAY_MS / 1000 : DAY_MS;
    const int64_t count = setting_number(translation->loading, setting, 0, INT64_MAX, 0);

    if (count > 0)
        put(translation, group, key, setting,
            draft_printf(translation->draft, "%" PRId64 "%s", count < day ? count : day, unit));
}

bool
split_pair(const struct setting *setting, struct millrace_text item, struct millrace_text *name,
           struct millrace_text *value)
{
    const char *const equals = memchr(item.data, '=', item.length);

    if (equals != NULL) {
        const size_t length = (size_t)(equals - item.data);

        *name = trimmed((struct millrace_text){item.data, length});
        *value = trimmed((struct millrace_text){equals + 1, item.length - length - 1});
        if (name->length > 0 && value->length > 0)
            return true;
    }
    remark(MILLRACE_WARNING, setting,
           "has an item at character %td that is not NAME=VALUE; it is ignored, as in Connect",
           item.data - setting->value + 1);
    return false;
}

static void
check_kind(struct translation *translation)
{
    const struct setting *const class = take(translation, "connector.class");
    const struct setting *const state = take(translation, "initial_state");
    const struct place absent = {translation->draft->place.path, 0, "connector.class"};

    if (class != NULL && strchr("\"'", setting_text(class).data[0]) != NULL)
        complain(translation->loading, class->place,
                 "connector.class is in quotes, which properties take as part of a value; remove "
                 "them from every value");
    else if (!is_class(setting_text(class), CONNECT_SINK_CLASS) &&
             !setting_is(class, "ClickHouseSink"))
        complain(translation->loading, class != NULL ? class->place : absent,
                 "connector.class %s; write " CONNECT_SINK_CLASS
                 ", or give a worker's file with --worker",
                 class != NULL ? "names a connector that millrace does not replace" : "is missing");
    if (state != NULL && !setting_is(state, "RUNNING"))
        complain(translation->loading, state->place,
                 "a connector in a file starts running; remove its state, and pause it through "
                 "the REST API");
}

static void
translate_identity(struct translation *translation)
{
    const struct setting *const name = take(translation, "name");
    const struct setting *const tasks = take(translation, "tasks.max");
    int64_t workers = setting_number(translation->loading, tasks, 1, INT32_MAX, 1);

    if (name == NULL)
        complain(translation->loading, (struct place){translation->draft->place.path, 0, "name"},
                 "name is missing; give the connector the name that it had in Connect, which "
                 "decides its consumer group");
    draft_pass(translation->draft, &translation->pipeline, "name", name);
    if (workers > MOST_WORKERS) {
        workers = MOST_WORKERS;
        remark(MILLRACE_INFO, tasks, "is taken as %d, the most that one process runs",
               MOST_WORKERS);
    }
    if (tasks != NULL)
        put(translation, &translation->pipeline, "workers", tasks,
            draft_printf(translation->draft, "%" PRId64, workers));
}

static void
translate_errors(struct translation *translation)
{
    const struct setting *const tolerance = take(translation, "errors.tolerance");

    if (tolerance == NULL || setting_is(tolerance, "none"))
        return;

    const struct setting *const topic = take(translation, "errors.deadletterqueue.topic.name");
    draft_pass(translation->draft, &translation->pipeline, "errors.tolerance", tolerance);
    draft_pass(translation->draft, &translation->pipeline, "errors.dead_letter_topic", topic);
    translation->has_dead_letters = topic != NULL;
}

static void
translate_buffer(struct translation *translation)
{
    struct node *const pipeline = &translation->pipeline;
    const struct setting *const count = take(translation, "bufferCount");

    if (setting_number(translation->loading, count, 0, INT32_MAX, 0) == 0) {
        put(translation, pipeline, "buffer.quiet", NULL, QUIET_AFTER);
        return;
    }
    draft_pass(translation->draft, pipeline, "buffer.rows", count);
    put(translation, pipeline, "buffer.time", count, WAIT_FOR_A_COUNT);
    put_duration(translation, pipeline, "buffer.time", take(translation, "bufferFlushTime"), "ms");
}

/* None of these names a file, a library or a host. */
static bool
may_be_posted(const char *key)
{
    static const char *const harmless[] = {
        "buffer.*",        "delivery",       "delivery_warning",   "expired_window",
        "ledger",          "sink.table",     "sink.compression",   "sink.parallel_inserts",
        "sink.time_units", "sink.missing",   "sink.nulls",         "sink.ambiguous_epochs",
        "sink.evolve*",    "sink.debezium*", "sink.insert_format", "sink.unknown_table",
    };

    for (size_t i = 0; i < MILLRACE_COUNT(harmless); i++) {
        if (fnmatch(harmless[i], key, 0) == 0)
            return true;
    }
    return false;
}

static void
apply_native_settings(struct translation *translation)
{
    for (size_t i = 0; i < translation->connector.count; i++) {
        struct setting *const setting = &translation->connector.items[i];
        const char *const key = after_prefix(setting->key, "millrace.");

        if (key == NULL || setting->used)
            continue;
        setting->used = true;
        if (setting->posted && !may_be_posted(key))
            complain(translation->loading, setting->place,
                     "%.200s cannot be posted; put this connector in a file", setting->key);
        else
            draft_set_native(translation->draft, &translation->pipeline, key, setting);
    }
}

static bool
keep_original(struct translation *translation)
{
    const struct settings connector = translation->connector;
    struct millrace_pair *const pairs =
        millrace_arena_array(translation->loading->arena, connector.count, sizeof *pairs);

    for (size_t i = 0; pairs != NULL && i < connector.count; i++) {
        const struct setting *const setting = &connector.items[i];

        pairs[i] = (struct millrace_pair){
            setting->key, setting_is_secret(setting) ? CONFIG_MASK : setting->written};
    }
    translation->pipeline.original = (struct millrace_pairs){pairs, connector.count};
    return pairs != NULL;
}

/* The pipeline may outlive the worker, so even the places are copied. */
static bool
inherit(struct translation *translation)
{
    const struct connect_worker *const worker = translation->worker;
    struct draft *const draft = translation->draft;
    struct setting *const items =
        millrace_arena_array(translation->loading->arena, worker->settings.count, sizeof *items);
    const char *const path = draft_printf(draft, "%s", worker->path != NULL ? worker->path : "");

    for (size_t i = 0; items != NULL && i < worker->settings.count; i++) {
        items[i] = worker->settings.items[i];
        items[i].place.path = path;
        items[i].place.key = draft_printf(draft, "%s", items[i].key);
    }
    translation->inherited = (struct settings){items, worker->settings.count};
    return items != NULL;
}

struct node
translate_connector(struct draft *draft, const struct connect_worker *worker,
                    struct settings connector)
{
    struct translation translation = {
        .draft = draft,
        .loading = draft->loading,
        .worker = worker,
        .connector = connector,
        .pipeline = draft_group(draft),
    };
    const size_t problems_before = draft->loading->problems;

    if (!inherit(&translation) || !keep_original(&translation))
        complain_of_memory(draft->loading, draft->place);
    else
        check_kind(&translation);
    if (draft->loading->problems > problems_before)
        return translation.pipeline;

    translate_identity(&translation);
    translate_errors(&translation);
    translate_source(&translation);
    translate_value(&translation);
    translate_transforms(&translation);
    translate_key(&translation);
    translate_sink(&translation);
    translate_buffer(&translation);
    apply_native_settings(&translation);
    for (size_t i = 0; i < connector.count; i++) {
        if (!connector.items[i].used)
            key_account_for(draft->loading, connect_connector_keys, &connector.items[i],
                            connector.items[i].key);
    }
    return translation.pipeline;
}
