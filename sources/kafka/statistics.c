/* Reading librdkafka's reports. Nearly all of one is about partitions, some 600 bytes for each, so
 * they are asked for seldom and only their brokers are parsed.
 * SPDX-License-Identifier: Apache-2.0 */
#include "statistics.h"

#include <millrace/metric.h>

#define INTERVAL_PROPERTY "statistics.interval.ms"
#define DEFAULT_INTERVAL_MS "10000"
/* The totals come last, within this many bytes. */
#define TOTALS_SIZE 256
#define RECEIVED_KEY "rxbytes"
#define RESPONSES_KEY "rx"
/* About what a reply to a fetch takes even when it has no messages. */
#define FRAMING_OF_REPLY 64
#define FRAMING_OF_PARTITION 42
#define LEAST_BYTES_OVER_FRAMING 10

/* Received in one interval. */
struct traffic {
    int64_t bytes;
    int64_t responses;
};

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
    {RESPONSES_KEY, "millrace_kafka_responses_total", "Responses received from a broker."},
    {"req_timeouts", "millrace_kafka_request_timeouts_total",
     "Requests that a broker did not answer in time."},
    {"txbytes", "millrace_kafka_sent_bytes_total", "Bytes sent to a broker."},
    {RECEIVED_KEY, "millrace_kafka_received_bytes_total",
     "Bytes received from a broker, still compressed."},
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

static struct traffic
count_connections(const struct millrace_host *host, json_t *now, const json_t *before)
{
    struct traffic traffic = {0};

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
        traffic.bytes += growth(counts, earlier, RECEIVED_KEY);
        traffic.responses += growth(counts, earlier, RESPONSES_KEY);
    }
    return traffic;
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

/* Zero unless the replies' own bytes, which say nothing of the messages, were a small part. */
static double
ratio_on_the_wire(struct traffic traffic, int64_t unpacked, const struct assignment *assignment)
{
    const int64_t framing =
        traffic.responses * (FRAMING_OF_REPLY + FRAMING_OF_PARTITION * (int64_t)assignment->count);

    if (unpacked <= 0 || traffic.bytes <= framing * LEAST_BYTES_OVER_FRAMING)
        return 0;
    return (double)unpacked / (double)traffic.bytes;
}

void
statistics_take(struct statistics *statistics, const struct millrace_host *host,
                const struct assignment *assignment, struct millrace_text report)
{
    json_t *const connections = read_connections(report);

    if (connections == NULL)
        return;

    const struct traffic traffic = count_connections(host, connections, statistics->connections);
    const int64_t unpacked = read_unpacked_bytes(report) - statistics->unpacked_bytes;
    json_decref(statistics->connections);
    statistics->connections = connections;
    statistics->unpacked_bytes += unpacked;
    ratios_publish(&statistics->ratios, host, assignment,
                   ratio_on_the_wire(traffic, unpacked, assignment));
}

void
statistics_release(struct statistics *statistics)
{
    ratios_release(&statistics->ratios);
    json_decref(statistics->connections);
    *statistics = (struct statistics){0};
}
