/* Putting a repair into words and settings.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect/advice.h"

#include "inspect/repair.h"
#include "inspect/skeleton.h"

#define CONNECT_TRANSFORMS "org.apache.kafka.connect.transforms."

static const struct {
    const char *cause;
    const char *plugin;
    const char *class; /* NULL if Connect has none */
    const char *option;
} steps[] = {
    [STEP_ENVELOPE] = {.cause = "are wrapped in Connect's schema and payload"},
    [STEP_DEBEZIUM] = {"are Debezium's change events", "extract-new-record-state",
                       "io.debezium.transforms.ExtractNewRecordState", NULL},
    [STEP_PARSE] = {"hold their data as JSON text in a string", "parse-json", NULL, "fields"},
    [STEP_EXTRACT] = {"hold their data inside one field", "extract-field",
                      CONNECT_TRANSFORMS "ExtractField$Value", "field"},
    [STEP_FLATTEN] = {"have nested fields where the columns are flat", "flatten",
                      CONNECT_TRANSFORMS "Flatten$Value", "delimiter"},
    [STEP_RENAME] = {"spell their names otherwise", "replace-field",
                     CONNECT_TRANSFORMS "ReplaceField$Value", "renames"},
};

struct wording {
    const struct pipeline_config *config;
    const struct repair *repair;
    size_t first_transform;
    struct millrace_buffer text;
    bool failed;
};

MILLRACE_PRINTF(2, 3)
static void
say(struct wording *wording, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    wording->failed =
        !millrace_buffer_vprintf(&wording->text, format, arguments) || wording->failed;
    va_end(arguments);
}

static void
say_renames(struct wording *wording, const char *separator)
{
    json_t *const renames = wording->repair->renames;

    for (void *at = json_object_iter(renames); at != NULL; at = json_object_iter_next(renames, at))
        say(wording, "%s%s:%s", at == json_object_iter(renames) ? "" : separator,
            json_object_iter_key(at), json_string_value(json_object_iter_value(at)));
}

/* Native files. */

static void
say_native_step(struct wording *wording, const struct step *step)
{
    say(wording, "{ plugin = \"%s\"; ", steps[step->kind].plugin);
    if (step->kind == STEP_RENAME) {
        say(wording, "renames = [\"");
        say_renames(wording, "\", \"");
        say(wording, "\"]; ");
    } else if (step->kind == STEP_PARSE && step->argument != NULL) {
        say(wording, "fields = [\"%s\"]; ", step->argument);
    } else if (step->argument != NULL) {
        say(wording, "%s = \"%s\"; ", steps[step->kind].option, step->argument);
    }
    say(wording, "%s}",
        step->kind == STEP_FLATTEN && wording->repair->keeps_maps ? "keep_maps = true; " : "");
}

static void
say_native(struct wording *wording)
{
    const struct repair *const repair = wording->repair;
    const bool is_first = wording->config->transform_count == 0;

    if (wording->first_transform > 0)
        say(wording, "change the pipeline's converter to\n"
                     "value = { plugin = \"json\"; envelope = true; };");
    if (wording->first_transform == repair->count)
        return;
    say(wording, "%s%s", wording->first_transform > 0 ? "\nand " : "",
        is_first ? "add to the pipeline\ntransforms = (" : "add to the end of its transforms\n");
    for (size_t i = wording->first_transform; i < repair->count; i++) {
        say(wording, "%s", i > wording->first_transform ? ", " : "");
        say_native_step(wording, &repair->steps[i]);
    }
    say(wording, "%s", is_first ? ");" : "");
}

/* Connect's files. */

static bool
is_properties(const struct wording *wording)
{
    const char *const dot = strrchr(wording->config->path, '.');

    return dot != NULL && strcasecmp(dot, ".properties") == 0;
}

/* `index` is that of the step whose transform the key belongs to, or SIZE_MAX. */
static void
begin_setting(struct wording *wording, size_t index, const char *key)
{
    say(wording, "\n%s", is_properties(wording) ? "" : "\"");
    if (index != SIZE_MAX)
        say(wording, "transforms.fix%zu.", wording->config->transform_count + index + 1);
    say(wording, "%s%s", key, is_properties(wording) ? "=" : "\": \"");
}

static void
end_setting(struct wording *wording, const char *rest)
{
    say(wording, "%s%s", rest, is_properties(wording) ? "" : "\",");
}

static void
say_connect(struct wording *wording)
{
    const struct repair *const repair = wording->repair;
    const char *const present = millrace_pairs_find(wording->config->original, "transforms");
    const char *separator = present != NULL && present[0] != '\0' ? "," : "";

    say(wording, "give the connector these settings");
    if (wording->first_transform > 0) {
        begin_setting(wording, SIZE_MAX, "value.converter.schemas.enable");
        end_setting(wording, "true");
    }
    if (wording->first_transform == repair->count)
        return;
    begin_setting(wording, SIZE_MAX, "transforms");
    say(wording, "%s", present != NULL ? present : "");
    for (size_t i = wording->first_transform; i < repair->count; i++, separator = ",")
        say(wording, "%sfix%zu", separator, wording->config->transform_count + i + 1);
    end_setting(wording, "");

    for (size_t i = wording->first_transform; i < repair->count; i++) {
        const struct step *const step = &repair->steps[i];

        begin_setting(wording, i, "type");
        end_setting(wording, steps[step->kind].class);
        if (steps[step->kind].option == NULL)
            continue;
        begin_setting(wording, i, steps[step->kind].option);
        if (step->kind == STEP_RENAME)
            say_renames(wording, ",");
        end_setting(wording, step->argument != NULL ? step->argument : "");
    }
}

