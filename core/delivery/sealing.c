/* Turning what is filling into batches.
 * SPDX-License-Identifier: Apache-2.0 */
#include "delivery/steps.h"

#include <inttypes.h>
#include <stdio.h>

static void
name_batch(const struct protocol_setup *setup, struct batch *batch)
{
    if (batch->ranged) {
        setup->ledger.name_batch(setup->ledger.context, &batch->ranges[0], &batch->id);
        return;
    }

    const uint64_t high = setup->ports->random(setup->context);
    const uint64_t low = setup->ports->random(setup->context);
    (void)snprintf(batch->id.text, sizeof batch->id.text, "%016" PRIx64 "%016" PRIx64, high, low);
}

static bool
fills(const struct cursor *cursor, size_t lane)
{
    return cursor->lane == lane && cursor->first != MILLRACE_NO_OFFSET;
}

static void
add_range(struct batch *batch, struct cursor *cursor)
{
    cursor->batch = batch;
    cursor->range = batch->range_count++;
    batch->checksums[cursor->range] = sample_checksum(&cursor->last);
    batch->ranges[cursor->range] = (struct millrace_range){
        .topic = cursor->next.topic,
        .partition = cursor->next.partition,
        .first = cursor->first,
        .end = cursor->end,
    };
    cursor->first = MILLRACE_NO_OFFSET;
}

static bool
seal_lane(struct protocol *protocol, size_t lane, struct moment now)
{
    struct millrace_arena *const arena = &protocol->sealed_arena;
    const bool ranged = protocol_ranged(protocol);
    const size_t from = ranged ? lane : 0;
    const size_t to = ranged ? lane + 1 : protocol->cursor_count;
    size_t count = 0;

    for (size_t i = from; i < to; i++)
        count += fills(&protocol->cursors[i], lane) ? 1 : 0;
    if (count == 0)
        return true;

    struct batch *const batch = &protocol->sealed.batches[protocol->sealed.count++];
    *batch = (struct batch){
        .lane = lane,
        .ranges = millrace_arena_array(arena, count, sizeof batch->ranges[0]),
        .checksums = millrace_arena_array(arena, count, sizeof batch->checksums[0]),
        .sealed_ms = now.wall_ms,
        .marked = protocol->setup.marking,
        .ranged = ranged,
    };
    if (batch->ranges == NULL || batch->checksums == NULL)
        return false;
    for (size_t i = from; i < to; i++) {
        if (fills(&protocol->cursors[i], lane))
            add_range(batch, &protocol->cursors[i]);
    }
    name_batch(&protocol->setup, batch);
    return true;
}

bool
seal_lanes(struct protocol *protocol, struct moment now)
{
    millrace_arena_reset(&protocol->sealed_arena);
    protocol->sealed.batches =
        millrace_arena_array(&protocol->sealed_arena, protocol->lane_count, sizeof(struct batch));
    if (protocol->sealed.batches == NULL)
        return false;
    for (size_t lane = 0; lane < protocol->lane_count; lane++) {
        if (!seal_lane(protocol, lane, now))
            return false;
    }
    return true;
}
