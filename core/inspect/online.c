/* All that would stop a pipeline, or spoil its rows, found before it runs.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect/online.h"

#include "inspect/advice.h"
#include "inspect/request.h"
#include "inspect/trial.h"
#include "report/report.h"

#include <millrace/extension/deduplication.h>
#include <millrace/extension/dry-run.h>
#include <millrace/extension/marks.h>
#include <millrace/extension/reread.h>

#define USUAL_COUNT 100
#define MOST_REFUSALS_SHOWN 5

struct refusal {
    const struct specimen *specimen;
    struct millrace_error error;
};

struct check {
    struct inspection *inspection;
    struct sample sample;
    struct trial trial;
    bool *accepted; /* for each specimen: it has records, and nothing has objected to them */
    size_t tried;
    size_t refused;
    bool stops; /* a message that is still to be read is among the refused */
    bool held_up;
    struct refusal refusals[MOST_REFUSALS_SHOWN]; /* the first for each field */
    size_t refusal_count;
};

static void
note_refusal(struct check *check, const struct specimen *specimen,
             const struct millrace_error *error)
{
    check->refused++;
    check->stops = check->stops || specimen->waiting;
    for (size_t i = 0; i < check->refusal_count; i++) {
        if (strcmp(check->refusals[i].error.field, error->field) == 0)
            return;
    }
    if (check->refusal_count < MOST_REFUSALS_SHOWN)
        check->refusals[check->refusal_count++] = (struct refusal){specimen, *error};
}

/* Returns whether the message has told which table it is for. */
static bool
try_specimen(struct check *check, size_t index)
{
    const struct specimen *const specimen = &check->sample.specimens[index];
    struct result result;

    trial_run(&check->trial, &specimen->message, false, &result);
    check->accepted[index] = result.status == MILLRACE_OK && result.rows != NULL;
    if (result.status == MILLRACE_BAD_RECORD) {
        note_refusal(check, specimen, &result.objection.error);
    } else if (result.status != MILLRACE_OK && !result.lacks_table) {
        inspection_blame(check->inspection, MILLRACE_VERDICT_FAULT, "the pipeline would wait at",
                         &specimen->message.origin, &result.objection.error);
        check->held_up = true;
    }
    if (result.status == MILLRACE_OK || result.status == MILLRACE_BAD_RECORD)
        check->tried++;
    return result.outcome.records != NULL;
}

static void
try_topic(struct check *check, const char *topic)
{
    struct inspection *const inspection = check->inspection;
    bool routed = false;
    bool declared = false;

    for (size_t i = 0; i < check->sample.count; i++) {
        if (inspection->converters_work && !check->held_up &&
            strcmp(check->sample.specimens[i].message.origin.topic, topic) == 0)
            routed = try_specimen(check, i) || routed;
    }
    if (routed)
        return;

    const struct millrace_record *const record = inspection_imagine(inspection, topic, &declared);
    trial_expect(&check->trial, record != NULL ? record->destination : millrace_text_of(topic),
                 record == NULL);
}

/* Has the server try the accepted messages from `first` up to `end`. */
static enum millrace_status
try_on_server(struct check *check, const struct millrace_dry_run *dry_run, size_t first, size_t end,
              struct objection *objection)
{
    const struct instance *const sink = &check->inspection->chain.sink;
    void *const batch = sink->plugin->sink->new_batch(sink->self);
    enum millrace_status status = MILLRACE_OK;

    if (batch == NULL)
        return millrace_fail_memory(&objection->error);
    for (size_t i = first; status == MILLRACE_OK && i < end; i++) {
        struct outcome outcome;

        if (!check->accepted[i])
            continue;
        status = inspection_prepare(check->inspection, &check->sample.specimens[i].message,
                                    &outcome, objection);
        if (status == MILLRACE_OK)
            status = inspection_append(check->inspection, batch, outcome.records, objection);
    }
    if (status == MILLRACE_OK)
        status = dry_run->try_batch(sink->self, batch, &objection->error);
    sink->plugin->sink->free_batch(sink->self, batch);
    return status;
}

