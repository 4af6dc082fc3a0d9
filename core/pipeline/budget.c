/* Dividing a share of memory. Of a worker's part, two batches take up to three quarters, as their
 * buffers grow by halves. The rest is for prefetch, shapes and compression.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/budget.h"

#include "log/log.h"

#include <inttypes.h>

static void
limit_batches(struct shared *shared, size_t room)
{
    const int64_t wanted = shared->config->buffer.size;
    const int64_t size = (size_t)wanted > room / 3 ? (int64_t)(room / 3) + 1 : wanted;

    if (atomic_exchange(&shared->batch_size, size) != size && size < wanted)
        log_write(MILLRACE_INFO, shared->config->name,
                  "batches are sealed at %" PRId64 " bytes, below buffer.size, to fit in `memory`",
                  size);
}

void
budget_divide(struct shared *shared)
{
    const size_t share = shared->options->memory / (size_t)shared->config->workers;
    const size_t largest_workspace = (size_t)16 << 20;

    limit_batches(shared, share - share / 4);
    shared->limits = shared->config->buffer;
    shared->limits.size = atomic_load(&shared->batch_size);
    shared->host.prefetch_limit = share / 8;
    shared->workspace_limit = share / 32 < largest_workspace ? share / 32 : largest_workspace;
}

/* Plugins learn their limits as they open, so only the batches can give or take. */
bool
budget_resize(struct shared *shared, size_t memory)
{
    const size_t workers = (size_t)shared->config->workers;
    const size_t share = memory / workers;
    const size_t fixed = shared->options->memory / workers / 4;

    if (fixed > share - share / 4)
        return false;
    limit_batches(shared, share - fixed);
    return true;
}
