/* Taking messages from librdkafka, and keeping its fetchers awake.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inbox.h"

#define FIRST_UNKNOWN_LIBRDKAFKA 0x03000000
/* A record's count of headers, then the lengths and deltas that open the next one. */
#define LONGEST_RECORD_FRAMING 32
#define PREFETCH_DISTANCE ((size_t)2)
#define MOST_PREFETCHED 512
#define CACHE_LINE 64

void
inbox_open(struct inbox *inbox, struct client *client, rd_kafka_queue_t *queue)
{
    char value[CLIENT_REASON_SIZE];

    *inbox = (struct inbox){.client = client, .queue = queue};
    inbox->fetchers_oversleep = !client_property(client, "fetch.queue.backoff.ms", value);
    inbox->in_place = rd_kafka_version() < FIRST_UNKNOWN_LIBRDKAFKA;
    throttle_watch(&client->throttle, queue);
}

/* Before 2.2, a fetcher that finds the queue full sleeps for a second, however soon it is emptied.
 * Setting the SASL credentials is the one call that wakes them all without sending anything, so
 * they are set to what they are. Connections without SASL never look at them. */
static void
wake_fetchers(const struct inbox *inbox)
{
    const struct millrace_pairs properties = inbox->client->settings->properties;
    const char *const user = millrace_pairs_find(properties, "sasl.username");
    const char *const password = millrace_pairs_find(properties, "sasl.password");
    rd_kafka_error_t *const error = rd_kafka_sasl_set_credentials(
        inbox->client->handle, user == NULL ? "" : user, password == NULL ? "" : password);

    if (error != NULL)
        rd_kafka_error_destroy(error);
}

void
inbox_refill(struct inbox *inbox, int timeout_ms)
{
    struct throttle *const throttle = &inbox->client->throttle;
    bool wake = false;

    inbox_discard(inbox);
    /* With a timeout, librdkafka would wait until the whole batch is full. */
    inbox->count = throttle_take(throttle, inbox->messages, INBOX_CAPACITY, &wake);
    if (wake && inbox->fetchers_oversleep)
        wake_fetchers(inbox);
    if (inbox->count == 0 && timeout_ms > 0)
        inbox->count = throttle_await(throttle, inbox->messages, timeout_ms);
}

static bool
read_headers(const struct millrace_message *message, struct millrace_arena *arena,
             struct millrace_headers *headers)
{
    rd_kafka_headers_t *parsed = NULL;

    if (rd_kafka_message_headers(message->handle, &parsed) != RD_KAFKA_RESP_ERR_NO_ERROR)
        return true;

    const size_t count = rd_kafka_header_cnt(parsed);
    struct millrace_header *const items = millrace_arena_array(arena, count, sizeof *items);
    if (items == NULL)
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *name = "";
        const void *value = NULL;

        (void)rd_kafka_header_get_all(parsed, i, &name, &value, &items[i].value.length);
        items[i].name = millrace_text_of(name);
        items[i].value.data = value;
    }
    *headers = (struct millrace_headers){items, count};
    return true;
}

/* librdkafka allocates twice even to say that a message has no headers, which adds a seventh to the
 * cost of an Avro record. But in a batch, the byte after a value is its count of headers, and may
 * be read where the next message shows that the batch goes on. Formats before Kafka 0.11 have
 * something else there, and no headers either way. */
static bool
surely_lacks_headers(const struct inbox *inbox, const rd_kafka_message_t *fetched)
{
    if (!inbox->in_place || inbox_is_empty(inbox) || fetched->len == 0)
        return false;

    const rd_kafka_message_t *const next = inbox->messages[inbox->next];
    const char *const end = (const char *)fetched->payload + fetched->len;
    const uintptr_t gap =
        (uintptr_t)(next->key != NULL ? next->key : next->payload) - (uintptr_t)end;
    return next->err == RD_KAFKA_RESP_ERR_NO_ERROR && next->offset == fetched->offset + 1 &&
           gap > 0 && gap <= LONGEST_RECORD_FRAMING && *end == 0;
}

/* The fetcher wrote the messages on another core. Sending for them early saves about 4%. */
static void
prefetch_later(const struct inbox *inbox)
{
    if (inbox->next + 2 * PREFETCH_DISTANCE >= inbox->count)
        return;

    rd_kafka_message_t *const *const later = &inbox->messages[inbox->next + PREFETCH_DISTANCE];
    __builtin_prefetch(later[PREFETCH_DISTANCE]);
    __builtin_prefetch(later[PREFETCH_DISTANCE] + 1);
    for (size_t at = 0; at < (*later)->len && at < MOST_PREFETCHED; at += CACHE_LINE)
        __builtin_prefetch((const char *)(*later)->payload + at);
}

void
inbox_unwrap(const struct inbox *inbox, const char *topic, struct millrace_message *message)
{
    rd_kafka_message_t *const fetched = inbox->messages[inbox->next - 1];
    const int64_t timestamp_ms = rd_kafka_message_timestamp(fetched, NULL);

    prefetch_later(inbox);
    message->origin = (struct millrace_origin){topic, fetched->partition, fetched->offset};
    message->timestamp_ms = timestamp_ms == -1 ? MILLRACE_NO_TIMESTAMP : timestamp_ms;
    message->key = (struct millrace_text){fetched->key, fetched->key_len};
    message->value = (struct millrace_text){fetched->payload, fetched->len};
    message->read_headers = surely_lacks_headers(inbox, fetched) ? NULL : read_headers;
    message->handle = fetched;
}

void
inbox_discard_partition(struct inbox *inbox)
{
    const rd_kafka_message_t *const taken = inbox->messages[inbox->next - 1];
    size_t kept = inbox->next;

    for (size_t i = inbox->next; i < inbox->count; i++) {
        rd_kafka_message_t *const message = inbox->messages[i];

        if (message->rkt == taken->rkt && message->partition == taken->partition)
            rd_kafka_message_destroy(message);
        else
            inbox->messages[kept++] = message;
    }
    inbox->count = kept;
}

void
inbox_discard(struct inbox *inbox)
{
    /* All in one go: freeing takes the lock under which the fetcher allocates, and taking it for
     * each message in turn would pass it between the cores every time. */
    for (size_t i = 0; i < inbox->count; i++)
        rd_kafka_message_destroy(inbox->messages[i]);
    inbox->count = 0;
    inbox->next = 0;
}

void
inbox_close(struct inbox *inbox)
{
    inbox_discard(inbox);
    if (inbox->queue == NULL)
        return;
    throttle_watch(&inbox->client->throttle, NULL);
    rd_kafka_queue_destroy(inbox->queue);
    inbox->queue = NULL;
}
