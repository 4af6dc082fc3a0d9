/* A process's source, which behaves as the kafka source does.
 * SPDX-License-Identifier: Apache-2.0 */
#include "world.h"

#include <inttypes.h>
#include <stdio.h>

/* The digit in "millrace/1". A later release differs in that alone, and reads both. */
#define VERSION_DIGIT 9

enum millrace_status
unavailable(struct millrace_error *error)
{
    return millrace_fail(error, MILLRACE_TRANSIENT, "no answer, or a refusal");
}

bool
reachable(struct process *process)
{
    interrupt(process);
    return process->alive && !strikes(process, FAULT_SOURCE_ERROR);
}

static struct slot *
own_slot(struct process *process, const struct millrace_origin *at)
{
    const struct partition *const partition =
        find_partition(process->world, at->topic, at->partition);
    struct consumer *const consumer = &process->consumer;

    for (size_t i = 0; i < consumer->slot_count; i++) {
        if (consumer->slots[i].partition == partition)
            return &consumer->slots[i];
    }
    require(process, false, "only assigned partitions are named");
    return &consumer->slots[0];
}

static bool
listed(struct millrace_list topics, const char *topic)
{
    for (size_t i = 0; i < topics.count; i++) {
        if (strcmp(topics.items[i], topic) == 0)
            return true;
    }
    return false;
}

static enum millrace_status
read_committed(void *self, struct millrace_list topics, struct millrace_arena *arena,
               struct millrace_positions *positions, struct millrace_error *error)
{
    struct process *const process = self;
    const struct world *const world = process->world;

    if (!reachable(process))
        return unavailable(error);
    positions->count = 0;
    positions->items = millrace_arena_array(arena, MAX_PARTITIONS, sizeof positions->items[0]);
    if (positions->items == NULL)
        return millrace_fail_memory(error);
    for (int i = world->scenario.partition_count - 1; i >= 0; i--) {
        const struct partition *const partition = &world->partitions[i];

        if (!listed(topics, partition->topic))
            continue;

        const char *const topic = millrace_arena_copy(arena, millrace_text_of(partition->topic));
        char *const note = millrace_arena_copy(arena, millrace_text_of(partition->committed.note));
        if (topic == NULL || note == NULL)
            return millrace_fail_memory(error);
        if (process->later_release && partition->committed.token != NULL)
            note[VERSION_DIGIT] = '1';
        positions->items[positions->count++] = (struct millrace_position){
            .at = {topic, partition->number, partition->committed.offset},
            .note = note[0] == '\0' ? NULL : note,
        };
    }
    process->consumer.deciding = true;
    interrupt(process);
    return MILLRACE_OK;
}

static struct position
checked_position(struct process *process, const struct partition *partition,
                 const struct millrace_position *given)
{
    struct position position = {.offset = given->at.offset};
    struct mark mark = {0};

    require(process, position.offset >= 0, "a commit has an offset");
    if (given->note == NULL)
        return position;
    require(process, mark_parse(given->note, &mark) == NOTE_MARK, "a note is a mark");
    position.token = sealed_token(process, partition);
    if (position.token == NULL)
        position.token = known_token(process->world, partition->topic, &mark.id);

    const struct token *const token = position.token;
    const struct record *const last = token == NULL ? NULL : token->last[partition->index];
    require(process,
            last != NULL && position.offset == token->first[partition->index] &&
                strcmp(mark.id.text, token->id.text) == 0 && mark.end == last->offset + 1 &&
                (mark.sealed_ms == 0 || mark.checksum == record_checksum(last)) &&
                mark.routing_hash == token->routing_hash &&
                (mark.ranged || mark.sealed_ms == token->sealed_ms),
            "a mark describes its batch as it was loaded");
    (void)snprintf(position.note, sizeof position.note, "%s", given->note);
    if (process->later_release)
        position.note[VERSION_DIGIT] = '2';
    return position;
}

/* Returns whether the process is told of success. */
static bool
send_commit(struct process *process)
{
    struct world *const world = process->world;
    struct commit *const commit = &process->consumer.commit;

    if (strikes(process, FAULT_DELAYED_COMMIT)) {
        commit->due_ms = world->now_ms + draw_below(world, 10000);
        return false;
    }

    const bool partly = strikes(process, FAULT_PARTIAL_COMMIT);
    if (!group_commit(process, partly) || partly || strikes(process, FAULT_UNANSWERED_COMMIT))
        return false;
    for (size_t i = 0; i < commit->count; i++) {
        if (commit->positions[i].token != NULL)
            commit->positions[i].token->renewed_ms[process->index] = world->now_ms;
    }
    return true;
}

