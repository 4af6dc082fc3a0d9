/* The partitions' logs and committed offsets.
 * SPDX-License-Identifier: Apache-2.0 */
#include "world.h"

#include <inttypes.h>

struct partition *
find_partition(struct world *world, const char *topic, int32_t number)
{
    for (int i = 0; i < world->scenario.partition_count; i++) {
        struct partition *const partition = &world->partitions[i];

        if (partition->number == number && strcmp(partition->topic, topic) == 0)
            return partition;
    }
    condemn(world, VERDICT_BREACH, "there is no topic %s partition %" PRId32, topic, number);
    return &world->partitions[0];
}

/* Its timestamp tells it from any other. */
struct millrace_message
record_message(const struct record *record)
{
    const int64_t place = record->offset * MAX_PARTITIONS + record->partition->index;

    return (struct millrace_message){
        .origin.offset = record->offset,
        .timestamp_ms = (int64_t)((uint64_t)(place + 1) * UINT64_C(0x9e3779b97f4a7c15) +
                                  (uint64_t)record->epoch)};
}

uint64_t
record_checksum(const struct record *record)
{
    const struct millrace_message message = record_message(record);

    return message_checksum(&message);
}

void
append(struct world *world, struct partition *partition)
{
    const int64_t offset = partition->end;

    if (offset == MAX_OFFSETS || world->record_count == MAX_RECORDS)
        return;
    /* No reader could tell a log that has regrown to its offset, or its state, from the old one. */
    if (offset + 1 == partition->stale_offset)
        return;
    if (state_is_of_former_log(partition) && offset == partition->state.last)
        return;
    partition->end++;
    partition->log[offset] = NULL;
    wake_all(world);
    if (one_in(world, 8))
        return; /* a transaction's marker */

    struct record *const record = &world->records[world->record_count++];
    *record = (struct record){
        .partition = partition,
        .offset = offset,
        .epoch = partition->epoch,
        .table = one_in(world, 16) ? -1 : draw_below(world, world->scenario.table_count),
    };
    partition->log[offset] = record;
}

void
excuse_before(struct partition *partition, int64_t offset)
{
    for (int64_t i = partition->earliest; i < offset && i < partition->end; i++) {
        if (partition->log[i] != NULL)
            partition->log[i]->excused = true;
    }
}

void
begin_again(struct world *world, struct partition *partition)
{
    partition->epoch++;
    partition->earliest = 0;
    partition->end = 0;
    wake_all(world);
}

void
set_committed(struct world *world, struct partition *partition, struct position position)
{
    trace(world, "  p%d is at %" PRId64 " %s", partition->index, position.offset, position.note);
    if (partition->committed.token != NULL)
        partition->committed.token->original->shown_ms = world->now_ms;
    if (position.offset < partition->stale_offset)
        partition->stale_offset = 0;
    partition->committed = position;
}

const struct record *
first_owed(const struct partition *partition, int64_t offset)
{
    for (int64_t i = partition->earliest; i < offset && i < partition->end; i++) {
        const struct record *const record = partition->log[i];

        if (record != NULL && record->table >= 0 && record->stored == 0 && !record->excused)
            return record;
    }
    return NULL;
}
