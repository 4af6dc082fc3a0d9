/* librdkafka counts received bytes only for each broker, so the figures come from a sample of each
 * partition's record batches. Its snappy is built in and cannot be watched; such a topic, like an
 * uncompressed one, has a figure only while all that is received is its own.
 * SPDX-License-Identifier: Apache-2.0 */
#include "ratios.h"

#include <millrace/metric.h>

#include <stdio.h>
#include <stdlib.h>

#define LOOKS_PER_INTERVAL 16

static const struct millrace_metric_family partition_family = {
    .name = "millrace_kafka_partition_compression_ratio",
    .help = "Size of a partition's record batches over their compressed size, when last read.",
    .kind = MILLRACE_GAUGE_OF_MILLIONTHS,
    .labels = {"topic", "partition"},
};

static const struct millrace_metric_family topic_family = {
    .name = "millrace_kafka_compression_ratio",
    .help = "Size of a topic's messages over their compressed size, when last read.",
    .kind = MILLRACE_GAUGE_OF_MILLIONTHS,
    .labels = {"topic"},
};

/* Whatever stands between two messages of a partition outruns their offsets, unless those have
 * gaps. Then a run may be missed, which a sample can spare. */
static bool
continues_run(const rd_kafka_message_t *opening, const rd_kafka_message_t *message, size_t distance)
{
    return message->err == RD_KAFKA_RESP_ERR_NO_ERROR && message->rkt == opening->rkt &&
           message->partition == opening->partition &&
           message->offset - opening->offset >= (int64_t)distance;
}

/* By bisection, so as not to cost anything for each message. */
static size_t
end_of_run(rd_kafka_message_t *const *messages, size_t first, size_t end)
{
    size_t inside = first;

    if (messages[first]->err != RD_KAFKA_RESP_ERR_NO_ERROR)
        return first + 1;
    while (end - inside > 1) {
        const size_t middle = inside + (end - inside) / 2;

        if (continues_run(messages[first], messages[middle], middle - first))
            inside = middle;
        else
            end = middle;
    }
    return end;
}

void
ratios_sample(struct ratios *ratios, struct assignment *assignment,
              rd_kafka_message_t *const *messages, size_t count)
{
    if (ratios->items == NULL) {
        ratios->items =
            calloc(assignment->count + assignment->topic_count + 1, sizeof(struct ratio));
        if (ratios->items == NULL)
            return;
        ratios->count = assignment->count + assignment->topic_count;
    }
    for (size_t first = 0; first < count; first = end_of_run(messages, first, count)) {
        const rd_kafka_message_t *const message = messages[first];
        const size_t slot = assignment_slot(assignment, message);

        if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR || slot == NO_SLOT ||
            ratios->items[slot].looks == LOOKS_PER_INTERVAL)
            continue;
        ratios->items[slot].looks++;
        unpacked_add_sizes(message, &ratios->items[slot].sample);
    }
}

/* Sets the gauge from the sample, or else to `estimate` unless that is zero. */
static void
publish(struct ratio *ratio, const struct millrace_host *host,
        const struct millrace_metric_family *family, const char *const *labels, double estimate)
{
    const struct batch_sizes sample = ratio->sample;
    const double value =
        sample.packed > 0 ? (double)sample.unpacked / (double)sample.packed : estimate;

    if (value > 0 && ratio->gauge == NULL)
        ratio->gauge = millrace_metric(host, family, labels);
    if (value > 0)
        millrace_metric_set(ratio->gauge, (int64_t)(value * 1e6));
    *ratio = (struct ratio){.gauge = ratio->gauge};
}

/* Also adds their samples to the topic's. */
static void
publish_partitions(struct ratios *ratios, const struct millrace_host *host,
                   const struct assigned_topic *topic, struct ratio *whole, double estimate)
{
    for (size_t partition = 0; partition < topic->partition_limit; partition++) {
        const size_t slot = topic->slots[partition];
        char number[sizeof "18446744073709551615"];

        if (slot == NO_SLOT || ratios->items[slot].looks == 0)
            continue;

        struct ratio *const ratio = &ratios->items[slot];
        whole->looks += ratio->looks;
        whole->sample.packed += ratio->sample.packed;
        whole->sample.unpacked += ratio->sample.unpacked;
        (void)snprintf(number, sizeof number, "%zu", partition);
        publish(ratio, host, &partition_family, (const char *[]){topic->name, number}, estimate);
    }
}

static size_t
count_read(const struct ratio *items, size_t count)
{
    size_t read = 0;

    for (size_t i = 0; i < count; i++)
        read += items[i].looks > 0 ? 1 : 0;
    return read;
}

void
ratios_publish(struct ratios *ratios, const struct millrace_host *host,
               const struct assignment *assignment, double on_the_wire)
{
    if (ratios->items == NULL)
        return;

    struct ratio *const topics = ratios->items + assignment->count;
    const bool one_partition = count_read(ratios->items, assignment->count) == 1;
    for (size_t i = 0; i < assignment->topic_count; i++)
        publish_partitions(ratios, host, &assignment->topics[i], &topics[i],
                           one_partition ? on_the_wire : 0);

    const bool one_topic = count_read(topics, assignment->topic_count) == 1;
    for (size_t i = 0; i < assignment->topic_count; i++) {
        if (topics[i].looks > 0)
            publish(&topics[i], host, &topic_family, &assignment->topics[i].name,
                    one_topic ? on_the_wire : 0);
    }
}

void
ratios_release(struct ratios *ratios)
{
    for (size_t i = 0; i < ratios->count; i++)
        millrace_metric_drop(ratios->items[i].gauge);
    free(ratios->items);
    *ratios = (struct ratios){0};
}