/* Constraints, defaults and text can be judged by the server alone. */
static void
bisect_on_server(struct check *check, const struct millrace_dry_run *dry_run, size_t first,
                 size_t end)
{
    struct objection objection;
    const enum millrace_status status = try_on_server(check, dry_run, first, end, &objection);

    if (status == MILLRACE_BAD_RECORD && end - first == 1) {
        note_refusal(check, &check->sample.specimens[first], &objection.error);
    } else if (status == MILLRACE_BAD_RECORD) {
        bisect_on_server(check, dry_run, first, first + (end - first) / 2);
        bisect_on_server(check, dry_run, first + (end - first) / 2, end);
    } else if (status != MILLRACE_OK) {
        findings_add(&check->inspection->findings, MILLRACE_VERDICT_WARNING, "dry run",
                     "a row that only the server refuses would block the pipeline: %s",
                     objection.error.message);
    }
}

static void
judge_records(struct check *check)
{
    struct inspection *const inspection = check->inspection;
    const bool tolerant = inspection->config->tolerance != TOLERANCE_NONE;
    const enum millrace_verdict verdict =
        check->refused == check->tried || (check->stops && !tolerant) ? MILLRACE_VERDICT_FAULT
                                                                      : MILLRACE_VERDICT_WARNING;
    char preamble[96];

    if (check->sample.count == 0 && check->sample.topics.count > 0)
        findings_add(&inspection->findings, MILLRACE_VERDICT_OK, "records", "there is none to try");
    if (check->tried > 0 && check->refused == 0)
        findings_add(&inspection->findings, MILLRACE_VERDICT_OK, "records",
                     "%zu message%s tried, and none refused%s", check->tried, plural(check->tried),
                     check->trial.preview == NULL ? " before the sink" : "");
    (void)snprintf(preamble, sizeof preamble, "%zu of %zu message%s refused, such as",
                   check->refused, check->tried, plural(check->tried));
    for (size_t i = 0; i < check->refusal_count; i++)
        inspection_blame(inspection, verdict, i == 0 ? preamble : "also refused is",
                         &check->refusals[i].specimen->message.origin, &check->refusals[i].error);
}

/* The table of the sink's deduplication, or NULL after a finding on why it is of no use. */
static const struct millrace_deduplication *
judge_ends(struct inspection *inspection)
{
    const struct pipeline_config *const config = inspection->config;
    const struct millrace_deduplication *const deduplication =
        plugin_config_extension(&config->sink, MILLRACE_EXTENSION_DEDUPLICATION);
    struct findings *const findings = &inspection->findings;

    if (config->delivery == MILLRACE_DELIVERY_AT_LEAST_ONCE)
        findings_add(findings, MILLRACE_VERDICT_OK, "delivery", "at-least-once, as configured");
    else if (plugin_config_extension(&config->source, MILLRACE_EXTENSION_MARKS) == NULL ||
             plugin_config_extension(&config->source, MILLRACE_EXTENSION_REREAD) == NULL)
        findings_add(findings, MILLRACE_VERDICT_OK, "delivery",
                     "at-least-once, as the %s source keeps no marks", config->source.plugin->name);
    else if (deduplication == NULL)
        findings_add(findings, MILLRACE_VERDICT_OK, "delivery",
                     "at-least-once, as the %s sink does not deduplicate",
                     config->sink.plugin->name);
    else
        return deduplication;
    return NULL;
}

