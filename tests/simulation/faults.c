/* What goes wrong, and what operators do.
 * SPDX-License-Identifier: Apache-2.0 */
#include "world.h"

const char *
fault_name(enum fault fault)
{
    static const char *const names[FAULT_KINDS] = {
        [FAULT_CRASH] = "crash",
        [FAULT_PAUSE] = "pause",
        [FAULT_STOP] = "orderly stop",
        [FAULT_EXPULSION] = "expulsion",
        [FAULT_REBALANCE] = "rebalance",
        [FAULT_ERRAND] = "busy courier",
        [FAULT_COMPACTION] = "compaction",
        [FAULT_RETENTION] = "retention",
        [FAULT_NEW_BEGINNING] = "partition begins again",
        [FAULT_DELETION] = "topic deletion",
        [FAULT_RESET] = "offset reset",
        [FAULT_HANDOVER] = "a turn of the Java connector",
        [FAULT_CRASH_IN_PORT] = "crash in a port",
        [FAULT_STALL_IN_PORT] = "stall in a port",
        [FAULT_SOURCE_ERROR] = "source error",
        [FAULT_NO_MEMORY] = "no memory",
        [FAULT_PARTIAL_COMMIT] = "partial commit",
        [FAULT_UNANSWERED_COMMIT] = "unanswered commit",
        [FAULT_DELAYED_COMMIT] = "delayed commit",
        [FAULT_REFUSED_INSERT] = "refused insert",
        [FAULT_UNANSWERED_INSERT] = "unanswered insert",
        [FAULT_LATE_INSERT] = "late insert",
        [FAULT_SLOW_INSERT] = "slow insert",
        [FAULT_OTHER_ROUTING] = "other routing",
        [FAULT_PARTIAL_SWAP] = "partial swap",
        [FAULT_UNANSWERED_SWAP] = "unanswered swap",
        [FAULT_LATE_SWAP] = "late swap",
    };

    return names[fault];
}

bool
fault_applies(enum fault fault, bool keepermap)
{
    switch (fault) {
    case FAULT_OTHER_ROUTING:
        return !keepermap;
    case FAULT_HANDOVER:
    case FAULT_PARTIAL_SWAP:
    case FAULT_UNANSWERED_SWAP:
    case FAULT_LATE_SWAP:
        return keepermap;
    default:
        return true;
    }
}

static bool
comes_up(struct world *world, enum fault fault)
{
    return !calm(world) && draw_below(world, 1000) < world->scenario.per_mille[fault];
}

bool
strikes(struct process *process, enum fault fault)
{
    struct world *const world = process->world;

    if (!comes_up(world, fault))
        return false;
    trace(world, "w%d: %s", process->index, fault_name(fault));
    world->census->faults[fault]++;
    return true;
}

/* From a hiccup to several leases. */
static int64_t
after_a_while(struct world *world)
{
    static const int64_t longest_ms[] = {100, 3000, 15000, 40000};

    return world->now_ms + 1 + draw_below(world, longest_ms[draw_below(world, 4)]);
}

static void
pause_until(struct process *process, int64_t until_ms)
{
    struct world *const world = process->world;
    struct seat *const seat = &world->seats[process->index];
    const int64_t expires_ms = world->now_ms + world->scenario.session_ms;

    process->paused_until_ms = until_ms;
    if (until_ms > expires_ms && expires_ms < seat->expires_ms)
        seat->expires_ms = expires_ms;
}

void
interrupt(struct process *process)
{
    struct world *const world = process->world;

    if (!process->alive)
        return;
    if (strikes(process, FAULT_CRASH_IN_PORT)) {
        crash(process);
    } else if (strikes(process, FAULT_STALL_IN_PORT)) {
        const int64_t until_ms = after_a_while(world);

        /* Either the whole process stands still, or only the call is slow. */
        if (one_in(world, 2))
            pause_until(process, until_ms);
        else if (one_in(world, 2))
            group_expel(world, &world->seats[process->index]);
        run_until(world, until_ms);
    }
}

/* Processes that stand still are left to wake up later. */
static void
stop_group(struct world *world)
{
    for (int i = 0; i < world->scenario.process_count; i++) {
        struct process *const process = &world->processes[i];

        if (!process->in_turn && process->paused_until_ms <= world->now_ms)
            crash(process);
        group_expel(world, &world->seats[i]);
    }
}

/* What lies before `offset` need not be stored, and the rest must be stored once more. */
static void
reset(struct world *world, struct partition *partition, int64_t offset)
{
    struct position position = {.offset = offset, .note = "another program's note"};

    if (one_in(world, 2))
        position.note[0] = '\0';
    set_committed(world, partition, position);
    excuse_before(partition, offset);
    for (int64_t i = offset; i < partition->end; i++) {
        struct record *const record = partition->log[i];

        if (record == NULL)
            continue;
        record->stored = 0;
        record->excused = false;
        record->first_token = world->token_count;
    }
    if (world->trial.keepermap)
        reset_state(world, partition, offset);
}

