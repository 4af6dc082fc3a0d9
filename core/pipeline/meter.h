/* A worker's measurements: what it reads from each partition, and how long its steps take.
 * For the worker's thread.
 *
 * Messages come in runs from one partition, so the intake's counts are shared out run by run, and
 * the clock is read twice a turn.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_METER_H
#define CORE_PIPELINE_METER_H

#include "pipeline/intake.h"

#define METER_NO_RUN SIZE_MAX

struct partition_meter {
    struct millrace_metric *messages;
    struct millrace_metric *bytes;
};

struct meter {
    struct tally *tally;
    const struct intake *intake;
    struct partition_meter *partitions; /* by slot */
    size_t partition_count;

    /* The run under way, and the intake's counts at its start. */
    size_t slot;
    int64_t messages_before;
    int64_t bytes_before;
    int64_t converting_since_us;
    int64_t step_began_us;

    /* The oldest timestamp that began a run, or MILLRACE_NO_TIMESTAMP. */
    int64_t oldest_filling_ms;
    int64_t oldest_sealed_ms;
};

/* Borrows both. */
void meter_init(struct meter *meter, struct tally *tally, const struct intake *intake);

/* False if memory has run out. */
bool meter_assigned(struct meter *meter, const struct millrace_origin *partitions,
                    size_t count) MILLRACE_CHECK_RESULT;

/* Drops the partitions' series, and frees everything. */
void meter_released(struct meter *meter);

void meter_begin_run(struct meter *meter, size_t slot, int64_t timestamp_ms);

/* Before the intake takes the message. */
static inline void
meter_message(struct meter *meter, size_t slot, const struct millrace_message *message)
{
    if (slot != meter->slot)
        meter_begin_run(meter, slot, message->timestamp_ms);
}

/* Before the intake's counts are cleared. */
void meter_end_turn(struct meter *meter);

/* The protocol is about to take a step, and may use the ledger in it. */
void meter_begin_step(struct meter *meter);
void meter_ledger_used(struct meter *meter);

/* What was filling has been sealed; what was sealed has landed; both have been dropped. */
void meter_sealed(struct meter *meter);
void meter_landed(struct meter *meter);
void meter_forget(struct meter *meter);

#endif
