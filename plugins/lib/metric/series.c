/* Changing and reading one series, without a lock.
 * SPDX-License-Identifier: Apache-2.0 */
#include "series.h"

struct bounds
metric_bounds(enum millrace_metric_kind kind)
{
    static const int64_t microseconds[] = {
        1000,    2500,    5000,    10000,    25000,    50000,    100000,    250000,    500000,
        1000000, 2500000, 5000000, 10000000, 30000000, 60000000, 300000000, 900000000, 3600000000,
    };
    static const int64_t sizes[] = {
        1,       1 << 2,  1 << 4,  1 << 6,  1 << 8,  1 << 10, 1 << 12, 1 << 14,
        1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 24, 1 << 26, 1 << 28, 1 << 30,
    };

    if (kind == MILLRACE_HISTOGRAM_OF_MICROSECONDS)
        return (struct bounds){microseconds, MILLRACE_COUNT(microseconds)};
    if (kind == MILLRACE_HISTOGRAM_OF_SIZES)
        return (struct bounds){sizes, MILLRACE_COUNT(sizes)};
    return (struct bounds){NULL, 0};
}

void
millrace_metric_add(struct millrace_metric *metric, int64_t amount)
{
    if (metric != NULL)
        atomic_fetch_add_explicit(&metric->value, amount, memory_order_relaxed);
}

void
millrace_metric_set(struct millrace_metric *metric, int64_t value)
{
    if (metric != NULL)
        atomic_store_explicit(&metric->value, value, memory_order_relaxed);
}

void
millrace_metric_observe(struct millrace_metric *metric, int64_t value)
{
    size_t bucket = 0;

    if (metric == NULL)
        return;
    while (bucket < metric->bounds.count && value > metric->bounds.items[bucket])
        bucket++;
    atomic_fetch_add_explicit(&metric->buckets[bucket], 1, memory_order_relaxed);
    millrace_metric_add(metric, value > 0 ? value : 0);
}

int64_t
millrace_metric_value(const struct millrace_metric *metric)
{
    return metric != NULL ? atomic_load_explicit(&metric->value, memory_order_relaxed) : 0;
}
