/* millrace run: starting the pipelines, and watching over them until it is time to exit.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/command.h"
#include "commands/progress.h"
#include "commands/signals.h"
#include "fleet/gauges.h"
#include "listener/listener.h"
#include "log/log.h"

#include <millrace/clock.h>

/* The states are looked at often while someone is waiting for the exit, and seldom otherwise. */
#define EAGER_TICK_MS 5
#define IDLE_TICK_MS 200
#define REDRAW_MS 100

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
                                    .skips = skips,
                                    .skip_count = texts.count};
    if (flag_given(arguments, FLAG_JSON) && !options->until_end)
        return refuse_usage("--json formats the summary of --until-end; add that, or use "
                            "--log-format json for the log");
    for (size_t i = 0; skips != NULL && status == EXIT_OK && i < texts.count; i++)
        status = parse_skip(texts.items[i], arena, &skips[i]);
    return status;
}

static bool
list_obstacles(void *context, struct millrace_buffer *text)
{
    struct census census;
    bool listed = census_take(context, NULL, &census);

    for (size_t i = 0; listed && i < census.count; i++) {
        const struct pipeline_status *const status = &census.entries[i].status;

        if (status->state == PIPELINE_STARTING || status->state == PIPELINE_BLOCKED ||
            status->state == PIPELINE_FAILED)
            listed = millrace_buffer_printf(
                text, "%s: %s: %s\n", census.entries[i].definition->name,
                pipeline_state_name(status->state),
                status->reason[0] != '\0' ? status->reason : "waiting for its partitions");
    }
    census_release(&census);
    return listed;
}

static bool
render_metrics(void *context, struct millrace_buffer *text)
{
    return gauges_render(context, text);
}

static enum exit_status
supervise(struct fleet *fleet, bool until_end, bool listening, bool as_json)
{
    const bool draws = until_end && log_is_interactive();
    const int64_t started_ms = millrace_steady_ms();
    int64_t drawn_ms = started_ms;
    bool stopping = false;
    bool failed = false;
    struct census census;

    for (;;) {
        const int64_t now_ms = millrace_steady_ms();

        signals_hold();
        const struct fleet_summary summary = fleet_tend(fleet);
        signals_accept();
        failed = summary.states[PIPELINE_FAILED] > 0;
        /* With a listener, a failure keeps the process up, so that /readyz can tell of it. */
        if (summary.active == 0 && (!failed || !listening || until_end || stopping))
            break;
        if (!stopping && signals_ask_to_stop()) {
            stopping = true;
            log_write(MILLRACE_INFO, NULL,
                      "stopping once what is held is stored; a second signal exits at once");
            fleet_close(fleet);
        }
        if (signals_take_hangup())
            log_write(MILLRACE_WARNING, NULL,
                      "SIGHUP is ignored; restart millrace to change its configuration");
        if (draws && now_ms - drawn_ms >= REDRAW_MS) {
            drawn_ms = now_ms;
            if (census_take(fleet, NULL, &census))
                progress_draw(&census, now_ms - started_ms);
            census_release(&census);
        }
        signals_wait(fleet_bell(fleet), until_end || stopping ? EAGER_TICK_MS : IDLE_TICK_MS);
    }
    log_show_progress("");

    const struct run_outcome outcome = {millrace_steady_ms() - started_ms, stopping};
    const bool summed = census_take(fleet, NULL, &census) &&
                        (!until_end || progress_summarise(&census, outcome, as_json));
    census_release(&census);
    if (!summed)
        return refuse_for_memory();
    return failed ? EXIT_FAULT : EXIT_OK;
}

static bool
enlist(struct fleet *fleet, struct edition *edition)
{
    bool put = true;

    fleet_set_memory(fleet, edition->config.memory);
    for (size_t i = 0; put && i < edition->config.pipeline_count; i++) {
        struct definition *const definition = definition_new(edition, i, NULL);

        put = definition != NULL && fleet_put(fleet, definition, TARGET_RUNNING);
        definition_release(definition);
    }
    return put;
}

/* The port is taken first, so that a second copy of a process exits before it joins any group. */
static enum exit_status
run_config(struct config *config, struct run_options options, bool as_json)
{
    const struct listen_address address = config->listen;
    struct edition *const edition = edition_new(config);
    struct fleet *const fleet = fleet_new(options);
    struct listener *listener = NULL;
    struct millrace_error error;
    enum exit_status status = EXIT_OK;

    signals_hold();
    if (edition == NULL || fleet == NULL || !enlist(fleet, edition))
        status = refuse_for_memory();
    if (status == EXIT_OK && address.host != NULL) {
        const struct listener_pages pages = {list_obstacles, render_metrics, fleet};

        listener = listener_open(address, &error);
        if (listener == NULL || listener_serve(listener, pages, &error) != MILLRACE_OK) {
            log_complain("millrace: %s", error.message);
            status = EXIT_FAULT;
        }
    }
    if (status == EXIT_OK)
        status = supervise(fleet, options.until_end, listener != NULL, as_json);
    listener_free(listener);
    fleet_free(fleet);
    edition_release(edition);
    return status;
}

static enum exit_status
run(const struct arguments *arguments)
{
    struct config config;
    struct run_options options;
    enum exit_status status = load_chosen(arguments, arguments->operands, &config);

    if (status != EXIT_OK)
        return status;
    status = read_options(arguments, &config.arena, &options);
    if (status == EXIT_OK)
        status = run_config(&config, options, flag_given(arguments, FLAG_JSON));
    config_release(&config);
    return status;
}

const struct command run_command = {
    .name = "run",
    .summary = "run pipelines",
    .usage = "millrace run [OPTION]... FILE...\n",
    .description =
        "Runs the files' pipelines until SIGTERM or SIGINT, then stores what it holds,\n"
        "commits and exits. With --until-end, stops at the offsets that were the end when\n"
        "it started, and prints a summary.\n",
    .takes =
        {[FLAG_UNTIL_END] = true, [FLAG_SKIP] = true, [FLAG_PIPELINE] = true, [FLAG_JSON] = true},
    .run = run,
};