static int64_t
some_offset(struct world *world, const struct partition *partition)
{
    return partition->earliest + draw_below(world, partition->end - partition->earliest + 1);
}

static void
reset_some(struct world *world)
{
    stop_group(world);
    for (int i = 0; i < world->scenario.partition_count; i++) {
        if (one_in(world, 2))
            reset(world, &world->partitions[i], some_offset(world, &world->partitions[i]));
    }
}

static void
hand_over(struct world *world)
{
    stop_group(world);
    for (int i = 0; i < world->scenario.partition_count; i++)
        run_java_connector(world, &world->partitions[i]);
}

void
unblock(struct world *world)
{
    bool blocked = false;

    for (int i = 0; i < world->scenario.process_count; i++) {
        const struct process *const process = &world->processes[i];

        blocked = blocked || (process->alive && (process->courier.blocked || process->mismatched));
        if (process->alive && process->mismatched)
            sight(world, SIGHT_MISMATCH);
    }
    if (!blocked)
        return;
    trace(world, "an operator steps in");
    stop_group(world);
    for (int i = 0; i < world->scenario.partition_count; i++) {
        struct partition *const partition = &world->partitions[i];
        const struct token *const token = partition->committed.token;

        if ((token != NULL && token->last[i]->epoch != partition->epoch) ||
            state_is_of_former_log(partition))
            reset(world, partition, partition->earliest);
    }
}

/* Kafka has no conditional commit, so a deletion between a look at the offsets and the commit or
 * swap that follows it cannot be noticed. The simulation leaves that instant out. */
static bool
delete_topic(struct world *world, const char *topic)
{
    if (swap_under_way(world))
        return false;
    for (int i = 0; i < world->scenario.process_count; i++) {
        const struct consumer *const consumer = &world->processes[i].consumer;

        if (consumer->deciding || consumer->commit.due_ms != NEVER || world->scenario.write_only)
            return false;
    }
    for (int i = 0; i < world->scenario.partition_count; i++) {
        struct partition *const partition = &world->partitions[i];

        if (strcmp(partition->topic, topic) != 0)
            continue;
        begin_again(world, partition);
        set_committed(world, partition, (struct position){.offset = MILLRACE_NO_OFFSET});
        for (int count = draw_below(world, 8); count > 0; count--)
            append(world, partition);
    }
    return true;
}

/* The log is lost, and the committed offset stays. */
static bool
lose_log(struct world *world, struct partition *partition)
{
    if (partition->committed.offset <= 0 || partition->stale_offset != 0)
        return false;
    begin_again(world, partition);
    partition->stale_offset = partition->committed.offset;
    return true;
}

static bool
harm_partition(struct world *world, enum fault fault, struct partition *partition)
{
    const int64_t offset = some_offset(world, partition);

    switch (fault) {
    case FAULT_COMPACTION:
        for (int64_t i = offset; i < partition->end; i++) {
            if (one_in(world, 3))
                partition->log[i] = NULL;
        }
        return true;
    case FAULT_RETENTION:
        partition->earliest = offset;
        wake_all(world);
        return true;
    case FAULT_NEW_BEGINNING:
        return one_in(world, 3) && lose_log(world, partition);
    default:
        return one_in(world, 3) && delete_topic(world, partition->topic);
    }
}

static bool
harm_process(struct world *world, enum fault fault, struct process *process)
{
    if (!process->alive)
        return false;
    switch (fault) {
    case FAULT_CRASH:
        crash(process);
        return true;
    case FAULT_PAUSE:
        pause_until(process, after_a_while(world));
        return true;
    case FAULT_STOP:
        process->stopping = true;
        wake(process);
        return true;
    case FAULT_EXPULSION:
        group_expel(world, &world->seats[process->index]);
        return true;
    default:
        /* The worker itself hands out errands, so never in the middle of the protocol. */
        if (process->in_turn || process->courier.state != COURIER_IDLE)
            return false;
        process->courier.state = COURIER_ON_ERRAND;
        process->courier.due_ms = after_a_while(world);
        return true;
    }
}

static bool
harm(struct world *world, enum fault fault)
{
    const struct scenario *const scenario = &world->scenario;

    switch (fault) {
    case FAULT_REBALANCE:
        group_rebalance(world);
        return true;
    case FAULT_RESET:
        reset_some(world);
        return true;
    case FAULT_HANDOVER:
        hand_over(world);
        return true;
    case FAULT_COMPACTION:
    case FAULT_RETENTION:
    case FAULT_NEW_BEGINNING:
    case FAULT_DELETION:
        return harm_partition(world, fault,
                              &world->partitions[draw_below(world, scenario->partition_count)]);
    default:
        return harm_process(world, fault,
                            &world->processes[draw_below(world, scenario->process_count)]);
    }
}

void
inject_fault(struct world *world)
{
    for (int tries = 0; tries < 3; tries++) {
        const enum fault fault = (enum fault)draw_below(world, FIRST_FAULT_IN_PASSING);

        if (comes_up(world, fault) && harm(world, fault)) {
            trace(world, "that was: %s", fault_name(fault));
            world->census->faults[fault]++;
        }
    }
}
