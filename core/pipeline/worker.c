/* The worker's loop: poll the source, feed the intake, and let the protocol decide the rest.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/worker.h"

#include "pipeline/ports.h"
#include "pipeline/thread.h"

#include <millrace/clock.h>

#include <inttypes.h>
#include <poll.h>

#define LONGEST_WAIT_MS 100
/* While the courier is busy, for a source that cannot be woken when it is done. */
#define BLIND_WAIT_MS 5
/* Timers are looked at after this much input at the latest. */
#define EVENTS_PER_TURN 1024
#define BYTES_PER_TURN (4 << 20)
/* Below the 30 s that Kubernetes allows by default, with time left to leave the group. */
#define STOP_WITHIN_MS 20000
#define STOP_RETRYING_AFTER_MS 5000
/* A source that is idle gives no sign of having recovered. */
#define SOURCE_TROUBLE_LASTS_MS 60000
/* One topic or partition may be blocked while the others give messages. The source then goes on
 * saying so, more often than this. */
#define SOURCE_BLOCK_LASTS_MS 3000
#define LOOK_EVERY_MS 1000

static struct moment
read_clocks(void)
{
    return (struct moment){.steady_ms = millrace_steady_ms(), .wall_ms = millrace_wall_ms()};
}

/* Looks at the tables before any record needs them, so that a guarantee that cannot be given is
 * known at once. Any other fault is left for the first batch to meet. */
static enum millrace_status
assess_topics(void *context, struct millrace_error *error)
{
    struct worker *const worker = context;
    const struct millrace_list topics = worker->protocol.topics;

    for (size_t i = 0; i < topics.count; i++) {
        const enum millrace_status status = guarantee_assess(
            &worker->shared->guarantee, &worker->intake.chain.sink, topics.items[i], error);

        if (status == MILLRACE_FAILED)
            return status;
        if (status == MILLRACE_TRANSIENT)
            break;
        if (status != MILLRACE_OK)
            millrace_log_once(&worker->host, MILLRACE_WARNING, "%s", error->message);
    }
    return MILLRACE_OK;
}

static void
on_assigned(struct worker *worker, const struct millrace_event *event)
{
    struct protocol *const protocol = &worker->protocol;
    struct shared *const shared = worker->shared;
    struct millrace_error error;

    if (!protocol_assigned(protocol, event->partitions, event->partition_count) ||
        !intake_assigned(&worker->intake, protocol->lane_count) ||
        !lag_assigned(&worker->lag, protocol) ||
        !meter_assigned(&worker->meter, event->partitions, event->partition_count) ||
        !finish_line_assigned(&worker->finish_line, protocol)) {
        health_report(&worker->health, CONCERN_SOURCE, millrace_fail_memory(&error), &error);
        return;
    }
    worker->partitions_held = (int64_t)event->partition_count;
    tally_add(&shared->tally, COUNT_PARTITIONS, worker->partitions_held);
    tally_add(&shared->tally, COUNT_ASSIGNMENTS, 1);
    millrace_log(&worker->host, worker->offsets.marks == NULL ? MILLRACE_DEBUG : MILLRACE_INFO,
                 "worker %" PRIu32 " holds %zu partition%s", worker->host.worker,
                 event->partition_count, event->partition_count == 1 ? "" : "s");

    /* Transforms may route, and so do envelopes. Then only records can tell the destinations. */
    if (guarantee_uses_marks(&shared->guarantee) && shared->config->transform_count == 0 &&
        shared->options->unwrapper == NULL) {
        worker->errand = ERRAND_ASSESS;
        courier_submit(&worker->courier, (struct job){assess_topics, worker});
    }
}

static void
on_gap(struct worker *worker, size_t slot, int64_t offset)
{
    const struct millrace_origin *const next = &worker->protocol.cursors[slot].next;

    if (offset > next->offset)
        tally_lost(&worker->shared->tally, next->topic, next->partition, next->offset, offset);
    else
        millrace_log(&worker->host, MILLRACE_WARNING,
                     "topic %s partition %" PRId32 " ends before offset %" PRId64
                     ", so it was made anew or truncated; reading it from offset %" PRId64,
                     next->topic, next->partition, next->offset, offset);
    lag_forget_answers(&worker->lag);
    protocol_gap(&worker->protocol, slot, offset);
}

