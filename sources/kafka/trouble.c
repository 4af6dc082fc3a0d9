/* What librdkafka's errors mean: which pass by themselves, and what an operator does about the
 * rest. SPDX-License-Identifier: Apache-2.0 */
#include "client.h"
#include "oidc.h"
#include "security.h"

#include <millrace/clock.h>

#include <stdarg.h>
#include <stdio.h>

/* librdkafka repeats an error that lasts every 30 seconds. */
#define REFUSAL_LASTS_MS 35000

static enum millrace_status
classify(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__ASSIGNMENT_LOST:
    case RD_KAFKA_RESP_ERR__MAX_POLL_EXCEEDED:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__PURGE_INFLIGHT:
    case RD_KAFKA_RESP_ERR__PURGE_QUEUE:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR__WAIT_COORD:
    case RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH:
    case RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION:
    case RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION:
    case RD_KAFKA_RESP_ERR_NOT_CONTROLLER:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH:
    case RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID:
    case RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT:
        return MILLRACE_TRANSIENT;
    default:
        return MILLRACE_BLOCKED;
    }
}

static const char *
remedy_for(rd_kafka_resp_err_t code, enum role role)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
        return "; create the topic, or correct its name";
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
        return "; allow this user Read on the group";
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        return role == ROLE_PRODUCER
                   ? "; allow this user Write on the topic, and Create if it does not exist"
                   : "; allow this user Read on the topic";
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
        return "; allow this user Write on the topic, and before Kafka 2.8 IdempotentWrite on the "
               "cluster";
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
        return "; raise max.message.bytes on that topic";
    case RD_KAFKA_RESP_ERR_OFFSET_METADATA_TOO_LARGE:
        return "; raise offset.metadata.max.bytes on the brokers to 160 or more";
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__BAD_MSG:
        return "; the broker's copy is damaged, so lead the partition from another replica, or "
               "give those records up with `millrace offsets FILE reset`";
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
        return "; set session.timeout.ms within the brokers' limits";
    default:
        return "";
    }
}

enum millrace_status
client_fail(const struct client *client, rd_kafka_resp_err_t code, struct millrace_error *error,
            const char *doing, ...)
{
    char task[CLIENT_REASON_SIZE];
    char fatal[CLIENT_REASON_SIZE];
    va_list arguments;

    va_start(arguments, doing);
    (void)vsnprintf(task, sizeof task, doing, arguments);
    va_end(arguments);

    const rd_kafka_resp_err_t fatal_code =
        rd_kafka_fatal_error(client->handle, fatal, sizeof fatal);
    if (fatal_code == RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID && client->host->replaying)
        return millrace_fail(error, MILLRACE_FAILED,
                             "a later replay has taken over, and goes on from here");
    if (fatal_code == RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID)
        return millrace_fail(error, MILLRACE_FAILED,
                             "another process has joined the group under this one's "
                             "group.instance.id; give each process its own");
    /* The other clients are replaced after any failure, so what is fatal to them only blocks. */
    if (fatal_code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return millrace_fail(error,
                             client->role == ROLE_MEMBER ? MILLRACE_FAILED : MILLRACE_BLOCKED,
                             "cannot %s: %s%s", task, fatal, remedy_for(fatal_code, client->role));

    /* A request that merely times out says nothing of the refused connection or login behind it. */
    const bool unanswered = code == RD_KAFKA_RESP_ERR__TIMED_OUT ||
                            code == RD_KAFKA_RESP_ERR__TRANSPORT ||
                            code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
    if (unanswered && client->trouble != MILLRACE_OK)
        return millrace_fail(error, client->trouble, "cannot %s: %s", task, client->reason);
    return millrace_fail(error, classify(code), "cannot %s: %s%s", task, rd_kafka_err2str(code),
                         remedy_for(code, client->role));
}

enum millrace_status
client_explain(struct client *client, enum millrace_status status, struct millrace_error *error)
{
    if (status != MILLRACE_TRANSIENT)
        return status;

    rd_kafka_queue_t *const events = client->role == ROLE_PRODUCER
                                         ? rd_kafka_queue_get_main(client->handle)
                                         : rd_kafka_queue_get_consumer(client->handle);
    (void)rd_kafka_queue_poll_callback(events, 0);
    rd_kafka_queue_destroy(events);
    if (client->trouble == MILLRACE_OK)
        return status;
    client->trouble_is_new = false;
    return client_fail(client, RD_KAFKA_RESP_ERR__TRANSPORT, error, "reach Kafka");
}

static enum millrace_status
judge_error(const struct client *client, rd_kafka_resp_err_t code, const char *reason,
            const char **remedy)
{
    /* This reason is our own, and has its remedy. */
    if (client->oidc != NULL && strstr(reason, "Failed to acquire") != NULL)
        return oidc_trouble(client->oidc) == MILLRACE_BLOCKED ? MILLRACE_BLOCKED
                                                              : MILLRACE_TRANSIENT;

    if (security_was_interrupted(code, reason, client->proven))
        return MILLRACE_TRANSIENT;
    /* Under librdkafka 2.14, renewing a login can end so. A member that got in has found SASL. */
    if (client->role == ROLE_MEMBER && client->proven &&
        strstr(reason, "not valid in current SASL state") != NULL)
        return MILLRACE_TRANSIENT;

    *remedy = security_remedy(client->settings->properties, code, reason, client->proven);
    if (*remedy == NULL && remedy_for(code, client->role)[0] != '\0')
        *remedy = remedy_for(code, client->role) + strlen("; ");
    if (*remedy == NULL && classify(code) == MILLRACE_BLOCKED)
        *remedy = "check the source's properties";
    if (*remedy != NULL)
        return MILLRACE_BLOCKED;
    /* Recent librdkafka reports nothing else of a listener that hangs up on the wrong protocol. */
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN && !client->proven)
        *remedy = "if they are running, set security.protocol to what their listener expects";
    return MILLRACE_TRANSIENT;
}

void
client_on_error(rd_kafka_t *handle, int number, const char *reason, void *opaque)
{
    struct client *const client = opaque;
    const rd_kafka_resp_err_t code = (rd_kafka_resp_err_t)number;

    (void)handle;
    /* This one follows the errors of the single brokers, which say more. */
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN && client->trouble != MILLRACE_OK)
        return;
    /* A deleted topic's partitions say so one by one, perhaps late; the group tells of it too. */
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return;

    const char *remedy = NULL;
    const enum millrace_status trouble = judge_error(client, code, reason, &remedy);
    const int64_t now_ms = millrace_steady_ms();
    /* A broker or an address that is down must not hide that the others refuse the login. */
    if (trouble == MILLRACE_TRANSIENT && client->trouble == MILLRACE_BLOCKED &&
        now_ms - client->trouble_ms < REFUSAL_LASTS_MS)
        return;
    client->trouble = trouble;
    client->trouble_ms = now_ms;
    client->trouble_is_new = true;
    (void)snprintf(client->reason, sizeof client->reason, "%s%s%s", reason,
                   remedy != NULL ? "; " : "", remedy != NULL ? remedy : "");
}
