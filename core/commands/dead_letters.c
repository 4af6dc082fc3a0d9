/* millrace dead-letters: listing a pipeline's refused messages, and replaying them.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/command.h"
#include "commands/letter_list.h"
#include "commands/signals.h"
#include "letters/replay.h"
#include "log/log.h"
#include "report/report.h"

#include <millrace/metric.h>

#include <inttypes.h>

#define TICK_MS 10
/* A pass ends early when the group rebalances or a commit or a letter fails. */
#define MOST_PASSES 5

struct job {
    const struct pipeline_config *pipeline;
    size_t memory;
    bool as_json;

    /* Over all passes of a replay. */
    uint64_t waiting;
    uint64_t stored;
    uint64_t refused;
    uint64_t dropped; /* by transforms, or as tombstones */
    const char *delivery;
    bool done;
};

static enum millrace_status
watch(struct job *job, struct replay *replay, struct pipeline *pipeline,
      struct millrace_error *error)
{
    struct pipeline_status status;

    do {
        signals_wait(-1, TICK_MS);
        if (signals_ask_to_stop() || atomic_load(&replay->spoiled))
            pipeline_stop(pipeline);
        pipeline_status(pipeline, &status);
    } while (status.state != PIPELINE_FINISHED && status.state != PIPELINE_FAILED);

    job->stored += status.records_stored;
    job->refused += status.messages_dead_lettered;
    job->dropped += status.records_filtered + status.records_discarded + status.tombstones;
    job->delivery = status.exactly_once ? "exactly-once" : "at-least-once";
    if (status.state == PIPELINE_FAILED && !atomic_load(&replay->spoiled))
        return millrace_fail(error, MILLRACE_FAILED, "%s", status.reason);
    return MILLRACE_OK;
}

static enum millrace_status
run_pipeline(struct job *job, struct mailbox *mailbox, const struct shortlist *shortlist,
             struct millrace_error *error)
{
    const struct run_options options = {
        .config_path = job->pipeline->path,
        .memory = job->memory,
        .registry = millrace_registry_new(),
    };
    struct replay replay;

    if (options.registry == NULL)
        return millrace_fail_memory(error);
    signals_hold();
    struct pipeline *const pipeline =
        replay_start(&replay, mailbox, shortlist, job->pipeline, options, error);
    signals_accept();

    const enum millrace_status status =
        pipeline != NULL ? watch(job, &replay, pipeline, error) : MILLRACE_FAILED;
    pipeline_free(pipeline);
    millrace_registry_free(options.registry);
    return status;
}

/* The ledger has the last word: a pipeline that is stopped also ends as finished. */
static enum millrace_status
check_done(struct job *job, struct mailbox *mailbox, struct millrace_error *error)
{
    struct ledger_entries entries = {0};
    const enum millrace_status status = mailbox_read_ledger(mailbox, &entries, error);

    job->done = status == MILLRACE_OK && entries.count >= mailbox->count;
    for (size_t i = 0; job->done && i < mailbox->count; i++)
        job->done = entries.items[i].at.offset >= mailbox->drawers[i].end;
    return status;
}

static enum millrace_status
print_outcome(const struct job *job, const struct shortlist *shortlist,
              struct millrace_error *error)
{
    /* A pipeline learns its guarantee from the tables that it stores in. */
    const char *const delivery = job->stored > 0 ? job->delivery : NULL;
    json_t *const result = json_pack(
        "{so ss ss? sI sI sI sI}", "pipeline", report_text(job->pipeline->name), "state",
        job->done ? "finished" : "interrupted", "delivery", delivery, "letters",
        (json_int_t)job->waiting, "records_stored", (json_int_t)job->stored, "records_dropped",
        (json_int_t)job->dropped, "refused_again", (json_int_t)job->refused);

