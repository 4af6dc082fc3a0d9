/* Keeping and logging a worker's troubles.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/health.h"

#include <millrace/clock.h>

#include <inttypes.h>
#include <stdio.h>

#define REMINDER_MS 30000
#define CHANGED_REASON_MS 5000

void
health_init(struct health *health, struct tally *tally)
{
    *health = (struct health){
        .tally = tally,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .course = PIPELINE_STARTING,
        .bearings.lag = LAG_UNKNOWN,
        .pulse_ms = millrace_steady_ms(),
    };
}

static int64_t
count_blocked(const struct health *health)
{
    for (size_t i = 0; i < CONCERN_KINDS; i++) {
        if (health->troubles[i].status == MILLRACE_BLOCKED)
            return 1;
    }
    return 0;
}

void
health_end(struct health *health)
{
    /* The series lives on if the pipeline is started again. */
    tally_add(health->tally, COUNT_WORKERS_BLOCKED, -count_blocked(health));
    (void)pthread_mutex_destroy(&health->lock);
}

static enum pipeline_state
state_for(enum millrace_status status)
{
    if (status == MILLRACE_TRANSIENT)
        return PIPELINE_RETRYING;
    return status == MILLRACE_BLOCKED ? PIPELINE_BLOCKED : PIPELINE_FAILED;
}

static void
set_trouble(struct health *health, enum concern concern, enum millrace_status status,
            const char *reason)
{
    struct trouble *const trouble = &health->troubles[concern];
    const int64_t was_blocked = count_blocked(health);

    (void)pthread_mutex_lock(&health->lock);
    trouble->status = status;
    (void)snprintf(trouble->reason, sizeof trouble->reason, "%s", reason);
    (void)pthread_mutex_unlock(&health->lock);
    tally_add(health->tally, COUNT_WORKERS_BLOCKED, count_blocked(health) - was_blocked);
}

static void
log_trouble(const struct health *health, const struct trouble *trouble)
{
    const struct millrace_host *const host = health->tally->host;

    if (trouble->status == MILLRACE_TRANSIENT)
        millrace_log(host, MILLRACE_WARNING, "retrying: %s", trouble->reason);
    else if (trouble->status == MILLRACE_BLOCKED)
        millrace_log(host, MILLRACE_ERROR, "blocked until this is mended: %s", trouble->reason);
    else
        millrace_log(host, MILLRACE_ERROR, "stopped: %s", trouble->reason);
}

void
health_report(struct health *health, enum concern concern, enum millrace_status status,
              const struct millrace_error *error)
{
    static const char *const subjects[CONCERN_KINDS] = {
        [CONCERN_SOURCE] = "reading",
        [CONCERN_LEDGER] = "committing",
        [CONCERN_INTAKE] = "converting",
        [CONCERN_DELIVERY] = "storing",
    };
    static const enum error_kind kinds[CONCERN_KINDS] = {
        [CONCERN_SOURCE] = ERROR_SOURCE,
        [CONCERN_LEDGER] = ERROR_LEDGER,
        [CONCERN_INTAKE] = ERROR_CONVERSION,
        [CONCERN_DELIVERY] = ERROR_SINK,
    };
    struct trouble *const trouble = &health->troubles[concern];

    if (health->failed || (status == MILLRACE_OK && trouble->status == MILLRACE_OK))
        return;

    const int64_t now_ms = millrace_steady_ms();
    if (status == MILLRACE_OK) {
        millrace_log(health->tally->host, MILLRACE_INFO, "%s works again, after %" PRId64 " s",
                     subjects[concern], (now_ms - trouble->since_ms + 500) / 1000);
        health_dismiss(health, concern);
        return;
    }

    char silence[128];
    (void)snprintf(silence, sizeof silence,
                   "a plugin gave no reason while %s; find the fault with `millrace test-plugin`",
                   subjects[concern]);
    const char *const reason = error->message[0] != '\0' ? error->message : silence;

    trouble->unlogged = trouble->unlogged || strcmp(trouble->reason, reason) != 0;
    const bool worth_logging =
        status != trouble->status ||
        now_ms - trouble->logged_ms >= (trouble->unlogged ? CHANGED_REASON_MS : REMINDER_MS);
    if (trouble->status == MILLRACE_OK)
        trouble->since_ms = now_ms;
    trouble->reported_ms = now_ms;
    tally_errors(health->tally, kinds[concern], 1);
    set_trouble(health, concern, status, reason);
    health->failed = state_for(status) == PIPELINE_FAILED;
    if (worth_logging) {
        trouble->logged_ms = now_ms;
        trouble->unlogged = false;
        log_trouble(health, trouble);
    }
}

