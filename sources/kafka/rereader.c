/* Exactly the messages of some ranges. Compaction and transaction markers leave holes, so a range
 * is complete at any offset from its last one on, or at an end of partition that lies beyond it.
 * SPDX-License-Identifier: Apache-2.0 */
#include "rereader.h"

#include "catalog.h"

#include <inttypes.h>

/* Sets each partition of the list to where its range can still be read from. */
static enum millrace_status
find_starts(struct rereader *rereader, rd_kafka_topic_partition_list_t *list,
            struct millrace_positions found, struct millrace_error *error)
{
    const struct millrace_range *const ranges = rereader->ranges;

    for (size_t i = 0; i < found.count; i++)
        found.items[i].at = (struct millrace_origin){ranges[i].topic, ranges[i].partition, 0};

    enum millrace_status status =
        catalog_locate(&rereader->client, MILLRACE_LANDMARK_END, 0, found, error);
    for (size_t i = 0; status == MILLRACE_OK && i < found.count; i++) {
        if (found.items[i].at.offset < ranges[i].end)
            return millrace_fail(error, MILLRACE_BLOCKED,
                                 "topic %s partition %" PRId32 " ends at offset %" PRId64
                                 ", but an unfinished batch goes up to %" PRId64 ", so the topic "
                                 "was truncated or made anew; stop the pipeline and choose where "
                                 "to go on with `millrace offsets FILE reset`",
                                 ranges[i].topic, ranges[i].partition, found.items[i].at.offset,
                                 ranges[i].end);
    }
    if (status == MILLRACE_OK)
        status = catalog_locate(&rereader->client, MILLRACE_LANDMARK_EARLIEST, 0, found, error);
    for (size_t i = 0; status == MILLRACE_OK && i < found.count; i++) {
        const int64_t earliest = found.items[i].at.offset;

        rd_kafka_topic_partition_list_add(list, ranges[i].topic, ranges[i].partition)->offset =
            earliest > ranges[i].first ? earliest : ranges[i].first;
    }
    return status;
}

static enum millrace_status
start_fetching(struct rereader *rereader, const rd_kafka_topic_partition_list_t *list,
               struct millrace_error *error)
{
    if (!assignment_set(&rereader->assignment, list))
        return millrace_fail_memory(error);
    for (int i = 0; i < list->cnt; i++)
        rereader->unfinished += list->elems[i].offset < rereader->ranges[i].end ? 1 : 0;

    const rd_kafka_resp_err_t code = rd_kafka_assign(rereader->client.handle, list);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return client_fail(&rereader->client, code, error, "read a batch again");
    return MILLRACE_OK;
}

enum millrace_status
rereader_begin(struct rereader *rereader, const struct millrace_range *ranges, size_t count,
               struct millrace_error *error)
{
    struct client *const client = &rereader->client;
    rd_kafka_conf_t *const conf = client_configure(client, ROLE_REREADER, error);

    rereader->ranges = ranges;
    rereader->unfinished = 0;
    rereader->gaps_told = 0;

    enum millrace_status status =
        conf == NULL ? MILLRACE_FAILED : client_open(client, ROLE_REREADER, conf, error);
    if (status != MILLRACE_OK)
        return status;
    inbox_open(&rereader->inbox, client, rd_kafka_queue_get_consumer(client->handle));

    struct millrace_arena arena = {0};
    const struct millrace_positions found = {
        millrace_arena_array(&arena, count, sizeof found.items[0]), count};
    rd_kafka_topic_partition_list_t *const list = rd_kafka_topic_partition_list_new((int)count);
    status = found.items == NULL
                 ? millrace_fail_memory(error)
                 : client_explain(client, find_starts(rereader, list, found, error), error);
    if (status == MILLRACE_OK)
        status = start_fetching(rereader, list, error);
    rd_kafka_topic_partition_list_destroy(list);
    millrace_arena_release(&arena);
    return status;
}

static bool
tell_of_gap(struct rereader *rereader, struct millrace_event *event)
{
    while (rereader->gaps_told < rereader->assignment.count) {
        const size_t slot = rereader->gaps_told++;
        const int64_t start = rereader->assignment.partitions[slot].offset;

        if (start > rereader->ranges[slot].first) {
            event->kind = MILLRACE_EVENT_GAP;
            event->slot = slot;
            event->offset = start;
            return true;
        }
    }
    return false;
}

static void
advance(struct rereader *rereader, size_t slot, int64_t offset)
{
    struct millrace_origin *const next = &rereader->assignment.partitions[slot];

    if (offset <= next->offset)
        return;
    next->offset = offset;
    if (offset < rereader->ranges[slot].end)
        return;

    /* The rest of the partition may be long, and would crowd out the other ranges. */
    rd_kafka_topic_partition_list_t *const done = rd_kafka_topic_partition_list_new(1);
    (void)rd_kafka_topic_partition_list_add(done, next->topic, next->partition);
    (void)rd_kafka_pause_partitions(rereader->client.handle, done);
    rd_kafka_topic_partition_list_destroy(done);
    rereader->unfinished--;
}

static enum millrace_status
take(struct rereader *rereader, rd_kafka_message_t *fetched, struct millrace_event *event,
     struct millrace_error *error)
{
    const size_t slot = assignment_slot(&rereader->assignment, fetched);

    if (slot == NO_SLOT)
        return MILLRACE_OK;

    const struct millrace_range *const range = &rereader->ranges[slot];
    const int64_t expected = rereader->assignment.partitions[slot].offset;
    if (throttle_caused(&rereader->client.throttle, fetched) || expected >= range->end)
        return MILLRACE_OK;
    if (fetched->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        advance(rereader, slot, fetched->offset);
        return MILLRACE_OK;
    }
    if (fetched->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET)
        return millrace_fail(error, MILLRACE_TRANSIENT,
                             "topic %s partition %" PRId32 " changed while it was being read again",
                             range->topic, range->partition);
    if (fetched->err != RD_KAFKA_RESP_ERR_NO_ERROR)
        return client_fail(&rereader->client, fetched->err, error,
                           "read topic %s partition %" PRId32 " again", range->topic,
                           range->partition);

    advance(rereader, slot, fetched->offset + 1);
    if (fetched->offset >= expected && fetched->offset < range->end) {
        event->kind = MILLRACE_EVENT_MESSAGE;
        event->slot = slot;
        inbox_unwrap(&rereader->inbox, range->topic, &event->message);
    }
    return MILLRACE_OK;
}

enum millrace_status
rereader_next(struct rereader *rereader, int timeout_ms, struct millrace_event *event,
              struct millrace_error *error)
{
    enum millrace_status status = MILLRACE_OK;

    if (tell_of_gap(rereader, event))
        return MILLRACE_OK;
    while (status == MILLRACE_OK && event->kind == MILLRACE_EVENT_NONE) {
        if (rereader->unfinished == 0) {
            event->kind = MILLRACE_EVENT_EXHAUSTED;
            break;
        }
        if (inbox_is_empty(&rereader->inbox))
            inbox_refill(&rereader->inbox, timeout_ms);

        rd_kafka_message_t *const fetched = inbox_take(&rereader->inbox);
        if (fetched == NULL)
            break;
        status = take(rereader, fetched, event, error);
    }
    return status;
}

void
rereader_end(struct rereader *rereader)
{
    inbox_close(&rereader->inbox);
    client_close(&rereader->client);
    assignment_release(&rereader->assignment);
}
