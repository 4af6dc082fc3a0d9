/* Rebalances, from librdkafka's callback to the core's acknowledgement.
 * SPDX-License-Identifier: Apache-2.0 */
#include "group.h"

#include "commit.h"
#include "subscription.h"

#include <millrace/clock.h>

/* How long a rebalance that a refused commit has announced may take to arrive. */
#define REBALANCE_EXPECTED_WITHIN_MS 10000
/* Keeps a commit that is refused time after time from churning the group. */
#define REJOIN_PAUSE_MS 1000
#define LEAVE_WITHIN_MS 3000

static void
forget_partition_counts(struct group *group)
{
    rd_kafka_topic_partition_list_destroy(group->partition_counts);
    group->partition_counts = rd_kafka_topic_partition_list_new(0);
}

static void
accept_nothing(struct group *group)
{
    rd_kafka_topic_partition_list_t *const none = rd_kafka_topic_partition_list_new(0);

    (void)rd_kafka_assign(group->client.handle, none);
    rd_kafka_topic_partition_list_destroy(none);
    group->standing = STANDING_IDLE;
}

static void
acknowledge_revocation(struct group *group)
{
    (void)rd_kafka_assign(group->client.handle, NULL);
    assignment_release(&group->assignment);
    ratios_release(&group->statistics.ratios);
    group->standing = STANDING_NONE;
}

static void
on_rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t code,
             rd_kafka_topic_partition_list_t *partitions, void *opaque)
{
    const struct client *const client = opaque;
    struct group *const group = client->owner;
    const bool assigned = code == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;

    group->rejoin_at_ms = 0;
    if (assigned && group->leaving) {
        accept_nothing(group);
    } else if (assigned) {
        /* Partitions may have been added, and may belong to an unfinished batch. */
        forget_partition_counts(group);
        ratios_release(&group->statistics.ratios);
        group->out_of_memory = !assignment_set(&group->assignment, partitions);
        group->client.trouble = MILLRACE_OK;
        group->client.proven = true;
        group->standing = STANDING_OFFERED;
        group->news = MILLRACE_EVENT_ASSIGNED;
    } else if (group->leaving || group->standing == STANDING_NONE) {
        acknowledge_revocation(group);
    } else {
        group->lost = rd_kafka_assignment_lost(handle) != 0;
        group->standing = STANDING_REVOKED;
        group->news = MILLRACE_EVENT_REVOKED;
    }
    rd_kafka_yield(handle);
}

static int
on_statistics(rd_kafka_t *handle, char *report, size_t length, void *opaque)
{
    const struct client *const client = opaque;
    struct group *const group = client->owner;

    (void)handle;
    statistics_take(&group->statistics, client->host, &group->assignment,
                    (struct millrace_text){report, length});
    return 0; /* librdkafka is to free it */
}

enum millrace_status
group_open(struct group *group, const struct settings *settings, const struct millrace_host *host,
           struct millrace_error *error)
{
    group->client = (struct client){.settings = settings, .host = host, .owner = group};
    group->partition_counts = rd_kafka_topic_partition_list_new(0);
    if (settings->topics_regex != NULL &&
        millrace_pattern_compile(settings->topics_regex, "topics_regex", &group->pattern, error) !=
            MILLRACE_OK)
        return MILLRACE_FAILED;

    rd_kafka_conf_t *const conf = client_configure(&group->client, ROLE_MEMBER, error);
    if (conf == NULL)
        return MILLRACE_FAILED;
    rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
    rd_kafka_conf_set_stats_cb(conf, on_statistics);
    statistics_configure(conf, &group->client);

    const enum millrace_status status = client_open(&group->client, ROLE_MEMBER, conf, error);
    if (status != MILLRACE_OK)
        return status;
    group->events = rd_kafka_queue_get_consumer(group->client.handle);
    group->replies = rd_kafka_queue_new(group->client.handle);
    return MILLRACE_OK;
}

/* What had to wait for the reply to a commit. */
static void
do_deferred(struct group *group)
{
    if (commit_outstanding(group, 0))
        return;
    if (group->standing == STANDING_RELEASED)
        acknowledge_revocation(group);
    if (group->rejoin_at_ms != 0 && millrace_steady_ms() >= group->rejoin_at_ms) {
        group->rejoin_at_ms = 0;
        subscription_renew(group);
    }
}

static enum millrace_status
report_error(struct group *group, const rd_kafka_message_t *message, struct millrace_error *error)
{
    if (message->rkt != NULL)
        return client_fail(&group->client, message->err, error, "read the Kafka topic %s",
                           rd_kafka_topic_name(message->rkt));
    return client_fail(&group->client, message->err, error, "take part in the consumer group (%s)",
                       rd_kafka_message_errstr(message));
}

enum millrace_status
group_serve(struct group *group, int timeout_ms, struct millrace_event *event,
            struct millrace_error *error)
{
    struct client *const client = &group->client;

