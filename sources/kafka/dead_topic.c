/* The admin requests behind a missing dead-letter topic.
 * SPDX-License-Identifier: Apache-2.0 */
#include "dead_topic.h"

#include "catalog.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Kafka's default limit, for sources whose own we are not allowed to see. */
#define USUAL_MESSAGE_LIMIT 1048588
#define ROOM_FOR_HEADERS 65536

struct admin {
    const struct client *client;
    rd_kafka_AdminOptions_t *options;
    rd_kafka_queue_t *replies;
};

static struct admin
admin_open(const struct client *client)
{
    const struct admin admin = {
        .client = client,
        .options = rd_kafka_AdminOptions_new(client->handle, RD_KAFKA_ADMIN_OP_ANY),
        .replies = rd_kafka_queue_new(client->handle),
    };

    (void)rd_kafka_AdminOptions_set_request_timeout(admin.options, CLIENT_TIMEOUT_MS, NULL, 0);
    (void)rd_kafka_AdminOptions_set_operation_timeout(admin.options, CLIENT_TIMEOUT_MS / 2, NULL,
                                                      0);
    return admin;
}

static void
admin_close(const struct admin *admin)
{
    rd_kafka_queue_destroy(admin->replies);
    rd_kafka_AdminOptions_destroy(admin->options);
}

static int64_t
limit_in(const rd_kafka_ConfigResource_t *resource)
{
    size_t count = 0;
    const rd_kafka_ConfigEntry_t **const entries =
        rd_kafka_ConfigResource_configs(resource, &count);

    for (size_t i = 0; i < count; i++) {
        const char *const value = rd_kafka_ConfigEntry_value(entries[i]);

        if (value != NULL &&
            strcmp(rd_kafka_ConfigEntry_name(entries[i]), "max.message.bytes") == 0)
            return strtol(value, NULL, 10);
    }
    return 0;
}

/* Raises `limit` to the topic's max.message.bytes, if that can be learnt. */
static void
allow_for(const struct admin *admin, const char *topic, int64_t *limit)
{
    rd_kafka_ConfigResource_t *asked = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);

    rd_kafka_DescribeConfigs(admin->client->handle, &asked, 1, admin->options, admin->replies);
    rd_kafka_ConfigResource_destroy(asked);

    rd_kafka_event_t *const reply = rd_kafka_queue_poll(admin->replies, -1);
    size_t count = 0;
    const rd_kafka_ConfigResource_t **const resources = rd_kafka_DescribeConfigs_result_resources(
        rd_kafka_event_DescribeConfigs_result(reply), &count);
    if (rd_kafka_event_error(reply) == RD_KAFKA_RESP_ERR_NO_ERROR && count == 1 &&
        limit_in(resources[0]) > *limit)
        *limit = limit_in(resources[0]);
    rd_kafka_event_destroy(reply);
}

static int64_t
message_limit(const struct admin *admin, const struct millrace_letter *letters)
{
    const struct millrace_list topics = admin->client->settings->topics;
    int64_t limit = USUAL_MESSAGE_LIMIT;

    allow_for(admin, letters->origin.topic, &limit);
    for (size_t i = 0; i < topics.count && !millrace_cancelled(admin->client->host); i++) {
        if (strcmp(topics.items[i], letters->origin.topic) != 0)
            allow_for(admin, topics.items[i], &limit);
    }
    return limit < INT32_MAX - ROOM_FOR_HEADERS ? limit + ROOM_FOR_HEADERS : INT32_MAX;
}

static rd_kafka_resp_err_t
create(const struct admin *admin, const char *topic, int64_t limit)
{
    char text[sizeof "-9223372036854775808"];
    const int replicas = (int)admin->client->settings->dead_letter_replicas;
    rd_kafka_NewTopic_t *wanted =
        rd_kafka_NewTopic_new(topic, 1, replicas > 0 ? replicas : -1, NULL, 0);

    if (wanted == NULL)
        return RD_KAFKA_RESP_ERR__INVALID_ARG;
    (void)snprintf(text, sizeof text, "%" PRId64, limit);
    (void)rd_kafka_NewTopic_set_config(wanted, "max.message.bytes", text);
    rd_kafka_CreateTopics(admin->client->handle, &wanted, 1, admin->options, admin->replies);
    rd_kafka_NewTopic_destroy(wanted);

    /* The request's own timeout bounds the wait. */
    rd_kafka_event_t *const reply = rd_kafka_queue_poll(admin->replies, -1);
    rd_kafka_resp_err_t code = rd_kafka_event_error(reply);
    size_t count = 0;
    const rd_kafka_topic_result_t **const results =
        rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply), &count);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR && count == 1)
        code = rd_kafka_topic_result_error(results[0]);
    rd_kafka_event_destroy(reply);
    return code;
}

enum millrace_status
dead_topic_ensure(const struct client *client, const struct millrace_letter *letters,
                  struct millrace_error *error)
{
    const char *const topic = client->host->dead_letter_topic;
    int partitions = 0;
    rd_kafka_resp_err_t code = catalog_count_partitions(client, topic, &partitions);

    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return MILLRACE_OK;
    if (code != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return client_fail(client, code, error, "look up the dead-letter topic %s", topic);

    const struct admin admin = admin_open(client);
    code = create(&admin, topic, message_limit(&admin, letters));
    admin_close(&admin);

    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        millrace_log(client->host, MILLRACE_INFO, "created the dead-letter topic %s", topic);
    else if (code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS)
        return client_fail(client, code, error, "create the missing dead-letter topic %s", topic);
    return MILLRACE_OK;
}

rd_kafka_resp_err_t
dead_topic_rehearse(const struct client *client)
{
    const struct admin admin = admin_open(client);
    rd_kafka_resp_err_t code = rd_kafka_AdminOptions_set_validate_only(admin.options, 1, NULL, 0);

    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        code = create(&admin, client->host->dead_letter_topic, USUAL_MESSAGE_LIMIT);
    admin_close(&admin);
    return code;
}
