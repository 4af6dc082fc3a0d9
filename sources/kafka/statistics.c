/* Reading librdkafka's reports. Nearly all of one is about partitions, some 600 bytes for each, so
 * they are asked for seldom and only their brokers are parsed.
 * SPDX-License-Identifier: Apache-2.0 */
#include "statistics.h"

#include <millrace/metric.h>

#include <stdlib.h>

#define INTERVAL_PROPERTY "statistics.interval.ms"
#define DEFAULT_INTERVAL_MS "10000"
/* The totals come last, within this many bytes. */
#define TOTALS_SIZE 256
#define RECEIVED_KEY "rxbytes"

struct counter {
    const char *key;
    const char *name;
    const char *help;
};

static const struct counter counters[] = {
    {"connects", "millrace_kafka_connections_opened_total", "Attempts to connect to a broker."},
    {"disconnects", "millrace_kafka_connections_closed_total",
     "Connections that a broker or the network ended."},
    {"tx", "millrace_kafka_requests_total", "Requests sent to a broker."},
    {"rx", "millrace_kafka_responses_total", "Responses received from a broker."},
    {"req_timeouts", "millrace_kafka_request_timeouts_total",
     "Requests that a broker did not answer in time."},
    {"txbytes", "millrace_kafka_sent_bytes_total", "Bytes sent to a broker."},
    {RECEIVED_KEY, "millrace_kafka_received_bytes_total",
     "Bytes received from a broker, still compressed."},
};

static const struct millrace_metric_family ratio_family = {
    .name = "millrace_kafka_compression_ratio",
    .help = "Bytes of messages for each byte received, when the topic was last read.",
    .kind = MILLRACE_GAUGE_OF_MILLIONTHS,
    .labels = {"topic"},
};

void
statistics_configure(rd_kafka_conf_t *conf, const struct client *client)
{
    if (client->host->registry != NULL &&
        millrace_pairs_find(client->settings->properties, INTERVAL_PROPERTY) == NULL)
        (void)rd_kafka_conf_set(conf, INTERVAL_PROPERTY, DEFAULT_INTERVAL_MS, NULL, 0);
}

