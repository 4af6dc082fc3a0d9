/* The gate, the allowance and the size of fetches.
 * SPDX-License-Identifier: Apache-2.0 */
#include "throttle.h"

#include <millrace/export.h>
#include <millrace/memory.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FETCH_API_KEY 1
/* What librdkafka spends on a queued message besides its contents. */
#define MESSAGE_OVERHEAD 330
/* Replies that do not pass through unpack.c are bounded only by their size. An empty message takes
 * seven bytes uncompressed and five under snappy, so at worst one grows to twice the limit, which
 * the parts of a share that are kept for a replay make up for. */
#define LIMIT_OVER_FETCH 32

/* Larger replies are no faster, and have left the cache by the time they are read. */
#define USUAL_FETCH ((size_t)1 << 20)
#define USUAL_GROWTH 4
/* Every fetch lists every partition, so with many it has to bring more. */
#define AIM_PER_PARTITION ((size_t)16 << 10)
#define LEAST_AIM_PER_BROKER ((size_t)1 << 20)
/* As much as a broker accepts by default in one request. It also bounds what zstd may unpack to. */
#define LARGEST_BATCH ((size_t)100 << 20)
/* A replay runs beside the member, and has this part of the prefetch limit. */
#define REPLAY_PART 4
/* Until the brokers have been counted. */
#define FIRST_FETCH_DIVISOR 8

/* An idle consumer asks about this many partitions a second, or else twice. */
#define IDLE_PARTITIONS_PER_SECOND 2500
#define LONGEST_IDLE_WAIT_MS 500
#define QUIET_REPLIES_UNTIL_IDLE 10

/* The reply that a broker thread is unpacking. */
struct reply {
    struct throttle *throttle; /* NULL on any other thread */
    size_t allowance;
    size_t half_limit;
    bool crowded; /* the limit had been reached when it came */
    size_t batches;
    size_t packed;
    size_t unpacked;
};

static _Thread_local struct reply current;

static size_t
least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t
most(size_t a, size_t b)
{
    return a > b ? a : b;
}

static bool
set_number(rd_kafka_conf_t *conf, const char *key, size_t number)
{
    char text[sizeof "2147483647"];

    (void)snprintf(text, sizeof text, "%d", (int)least(number, INT_MAX));
    return rd_kafka_conf_set(conf, key, text, NULL, 0) == RD_KAFKA_CONF_OK;
}

static size_t
get_number(const rd_kafka_conf_t *conf, const char *key)
{
    char text[sizeof "2147483647"];
    size_t size = sizeof text;

    return rd_kafka_conf_get(conf, key, text, &size) == RD_KAFKA_CONF_OK ? strtoul(text, NULL, 10)
                                                                         : 0;
}

/* librdkafka offers no way to change a running client, but reads these few numbers afresh for each
 * fetch. Were that to end, the allowance would still hold, and scripts/memory show the rest. */
static void
set_live(const struct throttle *throttle, const char *key, size_t number)
{
    const union {
        const rd_kafka_conf_t *given;
        rd_kafka_conf_t *writable;
    } conf = {rd_kafka_conf(throttle->handle)};

    (void)set_number(conf.writable, key, number);
}

/* Sizes. */

static size_t
read_limit(const struct throttle *throttle)
{
    const size_t whole = millrace_prefetch_limit(throttle->host);

    return throttle->replaying ? whole / REPLAY_PART : whole - whole / REPLAY_PART;
}

static size_t
allowance(const struct throttle *throttle)
{
    return throttle->limit / (2 * most(throttle->brokers, 1));
}

/* What one reply of every broker should unpack to, together. */
static size_t
aim(const struct throttle *throttle)
{
    const size_t wanted = USUAL_GROWTH * most(USUAL_FETCH, throttle->wished_fetch) +
                          throttle->partitions * AIM_PER_PARTITION;

    return least(wanted, throttle->limit / 4);
}

