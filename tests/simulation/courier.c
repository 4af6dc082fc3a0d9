/* A process's background thread: it loads a convoy, reads recovered batches again, and sends one
 * insert for each batch and table.
 * SPDX-License-Identifier: Apache-2.0 */
#include "world.h"

#include <inttypes.h>

static struct partition *
partition_of(struct world *world, const struct millrace_range *range)
{
    return find_partition(world, range->topic, range->partition);
}

struct token *
sealed_token(struct process *process, const struct partition *partition)
{
    for (size_t i = 0; i < process->courier.count; i++) {
        const struct parcel *const parcel = &process->courier.parcels[i];

        if (parcel->token != NULL && !parcel->batch->recovered &&
            parcel->token->last[partition->index] != NULL)
            return parcel->token;
    }
    return NULL;
}

struct token *
known_token(struct world *world, const char *topic, const struct batch_id *id)
{
    struct token *const original = find_token(world, topic, id);

    return original != NULL && world->trial.keepermap ? original->recorded : original;
}

static void
check_ranges(struct process *process, const struct batch *batch, const struct token *token)
{
    for (size_t i = 0; i < batch->range_count; i++) {
        const struct millrace_range *const range = &batch->ranges[i];
        const int index = partition_of(process->world, range)->index;
        const struct record *const last = token->last[index];

        trace(process->world, "w%d %s %.12s: p%d from %" PRId64 " to %" PRId64, process->index,
              batch->recovered ? "recovers" : "seals", batch->id.text, index, range->first,
              range->end);
        require(process,
                last != NULL && range->first == token->first[index] &&
                    range->end == last->offset + 1 &&
                    (batch->sealed_ms == 0 || batch->checksums[i] == record_checksum(last)),
                "a range is what was taken under its id");
    }
}

/* Gives the parcel its lane's part of what was taken. */
static void
load_taken(struct process *process, struct parcel *parcel, struct batch *batch)
{
    struct world *const world = process->world;
    const struct partition *const own = partition_of(world, &batch->ranges[0]);
    unsigned tables = 0;

    require(process, batch->ranged || find_token(world, own->topic, &batch->id) == NULL,
            "only recovery reuses a random id");
    require(process, batch->marked == process->marking, "batches are marked while marks are kept");

    struct token *const token = new_token(world, own->topic, &batch->id);
    token->sealed_ms = batch->sealed_ms;
    for (int i = 0; i < process->taken.count; i++) {
        struct record *const record = process->taken.items[i];
        const int index = record->partition->index;

        if (batch->ranged ? record->partition != own : record->partition->topic != own->topic)
            continue;
        if (token->last[index] == NULL) {
            token->first[index] = record->offset;
            token->range_count++;
        }
        require(process, token->last[index] == NULL || token->last[index]->offset < record->offset,
                "a range does not run backward");
        token->last[index] = record;
        tables |= record->table < 0 ? 0 : 1U << record->table;
        parcel->rows.items[parcel->rows.count++] = record;
    }
    require(process, batch->range_count == token->range_count, "a batch names all that it holds");
    if ((tables & (tables - 1)) != 0)
        batch->routing_hash = process->protocol.setup.routing_hash;
    token->routing_hash = batch->routing_hash;
    parcel->token = token;
    parcel->built = true;
}

static void
load_recovered(struct process *process, struct parcel *parcel)
{
    struct world *const world = process->world;
    const struct batch *const batch = parcel->batch;

    parcel->token = known_token(world, batch->ranges[0].topic, &batch->id);
    require(process, parcel->token != NULL, "a replay keeps its id");
    if (parcel->token == NULL)
        return;
    require(process, !process->other_routing || parcel->token->routing_hash == 0,
            "a batch with several tables is not replayed under other routing");
    sight(world, SIGHT_REPLAY);
    if (parcel->token->sealed_ms == 0)
        sight(world, SIGHT_TAKEOVER);
    if (batch->range_count < parcel->token->range_count)
        sight(world, SIGHT_SMALLER_REPLAY);
    if (batch->range_count > process->consumer.slot_count)
        sight(world, SIGHT_SHARED_REPLAY);
}

bool
courier_load(void *context, struct convoy convoy)
{
    struct process *const process = context;
    struct courier *const courier = &process->courier;
    int rows = 0;

    interrupt(process);
    require(process, courier->state == COURIER_IDLE && courier->count == 0,
            "load waits for the courier and for the convoy before");
    require(process, convoy.count > 0 && convoy.count <= process->protocol.lane_count,
            "a convoy has one batch of a lane");
    if (process->world->token_count + MAX_PARTITIONS > MAX_TOKENS)
        condemn(process->world, VERDICT_STUCK, "batches are sealed without end");
    if (process->world->outcome.verdict != VERDICT_SOUND || !process->alive ||
        strikes(process, FAULT_NO_MEMORY))
        return false;

    courier->count = convoy.count;
    courier->landed = 0;
    for (size_t i = 0; i < convoy.count; i++) {
        struct parcel *const parcel = &courier->parcels[i];

        *parcel = (struct parcel){.batch = &convoy.batches[i]};
        if (parcel->batch->recovered)
            load_recovered(process, parcel);
        else
            load_taken(process, parcel, &convoy.batches[i]);
        if (parcel->token == NULL)
            return false;
        check_ranges(process, parcel->batch, parcel->token);
        rows += parcel->rows.count;
    }
    if (convoy.batches[0].recovered) {
        const struct batch *const last = &convoy.batches[convoy.count - 1];

        require(process,
                convoy.count == 1 ||
                    (last->ranged && last->sealed_ms == convoy.batches[0].sealed_ms),
                "recovered batches go one by one, unless they were sealed together");
        if (convoy.count > 1)
            sight(process->world, SIGHT_REPLAYS_TOGETHER);
    } else {
        require(process, rows == process->taken.count, "a convoy holds all that was taken");
        process->taken.count = 0;
    }
    return true;
}