    if (result == NULL)
        return millrace_fail_memory(error);
    if (job->as_json) {
        report_json(stdout, result);
    } else if (job->delivery == NULL) {
        printf("%s: no dead letters are waiting\n", report_string(result, "pipeline"));
    } else {
        printf("%s: replay of %" PRIu64 " dead letter%s %s%s%s\n",
               report_string(result, "pipeline"), job->waiting, job->waiting == 1 ? "" : "s",
               report_string(result, "state"), delivery != NULL ? ", " : "",
               delivery != NULL ? delivery : "");
        printf("%8" PRIu64 "  records stored\n", job->stored);
        if (job->dropped > 0)
            printf("%8" PRIu64 "  records filtered out, or tombstones\n", job->dropped);
        if (job->refused > 0)
            printf("%8" PRIu64 "  refused again, and waiting; `list` gives the reasons\n",
                   job->refused);
    }
    if (!job->as_json)
        letter_list_print_rest(shortlist);
    json_decref(result);
    return MILLRACE_OK;
}

static enum millrace_status
replay_shortlist(struct job *job, struct mailbox *mailbox, const struct shortlist *shortlist,
                 struct millrace_error *error)
{
    enum millrace_status status = MILLRACE_OK;

    if (job->delivery == NULL)
        job->waiting = shortlist->waiting;
    job->done = shortlist->waiting == 0;
    if (!job->done)
        status = run_pipeline(job, mailbox, shortlist, error);
    if (!job->done && status == MILLRACE_OK)
        status = check_done(job, mailbox, error);
    if (status == MILLRACE_OK && (job->done || signals_ask_to_stop()))
        status = print_outcome(job, shortlist, error);
    return status;
}

static enum millrace_status
make_pass(struct job *job, bool replays, struct millrace_error *error)
{
    struct mailbox mailbox;
    struct shortlist shortlist = {0};
    enum millrace_status status = mailbox_open(&mailbox, job->pipeline, error);

    if (status == MILLRACE_OK)
        status = shortlist_make(&shortlist, &mailbox, error);
    if (status == MILLRACE_OK)
        status = replays ? replay_shortlist(job, &mailbox, &shortlist, error)
                         : letter_list_print(&mailbox, &shortlist, job->as_json, error);
    shortlist_release(&shortlist);
    mailbox_close(&mailbox);
    return status;
}

static enum millrace_status
replay_all(struct job *job, struct millrace_error *error)
{
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        const enum millrace_status status = make_pass(job, true, error);

        if (status != MILLRACE_OK || job->done || signals_ask_to_stop())
            return status;
        log_write(MILLRACE_WARNING, job->pipeline->name,
                  "the replay was disturbed; going on from what is committed");
    }
    return millrace_fail(error, MILLRACE_FAILED,
                         "the replay was disturbed %d times; nothing is lost, so run it again once "
                         "the brokers are steady",
                         MOST_PASSES);
}

static enum exit_status
carry_out(const struct config *config, bool replays, bool as_json)
{
    struct job job = {
        .pipeline = &config->pipelines[0],
        .memory = (uint64_t)config->memory < SIZE_MAX ? (size_t)config->memory : SIZE_MAX,
        .as_json = as_json,
    };
    struct millrace_error error;
    const enum millrace_status status =
        replays ? replay_all(&job, &error) : make_pass(&job, false, &error);

    return conclude_command(job.pipeline, status, &error);
}

static enum exit_status
dead_letters(const struct arguments *arguments)
{
    const struct millrace_list operands = arguments->operands;
    const char *const action = operands.count == 2 ? operands.items[1] : "";
    const bool replays = strcmp(action, "replay") == 0;
    struct config config;

    if (!replays && strcmp(action, "list") != 0)
        return refuse_usage("dead-letters takes a file and then list or replay, as in `millrace "
                            "dead-letters FILE list`");

    enum exit_status status = load_one("dead-letters", arguments, &config);
    if (status != EXIT_OK)
        return status;
    status = carry_out(&config, replays, flag_given(arguments, FLAG_JSON));
    config_release(&config);
    return status;
}

const struct command dead_letters_command = {
    .name = "dead-letters",
    .summary = "list a pipeline's refused messages, or replay them",
    .usage = "millrace dead-letters FILE list [OPTION]...\n"
             "       millrace dead-letters FILE replay [OPTION]...\n",
    .description =
        "list groups the letters that are waiting by their reason. replay sends them\n"
        "through the pipeline again, each message once, and may run beside it. Those that\n"
        "are still bad go back to the dead-letter topic, for a later replay.\n",
    .takes = {[FLAG_PIPELINE] = true, [FLAG_JSON] = true},
    .run = dead_letters,
};
