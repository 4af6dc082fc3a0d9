/* A small table of recent texts. The rarest gives way to a new one, so a flood stays tracked.
 * SPDX-License-Identifier: Apache-2.0 */
#include "log/repeats.h"

#include <stdio.h>

static void
vacate(struct repeat *slot, repeats_summary *sum_up)
{
    if (slot->count > REPEATS_SHOWN)
        sum_up(slot);
    slot->count = 0;
}

void
repeats_expire(struct repeats *repeats, int64_t now_ms, repeats_summary *sum_up)
{
    for (size_t i = 0; i < REPEATS_TRACKED; i++) {
        if (repeats->slots[i].count > 0 && now_ms >= repeats->slots[i].until_ms)
            vacate(&repeats->slots[i], sum_up);
    }
}

static bool
is_cheaper_to_forget(const struct repeat *slot, const struct repeat *other)
{
    return slot->count != other->count ? slot->count < other->count
                                       : slot->until_ms < other->until_ms;
}

bool
repeats_admit(struct repeats *repeats, struct event event, int64_t now_ms, repeats_summary *sum_up)
{
    const char *const pipeline = event.pipeline != NULL ? event.pipeline : "";
    const uint64_t seed = millrace_text_hash(millrace_text_of(pipeline), event.level);
    const uint64_t hash = millrace_text_hash(millrace_text_of(event.message), seed);
    struct repeat *spare = repeats->slots;

    repeats_expire(repeats, now_ms, sum_up);
    for (struct repeat *slot = repeats->slots; slot < repeats->slots + REPEATS_TRACKED; slot++) {
        if (slot->count > 0 && slot->hash == hash)
            return ++slot->count <= REPEATS_SHOWN;
        if (is_cheaper_to_forget(slot, spare))
            spare = slot;
    }
    vacate(spare, sum_up);
    *spare = (struct repeat){
        .hash = hash, .count = 1, .until_ms = now_ms + REPEATS_WINDOW_MS, .level = event.level};
    (void)snprintf(spare->pipeline, sizeof spare->pipeline, "%s", pipeline);
    (void)snprintf(spare->beginning, sizeof spare->beginning, "%s", event.message);
    return true;
}