static void
on_progress(struct worker *worker, const struct millrace_event *event)
{
    const int64_t line = finish_line_offset(&worker->finish_line, event->slot);
    const bool message = event->kind == MILLRACE_EVENT_MESSAGE;
    const int64_t offset = message ? event->message.origin.offset : event->offset;

    if (message && offset < line) {
        meter_message(&worker->meter, event->slot, &event->message);
        intake_take(&worker->intake, event->slot, &event->message);
    } else {
        protocol_caught_up(&worker->protocol, event->slot, offset < line ? offset : line);
    }
}

/* Returns whether to poll again in this turn. */
static bool
handle(struct worker *worker, const struct millrace_event *event)
{
    switch (event->kind) {
    case MILLRACE_EVENT_MESSAGE:
    case MILLRACE_EVENT_CAUGHT_UP:
        on_progress(worker, event);
        return true;
    case MILLRACE_EVENT_GAP:
        on_gap(worker, event->slot, event->offset);
        break;
    case MILLRACE_EVENT_ASSIGNED:
        on_assigned(worker, event);
        break;
    case MILLRACE_EVENT_REVOKED:
        protocol_revoked(&worker->protocol, read_clocks(), event->lost);
        break;
    case MILLRACE_EVENT_EXHAUSTED:
        worker->exhausted = true;
        break;
    case MILLRACE_EVENT_NONE:
        break;
    }
    return false;
}

static bool
accepting(const struct worker *worker)
{
    return protocol_accepting(&worker->protocol) && worker->intake.hold == HOLD_NONE &&
           !worker->exhausted && !worker->paused && worker->stop_by_ms == 0;
}

static void
note_source(struct worker *worker, enum millrace_status status, bool heard,
            const struct millrace_error *error)
{
    const struct trouble *const trouble = &worker->health.troubles[CONCERN_SOURCE];

    worker->source_heard = status == MILLRACE_OK && (worker->source_heard || heard);
    if (status != MILLRACE_OK)
        health_report(&worker->health, CONCERN_SOURCE, status, error);
    if (status != MILLRACE_OK || trouble->status == MILLRACE_OK)
        return;

    const int64_t quiet_ms = millrace_steady_ms() - trouble->reported_ms;
    const bool transient = trouble->status == MILLRACE_TRANSIENT;
    if (worker->source_heard && (transient || quiet_ms > SOURCE_BLOCK_LASTS_MS))
        health_report(&worker->health, CONCERN_SOURCE, MILLRACE_OK, NULL);
    else if (transient && quiet_ms > SOURCE_TROUBLE_LASTS_MS)
        health_dismiss(&worker->health, CONCERN_SOURCE);
}

static void
poll_source(struct worker *worker, int wait_ms)
{
    const struct millrace_source *const source = worker->offsets.source;
    struct intake *const intake = &worker->intake;
    struct millrace_event event = {0};
    struct millrace_error error;
    enum millrace_status status = MILLRACE_OK;
    bool open = accepting(worker);
    int count = 0;

    for (; count < EVENTS_PER_TURN && intake->bytes_read < BYTES_PER_TURN; count++) {
        event.kind = MILLRACE_EVENT_NONE;
        status = source->poll(worker->source.self, count == 0 ? wait_ms : 0, open, &event, &error);
        if (status != MILLRACE_OK || event.kind == MILLRACE_EVENT_NONE)
            break;
        if (!handle(worker, &event))
            break;
        open = accepting(worker);
        if (!open)
            break;
    }

    const bool heard =
        count > 0 || (event.kind != MILLRACE_EVENT_NONE && event.kind != MILLRACE_EVENT_REVOKED);
    meter_end_turn(&worker->meter);
    note_source(worker, status, heard, &error);
    tally_add(&worker->shared->tally, COUNT_MESSAGES_READ, intake->messages_read);
    tally_add(&worker->shared->tally, COUNT_BYTES_READ, intake->bytes_read);
    intake->messages_read = 0;
    intake->bytes_read = 0;
}

static void
announce_topics(const struct worker *worker)
{
    const struct run_options *const options = worker->shared->options;
    const struct convoy convoy = worker->protocol.convoy;

    for (size_t i = 0; options->on_stored != NULL && i < convoy.count; i++)
        options->on_stored(options->context, convoy.batches[i].ranges[0].topic);
}

static void
collect(struct worker *worker, struct moment now)
{
    const struct millrace_error *const error = &worker->courier.error;

    if (!courier_collect(&worker->courier))
        return;

    const enum millrace_status status = worker->courier.status;
    if (worker->errand == ERRAND_RESOLVE) {
        intake_resolved(&worker->intake, status, error);
        return;
    }
    health_report(&worker->health, CONCERN_DELIVERY, status, error);
    if (worker->errand != ERRAND_DELIVER)
        return;
    if (status == MILLRACE_OK)
        announce_topics(worker);
    else
        tally_add(&worker->shared->tally, COUNT_RETRIES, 1);
    protocol_attempted(&worker->protocol, now, status == MILLRACE_OK);
}

