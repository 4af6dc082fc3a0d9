/* millrace run: setting up the process round its pipelines.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/command.h"
#include "commands/signals.h"
#include "commands/supervise.h"
#include "config/natural.h"
#include "config/overlap.h"
#include "control/server.h"
#include "log/log.h"
#include "rest/rest.h"

/* All zeros is closed. */
struct process {
    struct listener *listener;
    struct roster *roster;
    struct rest rest;
    struct control *control;
};

/* Cut from the right, since the name of a file's stream may hold a colon. */
static enum exit_status
parse_skip(const char *text, struct millrace_arena *arena, struct millrace_origin *skip)
{
    const char *const second = strrchr(text, ':');
    const char *const first = second != NULL ? memrchr(text, ':', (size_t)(second - text)) : NULL;
    int64_t partition = 0;

    if (first == NULL || first == text ||
        !parse_natural((struct millrace_text){first + 1, (size_t)(second - first - 1)}, INT32_MAX,
                       &partition) ||
        !parse_natural(millrace_text_of(second + 1), INT64_MAX, &skip->offset))
        return refuse_usage("--skip cannot be \"%s\"; write TOPIC:PARTITION:OFFSET, such as "
                            "orders:0:137",
                            text);
    skip->partition = (int32_t)partition;
    skip->topic = millrace_arena_copy(arena, (struct millrace_text){text, (size_t)(first - text)});
    return skip->topic != NULL ? EXIT_OK : refuse_for_memory();
}

static enum exit_status
read_options(const struct arguments *arguments, struct millrace_arena *arena,
             struct run_options *options)
{
    const struct millrace_list texts = arguments->flags[FLAG_SKIP];
    struct millrace_origin *const skips = millrace_arena_array(arena, texts.count, sizeof *skips);
    enum exit_status status = skips != NULL ? EXIT_OK : refuse_for_memory();

    *options = (struct run_options){.until_end = flag_given(arguments, FLAG_UNTIL_END),
                                    .worker_path = flag_value(arguments, FLAG_WORKER),
                                    .chosen = flag_given(arguments, FLAG_PIPELINE),
                                    .skips = skips,
                                    .skip_count = skips != NULL ? texts.count : 0};
    if (flag_given(arguments, FLAG_JSON) && !options->until_end)
        return refuse_usage("--json formats the summary of --until-end; add that, or use "
                            "--log-format json for the log");
    for (size_t i = 0; status == EXIT_OK && i < options->skip_count; i++)
        status = parse_skip(texts.items[i], arena, &skips[i]);
    return status;
}

static void
review_skip(const struct census *census, const char *topic)
{
    size_t counts[READS_UNKNOWN + 1] = {0};

    for (size_t i = 0; i < census->count; i++) {
        const struct pipeline_config *const pipeline = census->entries[i].definition->pipeline;

        if (pipeline != NULL)
            counts[pipeline_reads(pipeline, topic)]++;
    }
    if (counts[READS_IT] + counts[READS_UNKNOWN] == 0)
        log_write(MILLRACE_WARNING, NULL,
                  "--skip names topic %s, which no pipeline reads; give the name that it has at "
                  "the source, before any transform",
                  topic);
    if (counts[READS_IT] > 1)
        log_write(MILLRACE_WARNING, NULL,
                  "--skip applies to each of the %zu pipelines that read topic %s; --pipeline "
                  "runs one alone",
                  counts[READS_IT], topic);
}

/* Only warns, since a reload or the REST API may yet bring the pipeline that is meant. */
static void
review_skips(const struct process *process, const struct run_options *options)
{
    struct census census;

    if (census_take(roster_fleet(process->roster), NULL, &census)) {
        for (size_t i = 0; i < options->skip_count; i++)
            review_skip(&census, options->skips[i].topic);
    }
    census_release(&census);
}

static bool
load_again(const void *context, struct complaints complaints, struct config *config)
{
    const struct arguments *const arguments = context;

    return load_chosen_for(complaints, arguments, arguments->operands, config) == EXIT_OK;
}