static bool
is_beyond_connect(const struct wording *wording)
{
    for (size_t i = wording->first_transform; i < wording->repair->count; i++) {
        const enum step_kind kind = wording->repair->steps[i].kind;

        if (steps[kind].class == NULL || (kind == STEP_FLATTEN && wording->repair->keeps_maps))
            return true;
    }
    return false;
}

static void
say_cause_and_remedy(struct wording *wording)
{
    const struct repair *const repair = wording->repair;
    const bool is_connect = wording->config->original.count > 0;
    bool has_changes = false;

    wording->first_transform = repair->steps[0].kind == STEP_ENVELOPE ? 1 : 0;
    say(wording, "the records");
    for (size_t i = 0; i < repair->count; i++) {
        say(wording, "%s %s", i > 0 ? ", and" : "", steps[repair->steps[i].kind].cause);
        has_changes = has_changes || repair->steps[i].kind == STEP_DEBEZIUM;
    }
    say(wording, "; ");
    if (is_connect && !is_beyond_connect(wording)) {
        say_connect(wording);
    } else {
        say(wording, "%s", is_connect ? "convert the file with `millrace import`, and " : "");
        say_native(wording);
    }
    if (has_changes && millrace_option_find(wording->config->sink.plugin->options, "debezium"))
        say(wording, "\nor, to mirror updates and deletes too, give the sink %s in place of that",
            is_connect ? "debeziumCDCEnabled=true" : "debezium = true");
}

static void
conclude(struct inspection *inspection, struct wording *wording, enum millrace_verdict verdict)
{
    if (findings_expect(&inspection->findings, !wording->failed))
        findings_add(&inspection->findings, verdict, "columns", "%s", wording->text.data);
    millrace_buffer_release(&wording->text);
}

static bool
is_set(const struct plugin_config *plugin, const char *key)
{
    const struct millrace_option *const option = millrace_option_find(plugin->plugin->options, key);

    return option != NULL && option->type == MILLRACE_OPTION_TYPE_BOOL &&
           *(const bool *)((const char *)plugin->prototype + option->offset);
}

static bool
may_open_envelope(const struct pipeline_config *config)
{
    return strcmp(config->value.plugin->name, "json") == 0 && !is_set(&config->value, "envelope");
}

bool
advise_on_table(struct inspection *inspection, const struct millrace_table *table,
                const bool *filled, json_t *skeleton)
{
    const struct mismatch mismatch = {table, filled, skeleton,
                                      may_open_envelope(inspection->config)};
    struct repair repair;
    struct wording wording = {.config = inspection->config, .repair = &repair};

    if (!table->takes_fields || skeleton == NULL)
        return false;

    const bool found =
        findings_expect(&inspection->findings, repair_find(&mismatch, &repair)) && repair.count > 0;
    if (found) {
        say(&wording, "nothing fills ");
        wording.failed = !append_keys(&wording.text, repair.gained) || wording.failed;
        say(&wording, " of %s, as ", table->name);
        say_cause_and_remedy(&wording);
        conclude(inspection, &wording,
                 repair.certain ? MILLRACE_VERDICT_FAULT : MILLRACE_VERDICT_WARNING);
    }
    repair_release(&repair);
    return found;
}

void
advise_on_records(struct inspection *inspection, json_t *skeleton)
{
    const struct pipeline_config *const config = inspection->config;
    struct repair repair = {0};
    struct wording wording = {.config = config, .repair = &repair};
    const struct millrace_option *const format =
        millrace_option_find(config->sink.plugin->options, "insert_format");

    if (skeleton_connect_payload(skeleton) != NULL && may_open_envelope(config)) {
        repair.steps[repair.count++].kind = STEP_ENVELOPE;
        skeleton = skeleton_connect_payload(skeleton);
    }
    /* A sink that is given a format for text parses it by itself. */
    if (json_is_array(skeleton) &&
        (format == NULL || format->type != MILLRACE_OPTION_TYPE_CHOICE ||
         *(const int *)((const char *)config->sink.prototype + format->offset) == 0)) {
        repair.steps[repair.count++].kind = STEP_PARSE;
        skeleton = json_array_get(skeleton, 0);
    }
    if (skeleton_debezium_row(skeleton) != NULL && !is_set(&config->sink, "debezium"))
        repair.steps[repair.count++].kind = STEP_DEBEZIUM;
    if (repair.count == 0)
        return;
    say_cause_and_remedy(&wording);
    conclude(inspection, &wording, MILLRACE_VERDICT_WARNING);
}
