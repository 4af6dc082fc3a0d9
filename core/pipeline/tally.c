/* The pipeline's metrics, and its log of refusals.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/tally.h"

#include <millrace/clock.h>

#include <inttypes.h>
#include <stdio.h>

#define STRETCH_MS 60000
#define REFUSALS_LOGGED_PER_STRETCH 20
/* Below this, "most" says little. */
#define REFUSALS_FOR_ALARM 10

static const struct millrace_metric_family families[COUNT_KINDS] = {
    [COUNT_MESSAGES_READ] = {.name = "millrace_messages_read_total",
                             .help = "Messages taken from the source."},
    [COUNT_BYTES_READ] = {.name = "millrace_read_bytes_total",
                          .help = "Keys and values taken from the source."},
    [COUNT_RECORDS_STORED] = {.name = "millrace_records_stored_total",
                              .help = "Records in batches that the sink has acknowledged."},
    [COUNT_RECORDS_FILTERED] = {.name = "millrace_records_filtered_total",
                                .help = "Records dropped by a transform."},
    [COUNT_RECORDS_DISCARDED] = {.name = "millrace_records_discarded_total",
                                 .help = "Records for which the sink stored nothing."},
    [COUNT_TOMBSTONES] = {.name = "millrace_tombstones_total",
                          .help = "Records with a null value, which store nothing."},
    [COUNT_SKIPPED] = {.name = "millrace_messages_skipped_total",
                       .help = "Bad messages passed over for want of a dead-letter topic."},
    [COUNT_DEAD_LETTERS] = {.name = "millrace_dead_letters_total",
                            .help = "Bad messages written to the dead-letter topic."},
    [COUNT_LOST_AT_SOURCE] = {.name = "millrace_offsets_lost_at_source_total",
                              .help = "Offsets that the source deleted before they were stored."},
    [COUNT_BATCHES] = {.name = "millrace_batches_total", .help = "Batches that have landed."},
    [COUNT_RETRIES] = {.name = "millrace_delivery_failures_total",
                       .help = "Attempts at delivery that failed, and were to be made again."},
    [COUNT_REPLAYS] = {.name = "millrace_replays_total",
                       .help = "Unfinished batches found in the ledger."},
    [COUNT_REBUILDS] = {.name = "millrace_rebuilds_total",
                        .help = "Times that a batch was read again from the source."},
    [COUNT_DRY_RUNS] = {.name = "millrace_dry_runs_total",
                        .help = "Trials made to find rows that only the server refuses."},
    [COUNT_MAY_REPEAT] = {.name = "millrace_batches_possibly_repeated_total",
                          .help = "Batches sent again after the sink may have forgotten them."},
    [COUNT_MAY_LOSE] = {.name = "millrace_batches_possibly_lost_total",
                        .help = "Batches that the sink may have dropped after its own crash."},
    [COUNT_COMMIT_FAILURES] = {.name = "millrace_ledger_failures_total",
                               .help = "Reads and writes of the ledger that failed."},
    [COUNT_ASSIGNMENTS] = {.name = "millrace_assignments_total",
                           .help = "Times that a worker was handed partitions."},
    [COUNT_PARTITIONS] = {.name = "millrace_partitions",
                          .help = "Partitions that this process holds.",
                          .kind = MILLRACE_GAUGE},
    [COUNT_WORKERS_BLOCKED] = {.name = "millrace_workers_blocked",
                               .help = "Workers that wait for an operator.",
                               .kind = MILLRACE_GAUGE},
    [COUNT_EXACTLY_ONCE] = {.name = "millrace_exactly_once",
                            .help = "1 while delivery is exactly-once, 0 while at-least-once.",
                            .kind = MILLRACE_GAUGE},
    [COUNT_RECORDS_RETRIED] = {.name = "millrace_records_retried_total",
                               .help = "Records in attempts at delivery that failed."},
    [COUNT_LETTER_REQUESTS] = {.name = "millrace_dead_letter_requests_total",
                               .help = "Attempts to write one dead letter."},
    [COUNT_LETTER_FAILURES] = {.name = "millrace_dead_letter_failures_total",
                               .help = "Attempts to write one dead letter that failed."},
    [COUNT_LAST_ERROR] = {.name = "millrace_last_error_timestamp_seconds",
                          .help = "When the latest error was met, or 0 if none has been.",
                          .kind = MILLRACE_GAUGE},
    [COUNT_CONVERTING_US] = {.name = "millrace_conversion_seconds_total",
                             .help = "Time spent decoding, transforming and encoding.",
                             .kind = MILLRACE_COUNTER_OF_MILLIONTHS},
    [COUNT_BATCH_RECORDS] = {.name = "millrace_batch_records",
                             .help = "Records in each batch that has landed.",
                             .kind = MILLRACE_HISTOGRAM_OF_SIZES},
    [COUNT_BATCH_BYTES] = {.name = "millrace_batch_size_bytes",
                           .help = "Size of each batch that has landed, before compression.",
                           .kind = MILLRACE_HISTOGRAM_OF_SIZES},
    [COUNT_DELIVERY_US] = {.name = "millrace_delivery_duration_seconds",
                           .help = "Each attempt at delivery: checks, letters and inserts.",
                           .kind = MILLRACE_HISTOGRAM_OF_MICROSECONDS},
    [COUNT_COMMIT_US] = {.name = "millrace_commit_duration_seconds",
                         .help = "Each commit to the ledger, with the read that guards it.",
                         .kind = MILLRACE_HISTOGRAM_OF_MICROSECONDS},
    [COUNT_END_TO_END_US] = {.name = "millrace_end_to_end_latency_seconds",
                             .help = "Age of each delivery's oldest message, as it lands.",
                             .kind = MILLRACE_HISTOGRAM_OF_MICROSECONDS},
};

