/* Saying what should run. tend.c makes it so.
 * SPDX-License-Identifier: Apache-2.0 */
#include "fleet/member.h"

#include <millrace/metric.h>

#include <stdlib.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

const char *const target_names[] = {"RUNNING", "PAUSED", "STOPPED", NULL};

bool
target_parse(const char *name, enum target *target)
{
    for (enum target known = 0; name != NULL && target_names[known] != NULL; known++) {
        if (millrace_text_equal_fold(millrace_text_of(name),
                                     millrace_text_of(target_names[known]))) {
            *target = known;
            return true;
        }
    }
    return false;
}

struct fleet *
fleet_new(struct run_options options)
{
    struct fleet *const fleet = malloc(sizeof *fleet);

    if (fleet == NULL)
        return NULL;
    *fleet = (struct fleet){
        .options = options,
        .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .tended = PTHREAD_COND_INITIALIZER,
    };
    fleet->options.registry = millrace_registry_new();
    if (fleet->bell >= 0 && fleet->options.registry != NULL)
        return fleet;
    fleet_free(fleet);
    return NULL;
}

void
member_free(struct member *member)
{
    pipeline_free(member->run.pipeline);
    definition_release(member->run.definition);
    definition_release(member->definition);
    json_decref(member->topics);
    free(member);
}

void
fleet_free(struct fleet *fleet)
{
    if (fleet == NULL)
        return;
    for (struct member *member = fleet->members; member != NULL; member = member->next) {
        if (member->run.pipeline != NULL)
            pipeline_stop(member->run.pipeline);
    }
    while (fleet->members != NULL) {
        struct member *const member = fleet->members;

        fleet->members = member->next;
        member_free(member);
    }
    millrace_registry_free(fleet->options.registry);
    if (fleet->bell >= 0)
        (void)close(fleet->bell);
    (void)pthread_cond_destroy(&fleet->tended);
    (void)pthread_mutex_destroy(&fleet->lock);
    free(fleet);
}

int
fleet_bell(const struct fleet *fleet)
{
    return fleet->bell;
}

/* The link to the member of that name, removed or not, or else the end of the list. */
static struct member **
link_of(struct fleet *fleet, const char *name)
{
    struct member **link = &fleet->members;

    while (*link != NULL && strcmp((*link)->definition->name, name) != 0)
        link = &(*link)->next;
    return link;
}

struct member *
member_find(const struct fleet *fleet, const char *name)
{
    for (struct member *member = fleet->members; member != NULL; member = member->next) {
        if (!member->removed && strcmp(member->definition->name, name) == 0)
            return member;
    }
    return NULL;
}

static struct member *
begin_change(struct fleet *fleet, const char *name)
{
    (void)pthread_mutex_lock(&fleet->lock);
    return name != NULL ? member_find(fleet, name) : NULL;
}

static void
end_change(struct fleet *fleet, struct member *member)
{
    if (member != NULL)
        member->settled = false;
    fleet->shares_stale = true;
    (void)pthread_mutex_unlock(&fleet->lock);
    (void)eventfd_write(fleet->bell, 1);
}

void
fleet_set_memory(struct fleet *fleet, int64_t memory)
{
    (void)begin_change(fleet, NULL);
    fleet->memory = memory;
    end_change(fleet, NULL);
}

/* A name that is put again while its pipeline is still leaving takes that one's place. */
static struct member *
enlist(struct fleet *fleet, const char *name, enum target target)
{
    struct member **const link = link_of(fleet, name);

    if (*link == NULL) {
        struct member *const member = calloc(1, sizeof *member);
        json_t *const topics = json_object();

        if (member == NULL || topics == NULL) {
            free(member);
            json_decref(topics);
            return NULL;
        }
        member->fleet = fleet;
        member->topics = topics;
        member->status = (struct pipeline_status){.at_rest = true, .lag = LAG_UNKNOWN};
        *link = member;
    }
    (void)json_object_clear((*link)->topics);
    (*link)->removed = false;
    (*link)->due = true;
    (*link)->target = target;
    return *link;
}

static void
redefine(struct member *member, struct definition *definition)
{
    struct definition *const former = member->definition;

    member->definition = definition_hold(definition);
    definition_release(former);
}

bool
fleet_put(struct fleet *fleet, struct definition *definition, enum target initial)
{
    struct member *member = begin_change(fleet, definition->name);

    if (member == NULL)
        member = enlist(fleet, definition->name, initial);
    else if (member->definition->fingerprint != definition->fingerprint ||
             member->status.state == PIPELINE_FAILED)
        member->due = true;
    if (member != NULL)
        redefine(member, definition);
    end_change(fleet, member);
    return member != NULL;
}

void
fleet_aim(struct fleet *fleet, const char *name, enum target target)
{
    struct member *const member = begin_change(fleet, name);

    if (member != NULL) {
        member->due = member->due || target == TARGET_STOPPED;
        member->target = target;
    }
    end_change(fleet, member);
}

void
fleet_restart(struct fleet *fleet, struct definition *definition)
{
    struct member *const member = begin_change(fleet, definition->name);

    if (member != NULL) {
        redefine(member, definition);
        member->due = true;
    }
    end_change(fleet, member);
}

void
fleet_remove(struct fleet *fleet, const char *name)
{
    struct member *const member = begin_change(fleet, name);

    if (member != NULL)
        member->removed = true;
    end_change(fleet, member);
}

void
fleet_forget_topics(struct fleet *fleet, const char *name)
{
    struct member *const member = begin_change(fleet, name);

    if (member != NULL)
        (void)json_object_clear(member->topics);
    end_change(fleet, NULL);
}

void
fleet_close(struct fleet *fleet)
{
    (void)begin_change(fleet, NULL);
    fleet->closing = true;
    (void)pthread_cond_broadcast(&fleet->tended);
    end_change(fleet, NULL);
}

void
fleet_await(struct fleet *fleet, const char *name, int timeout_ms)
{
    struct timespec deadline = {0};

    (void)clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (timeout_ms + 999) / 1000;

    (void)pthread_mutex_lock(&fleet->lock);
    for (bool waiting = true; waiting;) {
        const struct member *const member = *link_of(fleet, name);

        waiting = member != NULL && !member->settled && !fleet->closing &&
                  pthread_cond_timedwait(&fleet->tended, &fleet->lock, &deadline) == 0;
    }
    (void)pthread_mutex_unlock(&fleet->lock);
}
