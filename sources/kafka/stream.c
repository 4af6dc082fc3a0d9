/* Polling, and noticing when a partition no longer has the offset that was to be read.
 * SPDX-License-Identifier: Apache-2.0 */
#include "stream.h"

#include "subscription.h"

#include <millrace/clock.h>

#include <inttypes.h>

#define REST_MS 500

enum millrace_status
stream_open(struct stream *stream, const struct settings *settings,
            const struct millrace_host *host, struct millrace_error *error)
{
    const enum millrace_status status = group_open(&stream->group, settings, host, error);
    struct client *const client = &stream->group.client;

    if (status == MILLRACE_OK)
        inbox_open(&stream->inbox, client, rd_kafka_queue_new(client->handle));
    return status;
}

/* Where the partition went on from, if not from `next`. librdkafka moves to the earliest offset
 * without telling us when the brokers lack the one it asked for. A hole above the partition's start
 * is only compaction or a transaction's marker. */
static int64_t
resumed_at(const struct stream *stream, const struct millrace_origin *next, int64_t offset)
{
    int64_t earliest = 0;
    int64_t end = 0;

    if (offset < next->offset)
        return offset;
    /* As of the latest fetch; this asks no broker. */
    (void)rd_kafka_get_watermark_offsets(stream->group.client.handle, next->topic, next->partition,
                                         &earliest, &end);
    if (earliest <= next->offset)
        return next->offset;
    return earliest < offset ? earliest : offset;
}

/* librdkafka reports a record batch that it cannot decode, and goes on behind it. Going back keeps
 * the partition at that batch until it can be read, or an operator moves on. */
static enum millrace_status
go_back(struct stream *stream, rd_kafka_message_t *notice, const struct millrace_origin *next,
        struct millrace_error *error)
{
    inbox_discard_partition(&stream->inbox);
    stream->rest_until_ms = millrace_steady_ms() + REST_MS;

    const enum millrace_status status =
        client_fail(&stream->group.client, notice->err, error,
                    "read topic %s partition %" PRId32 " at offset %" PRId64, next->topic,
                    next->partition, next->offset);
    const rd_kafka_resp_err_t code =
        rd_kafka_seek(notice->rkt, next->partition, next->offset, CLIENT_TIMEOUT_MS);
    /* A partition that is no longer being fetched gives no more messages. */
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR__STATE)
        return status;
    return millrace_fail(error, MILLRACE_FAILED, "%s", error->message);
}

static enum millrace_status
take(struct stream *stream, struct millrace_event *event, struct millrace_error *error)
{
    struct assignment *const assignment = &stream->group.assignment;
    rd_kafka_message_t *const fetched = inbox_take(&stream->inbox);
    const size_t slot = fetched == NULL ? NO_SLOT : assignment_slot(assignment, fetched);

    if (slot == NO_SLOT)
        return MILLRACE_OK;

    struct millrace_origin *const next = &assignment->partitions[slot];
    const bool is_message = fetched->err == RD_KAFKA_RESP_ERR_NO_ERROR;
    if (!is_message && fetched->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
        return throttle_caused(&stream->group.client.throttle, fetched)
                   ? MILLRACE_OK
                   : go_back(stream, fetched, next, error);

    const int64_t from =
        fetched->offset == next->offset ? next->offset : resumed_at(stream, next, fetched->offset);
    event->slot = slot;
    if (from != next->offset) {
        inbox_put_back(&stream->inbox);
        event->kind = MILLRACE_EVENT_GAP;
        event->offset = from;
        next->offset = from;
    } else if (is_message) {
        event->kind = MILLRACE_EVENT_MESSAGE;
        inbox_unwrap(&stream->inbox, next->topic, &event->message);
        next->offset = fetched->offset + 1;
    } else {
        event->kind = MILLRACE_EVENT_CAUGHT_UP;
        event->offset = fetched->offset;
        next->offset = fetched->offset;
    }
    return MILLRACE_OK;
}

enum millrace_status
stream_poll(struct stream *stream, int timeout_ms, bool accepting, struct millrace_event *event,
            struct millrace_error *error)
{
    bool reading = accepting && stream->group.standing == STANDING_READING;

    if (reading && !inbox_is_empty(&stream->inbox))
        return take(stream, event, error);
    reading = reading && millrace_steady_ms() >= stream->rest_until_ms;

    const enum millrace_status status =
        group_serve(&stream->group, reading ? 0 : timeout_ms, event, error);
    if (status == MILLRACE_BLOCKED)
        subscription_doubt(&stream->group);
    if (status != MILLRACE_OK || event->kind != MILLRACE_EVENT_NONE || !reading)
        return status;
    inbox_refill(&stream->inbox, timeout_ms);
    ratios_sample(&stream->group.statistics.ratios, &stream->group.assignment,
                  stream->inbox.messages, stream->inbox.count);
    return take(stream, event, error);
}

void
stream_release(struct stream *stream)
{
    inbox_discard(&stream->inbox);
    group_release(&stream->group);
}

void
stream_close(struct stream *stream)
{
    inbox_discard(&stream->inbox);
    if (stream->group.client.handle != NULL)
        group_leave(&stream->group);
    inbox_close(&stream->inbox);
    group_close(&stream->group);
}
