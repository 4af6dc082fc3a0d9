/* What the sink does with records: tables, formats, evolution, and the guarantee.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/stage.h"
#include "connect/translation.h"

static struct millrace_text
without_quotes(struct millrace_text text, const char *quotes)
{
    const bool quoted = text.length > 2 && strchr(quotes, text.data[0]) != NULL &&
                        text.data[text.length - 1] == text.data[0];

    return quoted ? (struct millrace_text){text.data + 1, text.length - 2} : text;
}

static void
add_pairs(struct translation *translation, struct node *sink, const char *native,
          const struct setting *setting, char separator)
{
    struct draft *const draft = translation->draft;
    struct millrace_text rest = setting_text(setting);
    struct node pairs = draft_list(draft);
    struct millrace_text name;
    struct millrace_text value;

    for (struct millrace_text item; next_item(&rest, separator, &item);) {
        if (split_pair(setting, item, &name, &value))
            draft_pair(draft, &pairs, draft_part(draft, setting, name),
                       draft_part(draft, setting, without_quotes(value, "`")));
    }
    draft_set(draft, sink, native, pairs);
}

/* The Java connector pastes these into SQL, so people quote them. */
static void
add_name(struct translation *translation, struct node *sink, const char *native, const char *key)
{
    const struct setting *const setting = take(translation, key);

    if (setting != NULL)
        draft_set(
            translation->draft, sink, native,
            draft_part(translation->draft, setting, without_quotes(setting_text(setting), "'\"`")));
}

/* Sets `native` to `word` if the key is true. */
static bool
switch_on(struct translation *translation, const char *key, struct node *group, const char *native,
          const char *word)
{
    const struct setting *const setting = take(translation, key);
    const bool on = setting_flag(translation->loading, setting, false);

    if (on)
        put(translation, group, native, setting, word);
    return on;
}

static void
add_routing(struct translation *translation, struct node *sink)
{
    add_pairs(translation, sink, "tables", take(translation, "topic2TableMap"), ',');
    if (take_flag(translation, "enableDbTopicSplit"))
        draft_pass(translation->draft, sink, "database_separator",
                   take(translation, "dbTopicSplitChar"));
    switch_on(translation, "suppressTableExistenceException", sink, "unknown_table", "skip");
}

static void
add_text_format(struct translation *translation, struct node *sink)
{
    const struct setting *const format = take(translation, "insertFormat");

    put(translation, sink, "insert_format", format,
        setting_is(format, "CSV")   ? "CSV"
        : setting_is(format, "TSV") ? "TSV"
                                    : "JSON");
}

static void
add_field_rules(struct translation *translation, struct node *sink)
{
    const bool unchecked = take_flag(translation, "bypassSchemaValidation");
    const bool as_json = take_flag(translation, "bypassRowBinary");

    put(translation, sink, "nulls", NULL, "default");
    put(translation, sink, "ambiguous_epochs", NULL, "store");
    add_pairs(translation, sink, "time_formats", take(translation, "dateTimeFormats"), ';');
    /* A delete has only the fields of the key. */
    if (switch_on(translation, "debeziumCDCEnabled", sink, "debezium", "true"))
        put(translation, sink, "debezium_numbering", NULL, "connect");
    else if (!unchecked && !as_json)
        put(translation, sink, "missing", NULL, "reject-typed");
    if (switch_on(translation, "auto.evolve", sink, "evolve", "true")) {
        put(translation, sink, "evolve_schemaless", NULL, "string");
        if (!take_flag(translation, "auto.evolve.struct.to.json"))
            put(translation, sink, "evolve_objects", NULL, "string");
        add_name(translation, sink, "evolve_cluster", "clusterName");
    }
}

static void
ignore_problem(void *context, const char *problem)
{
    (void)context;
    (void)problem;
}

static bool
sink_accepts(struct translation *translation, const struct node *sink,
             enum millrace_delivery delivery)
{
    struct loading trial = *translation->loading;
    struct millrace_host host = {.pipeline = "", .workers = 1, .delivery = delivery};
    const struct stage_context context = {.pipeline = &translation->pipeline, .host = &host};
    struct plugin_config stage;

    trial.complaints = (struct complaints){.receive = ignore_problem};
    return stage_build(&trial, sink, MILLRACE_KIND_SINK, context, &stage);
}

static void
add_delivery(struct translation *translation, struct node *sink)
{
    struct node *const pipeline = &translation->pipeline;
    const bool exactly_once =
        switch_on(translation, "exactlyOnce", pipeline, "ledger", "keepermap");

    if (exactly_once) {
        add_name(translation, sink, "state_table", "zkDatabase");
        add_name(translation, sink, "state_path", "zkPath");
        add_name(translation, sink, "state_cluster", "keeperOnCluster");
        switch_on(translation, "tolerateStateMismatch", pipeline, "state_mismatch", "skip");
    }

    /* Only the sink knows which of ClickHouse's settings spoil its guarantee. */
    const struct node *const settings = node_find(sink, "settings");
    if (settings == NULL || sink_accepts(translation, sink, MILLRACE_DELIVERY_AUTO) ||
        !sink_accepts(translation, sink, MILLRACE_DELIVERY_AT_LEAST_ONCE)) {
        if (!exactly_once)
            put(translation, pipeline, "delivery_warning", NULL, "false");
        return;
    }

    const struct setting cause = {.key = settings->place.key, .place = settings->place};
    if (exactly_once)
        return; /* the sink will say which setting it is */
    remark(MILLRACE_INFO, &cause, "has a setting that allows only at-least-once delivery");
    put(translation, pipeline, "delivery", &cause, "at-least-once");
}

void
translate_sink(struct translation *translation)
{
    struct node sink = draft_group(translation->draft);

    put(translation, &sink, "plugin", NULL, "clickhouse");
    translate_connection(translation, &sink);
    add_routing(translation, &sink);
    if (translation->values_are_text)
        add_text_format(translation, &sink);
    else
        add_field_rules(translation, &sink);
    add_delivery(translation, &sink);
    draft_set(translation->draft, &translation->pipeline, "sink", sink);
}
