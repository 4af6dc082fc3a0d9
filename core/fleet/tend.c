/* Making what runs agree with what should.
 *
 * The lock is let go while a pipeline starts or is freed, since plugins may take their time there
 * and workers take the lock too. Meanwhile other threads only add members and change their aims.
 * SPDX-License-Identifier: Apache-2.0 */
#include "fleet/member.h"
#include "fleet/share.h"
#include "log/log.h"
#include "pipeline/heap.h"

#include <millrace/clock.h>
#include <millrace/metric.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#define SAMPLE_EVERY_MS 1000

static bool
is_wanted(const struct member *member)
{
    return !member->removed && member->target != TARGET_STOPPED && !member->fleet->closing;
}

static bool
claims_memory(const struct member *member)
{
    return is_wanted(member) && member->definition->pipeline != NULL;
}

/* A failed pipeline keeps its share, so that restarting it disturbs no other. */
static void
divide_memory(struct fleet *fleet)
{
    struct millrace_error error;
    size_t count = 0;

    for (const struct member *member = fleet->members; member != NULL; member = member->next)
        count++;

    struct claim *const claims = calloc(count + 1, sizeof *claims);
    if (claims == NULL)
        return;
    count = 0;
    for (const struct member *member = fleet->members; member != NULL; member = member->next) {
        if (claims_memory(member))
            claims[count++].pipeline = member->definition->pipeline;
    }
    heap_set_ceiling(fleet->memory);
    /* Whoever added them has seen that they fit. */
    (void)share_memory(fleet->memory, claims, count, &error);
    count = 0;
    for (struct member *member = fleet->members; member != NULL; member = member->next)
        member->share = claims_memory(member) ? claims[count++].share : 0;
    free(claims);
    fleet->shares_stale = false;
}

/* What is on its way out keeps its memory until it has gone. */
static bool
has_room_for(const struct member *asking)
{
    uint64_t total = asking->share;

    for (const struct member *other = asking->fleet->members; other != NULL; other = other->next)
        total += other != asking ? other->run.share : 0;
    return !asking->fleet->shares_stale && total <= (uint64_t)asking->fleet->memory;
}

static void
note_topic(void *context, const char *topic)
{
    struct member *const member = context;

    (void)pthread_mutex_lock(&member->fleet->lock);
    if (json_object_get(member->topics, topic) == NULL)
        (void)json_object_set_new(member->topics, topic, json_true());
    (void)pthread_mutex_unlock(&member->fleet->lock);
}

static void
end_run(struct member *member)
{
    const struct run run = member->run;

    member->run.pipeline = NULL;
    (void)pthread_mutex_unlock(&member->fleet->lock);
    pipeline_free(run.pipeline);
    definition_release(run.definition);
    (void)pthread_mutex_lock(&member->fleet->lock);
    member->run = (struct run){0};
}

static void
fail_to_start(struct member *member, const char *reason)
{
    struct pipeline_status *const status = &member->status;

    log_write(MILLRACE_ERROR, member->definition->name, "cannot start: %s", reason);
    *status = (struct pipeline_status){.state = PIPELINE_FAILED,
                                       .since_ms = millrace_steady_ms(),
                                       .at_rest = true,
                                       .lag = LAG_UNKNOWN};
    status->workers[WORKER_FAILED] = (int64_t)definition_workers(member->definition);
    (void)snprintf(status->reason, sizeof status->reason, "%s", reason);
}

static void
begin_run(struct member *member)
{
    const struct pipeline_config *const config = member->definition->pipeline;
    struct run *const run = &member->run;
    struct millrace_error error;

    member->due = false;
    if (config == NULL) {
        fail_to_start(member, member->definition->problem);
        return;
    }
    *run = (struct run){.definition = definition_hold(member->definition),
                        .options = member->fleet->options,
                        .share = member->share};
    run->options.config_path = run->definition->posted == NULL ? config->path : NULL;
    run->options.config = &run->definition->edition->config;
    run->options.memory = member->share;
    run->options.paused = member->target == TARGET_PAUSED;
    run->options.on_stored = note_topic;
    run->options.context = member;
    member->status = (struct pipeline_status){.state = PIPELINE_STARTING, .lag = LAG_UNKNOWN};

    (void)pthread_mutex_unlock(&member->fleet->lock);
    struct pipeline *const pipeline = pipeline_start(config, &run->options, &error);
    (void)pthread_mutex_lock(&member->fleet->lock);

    run->pipeline = pipeline;
    if (pipeline == NULL) {
        fail_to_start(member, error.message);
        end_run(member);
    }
}