/* The process can do without its socket, unless it was asked for one. */
static enum millrace_status
open_control(struct process *process, const char *path, struct millrace_error *error)
{
    process->control = control_start(path, process->roster, error);
    if (process->control != NULL)
        return MILLRACE_OK;
    if (path != NULL)
        return millrace_fail(error, MILLRACE_FAILED, "%s; give --socket another path",
                             error->message);
    log_write(MILLRACE_WARNING, NULL,
              "`millrace status` will not find this process: %s; set MILLRACE_RUNTIME_DIR, or use "
              "--socket",
              error->message);
    return MILLRACE_OK;
}

/* No pipeline starts yet, so a second copy of a process exits before it joins any group. */
static enum millrace_status
open_process(struct process *process, const struct arguments *arguments, struct edition *edition,
             struct run_options options, struct millrace_error *error)
{
    const struct listen_address address = edition->config.listen;
    struct roster_setup setup = {.load = load_again, .context = arguments, .options = options};

    if (address.host != NULL) {
        process->listener = listener_open(address, error);
        if (process->listener == NULL)
            return MILLRACE_FAILED;
        setup.url = listener_endpoint(process->listener)->url;
    }

    enum millrace_status status = roster_open(setup, edition, &process->roster, error);
    if (status == MILLRACE_OK)
        status = open_control(process, flag_value(arguments, FLAG_SOCKET), error);
    if (status != MILLRACE_OK || process->listener == NULL)
        return status;
    process->rest = (struct rest){.roster = process->roster,
                                  .endpoint = *listener_endpoint(process->listener),
                                  .listen_host = address.host,
                                  .read_only = options.until_end};
    return listener_serve(process->listener, rest_service(&process->rest), error);
}

static void
close_process(struct process *process)
{
    control_free(process->control);
    listener_free(process->listener);
    roster_free(process->roster);
}

static enum exit_status
see_through(const struct process *process, bool until_end, bool as_json)
{
    const struct run_outcome outcome =
        supervise(process->roster, until_end, process->listener != NULL);
    struct census census = {0};
    const bool summed = !until_end || (census_take(roster_fleet(process->roster), NULL, &census) &&
                                       progress_summarise(&census, outcome, as_json));

    census_release(&census);
    if (!summed)
        return refuse_for_memory();
    return outcome.failed ? EXIT_FAULT : EXIT_OK;
}

static enum exit_status
run_edition(const struct arguments *arguments, struct edition *edition)
{
    struct process process = {0};
    struct run_options options;
    struct millrace_error error;
    enum exit_status status = read_options(arguments, &edition->config.arena, &options);

    if (status != EXIT_OK)
        return status;
    signals_hold();

    const enum millrace_status opened = open_process(&process, arguments, edition, options, &error);
    if (opened == MILLRACE_OK) {
        review_skips(&process, &options);
        status = see_through(&process, options.until_end, flag_given(arguments, FLAG_JSON));
    } else {
        log_complain("millrace: %s", error.message);
        status = opened == MILLRACE_INVALID ? EXIT_USAGE : EXIT_FAULT;
    }
    close_process(&process);
    log_sum_up(true);
    return status;
}

static enum exit_status
run(const struct arguments *arguments)
{
    struct config config;
    enum exit_status status = load_chosen(arguments, arguments->operands, &config);

    if (status != EXIT_OK)
        return status;

    struct edition *const edition = edition_new(&config);
    status = edition != NULL ? run_edition(arguments, edition) : refuse_for_memory();
    edition_release(edition);
    return status;
}

const struct command run_command = {
    .name = "run",
    .summary = "run pipelines",
    .usage = "millrace run [OPTION]... FILE...\n"
             "       millrace run --worker FILE [OPTION]... [FILE]...\n",
    .description =
        "Runs the files' pipelines until SIGTERM or SIGINT, then stores what it holds,\n"
        "commits and exits. SIGHUP reads the files again, and restarts what has changed.\n"
        "With --until-end, stops at the offsets that were the end when it started, and\n"
        "prints a summary. With --worker and no other file, waits for connectors from the\n"
        "REST API.\n",
    .takes = {[FLAG_UNTIL_END] = true,
              [FLAG_SKIP] = true,
              [FLAG_SOCKET] = true,
              [FLAG_PIPELINE] = true,
              [FLAG_JSON] = true},
    .run = run,
};
