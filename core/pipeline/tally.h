/* What a pipeline has done, as metrics, and what it logs about refused messages.
 * Safe on any thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_TALLY_H
#define CORE_PIPELINE_TALLY_H

#include <millrace/metric.h>
#include <millrace/record.h>

#include <pthread.h>

enum count {
    COUNT_MESSAGES_READ,
    COUNT_BYTES_READ,
    COUNT_RECORDS_STORED,
    COUNT_RECORDS_FILTERED,
    COUNT_RECORDS_DISCARDED,
    COUNT_TOMBSTONES,
    COUNT_SKIPPED,
    COUNT_DEAD_LETTERS,
    COUNT_LOST_AT_SOURCE,
    COUNT_BATCHES,
    COUNT_RETRIES,
    COUNT_REPLAYS,
    COUNT_REBUILDS,
    COUNT_DRY_RUNS,
    COUNT_MAY_REPEAT,
    COUNT_MAY_LOSE,
    COUNT_COMMIT_FAILURES,
    COUNT_ASSIGNMENTS,
    COUNT_PARTITIONS,
    COUNT_WORKERS_BLOCKED,
    COUNT_EXACTLY_ONCE,
    COUNT_RECORDS_RETRIED,
    COUNT_LETTER_REQUESTS,
    COUNT_LETTER_FAILURES,
    COUNT_LAST_ERROR,
    COUNT_CONVERTING_US,
    /* Histograms. */
    COUNT_BATCH_RECORDS,
    COUNT_BATCH_BYTES,
    COUNT_DELIVERY_US,
    COUNT_COMMIT_US,
    COUNT_END_TO_END_US,
    COUNT_KINDS
};

/* Where an error was met. */
enum error_kind {
    ERROR_SOURCE,
    ERROR_LEDGER,
    ERROR_CONVERSION,
    ERROR_SINK,
    ERROR_RECORD,
    ERROR_KINDS
};

#define REASONS_PER_BATCH 10

/* Of one batch. They count only once it has landed, since until then it may be built again. */
struct load_counts {
    int64_t messages;
    int64_t records;
    int64_t discarded; /* of those, by the sink; known once the batch has landed */
    int64_t filtered;
    int64_t tombstones;
    int64_t refused;
    const char *reasons[REASONS_PER_BATCH]; /* of the first refusals */
    size_t reason_count;
};

struct tally {
    const struct millrace_host *host;
    struct millrace_metric *metrics[COUNT_KINDS];
    struct millrace_metric *errors[ERROR_KINDS];

    /* The stretch of time over which refusals are summed up. */
    pthread_mutex_t lock;
    int64_t stretch_end_ms;
    int64_t stretch_messages;
    int64_t stretch_refused;
    int64_t stretch_logged;
    bool stretch_alarmed;
};

/* Borrows the host. */
void tally_init(struct tally *tally, const struct millrace_host *host);

/* Sums up the refusals that have not been logged, and frees the tally. */
void tally_end(struct tally *tally);

static inline void
tally_add(struct tally *tally, enum count count, int64_t amount)
{
    millrace_metric_add(tally->metrics[count], amount);
}

static inline void
tally_observe(struct tally *tally, enum count histogram, int64_t value)
{
    millrace_metric_observe(tally->metrics[histogram], value);
}

static inline uint64_t
tally_value(const struct tally *tally, enum count count)
{
    return (uint64_t)millrace_metric_value(tally->metrics[count]);
}

/* A series of a family whose labels are topic and partition. Drop it when the partition goes. */
struct millrace_metric *tally_of_partition(const struct tally *tally,
                                           const struct millrace_metric_family *family,
                                           const struct millrace_origin *partition);

void tally_errors(struct tally *tally, enum error_kind kind, int64_t count);

void tally_landed(struct tally *tally, const struct load_counts *counts, size_t bytes);

/* The source no longer has the offsets from `first` up to `end`. */
void tally_lost(struct tally *tally, const char *topic, int32_t partition, int64_t first,
                int64_t end);

#endif