static void
adjust_share(struct member *member)
{
    struct run *const run = &member->run;

    if (member->share == run->share || member->fleet->shares_stale ||
        (member->share > run->share && !has_room_for(member)))
        return;
    pipeline_resize(run->pipeline, member->share);
    run->share = member->share;
}

static void
steer(struct member *member)
{
    struct run *const run = &member->run;

    pipeline_status(run->pipeline, &member->status);
    if (member->status.state == PIPELINE_FINISHED || member->status.state == PIPELINE_FAILED) {
        end_run(member);
        return;
    }
    if (is_wanted(member) && !member->due) {
        pipeline_pause(run->pipeline, member->target == TARGET_PAUSED);
        adjust_share(member);
    } else {
        pipeline_stop(run->pipeline);
        run->stopping = true;
    }
}

static bool
awaits_start(const struct member *member)
{
    return member->run.pipeline == NULL && member->due && is_wanted(member);
}

static bool
is_settled(const struct member *member)
{
    if (member->run.pipeline == NULL)
        return !awaits_start(member) && !member->removed;
    return is_wanted(member) && !member->due && !member->run.stopping &&
           member->status.at_rest == (member->target == TARGET_PAUSED);
}

static void
take_sample(struct member *member, int64_t now_ms)
{
    struct sample *const samples = member->samples;

    if (now_ms - samples[0].at_ms < SAMPLE_EVERY_MS || member->run.pipeline == NULL)
        return;
    memmove(samples + 1, samples, (RATE_SAMPLES - 1) * sizeof *samples);
    samples[0] = (struct sample){now_ms, member->status.records_stored};
}

static void
add_to_summary(const struct member *member, struct fleet_summary *summary)
{
    struct pipeline_status status;

    summary->active += member->run.pipeline != NULL || awaits_start(member) ? 1 : 0;
    summary->changing = summary->changing || !member->settled;
    member_status(member, &status);
    if (status.silent_ms > summary->silent_ms)
        summary->silent_ms = status.silent_ms;
    if (!member->removed) {
        summary->total++;
        summary->states[status.state]++;
    }
}

static void
drop_removed(struct fleet *fleet)
{
    for (struct member **link = &fleet->members; *link != NULL;) {
        struct member *const member = *link;

        if (!member->removed || member->run.pipeline != NULL) {
            link = &member->next;
            continue;
        }
        *link = member->next;
        millrace_registry_forget(fleet->options.registry, member->definition->name);
        member_free(member);
    }
}

struct fleet_summary
fleet_tend(struct fleet *fleet)
{
    const int64_t now_ms = millrace_steady_ms();
    struct fleet_summary summary = {0};
    eventfd_t rings = 0;

    (void)eventfd_read(fleet->bell, &rings);
    (void)pthread_mutex_lock(&fleet->lock);
    if (fleet->shares_stale)
        divide_memory(fleet);
    for (struct member *member = fleet->members; member != NULL; member = member->next) {
        if (member->run.pipeline != NULL)
            steer(member);
        take_sample(member, now_ms);
    }
    for (struct member *member = fleet->members; member != NULL; member = member->next) {
        if (awaits_start(member) && has_room_for(member))
            begin_run(member);
    }
    drop_removed(fleet);
    for (struct member *member = fleet->members; member != NULL; member = member->next) {
        member->settled = is_settled(member);
        add_to_summary(member, &summary);
    }
    (void)pthread_cond_broadcast(&fleet->tended);
    (void)pthread_mutex_unlock(&fleet->lock);
    return summary;
}
