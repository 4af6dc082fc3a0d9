/* How far a worker is behind the ends of its partitions. For the worker's thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_LAG_H
#define CORE_PIPELINE_LAG_H

#include "delivery/protocol.h"
#include "pipeline/instance.h"
#include "pipeline/pipeline.h"
#include "pipeline/tally.h"

#include <millrace/extension/survey.h>

struct lag {
    const struct tally *tally;
    const struct instance *source;
    const struct millrace_survey *survey; /* either may be NULL */
    const struct millrace_marks *marks;
    struct partition_lag *partitions; /* by slot */
    size_t count;
    int64_t heard_ms; /* when reading, or asking, last brought news of the ends */
};

/* Makes room for a new assignment. False if memory has run out. */
bool lag_assigned(struct lag *lag, const struct protocol *protocol) MILLRACE_CHECK_RESULT;

/* A source that is not being read hears nothing new. If that has lasted, this asks its servers,
 * which may take a bounded time. */
void lag_refresh(struct lag *lag, const struct protocol *protocol, int64_t now_ms);

/* What the servers answered is void, as a partition has begun again. */
void lag_forget_answers(struct lag *lag);

/* The offsets that are not yet stored and committed, or LAG_UNKNOWN. Sets each partition's gauges.
 */
int64_t lag_measure(struct lag *lag, const struct protocol *protocol);

/* Drops the gauges, and frees everything until the next assignment. */
void lag_end(struct lag *lag);

#endif
