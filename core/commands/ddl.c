/* millrace ddl: the statements that create tables to fit a pipeline's records.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect/advice.h"
#include "inspect/request.h"
#include "inspect/skeleton.h"
#include "log/log.h"
#include "report/report.h"

#include <millrace/extension/design.h>

#define USUAL_COUNT 5000

struct designing {
    struct inspection *inspection;
    const struct millrace_design *design;
    void *draft;
    struct millrace_json_decoder *decoder;
    json_t *skeleton;
    size_t refused;
    struct millrace_origin first_refused;
    struct millrace_error first_refusal;
};

static enum millrace_status
observe_message(struct designing *designing, const struct millrace_message *message,
                size_t *records, struct objection *objection)
{
    struct outcome outcome;
    enum millrace_status status =
        inspection_prepare(designing->inspection, message, &outcome, objection);

    for (const struct millrace_record *record = outcome.records;
         status == MILLRACE_OK && record != NULL; record = record->next) {
        status =
            skeleton_add(&designing->skeleton, &record->value, designing->decoder)
                ? designing->design->observe(designing->draft, record, false, &objection->error)
                : millrace_fail_memory(&objection->error);
        *records += status == MILLRACE_OK ? 1 : 0;
    }
    return status;
}

static void
observe_schema(struct designing *designing, const char *topic)
{
    struct findings *const findings = &designing->inspection->findings;
    struct millrace_error error;
    bool declared = false;
    const struct millrace_record *const record =
        inspection_imagine(designing->inspection, topic, &declared);

    if (!declared || record == NULL)
        findings_add(findings, MILLRACE_VERDICT_WARNING, "topic",
                     "%s has no record to go by, nor a schema%s; produce a message, and ask again",
                     topic, declared ? " that the transforms take without one" : "");
    else if (designing->design->observe(designing->draft, record, true, &error) != MILLRACE_OK)
        findings_add(findings, MILLRACE_VERDICT_WARNING, "topic", "%s: %s", topic, error.message);
}

/* False if a message could not be read through no fault of its own. */
static bool
observe_topic(struct designing *designing, const struct sample *sample, const char *topic)
{
    size_t records = 0;

    for (size_t i = 0; i < sample->count; i++) {
        const struct millrace_message *const message = &sample->specimens[i].message;
        struct objection objection;

        if (strcmp(message->origin.topic, topic) != 0)
            continue;

        const enum millrace_status status =
            observe_message(designing, message, &records, &objection);
        if (status != MILLRACE_OK && status != MILLRACE_BAD_RECORD) {
            inspection_blame(designing->inspection, MILLRACE_VERDICT_FAULT, "cannot read",
                             &message->origin, &objection.error);
            return false;
        }
        if (status == MILLRACE_BAD_RECORD && designing->refused++ == 0) {
            designing->first_refused = message->origin;
            designing->first_refusal = objection.error;
        }
    }
    if (records == 0)
        observe_schema(designing, topic);
    return true;
}

static bool
observe_sample(struct designing *designing, const struct sample *sample)
{
    char preamble[96];

    for (size_t i = 0; i < sample->topics.count; i++) {
        if (!observe_topic(designing, sample, sample->topics.items[i]))
            return false;
    }
    (void)snprintf(preamble, sizeof preamble, "%zu of %zu message%s would fit no table, such as",
                   designing->refused, sample->count, plural(sample->count));
    if (designing->refused > 0)
        inspection_blame(designing->inspection, MILLRACE_VERDICT_WARNING, preamble,
                         &designing->first_refused, &designing->first_refusal);
    advise_on_records(designing->inspection, designing->skeleton);
    return true;
}

static void
present(struct inspection *inspection, const struct millrace_blueprint *blueprint, json_t *results)
{
    struct findings *const findings = &inspection->findings;
    json_t *const notes = json_array();

    for (size_t i = 0; i < blueprint->notes.count; i++) {
        findings_add(findings, MILLRACE_VERDICT_WARNING, "table", "%s: %s", blueprint->table,
                     blueprint->notes.items[i]);
        findings_expect(findings,
                        json_array_append_new(notes, report_text(blueprint->notes.items[i])) == 0);
    }
    if (results != NULL) {
        json_t *const result = json_pack(
            "{so so ss sO}", "pipeline", report_text(inspection->config->name), "table",
            report_text(blueprint->table), "statement", blueprint->statement, "notes", notes);

        findings_expect(findings, json_array_append_new(results, result) == 0);
    } else {
        printf("%s\n%s", blueprint->statement, blueprint->next != NULL ? "\n" : "");
    }
    json_decref(notes);
}

