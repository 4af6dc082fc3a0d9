/* The source's part of `millrace check --online`.
 * SPDX-License-Identifier: Apache-2.0 */
#include "checkup.h"

#include "catalog.h"
#include "dead_topic.h"

#include <millrace/clock.h>

#define FIRST_WAIT_MS 250
/* A name may stand for several addresses, of which only a later one listens. */
#define LEAST_PATIENCE_MS 1500
#define MOST_PATIENCE_MS 7000

static bool
has_one_broker(const struct settings *settings)
{
    return settings->brokers.count == 1 && strchr(settings->brokers.items[0], ',') == NULL;
}

static bool
is_hopeless(const struct client *client, int64_t waited_ms)
{
    return client->trouble == MILLRACE_BLOCKED || waited_ms >= MOST_PATIENCE_MS ||
           (client->trouble != MILLRACE_OK && waited_ms >= LEAST_PATIENCE_MS &&
            has_one_broker(client->settings));
}

/* A request learns nothing of a refused connection or login, so the waits between looks at the
 * client's errors are short at first. */
static enum millrace_status
count_brokers(struct group *group, int *count, struct millrace_error *error)
{
    struct client *const client = &group->client;
    const int64_t begun_ms = millrace_steady_ms();

    for (int wait_ms = FIRST_WAIT_MS;; wait_ms *= 2) {
        const rd_kafka_metadata_t *metadata = NULL;
        const rd_kafka_resp_err_t code =
            rd_kafka_metadata(client->handle, 0, NULL, &metadata, wait_ms);

        (void)rd_kafka_queue_poll_callback(group->events, 0);
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
            *count = metadata->broker_cnt;
            rd_kafka_metadata_destroy(metadata);
            client->trouble = MILLRACE_OK;
            return MILLRACE_OK;
        }
        if (is_hopeless(client, millrace_steady_ms() - begun_ms) || wait_ms > MOST_PATIENCE_MS)
            return client_fail(client, code, error, "reach Kafka at %s",
                               client->settings->brokers.items[0]);
    }
}

static void
examine_dead_topic(const struct client *client, const struct millrace_findings *findings)
{
    static const char subject[] = "dead letters";
    const char *const topic = client->host->dead_letter_topic;
    struct millrace_error error;
    int partitions = 0;
    rd_kafka_resp_err_t code = catalog_count_partitions(client, topic, &partitions);

    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        findings->add(findings, MILLRACE_VERDICT_OK, subject, "topic %s exists", topic);
        return;
    }
    if (code != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
        (void)client_fail(client, code, &error, "look up the dead-letter topic %s", topic);
        findings->add(findings, MILLRACE_VERDICT_FAULT, subject, "%s", error.message);
        return;
    }

    code = dead_topic_rehearse(client);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
        findings->add(findings, MILLRACE_VERDICT_OK, subject,
                      "topic %s will be created for the first one", topic);
        return;
    }
    /* The codes below zero are librdkafka's own: the brokers gave no verdict. */
    findings->add(findings, code > 0 ? MILLRACE_VERDICT_FAULT : MILLRACE_VERDICT_WARNING, subject,
                  "topic %s does not exist, and a trial of creating it gave \"%s\"; create it, or "
                  "let this user do so",
                  topic, rd_kafka_err2str(code));
}

bool
checkup_examine(struct group *group, const struct millrace_findings *findings)
{
    struct millrace_error error;
    int count = 0;
    const enum millrace_status status = count_brokers(group, &count, &error);

    if (status != MILLRACE_OK) {
        findings->add(findings, MILLRACE_VERDICT_FAULT, "brokers", "%s%s", error.message,
                      status == MILLRACE_TRANSIENT
                          ? "; check that Kafka is running, and that brokers and "
                            "security.protocol match one of its listeners"
                          : "");
        return false;
    }
    findings->add(findings, MILLRACE_VERDICT_OK, "brokers", "Kafka answers, and has %d broker%s",
                  count, count == 1 ? "" : "s");
    if (group->client.host->dead_letter_topic != NULL)
        examine_dead_topic(&group->client, findings);
    return true;
}