static enum millrace_status
commit_positions(void *self, const struct millrace_position *positions, size_t count,
                 struct millrace_error *error)
{
    struct process *const process = self;
    struct consumer *const consumer = &process->consumer;
    struct commit *const commit = &consumer->commit;

    require(process, count > 0 && count <= consumer->slot_count,
            "a commit is for partitions that are held");
    require(process, !consumer->lost, "nothing is committed once the partitions are lost");
    if (!reachable(process) || commit->due_ms != NEVER || count > consumer->slot_count)
        return unavailable(error);
    commit->count = count;
    for (size_t i = 0; i < count; i++) {
        commit->partitions[i] = own_slot(process, &positions[i].at)->partition;
        commit->positions[i] = checked_position(process, commit->partitions[i], &positions[i]);
    }

    const bool succeeded = send_commit(process);
    consumer->deciding = process->world->trial.keepermap; /* a swap may follow */
    interrupt(process);
    if (!succeeded)
        return unavailable(error);
    for (size_t i = 0; i < count; i++)
        own_slot(process, &positions[i].at)->start_uncommitted = false;
    return MILLRACE_OK;
}

static enum millrace_status
locate_ends(void *self, enum millrace_landmark landmark, int64_t time_ms,
            struct millrace_positions positions, struct millrace_error *error)
{
    struct process *const process = self;

    (void)time_ms;
    require(process, landmark == MILLRACE_LANDMARK_END, "a ledger asks only for ends");
    if (!reachable(process))
        return unavailable(error);
    for (size_t i = 0; i < positions.count; i++)
        positions.items[i].at.offset = own_slot(process, &positions.items[i].at)->partition->end;
    return MILLRACE_OK;
}

const struct millrace_source simulated_source = {.commit = commit_positions};
const struct millrace_marks simulated_marks = {.read = read_committed, .locate = locate_ends};

enum millrace_status
consumer_locate_start(void *context, struct millrace_positions positions,
                      struct millrace_error *error)
{
    struct process *const process = context;
    const struct scenario *const scenario = &process->world->scenario;

    require(process, !scenario->write_only, "locate_start needs a ledger that can be read");
    if (!reachable(process))
        return unavailable(error);
    for (size_t i = 0; i < positions.count; i++) {
        struct slot *const slot = own_slot(process, &positions.items[i].at);

        positions.items[i].at.offset =
            scenario->start_at_end ? slot->partition->end : slot->partition->earliest;
        slot->start_uncommitted = group_counts_on(process);
    }
    interrupt(process);
    return MILLRACE_OK;
}

enum millrace_status
consumer_start(void *context, struct millrace_positions positions, struct millrace_error *error)
{
    struct process *const process = context;
    struct consumer *const consumer = &process->consumer;

    require(process, consumer->standing == STANDING_OFFERED, "start answers an assignment");
    require(process, positions.count == consumer->slot_count, "start is for every partition");
    if (!reachable(process))
        return unavailable(error);
    for (size_t i = 0; i < positions.count; i++) {
        struct slot *const slot = own_slot(process, &positions.items[i].at);

        require(process, slot == &consumer->slots[i], "start keeps the assignment's order");
        require(process, !slot->start_uncommitted || !group_counts_on(process),
                "a start is committed before it is read from");
        slot->next = positions.items[i].at.offset;
        require(process, (slot->next == MILLRACE_NO_OFFSET) == process->world->scenario.write_only,
                "the source picks the start only if the ledger cannot be read");
        if (slot->next == MILLRACE_NO_OFFSET)
            slot->next = slot->partition->committed.offset;
        trace(process->world, "w%d reads p%d from %" PRId64, process->index, slot->partition->index,
              slot->next);
    }
    consumer->standing = STANDING_READING;
    return MILLRACE_OK;
}

void
consumer_release(void *context)
{
    struct process *const process = context;

    interrupt(process);
    require(process, process->consumer.standing == STANDING_REVOKED,
            "release answers a revocation");
    require(process, process->courier.count == 0 && process->taken.count == 0,
            "everything is forgotten before the release");
    process->consumer.standing = STANDING_RELEASED;
    process->consumer.slot_count = 0;
}

void
consumer_rejoin(void *context)
{
    struct process *const process = context;

    interrupt(process);
    require(process, !process->world->scenario.write_only,
            "rejoin needs a ledger that can be read");
    require(process, !process->consumer.rejoining, "rejoin is asked once");
    process->consumer.rejoining = true;
}