static void
schedule(struct process *process)
{
    struct world *const world = process->world;

    process->courier.due_ms = soon(world);
    if (strikes(process, FAULT_SLOW_INSERT))
        process->courier.due_ms += draw_below(world, 2 * MARK_LEASE_MS);
}

void
courier_attempt(void *context)
{
    struct process *const process = context;
    struct courier *const courier = &process->courier;

    interrupt(process);
    require(process, courier->state == COURIER_IDLE && courier->landed < courier->count,
            "an attempt needs a free courier and a convoy that has not landed");
    for (size_t i = 0; process->alive && i < courier->count; i++) {
        const struct parcel *const parcel = &courier->parcels[i];

        require(process, !parcel->batch->marked || parcel->token->renewed_ms[process->index] != 0,
                "marks are written before an attempt");
        require(process, !parcel->batch->ranged || parcel->token->original->recorded != NULL,
                "a range is begun before an attempt");
    }
    courier->state = COURIER_ATTEMPTING;
    courier->table = 0;
    schedule(process);
}

/* False if a partition has begun again, which the pipeline tells by its length or the checksum. */
static bool
reread(struct world *world, struct parcel *parcel)
{
    parcel->rows.count = 0;
    for (size_t i = 0; i < parcel->batch->range_count; i++) {
        const struct millrace_range *const range = &parcel->batch->ranges[i];
        const struct partition *const partition = partition_of(world, range);

        if (parcel->token->last[partition->index]->epoch != partition->epoch) {
            sight(world, SIGHT_BLOCKED);
            return false;
        }
        for (int64_t offset = range->first; offset < range->end; offset++) {
            if (offset >= partition->earliest && partition->log[offset] != NULL)
                parcel->rows.items[parcel->rows.count++] = partition->log[offset];
        }
    }
    parcel->built = true;
    return true;
}

static bool
may_finish(struct process *process, const struct parcel *parcel)
{
    struct world *const world = process->world;

    if (!parcel->batch->marked || world->trial.sabotage == SABOTAGE_NO_LEASE)
        return true;
    if (world->now_ms >= process->courier.lease_until_ms) {
        trace(world, "w%d has no lease for %.12s", process->index, parcel->token->id.text);
        sight(world, SIGHT_VETO);
        return false;
    }
    require(process, world->now_ms < parcel->token->renewed_ms[process->index] + MARK_LEASE_MS,
            "a lease runs from a commit of the marks");
    return true;
}

static void
land_later(struct world *world, struct insert insert)
{
    struct insert *const place = &world->late[draw_below(world, MAX_LATE_INSERTS)];

    insert.due_ms = world->now_ms + draw_below(world, LATEST_INSERT_MS);
    if (place->token == NULL)
        *place = insert;
}

/* Returns whether the process learns that the table has its rows. */
static bool
send_insert(struct process *process, const struct parcel *parcel, int table)
{
    const struct insert insert = {.token = parcel->token, .table = table, .rows = parcel->rows};
    bool has_rows = false;

    for (int i = 0; i < parcel->rows.count; i++)
        has_rows = has_rows || parcel->rows.items[i]->table == table;
    if (!has_rows)
        return true;
    require(process, strcmp(parcel->batch->id.text, parcel->token->id.text) == 0,
            "a convoy stays valid while it is loaded");
    if (!may_finish(process, parcel) || strikes(process, FAULT_REFUSED_INSERT))
        return false;
    if (strikes(process, FAULT_LATE_INSERT)) {
        land_later(process->world, insert);
        return false;
    }
    land(process->world, &insert);
    return !strikes(process, FAULT_UNANSWERED_INSERT);
}

static enum courier_state
carry_on(struct process *process)
{
    struct courier *const courier = &process->courier;
    struct parcel *const parcel = &courier->parcels[courier->landed];

    if (!parcel->built) {
        courier->blocked = !reread(process->world, parcel);
        return courier->blocked ? COURIER_FAILED : COURIER_ATTEMPTING;
    }
    if (!send_insert(process, parcel, courier->table))
        return COURIER_FAILED;
    if (++courier->table == process->world->scenario.table_count) {
        courier->table = 0;
        courier->landed++;
    }
    return courier->landed == courier->count ? COURIER_LANDED : COURIER_ATTEMPTING;
}

void
courier_step(struct process *process)
{
    struct courier *const courier = &process->courier;

    courier->state = courier->state == COURIER_ON_ERRAND ? COURIER_IDLE : carry_on(process);
    if (courier->state == COURIER_ATTEMPTING)
        schedule(process);
    else
        wake(process);
}
