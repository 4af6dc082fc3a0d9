/* millrace check: validating a configuration. What --online adds is in inspect/online.c.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/command.h"
#include "inspect/online.h"
#include "report/report.h"

/* NULL if memory has run out. */
static json_t *
describe(const struct config *config)
{
    json_t *rows = json_array();

    for (size_t i = 0; i < config->pipeline_count; i++) {
        const struct pipeline_config *const pipeline = &config->pipelines[i];
        json_t *const row = json_pack(
            "{so so so so so sI ss}", "pipeline", report_text(pipeline->name), "file",
            report_text(pipeline->path), "source", report_text(pipeline->source.plugin->name),
            "value", report_text(pipeline->value.plugin->name), "sink",
            report_text(pipeline->sink.plugin->name), "workers", (json_int_t)pipeline->workers,
            "configuration", "valid");

        rows = with_item(rows, row);
    }
    return rows;
}

static enum exit_status
check_offline(const struct arguments *arguments)
{
    static const char *const columns[] = {"pipeline", "source",        "value", "sink",
                                          "workers",  "configuration", NULL};
    struct config config;
    const enum exit_status status = load_chosen(arguments, arguments->operands, &config);

    if (status != EXIT_OK)
        return status;

    json_t *const rows = describe(&config);
    config_release(&config);
    if (rows == NULL)
        return refuse_for_memory();
    if (flag_given(arguments, FLAG_JSON))
        report_json(stdout, rows);
    else
        report_table(rows, columns);
    json_decref(rows);
    return EXIT_OK;
}

static enum exit_status
check(const struct arguments *arguments)
{
    if (flag_given(arguments, FLAG_ONLINE))
        return check_online(arguments);
    if (flag_given(arguments, FLAG_SAMPLE_COUNT))
        return refuse_usage("--count says how many messages --online tries; add that");
    return check_offline(arguments);
}

const struct command check_command = {
    .name = "check",
    .summary = "validate a configuration, and with --online its servers",
    .usage = "millrace check [OPTION]... FILE...\n",
    .description =
        "Reads the files as `run` would, and reports each problem by file and line.\n"
        "With --online, also looks at the brokers, topics, registry, login, grants and\n"
        "tables, and tries 100 messages of each topic against them. It changes nothing.\n",
    .takes = {[FLAG_ONLINE] = true,
              [FLAG_SAMPLE_COUNT] = true,
              [FLAG_PIPELINE] = true,
              [FLAG_JSON] = true},
    .run = check,
};
