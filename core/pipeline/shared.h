/* What the workers of one pipeline have in common.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_SHARED_H
#define CORE_PIPELINE_SHARED_H

#include "pipeline/goal.h"
#include "pipeline/guarantee.h"
#include "pipeline/pipeline.h"
#include "pipeline/tally.h"

#include <stdatomic.h>

struct shared {
    const struct pipeline_config *config;
    const struct run_options *options;
    struct buffer_limits limits; /* as configured, or lower if memory is short */
    struct millrace_host host;   /* the model of every instance's host */
    struct tally tally;
    struct guarantee guarantee;
    struct goal goal;
    atomic_int_least64_t batch_size; /* limits.size, as the share of memory now allows */
    atomic_size_t prefetch_limit;
    atomic_size_t workspace_limit;
    atomic_bool paused;
    atomic_bool stopping;
};

#endif