static size_t
largest_fetch(const struct throttle *throttle)
{
    return least(aim(throttle) / USUAL_GROWTH,
                 throttle->limit / most(throttle->brokers, 1) / LIMIT_OVER_FETCH);
}

static void
resize_fetches(struct throttle *throttle)
{
    size_t size = least(largest_fetch(throttle), 2 * throttle->fetch_size);

    if (throttle->packed > 0) {
        const size_t share = most(aim(throttle) / throttle->brokers, LEAST_AIM_PER_BROKER);
        const double shrinkage = (double)throttle->packed / (double)most(throttle->unpacked, 1);

        size = least(size, (size_t)((double)least(share, allowance(throttle) / 2) * shrinkage));
    }
    size = most(size, 1);
    if (size != throttle->fetch_size)
        set_live(throttle, "fetch.max.bytes", size);
    throttle->fetch_size = size;
}

/* A broker answers as soon as it has a message, so a long wait holds up only other requests. */
static void
pace_fetches(struct throttle *throttle)
{
    const bool idle = ++throttle->quiet_replies > QUIET_REPLIES_UNTIL_IDLE * throttle->brokers;
    const size_t idle_ms =
        least(throttle->partitions * 1000 / IDLE_PARTITIONS_PER_SECOND, LONGEST_IDLE_WAIT_MS);

    if (idle != throttle->idle)
        set_live(throttle, "fetch.wait.max.ms", most(idle ? idle_ms : 0, throttle->wait_ms));
    throttle->idle = idle;
}

/* The gate. */

static size_t
most_queued_messages(const struct throttle *throttle)
{
    const size_t highest_setting = 10000000;

    return least(throttle->limit / 2 / MESSAGE_OVERHEAD + 1, highest_setting);
}

/* A closed gate still lets a fetch through once the queue is empty. */
static void
set_gate(struct throttle *throttle, bool closed)
{
    if (closed != throttle->gate_closed)
        set_live(throttle, "queued.min.messages", closed ? 1 : most_queued_messages(throttle));
    throttle->gate_closed = closed;
}

static bool
is_half_full(const struct throttle *throttle)
{
    return atomic_load(&throttle->held) > throttle->limit / 2;
}

static void
hold(struct throttle *throttle, size_t bytes)
{
    millrace_memory_charge(bytes);
    atomic_fetch_add(&throttle->held, bytes);
}

static void
release_older(struct throttle *throttle)
{
    atomic_fetch_sub(&throttle->held, throttle->older_bytes);
    millrace_memory_refund(throttle->older_bytes);
    throttle->older_bytes = 0;
    throttle->older_messages = 0;
}

/* Returns what the replies before the one that has just come still take. */
static size_t
reckon_unread(struct throttle *throttle)
{
    const size_t unread = rd_kafka_queue_length(throttle->queue) + throttle->in_hand;

    if (throttle->older_messages == 0 || unread == 0) {
        throttle->older_messages = unread;
        throttle->older_bytes = atomic_load(&throttle->held);
    }
    if (unread == 0)
        release_older(throttle);
    return most(atomic_load(&throttle->held), unread * MESSAGE_OVERHEAD);
}

/* Broker threads. */

static void
begin_reply(struct throttle *throttle, size_t size)
{
    const size_t unread = reckon_unread(throttle);

    throttle->limit = read_limit(throttle);
    if (most(size, current.unpacked / 2) > throttle->limit)
        millrace_log_once(throttle->host, MILLRACE_WARNING,
                          "a producer's batch is too large for a worker's share of `memory`, which "
                          "may be exceeded; raise it, or have the producers send less at a time");
    if (current.throttle == NULL)
        throttle->brokers++;
    throttle->packed = throttle->packed / 2 + current.packed;
    throttle->unpacked = throttle->unpacked / 2 + current.unpacked;
    resize_fetches(throttle);
    pace_fetches(throttle);
    current = (struct reply){.throttle = throttle,
                             .allowance = allowance(throttle),
                             .half_limit = throttle->limit / 2,
                             .crowded = unread > throttle->limit};
    hold(throttle, size);
    set_gate(throttle, unread > aim(throttle) / 2 || is_half_full(throttle));
}

