/* The sink's records of state, for the keepermap ledger, and the others who write to them.
 * SPDX-License-Identifier: Apache-2.0 */
#include "world.h"

#include "delivery/holding.h"

#include <inttypes.h>
#include <stdio.h>

#define LATEST_SWAP_MS 30000

static int64_t
position_in(const struct millrace_state *state)
{
    return state->progress == MILLRACE_PROGRESS_BEGUN ? state->first : state->last + 1;
}

/* `token` is that of a range which is begun by this. */
static void
set_state(struct world *world, struct partition *partition, struct millrace_state state,
          struct token *token)
{
    trace(world, "  p%d has %s %" PRId64 " to %" PRId64 " in generation %" PRId64, partition->index,
          state.progress == MILLRACE_PROGRESS_BEGUN ? "begun" : "stored", state.first, state.last,
          state.generation);
    if (partition->begun != NULL)
        partition->begun->original->shown_ms = world->now_ms;
    if (token != NULL) {
        token->original->recorded = token;
        partition->state_epoch = token->last[partition->index]->epoch;
    } else if (state.last < state.first && state.first <= partition->end) {
        partition->state_epoch = partition->epoch;
    }
    partition->begun = token;
    partition->state = state;
    if (partition->state_epoch != partition->epoch)
        return;

    const struct record *const owed = first_owed(partition, position_in(&state));
    if (owed != NULL)
        condemn(world, VERDICT_LOST, "the state of p%d has passed offset %" PRId64,
                partition->index, owed->offset);
}

static enum millrace_status
read_states(void *self, struct millrace_state_record *records, size_t count, bool create,
            struct millrace_error *error)
{
    struct process *const process = self;

    (void)create;
    if (!reachable(process))
        return unavailable(error);
    for (size_t i = 0; i < count; i++)
        records[i].state =
            find_partition(process->world, records[i].key, records[i].partition)->state;
    interrupt(process);
    return MILLRACE_OK;
}

/* Nothing can tell a batch of a former log from one of the new, once the group has gone over to
 * that. The simulation leaves out a swap that takes so long. */
static bool
outlived(const struct swap *swap)
{
    return swap->token != NULL && swap->partition->stale_offset == 0 &&
           swap->token->last[swap->partition->index]->epoch != swap->partition->epoch;
}

bool
apply_swap(struct world *world, const struct swap *swap)
{
    const bool expected = millrace_state_equal(&swap->partition->state, &swap->from);

    if (outlived(swap))
        return false;
    if (!expected && world->trial.sabotage != SABOTAGE_NO_COMPARISON) {
        trace(world, "a swap for p%d is refused", swap->partition->index);
        sight(world, SIGHT_SWAP_REFUSED);
        return false;
    }
    set_state(world, swap->partition, swap->to, swap->token);
    return true;
}

bool
swap_under_way(const struct world *world)
{
    for (int i = 0; i < MAX_LATE_SWAPS; i++) {
        if (world->late_swaps[i].partition != NULL)
            return true;
    }
    return false;
}

static struct swap
checked_swap(struct process *process, const struct millrace_state_change *change)
{
    struct swap swap = {
        .partition = find_partition(process->world, change->from.key, change->from.partition),
        .from = change->from.state,
        .to = change->to,
    };

    if (swap.to.progress != MILLRACE_PROGRESS_BEGUN)
        return swap;

    const int index = swap.partition->index;
    swap.token = sealed_token(process, swap.partition);
    require(process,
            swap.token != NULL && swap.to.first == swap.token->first[index] &&
                swap.to.last == swap.token->last[index]->offset,
            "a range that is begun is that of a batch just sealed");
    return swap;
}

static void
swap_later(struct world *world, struct swap swap)
{
    struct swap *const place = &world->late_swaps[draw_below(world, MAX_LATE_SWAPS)];

    swap.due_ms = world->now_ms + draw_below(world, one_in(world, 2) ? 2000 : LATEST_SWAP_MS);
    if (place->partition == NULL)
        *place = swap;
}

static enum millrace_status
swap_states(void *self, const struct millrace_state_change *changes, size_t count,
            struct millrace_error *error)
{
    struct process *const process = self;
    struct world *const world = process->world;

    if (!reachable(process))
        return unavailable(error);