/* Whether a trouble is no longer worth waiting out, so long after being asked to stop. */
static bool
is_hopeless(const struct trouble *trouble, int64_t waited_ms)
{
    return trouble->status == MILLRACE_BLOCKED ||
           (trouble->status == MILLRACE_TRANSIENT && waited_ms >= STOP_RETRYING_AFTER_MS);
}

/* Once asked to stop: whether to, with or without everything stored. */
static bool
time_to_stop(const struct worker *worker, struct moment now)
{
    const struct trouble *const troubles = worker->health.troubles;
    const int64_t waited_ms = now.steady_ms - (worker->stop_by_ms - STOP_WITHIN_MS);
    const bool stuck = is_hopeless(&troubles[CONCERN_DELIVERY], waited_ms) ||
                       is_hopeless(&troubles[CONCERN_LEDGER], waited_ms);

    if (protocol_settled(&worker->protocol))
        return true;
    if (waited_ms < STOP_WITHIN_MS && (worker->courier.busy || !stuck))
        return false;
    millrace_log(&worker->host, MILLRACE_WARNING,
                 "stopping with records that could not be stored and committed; the next run "
                 "begins with them");
    return true;
}

static int
wait_until(const struct worker *worker, int64_t due_ms, struct moment now)
{
    const bool blind = worker->courier.busy && worker->offsets.source->wake == NULL;
    const int64_t longest_ms = blind ? BLIND_WAIT_MS : LONGEST_WAIT_MS;

    return (int)(due_ms - now.steady_ms < longest_ms ? due_ms - now.steady_ms : longest_ms);
}

static void
heed_orders(struct worker *worker, struct moment now)
{
    struct shared *const shared = worker->shared;

    atomic_store_explicit(&worker->health.pulse_ms, now.steady_ms, memory_order_relaxed);
    if (worker->stop_by_ms == 0 && atomic_load(&shared->stopping))
        worker->stop_by_ms = now.steady_ms + STOP_WITHIN_MS;
    worker->paused = atomic_load(&shared->paused);
    worker->protocol.setup.limits.size = atomic_load(&shared->batch_size);
}

static bool
troubled(const struct worker *worker, enum concern concern)
{
    return worker->health.troubles[concern].status != MILLRACE_OK;
}

static void
take_bearings(struct worker *worker, struct moment now)
{
    struct lag *const lag = &worker->lag;
    const bool paused =
        worker->paused && (protocol_settled(&worker->protocol) ||
                           troubled(worker, CONCERN_DELIVERY) || troubled(worker, CONCERN_LEDGER));

    if (accepting(worker))
        lag->heard_ms = now.steady_ms;
    if (now.steady_ms < worker->look_at_ms && paused == worker->health.bearings.paused &&
        worker->partitions_held == worker->health.bearings.partitions)
        return;
    worker->look_at_ms = now.steady_ms + LOOK_EVERY_MS;

    /* Servers that are in trouble would only keep the question waiting. */
    if (worker->stop_by_ms == 0 && !troubled(worker, CONCERN_SOURCE) &&
        !troubled(worker, CONCERN_LEDGER))
        lag_refresh(lag, &worker->protocol, now.steady_ms);

    struct bearings bearings = {.paused = paused,
                                .partitions = worker->partitions_held,
                                .lag = lag_measure(lag, &worker->protocol)};
    if (lag->survey != NULL)
        (void)lag->survey->cluster(worker->source.self, bearings.cluster, sizeof bearings.cluster);
    health_set_bearings(&worker->health, &bearings);
}

/* Returns whether there is to be another. */
static bool
take_turn(struct worker *worker)
{
    const struct moment now = read_clocks();
    struct protocol *const protocol = &worker->protocol;
    struct intake *const intake = &worker->intake;

    heed_orders(worker, now);
    const bool stopping = worker->stop_by_ms != 0;
    const bool resting = stopping || worker->paused;

    collect(worker, now);
    if (worker->health.failed)
        return false;

    const bool crossed = finish_line_crossed(&worker->finish_line, protocol);
    const bool hurry = resting || crossed || worker->exhausted || intake->hold == HOLD_DRAINING;
    meter_begin_step(&worker->meter);
    const int64_t due_ms = protocol_advance(protocol, now, hurry);
    if (worker->health.failed || (stopping && time_to_stop(worker, now)))
        return false;
    if (protocol_settled(protocol) && !worker->courier.busy &&
        (worker->exhausted || (crossed && finish_line_met(&worker->finish_line, now.steady_ms))))
        return false;

    take_bearings(worker, now);
    if (!resting && !worker->courier.busy && intake_wants_resolving(intake, now.steady_ms)) {
        worker->errand = ERRAND_RESOLVE;
        courier_submit(&worker->courier, (struct job){intake_resolve, intake});
    }
    if (finish_line_ready(&worker->finish_line, now.steady_ms))
        poll_source(worker, wait_until(worker, due_ms, now));
    else
        (void)poll(NULL, 0, LONGEST_WAIT_MS);
    return true;
}

