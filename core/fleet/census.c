/* Copying the members' states from under the fleet's lock.
 * SPDX-License-Identifier: Apache-2.0 */
#include "fleet/census.h"

#include "fleet/member.h"

void
member_status(const struct member *member, struct pipeline_status *status)
{
    const int64_t workers = (int64_t)definition_workers(member->definition);
    const bool stopped = member->target == TARGET_STOPPED;

    *status = member->status;
    if (member->run.pipeline != NULL || !member->due)
        return;
    /* How the latest run ended no longer matters. */
    status->state = stopped ? PIPELINE_STOPPED : PIPELINE_STARTING;
    status->reason[0] = '\0';
    memset(status->workers, 0, sizeof status->workers);
    status->workers[stopped ? WORKER_DESTROYED : WORKER_UNASSIGNED] = workers;
}

static uint64_t
rate_of(const struct member *member)
{
    const struct sample *const newest = member->samples;
    const struct sample *oldest = newest + RATE_SAMPLES - 1;

    while (oldest > newest && oldest->at_ms == 0)
        oldest--;
    if (member->run.pipeline == NULL || oldest == newest || newest->records < oldest->records)
        return 0;
    return (newest->records - oldest->records) * 1000 / (uint64_t)(newest->at_ms - oldest->at_ms);
}

static bool
copy_tasks(const struct member *member, struct millrace_arena *arena, struct entry *entry)
{
    if (member->run.pipeline == NULL)
        return true;
    entry->task_count = definition_workers(member->run.definition);
    entry->tasks = millrace_arena_array(arena, entry->task_count, sizeof *entry->tasks);
    for (size_t i = 0; entry->tasks != NULL && i < entry->task_count; i++) {
        struct task *const task = &entry->tasks[i];
        struct pipeline_status status;

        pipeline_worker_status(member->run.pipeline, i, &status);
        while (status.workers[task->state] == 0)
            task->state++;
        task->at_rest = status.at_rest;
        task->reason = millrace_arena_copy(arena, millrace_text_of(status.reason));
        if (task->reason == NULL)
            return false;
    }
    return entry->tasks != NULL;
}

static bool
copy_topics(const struct member *member, struct millrace_arena *arena, struct entry *entry)
{
    const char **const names =
        millrace_arena_array(arena, json_object_size(member->topics), sizeof *names);

    if (names == NULL)
        return false;
    entry->topics.items = names;
    for (void *at = json_object_iter(member->topics); at != NULL;
         at = json_object_iter_next(member->topics, at)) {
        const char *const name =
            millrace_arena_copy(arena, millrace_text_of(json_object_iter_key(at)));

        if (name == NULL)
            return false;
        names[entry->topics.count++] = name;
    }
    return true;
}

static bool
add_entry(const struct member *member, bool with_topics, struct census *census)
{
    struct entry *const entry = &census->entries[census->count++];

    entry->definition = definition_hold(member->definition);
    entry->target = member->target;
    entry->restarting =
        member->due && member->run.pipeline != NULL && member->target != TARGET_STOPPED;
    entry->records_per_second = rate_of(member);
    entry->share = member->run.share;
    if (member->run.pipeline != NULL)
        pipeline_status(member->run.pipeline, &entry->status);
    else
        member_status(member, &entry->status);
    return copy_tasks(member, &census->arena, entry) &&
           (!with_topics || copy_topics(member, &census->arena, entry));
}

static bool
is_asked_for(const struct member *member, const char *name)
{
    return !member->removed && (name == NULL || strcmp(member->definition->name, name) == 0);
}

bool
census_take(struct fleet *fleet, const char *name, struct census *census)
{
    size_t count = 0;

    (void)pthread_mutex_lock(&fleet->lock);
    *census = (struct census){
        .memory = fleet->memory, .closing = fleet->closing, .registry = fleet->options.registry};
    for (const struct member *member = fleet->members; member != NULL; member = member->next)
        count += is_asked_for(member, name) ? 1 : 0;
    census->entries = millrace_arena_array(&census->arena, count, sizeof *census->entries);

    bool taken = census->entries != NULL;
    for (const struct member *member = fleet->members; taken && member != NULL;
         member = member->next)
        taken = !is_asked_for(member, name) || add_entry(member, name != NULL, census);
    (void)pthread_mutex_unlock(&fleet->lock);
    return taken;
}

void
census_release(struct census *census)
{
    for (size_t i = 0; i < census->count; i++)
        definition_release(census->entries[i].definition);
    millrace_arena_release(&census->arena);
    *census = (struct census){0};
}
