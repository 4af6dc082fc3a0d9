/* Produces generated messages, then prints on standard error when it began, their total size and
 * the checksum of each column.
 * SPDX-License-Identifier: Apache-2.0 */
#include "client.h"
#include "event.h"
#include "message.h"
#include "random.h"

#include <endian.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>

enum {
    PREFIX_SIZE = 5,
    KEYS = 5000000,
    NS_PER_SECOND = 1000000000,
    PAUSE_NS = 1000000
};

/* One of the functions is set. */
struct shape {
    const char *name;
    uint32_t columns;
    size_t (*write_event)(const struct event *event, char out[EVENT_MAX_SIZE]);
    void (*write)(struct message *message);
    void (*write_columns)(struct message *message, uint32_t columns);
};

static const struct shape shapes[] = {
    {"avro", EVENT_FIELDS, .write_event = event_write_avro},
    {"json", EVENT_FIELDS, .write_event = event_write_json},
    {"protobuf", EVENT_FIELDS, .write_event = event_write_protobuf},
    {"debezium", 9, .write = shape_debezium},
    {"nested", 7, .write = shape_nested},
    {"tiny", 4, .write = shape_tiny},
    {"sparse", 200, .write_columns = shape_sparse},
    {"sparse-2000", 2000, .write_columns = shape_sparse},
};

static const struct shape *
find_shape(const char *name)
{
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(shapes[i].name, name) == 0)
            return &shapes[i];
    errx(2, "there is no shape \"%s\"", name);
}

static void
generate(const struct shape *shape, struct message *message)
{
    message->random = XXH64(&message->id, sizeof message->id, message->seed);
    if (shape->write != NULL) {
        shape->write(message);
    } else if (shape->write_columns != NULL) {
        shape->write_columns(message, shape->columns);
    } else {
        struct event event;

        event_generate(&event, message->seed, message->id);
        event_add_to_checksums(&event, message->checksums);
        message->size += shape->write_event(&event, message->bytes + message->size);
    }
}

static void
on_delivery(rd_kafka_t *producer, const rd_kafka_message_t *message, void *opaque)
{
    (void)producer;
    (void)opaque;
    client_check(message->err, "delivering");
}

struct output {
    rd_kafka_t *producer; /* NULL for standard output */
    rd_kafka_topic_t *topic;
};

static struct output
open_output(const char *topic, char *const *properties)
{
    struct output output = {0};

    if (strcmp(topic, "-") == 0)
        return output;
    rd_kafka_conf_t *conf = client_configure(properties);
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    output.producer = client_open(RD_KAFKA_PRODUCER, conf);
    output.topic = rd_kafka_topic_new(output.producer, topic, NULL);
    if (output.topic == NULL)
        client_check(rd_kafka_last_error(), topic);
    return output;
}

static void
close_output(struct output output)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        errx(1, "cannot write to standard output");
    if (output.producer == NULL)
        return;
    client_check(rd_kafka_flush(output.producer, -1), "flushing");
    rd_kafka_topic_destroy(output.topic);
    rd_kafka_destroy(output.producer);
}

static void
send_message(struct output output, struct message *message)
{
    char key[16];
    const int key_size = snprintf(key, sizeof key, "%" PRIu32, below(&message->random, KEYS));

    /* The queue empties or its messages time out, so this ends. */
    while (rd_kafka_produce(output.topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                            message->bytes, message->size, key, (size_t)key_size, NULL) != 0) {
        if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL)
            client_check(rd_kafka_last_error(), "producing");
        rd_kafka_poll(output.producer, 10);
    }
}

/* Text goes a message to a line. A binary message follows its length, in 4 little-endian bytes. */
static void
print_message(const struct message *message, bool binary)
{
    const uint32_t size = htole32((uint32_t)message->size);

    if (binary)
        (void)fwrite(&size, sizeof size, 1, stdout);
    (void)fwrite(message->bytes, 1, message->size, stdout);
    if (!binary)
        (void)putchar('\n');
}

static uint64_t
now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static void
wait_until(uint64_t due_ns)
{
    while (now_ns() < due_ns)
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
}

int
main(int argc, char **argv)
{
    if (argc < 7)
        errx(2, "usage: produce TOPIC|- SHAPE SCHEMA-ID|0 [FIRST-ID:]END-ID SEED RATE|0 "
                "[PROPERTY=VALUE...]");

    static struct message message;
    const struct shape *shape = find_shape(argv[2]);
    const uint32_t schema_id = htobe32((uint32_t)client_parse_count(argv[3]));
    char *end_text = argv[4];
    const char *first_text = strchr(end_text, ':') != NULL ? strsep(&end_text, ":") : "0";
    const uint64_t end = client_parse_count(end_text);
    const uint64_t rate = client_parse_count(argv[6]);
    const struct output output = open_output(argv[1], argv + 7);
    const uint64_t start_ns = now_ns();
    uint64_t bytes = 0;

    message.seed = client_parse_count(argv[5]);
    memcpy(message.bytes + 1, &schema_id, sizeof schema_id);
    for (message.id = client_parse_count(first_text); message.id < end; message.id++) {
        message.size = schema_id == 0 ? 0 : PREFIX_SIZE;
        generate(shape, &message);
        bytes += message.size;
        if (rate > 0)
            wait_until(start_ns + message.id * NS_PER_SECOND / rate);
        if (output.producer != NULL)
            send_message(output, &message);
        else
            print_message(&message, schema_id != 0);
    }
    close_output(output);

    (void)fprintf(stderr, "%" PRIu64 " %" PRIu64, start_ns, bytes);
    for (size_t i = 0; i < shape->columns; i++)
        (void)fprintf(stderr, " %" PRIu64, message.checksums[i]);
    (void)fprintf(stderr, "\n");
    return 0;
}
