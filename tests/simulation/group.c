/* The group's coordinator: eager rebalances, and commits that are fenced by generation.
 * SPDX-License-Identifier: Apache-2.0 */
#include "world.h"

#include <inttypes.h>

static void
deal_if_all_joined(struct world *world)
{
    struct seat *members[MAX_PROCESSES];
    int count = 0;

    for (int i = 0; i < world->scenario.process_count; i++) {
        struct seat *const seat = &world->seats[i];

        if (seat->taken && !seat->joined)
            return;
        if (seat->taken)
            members[count++] = seat;
    }
    world->rebalancing = false;
    world->generation++;
    for (int i = 0; i < count; i++) {
        members[i]->joined = false;
        members[i]->offered = true;
        members[i]->generation = world->generation;
        members[i]->share = 0;
    }
    for (int i = 0; count > 0 && i < world->scenario.partition_count; i++)
        members[draw_below(world, count)]->share |= 1U << i;
    trace(world, "generation %d has %d members", world->generation, count);
}

void
group_rebalance(struct world *world)
{
    world->rebalancing = true;
    deal_if_all_joined(world);
    wake_all(world);
}

void
group_join(struct world *world, struct seat *seat)
{
    *seat = (struct seat){.taken = true, .joined = true, .expires_ms = NEVER};
    group_rebalance(world);
}

void
group_expel(struct world *world, struct seat *seat)
{
    if (!seat->taken)
        return;
    trace(world, "w%td is out of the group", seat - world->seats);
    seat->taken = false;
    seat->joined = false;
    group_rebalance(world);
}

bool
group_counts_on(const struct process *process)
{
    const struct world *const world = process->world;

    return world->seats[process->index].taken && process->consumer.generation == world->generation;
}

static void
apply(struct world *world, struct partition *partition, struct position position)
{
    if (world->scenario.start_at_end && partition->committed.offset == MILLRACE_NO_OFFSET)
        excuse_before(partition, position.offset);
    if (world->scenario.drops_notes || world->scenario.blanks_notes)
        position = (struct position){.offset = position.offset};
    set_committed(world, partition, position);
    if (partition->stale_offset != 0)
        return; /* it still speaks of the former log */

    const struct record *const owed = first_owed(partition, position.offset);
    if (owed != NULL)
        condemn(world, VERDICT_LOST, "p%d was committed at %" PRId64 " without offset %" PRId64,
                partition->index, position.offset, owed->offset);
}

/* Like Kafka, this checks the generation, and not who owns the partitions. */
bool
group_commit(struct process *process, bool partly)
{
    struct world *const world = process->world;
    struct commit *const commit = &process->consumer.commit;

    commit->due_ms = NEVER;
    if (!group_counts_on(process) && world->trial.sabotage != SABOTAGE_NO_FENCING) {
        trace(world, "w%d is fenced", process->index);
        sight(world, SIGHT_FENCED);
        return false;
    }
    trace(world, "w%d commits%s", process->index, partly ? " in part" : "");
    for (size_t i = 0; i < commit->count; i++) {
        if (!partly || one_in(world, 2))
            apply(world, commit->partitions[i], commit->positions[i]);
    }
    return true;
}
