/* Measuring lag without slowing a worker that reads: the ends come with the messages.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/lag.h"

#include <millrace/clock.h>

#include <stdlib.h>

#define STALE_AFTER_MS 3000
#define SLOW_MS 1000

static const struct millrace_metric_family lag_family = {
    .name = "millrace_partition_lag",
    .help = "Offsets from the committed one to the end of the partition.",
    .kind = MILLRACE_GAUGE,
    .labels = {"topic", "partition"},
};

static const struct millrace_metric_family lead_family = {
    .name = "millrace_partition_lead",
    .help = "Offsets from the start of the partition to the committed one.",
    .kind = MILLRACE_GAUGE,
    .labels = {"topic", "partition"},
};

/* Partitions past the limit on series share one, which then shows their sum. */
struct contribution {
    struct millrace_metric *gauge; /* made once there is something to show */
    int64_t value;
};

struct partition_lag {
    /* As the source's servers answered while reading stalled, or MILLRACE_NO_OFFSET. */
    int64_t earliest;
    int64_t end;
    struct contribution lag;
    struct contribution lead;
};

void
lag_forget_answers(struct lag *lag)
{
    for (size_t i = 0; i < lag->count; i++) {
        lag->partitions[i].earliest = MILLRACE_NO_OFFSET;
        lag->partitions[i].end = MILLRACE_NO_OFFSET;
    }
}

bool
lag_assigned(struct lag *lag, const struct protocol *protocol)
{
    lag_end(lag);
    lag->partitions = calloc(protocol->cursor_count + 1, sizeof lag->partitions[0]);
    lag->count = lag->partitions != NULL ? protocol->cursor_count : 0;
    lag_forget_answers(lag);
    return lag->partitions != NULL;
}

static bool
ask(const struct lag *lag, enum millrace_landmark landmark, struct millrace_positions found)
{
    struct millrace_error error;

    if (lag->marks->locate(lag->source->self, landmark, 0, found, &error) != MILLRACE_OK)
        return false;
    for (size_t i = 0; i < found.count; i++) {
        struct partition_lag *const partition = &lag->partitions[i];

        *(landmark == MILLRACE_LANDMARK_END ? &partition->end : &partition->earliest) =
            found.items[i].at.offset;
    }
    return true;
}

void
lag_refresh(struct lag *lag, const struct protocol *protocol, int64_t now_ms)
{
    const size_t count = lag->count;

    if (lag->marks == NULL || protocol->phase != PHASE_RUNNING || count == 0 ||
        now_ms - lag->heard_ms < STALE_AFTER_MS)
        return;

    const struct millrace_positions found = {calloc(count, sizeof *found.items), count};
    if (found.items == NULL)
        return;
    for (size_t i = 0; i < count; i++)
        found.items[i].at = protocol->cursors[i].next;
    /* Slow servers get one question only, since marks have to be renewed meanwhile. */
    if (ask(lag, MILLRACE_LANDMARK_END, found) && millrace_steady_ms() - now_ms < SLOW_MS)
        (void)ask(lag, MILLRACE_LANDMARK_EARLIEST, found);
    free(found.items);
    lag->heard_ms = millrace_steady_ms();
}

static int64_t
greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static void
contribute(const struct lag *lag, const struct millrace_metric_family *family,
           const struct cursor *cursor, struct contribution *contribution, int64_t value)
{
    if (contribution->gauge == NULL) {
        contribution->gauge = tally_of_partition(lag->tally, family, &cursor->next);
        contribution->value = 0;
    }
    millrace_metric_add(contribution->gauge, value - contribution->value);
    contribution->value = value;
}

static void
withdraw(const struct contribution *contribution)
{
    millrace_metric_add(contribution->gauge, -contribution->value);
    millrace_metric_drop(contribution->gauge);
}

static int64_t
measure_partition(const struct lag *lag, const struct cursor *cursor,
                  struct partition_lag *partition)
{
    const int64_t committed = cursor->written.at.offset;
    const int64_t first = committed != MILLRACE_NO_OFFSET ? committed : cursor->next.offset;
    int64_t earliest = MILLRACE_NO_OFFSET;
    int64_t end = MILLRACE_NO_OFFSET;

    lag->survey->bounds(lag->source->self, &cursor->next, &earliest, &end);
    earliest = greater(earliest, partition->earliest);
    end = greater(end, partition->end);
    if (earliest != MILLRACE_NO_OFFSET)
        contribute(lag, &lead_family, cursor, &partition->lead, greater(first - earliest, 0));
    if (end == MILLRACE_NO_OFFSET)
        return LAG_UNKNOWN;
    contribute(lag, &lag_family, cursor, &partition->lag,
               greater(end - greater(first, earliest), 0));
    return partition->lag.value;
}

int64_t
lag_measure(struct lag *lag, const struct protocol *protocol)
{
    int64_t total = protocol->cursor_count == 0 ? 0 : LAG_UNKNOWN;

    if (lag->survey == NULL || protocol->phase != PHASE_RUNNING)
        return LAG_UNKNOWN;
    for (size_t i = 0; i < lag->count; i++)
        total = lag_sum(total, measure_partition(lag, &protocol->cursors[i], &lag->partitions[i]));
    return total;
}

void
lag_end(struct lag *lag)
{
    for (size_t i = 0; i < lag->count; i++) {
        withdraw(&lag->partitions[i].lag);
        withdraw(&lag->partitions[i].lead);
    }
    free(lag->partitions);
    lag->partitions = NULL;
    lag->count = 0;
}