static void
judge_guarantee(struct inspection *inspection, const struct millrace_deduplication *deduplication,
                const char *destination, const char *name)
{
    const bool demanded = inspection->config->delivery == MILLRACE_DELIVERY_EXACTLY_ONCE;
    struct millrace_assessment assessment = {.deduplicates = true};
    struct millrace_error error;

    if (deduplication->assess != NULL &&
        deduplication->assess(inspection->chain.sink.self, destination, &assessment, &error) !=
            MILLRACE_OK)
        findings_add(&inspection->findings, MILLRACE_VERDICT_FAULT, "delivery", "%s",
                     error.message);
    else if (assessment.deduplicates)
        findings_add(&inspection->findings, MILLRACE_VERDICT_OK, "delivery", "exactly-once into %s",
                     name);
    else
        findings_add(&inspection->findings,
                     demanded ? MILLRACE_VERDICT_FAULT : MILLRACE_VERDICT_WARNING, "delivery",
                     "only at-least-once into %s: %s", name, assessment.remedy);
}

static void
judge_tables(struct check *check)
{
    struct inspection *const inspection = check->inspection;
    const struct millrace_deduplication *const deduplication = judge_ends(inspection);
    const struct millrace_checkup *const checkup =
        plugin_config_extension(&inspection->config->sink, MILLRACE_EXTENSION_CHECKUP);

    for (const struct tried_table *tried = check->trial.tables; tried != NULL;
         tried = tried->next) {
        if (!tried->needed)
            continue;
        trial_judge(&check->trial, tried);
        if (tried->status != MILLRACE_OK)
            continue;
        if (checkup != NULL && checkup->examine_destination != NULL)
            checkup->examine_destination(inspection->chain.sink.self, tried->destination,
                                         &inspection->findings.port);
        if (deduplication != NULL)
            judge_guarantee(inspection, deduplication, tried->destination, tried->table.name);
    }
    if (check->trial.preview != NULL)
        advise_on_records(inspection, check->trial.skeleton);
}

static void
try_sample(struct check *check)
{
    struct inspection *const inspection = check->inspection;
    const struct millrace_dry_run *const dry_run =
        plugin_config_extension(&inspection->config->sink, MILLRACE_EXTENSION_DRY_RUN);

    check->accepted = millrace_arena_array(&inspection->arena, check->sample.count, sizeof(bool));
    if (!findings_expect(&inspection->findings, check->accepted != NULL))
        return;
    trial_open(&check->trial, inspection);
    for (size_t i = 0; i < check->sample.topics.count; i++)
        try_topic(check, check->sample.topics.items[i]);
    if (dry_run != NULL && check->trial.preview != NULL && check->sample.count > 0)
        bisect_on_server(check, dry_run, 0, check->sample.count);
    judge_tables(check);
    judge_records(check);
    trial_close(&check->trial);
}

static enum exit_status
inspect(struct inspection *inspection, const struct arguments *arguments,
        struct sample_request sampling, json_t *results)
{
    struct findings *const findings = &inspection->findings;
    struct check check = {.inspection = inspection};
    json_t *const name = report_text(inspection->config->name);

    (void)arguments;
    sample_take(&check.sample, inspection, sampling);
    inspection_examine_sink(inspection);
    if (inspection->chain.host.workspace != NULL)
        try_sample(&check);
    sample_release(&check.sample);

    if (results != NULL) {
        json_t *const result =
            json_pack("{sO sI sI sO}", "pipeline", name, "faults", (json_int_t)findings->faults,
                      "warnings", (json_int_t)findings->warnings, "findings", findings->list);

        findings_expect(findings, json_array_append_new(results, result) == 0);
    } else if (findings_expect(findings, name != NULL)) {
        printf("%s: %s, %zu fault%s, %zu warning%s\n", json_string_value(name),
               findings->faults == 0 ? "ready" : "not ready", findings->faults,
               plural(findings->faults), findings->warnings, plural(findings->warnings));
        findings_print(findings, MILLRACE_VERDICT_OK, stdout);
    }
    json_decref(name);
    return findings->faults == 0 ? EXIT_OK : EXIT_FAULT;
}

enum exit_status
check_online(const struct arguments *arguments)
{
    static const struct inspector inspector = {{SAMPLE_NEXT_ELSE_LATEST, USUAL_COUNT}, inspect};

    return inspect_pipelines(arguments, &inspector);
}
