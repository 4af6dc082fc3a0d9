/* A process with one worker, which drives the protocol as the pipeline does. It takes a turn only
 * when something has happened or the protocol has asked for one.
 * SPDX-License-Identifier: Apache-2.0 */
#include "world.h"

#define ROUTING_HASH UINT64_C(0xfeedfacecafef00d)
#define WALL_CLOCK_AHEAD_MS INT64_C(1700000000000)

void
require(struct process *process, bool condition, const char *contract)
{
    if (!condition && process->alive)
        condemn(process->world, VERDICT_BREACH, "w%d broke the rule that %s", process->index,
                contract);
}

void
wake(struct process *process)
{
    const int64_t due_ms = soon(process->world);

    if (process->alive && due_ms < process->due_ms)
        process->due_ms = due_ms;
}

void
wake_all(struct world *world)
{
    for (int i = 0; i < world->scenario.process_count; i++)
        wake(&world->processes[i]);
}

void
crash(struct process *process)
{
    struct world *const world = process->world;

    if (!process->alive)
        return;
    trace(world, "w%d ends", process->index);
    process->alive = false;
    process->due_ms = world->now_ms + draw_below(world, one_in(world, 4) ? 20000 : 1000);
    world->seats[process->index].expires_ms = world->now_ms + world->scenario.session_ms;
}

static bool
can_attempt(void *context)
{
    const struct process *const process = context;

    return process->courier.state == COURIER_IDLE;
}

static void
unload(void *context)
{
    struct process *const process = context;
    struct courier *const courier = &process->courier;

    require(process, courier->count > 0 && courier->landed == courier->count,
            "only what has landed is unloaded");
    courier->count = 0;
    process->finish_untried = true;
    interrupt(process);
}

static void
forget(void *context)
{
    struct process *const process = context;

    interrupt(process);
    require(process,
            !process->finish_untried || process->consumer.standing != STANDING_REVOKED ||
                process->consumer.lost,
            "an orderly revocation finishes what has landed");
    process->finish_untried = false;
    process->courier.state = COURIER_IDLE;
    process->courier.count = 0;
    process->courier.blocked = false;
    process->taken.count = 0;
}

static void
lease(void *context, int64_t until_ms)
{
    struct process *const process = context;

    interrupt(process);
    process->courier.lease_until_ms = until_ms;
}

static bool
any_began_again(const struct world *world)
{
    for (int i = 0; i < world->scenario.partition_count; i++) {
        if (world->partitions[i].epoch > 0)
            return true;
    }
    return false;
}

static void
report(void *context, enum millrace_status status, const struct millrace_error *error)
{
    struct process *const process = context;
    const struct scenario *const scenario = &process->world->scenario;

    process->finish_untried = false;
    process->ledger_failing = status != MILLRACE_OK;
    process->mismatched = status == MILLRACE_BLOCKED && process->world->trial.keepermap;
    if (status == MILLRACE_OK || !process->alive)
        return;
    trace(process->world, "w%d reports: %.90s", process->index, error->message);
    require(process, error->message[0] != '\0', "a failure has a message");
    require(process,
            status != MILLRACE_BLOCKED ||
                (process->mismatched && any_began_again(process->world)) ||
                process->other_routing || (scenario->upgrading && !process->later_release),
            "only a mark that cannot be honoured blocks");
    if (status == MILLRACE_FAILED)
        crash(process);
}

static bool
marks_dropped(void *context)
{
    struct process *const process = context;
    struct world *const world = process->world;

    require(process, world->scenario.drops_notes, "brokers that keep notes are believed to");
    sight(world, SIGHT_MARKS_DROPPED);
    process->marking = false;
    world->refused_for_good = world->scenario.insists;
    return !world->scenario.insists;
}

static uint64_t
random_bits(void *context)
{
    const struct process *const process = context;

    return draw(process->world);
}

static const struct protocol_ports ports = {
    .locate_start = consumer_locate_start,
    .start = consumer_start,
    .release = consumer_release,
    .rejoin = consumer_rejoin,
    .can_attempt = can_attempt,
    .load = courier_load,
    .attempt = courier_attempt,
    .unload = unload,
    .forget = forget,
    .lease = lease,
    .report = report,
    .marks_dropped = marks_dropped,
    .random = random_bits,
};

