/* The hot path: messages taken from a librdkafka queue in batches, and handed out one by one.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_INBOX_H
#define SOURCES_KAFKA_INBOX_H

#include "client.h"

#define INBOX_CAPACITY 256

/* All zeros is closed. */
struct inbox {
    struct client *client;
    rd_kafka_queue_t *queue;
    rd_kafka_message_t *messages[INBOX_CAPACITY];
    size_t count;
    size_t next; /* those before it have been handed out, and live until the next refill */
    bool fetchers_oversleep;
    bool in_place; /* this librdkafka is known to leave keys and values where they lie in a batch */
};

/* Takes over `queue`. */
void inbox_open(struct inbox *inbox, struct client *client, rd_kafka_queue_t *queue);

static inline bool
inbox_is_empty(const struct inbox *inbox)
{
    return inbox->next == inbox->count;
}

/* Only when it is empty. Destroys those handed out. Waits for the first message, but for no others.
 */
void inbox_refill(struct inbox *inbox, int timeout_ms);

/* The next message or error, or NULL if it is empty. */
static inline rd_kafka_message_t *
inbox_take(struct inbox *inbox)
{
    return inbox_is_empty(inbox) ? NULL : inbox->messages[inbox->next++];
}

/* Makes the message just taken the next one again. */
static inline void
inbox_put_back(struct inbox *inbox)
{
    inbox->next--;
}

/* Points `message` at the contents of the one just taken. */
void inbox_unwrap(const struct inbox *inbox, const char *topic, struct millrace_message *message);

/* Destroys the messages still to come from the partition of the one just taken. */
void inbox_discard_partition(struct inbox *inbox);

/* Destroys every message that it holds. */
void inbox_discard(struct inbox *inbox);

void inbox_close(struct inbox *inbox);

#endif
