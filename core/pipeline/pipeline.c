/* A pipeline: its workers, and what they share.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/pipeline.h"

#include "log/log.h"
#include "pipeline/budget.h"
#include "pipeline/worker.h"

#include <millrace/extension/embedded-schemas.h>

#include <stdlib.h>

struct pipeline {
    struct shared shared;
    size_t worker_count; /* those that have been opened */
    struct worker workers[];
};

const char *
pipeline_state_name(enum pipeline_state state)
{
    static const char *const names[PIPELINE_STATES] = {
        [PIPELINE_STARTING] = "starting", [PIPELINE_RUNNING] = "running",
        [PIPELINE_RETRYING] = "retrying", [PIPELINE_BLOCKED] = "blocked",
        [PIPELINE_PAUSED] = "paused",     [PIPELINE_STOPPED] = "stopped",
        [PIPELINE_FINISHED] = "finished", [PIPELINE_FAILED] = "failed",
    };

    return names[state];
}

const char *
worker_state_name(enum worker_state state)
{
    static const char *const names[WORKER_STATES] = {
        [WORKER_RUNNING] = "running",       [WORKER_PAUSED] = "paused",
        [WORKER_BLOCKED] = "blocked",       [WORKER_FAILED] = "failed",
        [WORKER_UNASSIGNED] = "unassigned", [WORKER_DESTROYED] = "destroyed",
    };

    return names[state];
}

static void
init_shared(struct shared *shared, const struct pipeline_config *config,
            const struct run_options *options)
{
    shared->config = config;
    shared->options = options;
    shared->host = (struct millrace_host){
        .pipeline = config->name,
        .workers = (uint32_t)config->workers,
        .delivery = (enum millrace_delivery)config->delivery,
        .dead_letter_topic = config->dead_letter_topic,
        .max_message_size = (size_t)config->max_message_size,
        .embedded_schemas =
            plugin_config_extension(&config->source, MILLRACE_EXTENSION_EMBEDDED_SCHEMAS) != NULL,
        .replaying = options->unwrapper != NULL,
        .registry = options->registry,
        .log = log_for_host,
        .cancelled = courier_cancelled,
    };
    atomic_store(&shared->paused, options->paused);
    budget_divide(shared);
    tally_init(&shared->tally, &shared->host);
    guarantee_init(&shared->guarantee, config, &shared->tally);
    goal_init(&shared->goal);
}

struct pipeline *
pipeline_start(const struct pipeline_config *config, const struct run_options *options,
               struct millrace_error *error)
{
    const size_t count = (size_t)config->workers;
    struct pipeline *const pipeline = calloc(1, sizeof *pipeline + count * sizeof(struct worker));
    enum millrace_status status = MILLRACE_OK;

    if (pipeline == NULL) {
        (void)millrace_fail_memory(error);
        return NULL;
    }
    init_shared(&pipeline->shared, config, options);
    for (size_t i = 0; status == MILLRACE_OK && i < count; i++) {
        pipeline->worker_count++;
        status = worker_open(&pipeline->workers[i], &pipeline->shared, (uint32_t)i, error);
    }
    for (size_t i = 0; status == MILLRACE_OK && i < count; i++)
        status = worker_start(&pipeline->workers[i], error);
    if (status != MILLRACE_OK) {
        pipeline_free(pipeline);
        return NULL;
    }
    return pipeline;
}

void
pipeline_status(struct pipeline *pipeline, struct pipeline_status *status)
{
    const struct tally *const tally = &pipeline->shared.tally;
    bool ended = true;

    /* The state comes first, so that the counts of a pipeline that has ended are final. */
    health_begin_merging(status);
    for (size_t i = 0; i < pipeline->worker_count; i++)
        ended = health_merge_into(&pipeline->workers[i].health, status) && ended;
    if (status->state == PIPELINE_FAILED && !ended)
        status->state = PIPELINE_BLOCKED;

    status->exactly_once = tally_value(tally, COUNT_EXACTLY_ONCE) != 0;
    status->messages_read = tally_value(tally, COUNT_MESSAGES_READ);
    status->bytes_read = tally_value(tally, COUNT_BYTES_READ);
    status->records_stored = tally_value(tally, COUNT_RECORDS_STORED);
    status->records_discarded = tally_value(tally, COUNT_RECORDS_DISCARDED);
    status->records_filtered = tally_value(tally, COUNT_RECORDS_FILTERED);
    status->tombstones = tally_value(tally, COUNT_TOMBSTONES);
    status->messages_skipped = tally_value(tally, COUNT_SKIPPED);
    status->messages_dead_lettered = tally_value(tally, COUNT_DEAD_LETTERS);
    goal_progress(&pipeline->shared.goal, &status->goal_done, &status->goal_total);
}

void
pipeline_worker_status(struct pipeline *pipeline, size_t index, struct pipeline_status *status)
{
    health_begin_merging(status);
    (void)health_merge_into(&pipeline->workers[index].health, status);
}

void
pipeline_pause(struct pipeline *pipeline, bool paused)
{
    atomic_store(&pipeline->shared.paused, paused);
}

void
pipeline_resize(struct pipeline *pipeline, size_t memory)
{
    budget_resize(&pipeline->shared, memory);
}

void
pipeline_stop(struct pipeline *pipeline)
{
    atomic_store(&pipeline->shared.stopping, true);
}

void
pipeline_free(struct pipeline *pipeline)
{
    if (pipeline == NULL)
        return;
    pipeline_stop(pipeline);
    for (size_t i = 0; i < pipeline->worker_count; i++)
        worker_close(&pipeline->workers[i]);
    goal_end(&pipeline->shared.goal);
    guarantee_end(&pipeline->shared.guarantee);
    tally_end(&pipeline->shared.tally);
    free(pipeline);
}