    /* The core starts partitions before it polls again, unless something is in its way. That may
     * last, and librdkafka lets no rebalance go ahead until this one is answered. */
    if (group->standing == STANDING_OFFERED && group->news == MILLRACE_EVENT_NONE)
        accept_nothing(group);
    do_deferred(group);
    enum millrace_status status = subscription_keep_up(group, error);
    if (status != MILLRACE_OK)
        return status;

    /* Fetched messages go to a queue of their own, so only errors come back here. */
    rd_kafka_message_t *const message = rd_kafka_consumer_poll(client->handle, timeout_ms);
    if (message != NULL) {
        status = report_error(group, message, error);
        rd_kafka_message_destroy(message);
        return status;
    }
    if (group->out_of_memory)
        return millrace_fail_memory(error);
    if (group->news != MILLRACE_EVENT_NONE) {
        event->kind = group->news;
        event->partitions = group->assignment.partitions;
        event->partition_count = group->assignment.count;
        event->lost = group->lost;
        group->news = MILLRACE_EVENT_NONE;
    } else if (client->trouble_is_new) {
        client->trouble_is_new = false;
        return client_fail(client, RD_KAFKA_RESP_ERR__TRANSPORT, error, "reach Kafka");
    }
    return MILLRACE_OK;
}

enum millrace_status
group_explain(struct group *group, enum millrace_status status, struct millrace_error *error)
{
    return group->subscription == NULL ? client_explain(&group->client, status, error) : status;
}

enum millrace_status
group_start(struct group *group, rd_kafka_queue_t *queue, const struct millrace_position *positions,
            struct millrace_error *error)
{
    struct assignment *const assignment = &group->assignment;
    rd_kafka_t *const handle = group->client.handle;
    rd_kafka_topic_partition_list_t *const list =
        rd_kafka_topic_partition_list_new((int)assignment->count);

    /* With messages apart from events, the group can be polled while none are wanted. The queue
     * then simply stays full, where pausing would throw away what has been fetched. */
    for (size_t i = 0; i < assignment->count; i++) {
        const struct millrace_origin *const at = &positions[i].at;
        rd_kafka_queue_t *const own =
            rd_kafka_queue_get_partition(handle, at->topic, at->partition);

        rd_kafka_queue_forward(own, queue);
        rd_kafka_queue_destroy(own);
        rd_kafka_topic_partition_list_add(list, at->topic, at->partition)->offset = at->offset;
        assignment->partitions[i].offset = at->offset;
    }

    throttle_set_partitions(&group->client.throttle, assignment->count);

    const rd_kafka_resp_err_t code = rd_kafka_assign(handle, list);
    rd_kafka_topic_partition_list_destroy(list);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return client_fail(&group->client, code, error, "start reading from Kafka");
    group->standing = STANDING_READING;
    return MILLRACE_OK;
}

void
group_release(struct group *group)
{
    group->standing = STANDING_RELEASED;
    do_deferred(group);
}

void
group_rejoin(struct group *group)
{
    const bool announced = group->commit_result == RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS ||
                           group->commit_result == RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION ||
                           group->commit_result == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID;

    group->rejoin_at_ms =
        millrace_steady_ms() + (announced ? REBALANCE_EXPECTED_WITHIN_MS : REJOIN_PAUSE_MS);
}

void
group_leave(struct group *group)
{
    rd_kafka_t *const handle = group->client.handle;
    const int64_t deadline_ms = millrace_steady_ms() + LEAVE_WITHIN_MS;

    group->leaving = true;
    if (group->subscription == NULL || commit_outstanding(group, 0))
        return;
    if (group->standing == STANDING_OFFERED)
        accept_nothing(group);
    else if (group->standing == STANDING_REVOKED || group->standing == STANDING_RELEASED)
        acknowledge_revocation(group);

    /* rd_kafka_consumer_close would wait for as long as the brokers are down. */
    rd_kafka_error_t *const refusal = rd_kafka_consumer_close_queue(handle, group->replies);
    if (refusal != NULL) {
        rd_kafka_error_destroy(refusal);
        return;
    }
    while (rd_kafka_consumer_closed(handle) == 0 && millrace_steady_ms() < deadline_ms)
        (void)rd_kafka_queue_poll_callback(group->replies, 5);
}

void
group_close(struct group *group)
{
    if (group->events != NULL)
        rd_kafka_queue_destroy(group->events);
    if (group->replies != NULL)
        rd_kafka_queue_destroy(group->replies);
    if (group->subscription != NULL)
        rd_kafka_topic_partition_list_destroy(group->subscription);
    if (group->partition_counts != NULL)
        rd_kafka_topic_partition_list_destroy(group->partition_counts);
    client_close(&group->client);
    assignment_release(&group->assignment);
    statistics_release(&group->statistics);
    millrace_pattern_free(group->pattern);
    group->pattern = NULL;
}