static const struct millrace_metric_family errors_family = {
    .name = "millrace_errors_total",
    .help = "Failed attempts and bad records, by where they were met.",
    .labels = {"kind"},
};

static const char *const error_names[ERROR_KINDS] = {
    [ERROR_SOURCE] = "source", [ERROR_LEDGER] = "ledger", [ERROR_CONVERSION] = "conversion",
    [ERROR_SINK] = "sink",     [ERROR_RECORD] = "record",
};

void
tally_init(struct tally *tally, const struct millrace_host *host)
{
    *tally = (struct tally){.host = host, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < COUNT_KINDS; i++)
        tally->metrics[i] = millrace_metric(host, &families[i], NULL);
    for (size_t i = 0; i < ERROR_KINDS; i++)
        tally->errors[i] = millrace_metric(host, &errors_family, &error_names[i]);
}

struct millrace_metric *
tally_of_partition(const struct tally *tally, const struct millrace_metric_family *family,
                   const struct millrace_origin *partition)
{
    char number[sizeof "-2147483648"];
    const char *const labels[] = {partition->topic, number};

    (void)snprintf(number, sizeof number, "%" PRId32, partition->partition);
    return millrace_metric(tally->host, family, labels);
}

void
tally_errors(struct tally *tally, enum error_kind kind, int64_t count)
{
    if (count == 0)
        return;
    millrace_metric_add(tally->errors[kind], count);
    millrace_metric_set(tally->metrics[COUNT_LAST_ERROR], millrace_wall_ms() / 1000);
}

static const char *
fate(const struct tally *tally)
{
    return tally->host->dead_letter_topic == NULL ? "skipped" : "dead-lettered";
}

static void
end_stretch(struct tally *tally)
{
    if (tally->stretch_refused > tally->stretch_logged)
        millrace_log(tally->host, MILLRACE_WARNING,
                     "%s %" PRId64 " more bad records, which were not logged one by one",
                     fate(tally), tally->stretch_refused - tally->stretch_logged);
    tally->stretch_messages = 0;
    tally->stretch_refused = 0;
    tally->stretch_logged = 0;
    tally->stretch_alarmed = false;
}

void
tally_end(struct tally *tally)
{
    end_stretch(tally);
    (void)pthread_mutex_destroy(&tally->lock);
}

static void
log_refusals(struct tally *tally, const struct load_counts *counts)
{
    const int64_t now_ms = millrace_steady_ms();

    if (now_ms >= tally->stretch_end_ms) {
        end_stretch(tally);
        tally->stretch_end_ms = now_ms + STRETCH_MS;
    }
    tally->stretch_messages += counts->messages;
    tally->stretch_refused += counts->refused;
    for (size_t i = 0; i < counts->reason_count; i++) {
        if (tally->stretch_logged == REFUSALS_LOGGED_PER_STRETCH)
            break;
        millrace_log(tally->host, MILLRACE_WARNING, "%s the bad record at %s", fate(tally),
                     counts->reasons[i]);
        tally->stretch_logged++;
    }
    if (counts->reason_count > 0 && !tally->stretch_alarmed &&
        tally->stretch_refused >= REFUSALS_FOR_ALARM &&
        tally->stretch_refused > tally->stretch_messages / 2) {
        tally->stretch_alarmed = true;
        millrace_log(tally->host, MILLRACE_ERROR,
                     "most messages are being refused and %s: %" PRId64 " of the last %" PRId64
                     "; check that the converter and the table fit the topic. One of them is %s",
                     fate(tally), tally->stretch_refused, tally->stretch_messages,
                     counts->reasons[0]);
    }
}

void
tally_landed(struct tally *tally, const struct load_counts *counts, size_t bytes)
{
    tally_observe(tally, COUNT_BATCH_RECORDS, counts->records);
    tally_observe(tally, COUNT_BATCH_BYTES, (int64_t)bytes);
    tally_errors(tally, ERROR_RECORD, counts->refused);
    tally_add(tally, COUNT_BATCHES, 1);
    tally_add(tally, COUNT_RECORDS_STORED, counts->records - counts->discarded);
    tally_add(tally, COUNT_RECORDS_DISCARDED, counts->discarded);
    tally_add(tally, COUNT_RECORDS_FILTERED, counts->filtered);
    tally_add(tally, COUNT_TOMBSTONES, counts->tombstones);
    tally_add(tally, tally->host->dead_letter_topic == NULL ? COUNT_SKIPPED : COUNT_DEAD_LETTERS,
              counts->refused);

    (void)pthread_mutex_lock(&tally->lock);
    log_refusals(tally, counts);
    (void)pthread_mutex_unlock(&tally->lock);
}

void
tally_lost(struct tally *tally, const char *topic, int32_t partition, int64_t first, int64_t end)
{
    tally_add(tally, COUNT_LOST_AT_SOURCE, end - first);
    millrace_log(tally->host, MILLRACE_ERROR,
                 "up to %" PRId64 " records were lost at the source: topic %s partition %" PRId32
                 " no longer has offsets %" PRId64 " to %" PRId64 ", which were not committed as "
                 "stored; reading goes on at the earliest that it has. Lengthen its retention",
                 end - first, topic, partition, first, end - 1);
}
