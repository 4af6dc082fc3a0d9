/* Dividing a worker's share of memory. The parts are each one's worst case:
 *
 *     1/3   fetched messages, a replay's included
 *     3/7   three batches: one filling, one on its way, and that one built anew
 *     1/16  shapes and plans, of the worker and of a replay
 *     1/8   empty buffers kept for reuse; see heap.h
 *
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/budget.h"

#include "log/log.h"

#include <inttypes.h>

#define PREFETCH_PART 3
#define BATCH_PART 7
#define WORKSPACE_PART 32
#define LARGEST_WORKSPACE ((size_t)16 << 20)

static size_t
current_prefetch_limit(const struct millrace_host *host)
{
    const struct shared *const shared = host->budget;

    return atomic_load_explicit(&shared->prefetch_limit, memory_order_relaxed);
}

void
budget_divide(struct shared *shared)
{
    budget_resize(shared, shared->options->memory);
    shared->limits = shared->config->buffer;
    shared->limits.size = atomic_load(&shared->batch_size);
    shared->host.prefetch_limit = atomic_load(&shared->prefetch_limit);
    shared->host.current_prefetch_limit = current_prefetch_limit;
    shared->host.budget = shared;
}

void
budget_resize(struct shared *shared, size_t memory)
{
    const size_t share = memory / (size_t)shared->config->workers;
    const size_t workspace = share / WORKSPACE_PART;
    const int64_t room = (int64_t)(share / BATCH_PART) + 1;
    const int64_t wanted = shared->config->buffer.size;
    const int64_t size = wanted < room ? wanted : room;

    atomic_store(&shared->prefetch_limit, share / PREFETCH_PART);
    atomic_store(&shared->workspace_limit,
                 workspace < LARGEST_WORKSPACE ? workspace : LARGEST_WORKSPACE);
    if (atomic_exchange(&shared->batch_size, size) != size && size < wanted)
        log_write(MILLRACE_INFO, shared->config->name,
                  "batches are sealed at %" PRId64 " bytes, below buffer.size, to fit in `memory`",
                  size);
}
