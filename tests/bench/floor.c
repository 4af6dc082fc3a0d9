/* The least that a librdkafka consumer can cost: it takes messages in batches and frees them.
 * SPDX-License-Identifier: Apache-2.0 */
#include "client.h"

#include <err.h>
#include <stdbool.h>

/* It polls as sources/kafka/inbox.c does, which explains the waking. */
#define BATCH 256
#define WAKES_PER_QUEUE 4
#define MESSAGE_OVERHEAD 330 /* so that small messages wake it too */
#define PATIENCE_MS 60000

static uint64_t
number_property(rd_kafka_t *consumer, const char *key)
{
    char text[32];
    size_t size = sizeof text;

    if (rd_kafka_conf_get(rd_kafka_conf(consumer), key, text, &size) != RD_KAFKA_CONF_OK)
        return 0;
    return client_parse_count(text);
}

static size_t
take(rd_kafka_queue_t *queue, rd_kafka_message_t *messages[BATCH])
{
    ssize_t count = rd_kafka_consume_batch_queue(queue, 0, messages, BATCH);

    if (count <= 0)
        count = rd_kafka_consume_batch_queue(queue, PATIENCE_MS, messages, 1);
    if (count <= 0)
        errx(1, "the topic has too few messages");
    return (size_t)count;
}

static void
consume(rd_kafka_t *consumer, uint64_t wanted)
{
    rd_kafka_queue_t *queue = rd_kafka_queue_get_consumer(consumer);
    const bool stalls = number_property(consumer, "fetch.queue.backoff.ms") == 0;
    const uint64_t bytes_between_wakes =
        number_property(consumer, "queued.max.messages.kbytes") * 1024 / WAKES_PER_QUEUE;
    uint64_t bytes = 0;

    for (uint64_t taken = 0; taken < wanted;) {
        rd_kafka_message_t *messages[BATCH];
        const size_t count = take(queue, messages);

        for (size_t i = 0; i < count; i++) {
            client_check(messages[i]->err, "consuming");
            bytes += messages[i]->len + MESSAGE_OVERHEAD;
            rd_kafka_message_destroy(messages[i]);
        }
        taken += count;
        if (stalls && bytes >= bytes_between_wakes) {
            rd_kafka_error_destroy(rd_kafka_sasl_set_credentials(consumer, "", ""));
            bytes = 0;
        }
    }
    rd_kafka_queue_destroy(queue);
}

int
main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: floor TOPIC COUNT [PROPERTY=VALUE...]");

    const uint64_t count = client_parse_count(argv[2]);
    rd_kafka_t *consumer = client_open(RD_KAFKA_CONSUMER, client_configure(argv + 3));
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);

    rd_kafka_topic_partition_list_add(topics, argv[1], RD_KAFKA_PARTITION_UA);
    client_check(rd_kafka_subscribe(consumer, topics), "subscribing");
    rd_kafka_topic_partition_list_destroy(topics);
    consume(consumer, count);
    client_check(rd_kafka_consumer_close(consumer), "closing");
    rd_kafka_destroy(consumer);
    return 0;
}