static void
accept_share(struct process *process, struct seat *seat)
{
    struct world *const world = process->world;
    struct consumer *const consumer = &process->consumer;
    const int count = world->scenario.partition_count;
    const int shift = draw_below(world, count); /* so that topics come in any order, and mixed */

    seat->offered = false;
    consumer->standing = STANDING_OFFERED;
    consumer->generation = seat->generation;
    consumer->rejoining = false;
    consumer->lost = false;
    for (int i = 0; i < count; i++) {
        struct partition *const partition = &world->partitions[(i + shift) % count];

        if ((seat->share & (1U << partition->index)) == 0)
            continue;
        consumer->origins[consumer->slot_count] =
            (struct millrace_origin){partition->topic, partition->number, 0};
        consumer->slots[consumer->slot_count++] = (struct slot){.partition = partition};
        trace(world, "w%d is given p%d", process->index, partition->index);
    }
    if (!protocol_assigned(&process->protocol, consumer->origins, consumer->slot_count))
        crash(process);
}

static bool
revoke_if_due(struct process *process)
{
    struct world *const world = process->world;
    const bool member = group_counts_on(process);

    if (member && !world->rebalancing && !process->consumer.rejoining)
        return false;
    /* The news may take a while, and may not say that the partitions are lost. */
    if (!calm(world) && !one_in(world, 3)) {
        wake(process);
        return false;
    }

    const bool lost = !member && !one_in(world, 4);
    trace(world, "w%d is revoked%s", process->index, lost ? ", and has lost its partitions" : "");
    process->consumer.standing = STANDING_REVOKED;
    process->consumer.lost = lost;
    process->consumer.revoked_ms = world->now_ms;
    protocol_revoked(&process->protocol, (struct moment){.steady_ms = world->now_ms}, lost);
    return true;
}

static void
take(struct process *process, size_t index, struct record *record)
{
    struct rows *const taken = &process->taken;
    const bool room = taken->count < process->protocol.setup.limits.rows;
    const struct millrace_message message = record_message(record);

    require(process, room, "the row limit bounds a batch");
    if (room)
        taken->items[taken->count++] = record;
    protocol_took(&process->protocol, index, &message, record->table < 0 ? 0 : 1,
                  1 + record->offset % 100);
}

static bool
fetch(struct process *process, size_t index)
{
    struct slot *const slot = &process->consumer.slots[index];
    const struct partition *const partition = slot->partition;

    if (slot->next < partition->earliest || slot->next > partition->end) {
        trace(process->world, "w%d finds a gap in p%d", process->index, partition->index);
        slot->next = partition->earliest;
        slot->caught_up = false;
        protocol_gap(&process->protocol, index, slot->next);
        return true;
    }
    while (slot->next < partition->end) {
        struct record *const record = partition->log[slot->next++];

        slot->caught_up = false;
        if (record != NULL) {
            take(process, index, record);
            return true;
        }
    }
    if (slot->caught_up)
        return false;
    slot->caught_up = true;
    protocol_caught_up(&process->protocol, index, slot->next);
    return true;
}

static bool
fetch_some(struct process *process)
{
    const size_t count = process->consumer.slot_count;
    const size_t shift = (size_t)draw_below(process->world, MAX_PARTITIONS);
    bool fetched = false;

    /* Its batches would be routed otherwise, and so block every other process. */
    if (process->stopping || process->other_routing)
        return false;
    for (size_t i = 0; i < count; i++) {
        while (protocol_accepting(&process->protocol) && fetch(process, (i + shift) % count)) {
            fetched = true;
            if (one_in(process->world, 2))
                break;
        }
    }
    return fetched;
}

bool
consumer_poll(struct process *process)
{
    struct consumer *const consumer = &process->consumer;
    struct seat *const seat = &process->world->seats[process->index];

    switch (consumer->standing) {
    case STANDING_RELEASED:
        /* A delayed commit would go out under the next generation. */
        if (consumer->commit.due_ms != NEVER)
            return false;
        consumer->standing = STANDING_OUTSIDE;
        return true;
    case STANDING_OUTSIDE:
        consumer->standing = STANDING_JOINING;
        group_join(process->world, seat);
        return true;
    case STANDING_JOINING:
        if (seat->offered)
            accept_share(process, seat);
        else if (!seat->taken)
            consumer->standing = STANDING_OUTSIDE;
        return consumer->standing != STANDING_JOINING;
    case STANDING_OFFERED:
    case STANDING_READING:
        return revoke_if_due(process) || fetch_some(process);
    case STANDING_REVOKED:
        break;
    }
    return false;
}