static enum exit_status
draw(struct designing *designing, const struct arguments *arguments, json_t *results)
{
    struct inspection *const inspection = designing->inspection;
    const struct millrace_table_choices choices = {flag_value(arguments, FLAG_ENGINE),
                                                   flag_value(arguments, FLAG_ORDER_BY)};
    struct millrace_blueprint *blueprints = NULL;
    struct millrace_error error;
    const enum millrace_status status = designing->design->write(
        designing->draft, &choices, &inspection->arena, &blueprints, &error);

    if (status != MILLRACE_OK) {
        findings_add(&inspection->findings, MILLRACE_VERDICT_FAULT, "table", "%s", error.message);
        return status == MILLRACE_INVALID ? EXIT_USAGE : EXIT_FAULT;
    }
    for (const struct millrace_blueprint *one = blueprints; one != NULL; one = one->next)
        present(inspection, one, results);
    return blueprints != NULL && inspection->findings.faults == 0 ? EXIT_OK : EXIT_FAULT;
}

static enum exit_status
inspect(struct inspection *inspection, const struct arguments *arguments,
        struct sample_request sampling, json_t *results)
{
    struct findings *const findings = &inspection->findings;
    struct designing designing = {
        .inspection = inspection,
        .design = plugin_config_extension(&inspection->config->sink, MILLRACE_EXTENSION_DESIGN)};
    struct sample sample = {0};
    enum exit_status status = EXIT_FAULT;

    if (designing.design == NULL)
        return refuse_usage(
            "the %s sink has no tables to create; choose a pipeline whose sink does",
            inspection->config->sink.plugin->name);
    if (inspection->converters_work) {
        sample_take(&sample, inspection, sampling);
        designing.draft = designing.design->new_draft(inspection->chain.sink.self);
        designing.decoder = millrace_json_decoder_new(inspection->chain.host.workspace,
                                                      (struct millrace_json_limits){0});
        if (findings_expect(findings, designing.draft != NULL && designing.decoder != NULL) &&
            observe_sample(&designing, &sample))
            status = draw(&designing, arguments, results);
    }
    if (designing.draft != NULL)
        designing.design->free_draft(designing.draft);
    millrace_json_decoder_free(designing.decoder);
    json_decref(designing.skeleton);
    sample_release(&sample);

    /* Standard output is for the server, so all else goes to standard error. */
    (void)fflush(stdout);
    if (status != EXIT_OK)
        log_complain("millrace: %s: cannot tell every table", inspection->config->name);
    findings_print(findings, MILLRACE_VERDICT_WARNING, stderr);
    return status;
}

static enum exit_status
ddl(const struct arguments *arguments)
{
    static const struct inspector inspector = {{SAMPLE_NEXT_AND_LATEST, USUAL_COUNT}, inspect};
    const char *const engine = flag_value(arguments, FLAG_ENGINE);

    if (engine != NULL && engine[0] == '\0')
        return refuse_usage("--engine is empty; write one such as ReplacingMergeTree");
    return inspect_pipelines(arguments, &inspector);
}

const struct command ddl_command = {
    .name = "ddl",
    .summary = "print a CREATE TABLE that fits the records",
    .usage = "millrace ddl [OPTION]... FILE\n",
    .description = "Prints a statement for each table that the pipeline writes to. It fits the\n"
                   "topic's schema, and its next and last 5,000 messages as the transforms leave\n"
                   "them, and is ready for exactly-once delivery. Nothing is created.\n",
    .takes = {[FLAG_SAMPLE_COUNT] = true,
              [FLAG_FROM] = true,
              [FLAG_ENGINE] = true,
              [FLAG_ORDER_BY] = true,
              [FLAG_PIPELINE] = true,
              [FLAG_JSON] = true},
    .run = ddl,
};
