/* Counting by partition, and timing conversion, commits and the way from end to end.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/meter.h"

#include <millrace/clock.h>

#include <stdlib.h>

static const struct millrace_metric_family messages_family = {
    .name = "millrace_partition_messages_read_total",
    .help = "Messages taken from a partition since this process was given it.",
    .labels = {"topic", "partition"},
};

static const struct millrace_metric_family bytes_family = {
    .name = "millrace_partition_read_bytes_total",
    .help = "Keys and values taken from a partition since this process was given it.",
    .labels = {"topic", "partition"},
};

void
meter_init(struct meter *meter, struct tally *tally, const struct intake *intake)
{
    *meter = (struct meter){.tally = tally, .intake = intake, .slot = METER_NO_RUN};
    meter_forget(meter);
}

bool
meter_assigned(struct meter *meter, const struct millrace_origin *partitions, size_t count)
{
    meter_released(meter);
    meter->partitions = calloc(count + 1, sizeof meter->partitions[0]);
    if (meter->partitions == NULL)
        return false;
    meter->partition_count = count;
    for (size_t i = 0; i < count; i++) {
        meter->partitions[i] = (struct partition_meter){
            .messages = tally_of_partition(meter->tally, &messages_family, &partitions[i]),
            .bytes = tally_of_partition(meter->tally, &bytes_family, &partitions[i]),
        };
    }
    return true;
}

void
meter_released(struct meter *meter)
{
    for (size_t i = 0; i < meter->partition_count; i++) {
        millrace_metric_drop(meter->partitions[i].messages);
        millrace_metric_drop(meter->partitions[i].bytes);
    }
    free(meter->partitions);
    meter->partitions = NULL;
    meter->partition_count = 0;
}

static void
end_run(const struct meter *meter)
{
    /* A revocation may have ended the turn. */
    if (meter->slot >= meter->partition_count)
        return;

    const struct partition_meter *const partition = &meter->partitions[meter->slot];
    millrace_metric_add(partition->messages, meter->intake->messages_read - meter->messages_before);
    millrace_metric_add(partition->bytes, meter->intake->bytes_read - meter->bytes_before);
}

void
meter_begin_run(struct meter *meter, size_t slot, int64_t timestamp_ms)
{
    if (meter->slot == METER_NO_RUN)
        meter->converting_since_us = millrace_steady_us();
    end_run(meter);
    meter->slot = slot;
    meter->messages_before = meter->intake->messages_read;
    meter->bytes_before = meter->intake->bytes_read;
    if (timestamp_ms > 0 &&
        (meter->oldest_filling_ms <= 0 || timestamp_ms < meter->oldest_filling_ms))
        meter->oldest_filling_ms = timestamp_ms;
}

void
meter_end_turn(struct meter *meter)
{
    if (meter->slot == METER_NO_RUN)
        return;
    end_run(meter);
    meter->slot = METER_NO_RUN;
    tally_add(meter->tally, COUNT_CONVERTING_US, millrace_steady_us() - meter->converting_since_us);
}

void
meter_begin_step(struct meter *meter)
{
    meter->step_began_us = millrace_steady_us();
}

void
meter_ledger_used(struct meter *meter)
{
    const int64_t began_us = meter->step_began_us;

    meter_begin_step(meter);
    tally_observe(meter->tally, COUNT_COMMIT_US, meter->step_began_us - began_us);
}

void
meter_sealed(struct meter *meter)
{
    const struct intake *const intake = meter->intake;

    meter->oldest_sealed_ms = meter->oldest_filling_ms;
    meter->oldest_filling_ms =
        intake->hold == HOLD_NONE ? MILLRACE_NO_TIMESTAMP : intake->held.timestamp_ms;
}

void
meter_landed(struct meter *meter)
{
    const int64_t now_ms = millrace_wall_ms();
    const int64_t oldest_ms = meter->oldest_sealed_ms;

    /* A producer's clock may be ahead, by any amount. */
    if (oldest_ms > 0)
        tally_observe(meter->tally, COUNT_END_TO_END_US,
                      oldest_ms < now_ms ? (now_ms - oldest_ms) * 1000 : 0);
    meter->oldest_sealed_ms = MILLRACE_NO_TIMESTAMP;
}

void
meter_forget(struct meter *meter)
{
    meter->oldest_filling_ms = MILLRACE_NO_TIMESTAMP;
    meter->oldest_sealed_ms = MILLRACE_NO_TIMESTAMP;
}