static void
close_plugins(struct worker *worker)
{
    protocol_end(&worker->protocol);
    courier_stop(&worker->courier);
    meter_released(&worker->meter);
    intake_end(&worker->intake);
    finish_line_end(&worker->finish_line);
    lag_end(&worker->lag);
    keeper_close(&worker->keeper);
    instance_close(&worker->source);
    tally_add(&worker->shared->tally, COUNT_PARTITIONS, -worker->partitions_held);
}

static void *
work(void *argument)
{
    struct worker *const worker = argument;

    while (take_turn(worker))
        continue;
    /* Whether it has failed or finished, so has the pipeline. Workers leave their group side by
     * side, each on its own thread. */
    atomic_store(&worker->shared->stopping, true);
    close_plugins(worker);
    health_set_course(&worker->health, PIPELINE_FINISHED);
    return NULL;
}

static void
connect_parts(struct worker *worker, struct shared *shared)
{
    const struct plugin_config *const source = &shared->config->source;

    worker->offsets.source = source->plugin->source;
    worker->offsets.marks = plugin_config_extension(source, MILLRACE_EXTENSION_MARKS);
    health_init(&worker->health, &shared->tally);
    meter_init(&worker->meter, &shared->tally, &worker->intake);
    worker->intake.shared = shared;
    worker->intake.protocol = &worker->protocol;
    worker->intake.health = &worker->health;
    worker->dispatch.shared = shared;
    worker->dispatch.source = &worker->source;
    worker->dispatch.host = &worker->host;
    worker->dispatch.aliases = &worker->keeper.aliases;
    worker->lag.tally = &shared->tally;
    worker->lag.source = &worker->source;
    worker->lag.survey = plugin_config_extension(source, MILLRACE_EXTENSION_SURVEY);
    worker->lag.marks = worker->offsets.marks;
    worker->finish_line.source = &worker->offsets;
    worker->finish_line.health = &worker->health;
    if (shared->options->until_end && worker->offsets.marks != NULL)
        worker->finish_line.goal = &shared->goal;

    const struct protocol_setup setup = {
        .ports = &worker_ports,
        .context = worker,
        .ledger = shared->config->ledger == LEDGER_KEEPERMAP ? state_ledger(&worker->keeper.state)
                                                             : offsets_ledger(&worker->offsets),
        .limits = shared->limits,
        .routing_hash = shared->config->routing_hash,
        .marking = guarantee_uses_marks(&shared->guarantee),
    };
    protocol_init(&worker->protocol, &setup);
}

enum millrace_status
worker_open(struct worker *worker, struct shared *shared, uint32_t index,
            struct millrace_error *error)
{
    worker->shared = shared;
    worker->host = shared->host;
    worker->host.worker = index;
    worker->host.context = &worker->courier;
    connect_parts(worker, shared);

    enum millrace_status status =
        instance_open(&worker->source, &shared->config->source, &worker->host, error);
    worker->offsets.self = worker->source.self;
    if (status == MILLRACE_OK && shared->config->ledger == LEDGER_KEEPERMAP)
        status = keeper_open(&worker->keeper, shared->config, &worker->host, &worker->offsets,
                             shared->options, error);
    if (status == MILLRACE_OK)
        status = chain_open(&worker->intake.chain, shared->config, &worker->host,
                            shared->workspace_limit, error);
    return status;
}

enum millrace_status
worker_start(struct worker *worker, struct millrace_error *error)
{
    enum millrace_status status = courier_start(&worker->courier, &worker->source, error);

    if (status == MILLRACE_OK)
        status = thread_start(&worker->thread, "mr:worker", work, worker, error);
    worker->started = status == MILLRACE_OK;
    return status;
}

void
worker_close(struct worker *worker)
{
    if (worker->started)
        (void)pthread_join(worker->thread, NULL);
    else
        close_plugins(worker);
    health_end(&worker->health);
}