/* Comes just before the same thread parses the reply. */
static rd_kafka_resp_err_t
on_response(rd_kafka_t *handle, int socket, const char *broker, int32_t broker_id, int16_t api_key,
            int16_t version, int32_t correlation, size_t size, int64_t round_trip,
            rd_kafka_resp_err_t code, void *opaque)
{
    struct throttle *const throttle = opaque;

    (void)handle, (void)socket, (void)broker, (void)broker_id;
    (void)version, (void)correlation, (void)round_trip;
    if (api_key == FETCH_API_KEY && code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        (void)pthread_mutex_lock(&throttle->lock);
        if (throttle->queue != NULL)
            begin_reply(throttle, size);
        else
            current.allowance = 0;
        (void)pthread_mutex_unlock(&throttle->lock);
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

bool
throttle_governs_thread(void)
{
    return current.throttle != NULL;
}

/* The topics have changed, so the very next fetch goes by this reply alone. */
static void
turn_away(struct throttle *throttle, size_t size)
{
    atomic_fetch_add(&throttle->refusals, 1);
    if (current.crowded || current.allowance == 0)
        return;
    current.allowance = 0;
    (void)pthread_mutex_lock(&throttle->lock);
    throttle->packed = current.packed;
    throttle->unpacked = current.unpacked + size;
    resize_fetches(throttle);
    (void)pthread_mutex_unlock(&throttle->lock);
}

bool
throttle_admit_bytes(size_t size)
{
    struct throttle *const throttle = current.throttle;
    const size_t room = current.allowance - least(current.unpacked, current.allowance);

    if (current.crowded || (current.batches > 1 && size >= room)) {
        turn_away(throttle, size);
        return false;
    }
    current.unpacked += size;
    hold(throttle, size);
    if (atomic_load(&throttle->held) > current.half_limit) {
        (void)pthread_mutex_lock(&throttle->lock);
        set_gate(throttle, true);
        (void)pthread_mutex_unlock(&throttle->lock);
    }
    return true;
}

bool
throttle_admit_batch(size_t packed_size, size_t messages)
{
    current.batches++;
    if (!throttle_admit_bytes(least(messages, SIZE_MAX / 2 / MESSAGE_OVERHEAD) * MESSAGE_OVERHEAD))
        return false;
    current.packed += packed_size;
    return true;
}

/* The reader. */

void
throttle_watch(struct throttle *throttle, rd_kafka_queue_t *queue)
{
    (void)pthread_mutex_lock(&throttle->lock);
    throttle->queue = queue;
    /* A client cannot be made with this below message.max.bytes. */
    set_live(throttle, "fetch.max.bytes", throttle->fetch_size);
    (void)pthread_mutex_unlock(&throttle->lock);
}

void
throttle_set_partitions(struct throttle *throttle, size_t count)
{
    (void)pthread_mutex_lock(&throttle->lock);
    throttle->partitions = count;
    (void)pthread_mutex_unlock(&throttle->lock);
}

size_t
throttle_take(struct throttle *throttle, rd_kafka_message_t **messages, size_t capacity, bool *wake)
{
    (void)pthread_mutex_lock(&throttle->lock);

    const ssize_t count = rd_kafka_consume_batch_queue(throttle->queue, 0, messages, capacity);
    /* Markers and outdated messages leave the queue uncounted, so its end counts too. */
    const bool older_are_freed = count <= 0 || (throttle->older_messages > 0 &&
                                                throttle->older_messages <= throttle->in_hand);

    if (throttle->in_hand > 0)
        throttle->quiet_replies = 0;
    *wake = older_are_freed && throttle->gate_closed;
    if (older_are_freed) {
        release_older(throttle);
        set_gate(throttle, is_half_full(throttle));
    } else if (throttle->older_messages > 0) {
        throttle->older_messages -= throttle->in_hand;
    }

    const size_t taken = count > 0 ? (size_t)count : 0;
    throttle->in_hand = taken;
    (void)pthread_mutex_unlock(&throttle->lock);
    return taken;
}

size_t
throttle_await(struct throttle *throttle, rd_kafka_message_t **message, int timeout_ms)
{
    if (rd_kafka_consume_batch_queue(throttle->queue, timeout_ms, message, 1) <= 0)
        return 0;
    (void)pthread_mutex_lock(&throttle->lock);
    throttle->in_hand = 1;
    (void)pthread_mutex_unlock(&throttle->lock);
    return 1;
}

/* Should this take a damaged batch for one turned away, that one comes again and is reported. */
bool
throttle_caused(struct throttle *throttle, const rd_kafka_message_t *notice)
{
    if (notice->err != RD_KAFKA_RESP_ERR__BAD_COMPRESSION || atomic_load(&throttle->refusals) == 0)
        return false;
    atomic_fetch_sub(&throttle->refusals, 1);
    return true;
}

/* Setting up. */

/* By now the broker threads have ended. */
static rd_kafka_resp_err_t
on_conf_destroy(void *opaque)
{
    struct throttle *const throttle = opaque;

    millrace_memory_refund(atomic_exchange(&throttle->held, 0));
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t
on_new(rd_kafka_t *handle, const rd_kafka_conf_t *conf, void *opaque, char *reason,
       size_t reason_size)
{
    struct throttle *const throttle = opaque;

    (void)conf, (void)reason, (void)reason_size;
    throttle->handle = handle;
    return rd_kafka_interceptor_add_on_response_received(handle, "throttle", on_response, throttle);
}

bool
throttle_owns(const char *key)
{
    static const char *const keys[] = {
        "fetch.message.max.bytes",    "fetch.min.bytes",
        "fetch.queue.backoff.ms",     "max.partition.fetch.bytes",
        "queued.max.messages.kbytes", "queued.min.messages",
        "receive.message.max.bytes",
    };

    for (size_t i = 0; i < MILLRACE_COUNT(keys); i++) {
        if (strcmp(key, keys[i]) == 0)
            return true;
    }
    return false;
}

bool
throttle_configure(struct throttle *throttle, rd_kafka_conf_t *conf,
                   const struct millrace_host *host, bool replaying, size_t wished_fetch)
{
    const size_t highest_kbytes = INT_MAX / 1024;
    const size_t highest_partition_fetch = 1000000000;

    *throttle = (struct throttle){.host = host,
                                  .replaying = replaying,
                                  .wished_fetch = wished_fetch,
                                  .lock = PTHREAD_MUTEX_INITIALIZER};

    const size_t limit = read_limit(throttle);
    throttle->limit = limit;
    throttle->wait_ms = get_number(conf, "fetch.wait.max.ms");
    throttle->fetch_size = largest_fetch(throttle) / FIRST_FETCH_DIVISOR + 1;
    (void)set_number(conf, "fetch.queue.backoff.ms", 5); /* from librdkafka 2.2; see inbox.c */
    return set_number(conf, "message.max.bytes", USUAL_FETCH) &&
           set_number(conf, "fetch.max.bytes", USUAL_FETCH) &&
           set_number(conf, "fetch.min.bytes", 1) &&
           set_number(conf, "receive.message.max.bytes", most(limit, LARGEST_BATCH)) &&
           set_number(conf, "max.partition.fetch.bytes",
                      least(limit + 1, highest_partition_fetch)) &&
           set_number(conf, "queued.min.messages", most_queued_messages(throttle)) &&
           set_number(conf, "queued.max.messages.kbytes",
                      least(limit / 1024 + 1, highest_kbytes)) &&
           rd_kafka_conf_interceptor_add_on_new(conf, "throttle", on_new, throttle) ==
               RD_KAFKA_RESP_ERR_NO_ERROR &&
           rd_kafka_conf_interceptor_add_on_conf_destroy(conf, "throttle", on_conf_destroy,
                                                         throttle) == RD_KAFKA_RESP_ERR_NO_ERROR;
}