void
health_dismiss(struct health *health, enum concern concern)
{
    if (!health->failed && health->troubles[concern].status != MILLRACE_OK)
        set_trouble(health, concern, MILLRACE_OK, "");
}

void
health_set_course(struct health *health, enum pipeline_state course)
{
    (void)pthread_mutex_lock(&health->lock);
    health->course = course;
    (void)pthread_mutex_unlock(&health->lock);
}

void
health_set_bearings(struct health *health, const struct bearings *bearings)
{
    (void)pthread_mutex_lock(&health->lock);
    health->bearings = *bearings;
    (void)pthread_mutex_unlock(&health->lock);
}

/* `trouble` is NULL for a state that needs no reason. */
static void
worsen(struct pipeline_status *status, enum pipeline_state state, const struct trouble *trouble)
{
    static const int severity[PIPELINE_STATES] = {
        [PIPELINE_FINISHED] = 0, [PIPELINE_PAUSED] = 1,   [PIPELINE_RUNNING] = 2,
        [PIPELINE_RETRYING] = 3, [PIPELINE_STARTING] = 4, [PIPELINE_BLOCKED] = 5,
        [PIPELINE_FAILED] = 6,
    };

    if (severity[state] <= severity[status->state])
        return;
    status->state = state;
    /* What a starting worker retries is why it has not started. */
    if (trouble == NULL)
        return;
    status->since_ms = trouble->since_ms;
    (void)snprintf(status->reason, sizeof status->reason, "%s", trouble->reason);
}

/* A paused worker no longer tries the message that held it up. */
static bool
still_matters(const struct health *health, enum concern concern)
{
    const enum millrace_status status = health->troubles[concern].status;

    if (status == MILLRACE_OK)
        return false;
    if (state_for(status) == PIPELINE_FAILED)
        return true;
    return health->course != PIPELINE_FINISHED &&
           !(health->bearings.paused && concern == CONCERN_INTAKE);
}

static enum worker_state
merge_troubles(const struct health *health, struct pipeline_status *status)
{
    enum worker_state state = health->bearings.partitions > 0 ? WORKER_RUNNING : WORKER_UNASSIGNED;

    if (health->course == PIPELINE_FINISHED)
        state = WORKER_DESTROYED;
    else if (health->bearings.paused)
        state = WORKER_PAUSED;
    for (enum concern concern = 0; concern < CONCERN_KINDS; concern++) {
        const struct trouble *const trouble = &health->troubles[concern];

        if (!still_matters(health, concern))
            continue;
        worsen(status, state_for(trouble->status), trouble);
        if (state_for(trouble->status) == PIPELINE_FAILED)
            state = WORKER_FAILED;
        else if (trouble->status == MILLRACE_BLOCKED && state != WORKER_FAILED)
            state = WORKER_BLOCKED;
    }
    return state;
}

static void
merge_bearings(struct health *health, struct pipeline_status *status)
{
    const struct bearings *const bearings = &health->bearings;
    const int64_t silent_ms = millrace_steady_ms() - atomic_load(&health->pulse_ms);

    worsen(status, bearings->paused ? PIPELINE_PAUSED : health->course, NULL);
    status->at_rest = status->at_rest && bearings->paused;
    status->partitions += bearings->partitions;
    status->lag = lag_sum(status->lag, bearings->lag);
    if (silent_ms > status->silent_ms)
        status->silent_ms = silent_ms;
    if (bearings->cluster[0] != '\0')
        memcpy(status->cluster, bearings->cluster, sizeof status->cluster);
}

void
health_begin_merging(struct pipeline_status *status)
{
    *status =
        (struct pipeline_status){.state = PIPELINE_FINISHED, .at_rest = true, .lag = LAG_UNKNOWN};
}

bool
health_merge_into(struct health *health, struct pipeline_status *status)
{
    (void)pthread_mutex_lock(&health->lock);
    const bool ended = health->course == PIPELINE_FINISHED;

    status->workers[merge_troubles(health, status)]++;
    if (!ended)
        merge_bearings(health, status);
    (void)pthread_mutex_unlock(&health->lock);
    return ended;
}
