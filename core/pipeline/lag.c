/* Measuring lag without slowing a worker that reads: the ends come with the messages.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/lag.h"

#include <stdlib.h>

#define STALE_AFTER_MS 3000

bool
lag_assigned(struct lag *lag, const struct protocol *protocol)
{
    free(lag->ends);
    lag->ends = calloc(protocol->cursor_count + 1, sizeof lag->ends[0]);
    for (size_t i = 0; lag->ends != NULL && i < protocol->cursor_count; i++)
        lag->ends[i] = MILLRACE_NO_OFFSET;
    return lag->ends != NULL;
}

void
lag_refresh(struct lag *lag, const struct protocol *protocol, int64_t now_ms)
{
    const size_t count = protocol->cursor_count;
    struct millrace_error error;

    if (lag->marks == NULL || protocol->phase != PHASE_RUNNING || count == 0 ||
        now_ms - lag->heard_ms < STALE_AFTER_MS)
        return;
    lag->heard_ms = now_ms;

    const struct millrace_positions ends = {calloc(count, sizeof *ends.items), count};
    if (ends.items == NULL)
        return;
    for (size_t i = 0; i < count; i++)
        ends.items[i].at = protocol->cursors[i].next;
    if (lag->marks->locate(lag->source->self, MILLRACE_LANDMARK_END, 0, ends, &error) ==
        MILLRACE_OK) {
        for (size_t i = 0; i < count; i++)
            lag->ends[i] = ends.items[i].at.offset;
    }
    free(ends.items);
}

static int64_t
greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t
measure_partition(const struct lag *lag, const struct cursor *cursor, int64_t end_answered)
{
    const int64_t committed = cursor->written.at.offset;
    int64_t earliest = MILLRACE_NO_OFFSET;
    int64_t end = MILLRACE_NO_OFFSET;

    lag->survey->bounds(lag->source->self, &cursor->next, &earliest, &end);
    end = greater(end, end_answered);
    if (end == MILLRACE_NO_OFFSET)
        return LAG_UNKNOWN;

    const int64_t first = committed != MILLRACE_NO_OFFSET ? committed : cursor->next.offset;
    return greater(end - greater(first, earliest), 0);
}

int64_t
lag_measure(const struct lag *lag, const struct protocol *protocol)
{
    int64_t total = protocol->cursor_count == 0 ? 0 : LAG_UNKNOWN;

    if (lag->survey == NULL || protocol->phase != PHASE_RUNNING)
        return LAG_UNKNOWN;
    for (size_t i = 0; i < protocol->cursor_count; i++)
        total = lag_sum(total, measure_partition(lag, &protocol->cursors[i], lag->ends[i]));
    return total;
}

void
lag_end(struct lag *lag)
{
    free(lag->ends);
    lag->ends = NULL;
}