/* The value after the first `key`, which comes with its quotes and colon. NULL if there is none. */
static json_t *
parse_member(struct millrace_text text, const char *key)
{
    const char *const found = memmem(text.data, text.length, key, strlen(key));

    if (found == NULL)
        return NULL;

    const char *const value = found + strlen(key);
    return json_loadb(value, (size_t)(text.data + text.length - value),
                      JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
}

static int64_t
count_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* A connection's own name changes once its broker's id is known, so all but the coordinator's go by
 * their address, and those that share one are added up. */
static bool
add_connection(json_t *connections, const json_t *broker)
{
    json_t *const address = json_object_get(broker, "nodename");
    const char *const origin = json_string_value(json_object_get(broker, "source"));
    const bool logical = origin != NULL && strcmp(origin, "logical") == 0;
    const char *const name = json_string_value(logical ? json_object_get(broker, "name") : address);

    if (name == NULL || json_string_length(address) == 0)
        return true;
    if (json_object_get(connections, name) == NULL &&
        json_object_set_new(connections, name, json_pack("{sO}", "address", address)) != 0)
        return false;

    json_t *const sums = json_object_get(connections, name);
    for (size_t i = 0; i < MILLRACE_COUNT(counters); i++) {
        const char *const key = counters[i].key;

        if (json_object_set_new(sums, key,
                                json_integer(count_in(sums, key) + count_in(broker, key))) != 0)
            return false;
    }
    return true;
}

static json_t *
read_connections(struct millrace_text report)
{
    json_t *const brokers = parse_member(report, "\"brokers\":");
    json_t *const connections = json_object();
    bool whole = brokers != NULL && connections != NULL;

    for (void *at = json_object_iter(brokers); whole && at != NULL;
         at = json_object_iter_next(brokers, at))
        whole = add_connection(connections, json_object_iter_value(at));
    json_decref(brokers);
    if (whole)
        return connections;
    json_decref(connections);
    return NULL;
}

static int64_t
growth(const json_t *now, const json_t *before, const char *key)
{
    const int64_t difference = count_in(now, key) - count_in(before, key);

    return difference > 0 ? difference : 0;
}

/* Returns the bytes received since `before`. */
static int64_t
count_connections(const struct millrace_host *host, json_t *now, const json_t *before)
{
    int64_t received = 0;

    for (void *at = json_object_iter(now); at != NULL; at = json_object_iter_next(now, at)) {
        const json_t *const counts = json_object_iter_value(at);
        const json_t *const earlier = json_object_get(before, json_object_iter_key(at));
        const char *const address = json_string_value(json_object_get(counts, "address"));

        for (size_t i = 0; i < MILLRACE_COUNT(counters); i++) {
            const struct millrace_metric_family family = {
                .name = counters[i].name, .help = counters[i].help, .labels = {"broker"}};

            millrace_metric_add(millrace_metric(host, &family, &address),
                                growth(counts, earlier, counters[i].key));
        }
        received += growth(counts, earlier, RECEIVED_KEY);
    }
    return received;
}

static int64_t
read_unpacked_bytes(struct millrace_text report)
{
    const size_t length = report.length < TOTALS_SIZE ? report.length : TOTALS_SIZE;
    const struct millrace_text totals = {report.data + report.length - length, length};
    json_t *const number = parse_member(totals, "\"rxmsg_bytes\":");
    const int64_t bytes = json_integer_value(number);

    json_decref(number);
    return bytes;
}

static uint64_t
progress_of(const struct assignment *assignment, const struct assigned_topic *topic)
{
    uint64_t progress = 0;

    for (size_t i = 0; i < topic->partition_limit; i++) {
        if (topic->slots[i] != NO_SLOT && assignment->partitions[topic->slots[i]].offset > 0)
            progress += (uint64_t)assignment->partitions[topic->slots[i]].offset;
    }
    return progress;
}

/* librdkafka does not say which topic the received bytes were for, so those that were read in the
 * same interval share a figure. */
static void
set_ratios(struct statistics *statistics, const struct millrace_host *host,
           const struct assignment *assignment)
{
    if (statistics->topic_count != assignment->topic_count) {
        statistics_unassigned(statistics);
        statistics->topics = calloc(assignment->topic_count + 1, sizeof statistics->topics[0]);
        statistics->topic_count = statistics->topics != NULL ? assignment->topic_count : 0;
    }
    for (size_t i = 0; i < statistics->topic_count; i++) {
        struct topic_ratio *const topic = &statistics->topics[i];
        const uint64_t progress = progress_of(assignment, &assignment->topics[i]);

        if (progress == topic->progress)
            continue;
        topic->progress = progress;
        if (topic->gauge == NULL)
            topic->gauge = millrace_metric(host, &ratio_family, &assignment->topics[i].name);
        millrace_metric_set(topic->gauge, (int64_t)(statistics->ratio * 1e6));
    }
}

void
statistics_take(struct statistics *statistics, const struct millrace_host *host,
                const struct assignment *assignment, struct millrace_text report)
{
    json_t *const connections = read_connections(report);

    if (connections == NULL)
        return;

    const int64_t received = count_connections(host, connections, statistics->connections);
    const int64_t unpacked = read_unpacked_bytes(report) - statistics->unpacked_bytes;
    json_decref(statistics->connections);
    statistics->connections = connections;
    statistics->unpacked_bytes += unpacked;
    if (received > 0 && unpacked > 0)
        statistics->ratio = (double)unpacked / (double)received;
    /* Messages may be read an interval after they came. */
    if (statistics->ratio > 0)
        set_ratios(statistics, host, assignment);
}

void
statistics_unassigned(struct statistics *statistics)
{
    for (size_t i = 0; i < statistics->topic_count; i++)
        millrace_metric_drop(statistics->topics[i].gauge);
    free(statistics->topics);
    statistics->topics = NULL;
    statistics->topic_count = 0;
}

void
statistics_release(struct statistics *statistics)
{
    statistics_unassigned(statistics);
    json_decref(statistics->connections);
    *statistics = (struct statistics){0};
}
