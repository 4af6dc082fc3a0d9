/* Keeps what a consumer has fetched, and not yet freed, within a number of bytes.
 *
 * librdkafka cannot: it counts only values, and only between fetches, and it unpacks each reply
 * whole, into a few hundred bytes a message besides the contents. Three rules take over.
 *
 *   gate       No broker is asked for more while much of earlier replies is still unread, so at
 *              most two replies of each are held.
 *   allowance  A reply may unpack to its part of the limit. The record batches beyond that are
 *              turned away (see unpack.c), and librdkafka fetches them again.
 *   size       Fetches follow the topics' compression, so that this is rare, and are never so large
 *              that tiny uncompressed messages could break the ceiling.
 *
 * A reply's first batch may be of any size, as there is no smaller step to take.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_THROTTLE_H
#define SOURCES_KAFKA_THROTTLE_H

#include <millrace/host.h>

#include <librdkafka/rdkafka.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Shared by the thread that reads and librdkafka's broker threads. It must outlive the client. */
struct throttle {
    const struct millrace_host *host;
    bool replaying;
    size_t wished_fetch;    /* the user's fetch.max.bytes, or zero */
    atomic_size_t held;     /* what the replies that may not have been freed take */
    atomic_size_t refusals; /* batches turned away, whose notices are still to come */

    pthread_mutex_t lock; /* for all below */
    rd_kafka_t *handle;
    size_t limit;            /* as of the latest reply */
    rd_kafka_queue_t *queue; /* NULL while nobody reads */
    size_t partitions;
    size_t brokers; /* that have answered a fetch */
    bool gate_closed;
    size_t in_hand; /* messages that the reader has taken, and not yet freed */
    /* Once so many more messages are freed, so are that many of the bytes held. */
    size_t older_messages;
    size_t older_bytes;

    size_t wait_ms;       /* fetch.wait.max.ms, as configured */
    size_t quiet_replies; /* since the reader last had a message */
    bool idle;

    size_t fetch_size;
    /* What recent compressed batches took as fetched, and unpacked. */
    size_t packed;
    size_t unpacked;
};

/* Sets the properties that it owns, and its hooks. False if librdkafka refuses. */
bool throttle_configure(struct throttle *throttle, rd_kafka_conf_t *conf,
                        const struct millrace_host *host, bool replaying, size_t wished_fetch);

/* Whether the throttle overrules what a user writes for this property. */
bool throttle_owns(const char *key);

/* [reader] Names the queue that fetched messages go to, or NULL before that is destroyed. */
void throttle_watch(struct throttle *throttle, rd_kafka_queue_t *queue);

void throttle_set_partitions(struct throttle *throttle, size_t count);

/* [reader] Takes up to `capacity` messages without waiting. All taken before must have been
 * destroyed. Sets `wake` if fetchers that are asleep could now go on. */
size_t throttle_take(struct throttle *throttle, rd_kafka_message_t **messages, size_t capacity,
                     bool *wake);

/* [reader] After a take that gave nothing: waits for one message. */
size_t throttle_await(struct throttle *throttle, rd_kafka_message_t **message, int timeout_ms);

/* [reader] Whether an error is merely the notice of a batch that was turned away. */
bool throttle_caused(struct throttle *throttle, const rd_kafka_message_t *notice);

/* For unpack.c, on any thread. The other two are only for one where the first is true, and return
 * false to turn the batch away. */
bool throttle_governs_thread(void);
bool throttle_admit_batch(size_t packed_size, size_t messages);
bool throttle_admit_bytes(size_t size);

#endif
