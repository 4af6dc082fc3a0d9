/* From the command line to each pipeline's inspection.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect/request.h"

#include "config/natural.h"
#include "report/report.h"

#define MOST_MESSAGES 1000000

static enum exit_status
read_sampling(const struct arguments *arguments, struct sample_request *sampling)
{
    static const char *const places[] = {
        [SAMPLE_NEXT] = "next", [SAMPLE_EARLIEST] = "earliest", [SAMPLE_LATEST] = "latest"};
    const char *const count = flag_value(arguments, FLAG_SAMPLE_COUNT);
    const char *const from = flag_value(arguments, FLAG_FROM);
    int64_t number = (int64_t)sampling->count;

    if (count != NULL &&
        (!parse_natural(millrace_text_of(count), MOST_MESSAGES, &number) || number == 0))
        return refuse_usage("--count cannot be \"%s\"; write a number from 1 to %d", count,
                            MOST_MESSAGES);
    sampling->count = (size_t)number;
    if (from == NULL)
        return EXIT_OK;
    for (sampling->place = 0; sampling->place < MILLRACE_COUNT(places); sampling->place++) {
        if (strcasecmp(from, places[sampling->place]) == 0)
            return EXIT_OK;
    }
    return refuse_usage("--from cannot be \"%s\"; write next, earliest or latest", from);
}

static enum exit_status
inspect_each(const struct config *config, const struct arguments *arguments,
             const struct inspector *inspector, struct sample_request sampling, json_t *results)
{
    enum exit_status worst = EXIT_OK;

    for (size_t i = 0; i < config->pipeline_count; i++) {
        struct inspection inspection;

        if (i > 0 && results == NULL)
            printf("\n");
        inspection_open(&inspection, &config->pipelines[i]);

        enum exit_status status = inspector->inspect(&inspection, arguments, sampling, results);
        if (inspection.findings.out_of_memory)
            status = refuse_for_memory();
        inspection_close(&inspection);
        worst = status > worst ? status : worst;
    }
    return worst;
}

enum exit_status
inspect_pipelines(const struct arguments *arguments, const struct inspector *inspector)
{
    struct sample_request sampling = inspector->sampling;
    struct config config;
    enum exit_status status = read_sampling(arguments, &sampling);

    if (status == EXIT_OK)
        status = load_chosen(arguments, arguments->operands, &config);
    if (status != EXIT_OK)
        return status;

    const bool as_json = flag_given(arguments, FLAG_JSON);
    json_t *const results = as_json ? json_array() : NULL;
    if (config.pipeline_count == 0)
        status = refuse_usage("there is no pipeline to look at; name a FILE that has one");
    else if (as_json && results == NULL)
        status = refuse_for_memory();
    else
        status = inspect_each(&config, arguments, inspector, sampling, results);
    if (results != NULL)
        report_json(stdout, results);
    json_decref(results);
    config_release(&config);
    return status;
}