/* Every start may bring other settings. */
static void
set_up_protocol(struct process *process)
{
    struct world *const world = process->world;
    const struct scenario *const scenario = &world->scenario;

    process->offsets = (struct offsets_ledger){
        .self = process,
        .source = &simulated_source,
        .marks = scenario->write_only ? NULL : &simulated_marks,
    };
    struct protocol_setup setup = {
        .ports = &ports,
        .context = process,
        .ledger = world->trial.keepermap ? simulated_state_ledger(process)
                                         : offsets_ledger(&process->offsets),
        .routing_hash = ROUTING_HASH + (process->other_routing ? 1 : 0),
        .marking = !scenario->write_only && (!scenario->at_least_once || one_in(world, 3)),
    };
    setup.limits.rows = 1 + draw_below(world, MAX_BATCH_ROWS);
    setup.limits.size = 1 + draw_below(world, 1000);
    setup.limits.time = draw_below(world, 5000);
    process->marking = setup.marking;
    protocol_init(&process->protocol, &setup);
}

void
end_protocol(struct process *process)
{
    if (process->protocol.setup.ports != NULL)
        protocol_end(&process->protocol);
    state_ledger_end(&process->state);
}

static void
restart(struct process *process)
{
    struct world *const world = process->world;
    struct seat *const seat = &world->seats[process->index];

    end_protocol(process);
    *process = (struct process){
        .world = world,
        .index = process->index,
        .alive = true,
        .due_ms = world->now_ms,
        .consumer.commit.due_ms = NEVER,
    };
    process->later_release = world->scenario.upgrading && (calm(world) || one_in(world, 2));
    process->other_routing = strikes(process, FAULT_OTHER_ROUTING);
    set_up_protocol(process);
    trace(world, "w%d starts", process->index);

    /* A static member gets its partitions back without a rebalance. */
    seat->expires_ms = NEVER;
    if (seat->taken && !world->rebalancing && one_in(world, 2)) {
        seat->offered = true;
        process->consumer.standing = STANDING_JOINING;
    }
}

static void
stop(struct process *process)
{
    struct world *const world = process->world;
    const struct consumer *const consumer = &process->consumer;
    const bool owner = process->protocol.phase == PHASE_RUNNING && group_counts_on(process);

    for (size_t i = 0; owner && !world->scenario.write_only && i < consumer->slot_count; i++) {
        const struct slot *const slot = &consumer->slots[i];
        const struct position *const committed = &slot->partition->committed;

        require(process,
                committed->offset == MILLRACE_NO_OFFSET || world->trial.sabotage != SABOTAGE_NONE ||
                    (committed->offset == slot->next && committed->token == NULL),
                "settled means that all that was read is committed");
    }
    crash(process);
    group_expel(world, &world->seats[process->index]);
}

/* What a turn that began at `now_ms` must not have put off. */
static void
check_promptness(struct process *process, int64_t now_ms)
{
    const struct consumer *const consumer = &process->consumer;
    const struct parcel *const parcel = &process->courier.parcels[0];

    if (consumer->standing == STANDING_REVOKED)
        require(process, now_ms < consumer->revoked_ms + REVOCATION_GRACE_MS,
                "a revocation is answered within its grace");
    else if (process->courier.count > 0 && parcel->batch->marked && !process->ledger_failing)
        require(process, parcel->token->renewed_ms[process->index] > now_ms - MARK_RENEWAL_MS,
                "marks are written at once, and renewed on time");
}

static void
work(struct process *process)
{
    const int64_t now_ms = process->world->now_ms;
    const struct moment now = {.steady_ms = now_ms, .wall_ms = now_ms + WALL_CLOCK_AHEAD_MS};
    struct courier *const courier = &process->courier;
    const enum courier_state state = courier->state;

    process->due_ms = NEVER;
    if (state == COURIER_LANDED || state == COURIER_FAILED) {
        courier->state = COURIER_IDLE;
        protocol_attempted(&process->protocol, now, state == COURIER_LANDED);
    }

    const bool hurry = process->stopping;
    const int64_t due_ms = protocol_advance(&process->protocol, now, hurry);
    process->consumer.deciding = false;
    require(process, due_ms > now_ms, "the next turn is asked for a later time");
    if (!process->alive)
        return;
    check_promptness(process, now_ms);
    if (due_ms < process->due_ms)
        process->due_ms = due_ms;
    if (hurry && protocol_settled(&process->protocol))
        stop(process);
    else if (consumer_poll(process))
        wake(process);
}

void
take_turn(struct process *process)
{
    if (!process->alive) {
        restart(process);
        return;
    }
    process->in_turn = true;
    work(process);
    process->in_turn = false;
}