    const bool late = strikes(process, FAULT_LATE_SWAP);
    const bool partly = strikes(process, FAULT_PARTIAL_SWAP);
    bool whole = !late && !partly;
    for (size_t i = 0; i < count; i++) {
        const struct swap swap = checked_swap(process, &changes[i]);

        if (late)
            swap_later(world, swap);
        else if (!partly || one_in(world, 2))
            whole = apply_swap(world, &swap) && whole;
    }
    interrupt(process);
    return whole && !strikes(process, FAULT_UNANSWERED_SWAP) ? MILLRACE_OK : unavailable(error);
}

static enum millrace_status
find_keys(void *context, const struct millrace_origin *partitions,
          struct millrace_state_record *records, size_t count, struct millrace_error *error)
{
    if (!reachable(context))
        return unavailable(error);
    for (size_t i = 0; i < count; i++)
        records[i].key = partitions[i].topic;
    return MILLRACE_OK;
}

struct ledger
simulated_state_ledger(struct process *process)
{
    static const struct millrace_state_store store = {.read = read_states, .swap = swap_states};
    static const struct millrace_host silent = {0};

    process->state.setup = (struct state_ledger_setup){
        .offsets = &process->offsets,
        .store = &store,
        .sink = process,
        .find_keys = find_keys,
        .context = process,
        .host = &silent,
        .reset_command = "reset",
        .skips_mismatch = one_in(process->world, 4),
    };
    return state_ledger(&process->state);
}

void
reset_state(struct world *world, struct partition *partition, int64_t offset)
{
    const struct holding holding = {.record.state = partition->state, .obsolete = true};
    const struct ledger_entry entry = {.at.offset = offset};

    set_state(world, partition, holding_next_state(&holding, &entry), NULL);
}

bool
state_is_of_former_log(const struct partition *partition)
{
    return partition->state.progress != MILLRACE_PROGRESS_NONE &&
           partition->state_epoch != partition->epoch && partition->state.last >= 0;
}

/* The Java connector's next batch, or one without a token if there is to be none. */
static struct insert
poll_as_java(struct world *world, struct partition *partition, int64_t from)
{
    const int limit = 1 + draw_below(world, MAX_BATCH_ROWS);
    struct insert insert = {0};
    struct rows *const rows = &insert.rows;
    struct batch_id id;

    for (int64_t i = from; i < partition->end && rows->count < limit; i++) {
        if (i >= partition->earliest && partition->log[i] != NULL)
            rows->items[rows->count++] = partition->log[i];
    }
    if (rows->count == 0 || world->token_count + 2 * MAX_PARTITIONS > MAX_TOKENS)
        return insert;

    const struct record *const last = rows->items[rows->count - 1];
    (void)snprintf(id.text, sizeof id.text, "%" PRId32 "-%" PRId64 "-%" PRId64, partition->number,
                   rows->items[0]->offset, last->offset);
    /* It knows nothing of generations. What it loses by that is not ours to answer for. */
    if (find_token(world, partition->topic, &id) != NULL)
        return insert;
    insert.token = new_token(world, partition->topic, &id);
    insert.token->range_count = 1;
    insert.token->first[partition->index] = rows->items[0]->offset;
    insert.token->last[partition->index] = last;
    return insert;
}

/* It commits nothing, and may be killed before or after an insert. */
void
run_java_connector(struct world *world, struct partition *partition)
{
    struct millrace_state state = partition->state;
    int64_t next = partition->committed.offset;

    if (state.progress == MILLRACE_PROGRESS_BEGUN || state_is_of_former_log(partition) ||
        partition->stale_offset != 0 ||
        (next == MILLRACE_NO_OFFSET && world->scenario.start_at_end))
        return;
    if (state.progress == MILLRACE_PROGRESS_STORED && state.last >= next)
        next = state.last + 1;
    do {
        const struct insert insert = poll_as_java(world, partition, next < 0 ? 0 : next);

        if (insert.token == NULL)
            return;
        state.progress = MILLRACE_PROGRESS_BEGUN;
        state.first = insert.token->first[partition->index];
        state.last = insert.token->last[partition->index]->offset;
        set_state(world, partition, state, insert.token);
        if (one_in(world, 4))
            return;
        land(world, &insert);
        if (one_in(world, 3))
            return;
        state.progress = MILLRACE_PROGRESS_STORED;
        set_state(world, partition, state, NULL);
        next = state.last + 1;
    } while (one_in(world, 2));
}
