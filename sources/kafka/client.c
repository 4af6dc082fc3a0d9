/* Configuring librdkafka: our defaults, then the user's properties, then what delivery rests on.
 * SPDX-License-Identifier: Apache-2.0 */
#include "client.h"

#include "oidc.h"
#include "security.h"

#include <millrace/buffer.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>

static const struct millrace_pair common_defaults[] = {
    {"client.id", "millrace"},
    {"socket.keepalive.enable", "true"},
    {"socket.nagle.disable", "true"},
    {"reconnect.backoff.max.ms", "2000"},
    /* So that a topic or partition that appears is noticed soon. */
    {"topic.metadata.refresh.interval.ms", "10000"},
};

static const struct millrace_pair consumer_defaults[] = {
    {"isolation.level", "read_committed"},
    {"check.crcs", "true"},
    /* Also how long a batch that the throttle has turned away waits. */
    {"fetch.error.backoff.ms", "100"},
    /* Other requests to a broker wait behind its fetch. */
    {"fetch.wait.max.ms", "100"},
};

static const struct millrace_pair consumer_pins[] = {
    {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"},
    {"enable.partition.eof", "true"},
};

static const struct millrace_pair producer_defaults[] = {
    {"allow.auto.create.topics", "false"}, /* as it is for consumers */
    /* A message that the source took only compressed must fit again. */
    {"compression.type", "zstd"},
    {"message.timeout.ms", "30000"},
};

static const struct millrace_pair producer_pins[] = {
    {"acks", "all"},
    {"enable.idempotence", "true"},
    /* Idempotence needs these, whatever was set with the consumers in mind. */
    {"max.in.flight", "5"},
    {"retries", "2147483647"},
    /* The topic's own limit decides what is too large. */
    {"message.max.bytes", "1000000000"},
};

static void
on_token_due(rd_kafka_t *handle, const char *config, void *opaque)
{
    const struct client *const client = opaque;

    (void)config;
    oidc_refresh(client->oidc, handle);
}

/* Called on librdkafka's own threads. */
static void
on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text)
{
    const struct client *const client = rd_kafka_opaque(handle);
    /* Failed connections, commits and offsets reach the core, which limits their rate. Every
     * role is given every property, so some are bound to be unused. */
    const bool said_elsewhere =
        strcmp(facility, "FAIL") == 0 || strcmp(facility, "COMMITFAIL") == 0 ||
        strcmp(facility, "OFFSET") == 0 || strcmp(facility, "CONFWARN") == 0;

    millrace_log(client->host,
                 level <= LOG_WARNING && !said_elsewhere ? MILLRACE_WARNING : MILLRACE_DEBUG,
                 "librdkafka: %s", text);
}

static bool
set(rd_kafka_conf_t *conf, const char *key, const char *value)
{
    return rd_kafka_conf_set(conf, key, value, NULL, 0) == RD_KAFKA_CONF_OK;
}

static bool
set_all(rd_kafka_conf_t *conf, const struct millrace_pair *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!set(conf, pairs[i].key, pairs[i].value))
            return false;
    }
    return true;
}

MILLRACE_PRINTF(3, 4)
static bool
set_formatted(rd_kafka_conf_t *conf, const char *key, const char *format, ...)
{
    struct millrace_buffer value = {0};
    va_list arguments;

    va_start(arguments, format);
    const bool done =
        millrace_buffer_vprintf(&value, format, arguments) && set(conf, key, value.data);
    va_end(arguments);
    millrace_buffer_release(&value);
    return done;
}

static bool
set_brokers(rd_kafka_conf_t *conf, struct millrace_list brokers)
{
    struct millrace_buffer joined = {0};
    bool done = true;

    for (size_t i = 0; done && i < brokers.count; i++)
        done = millrace_buffer_printf(&joined, "%s%s", i == 0 ? "" : ",", brokers.items[i]);
    done = done && set(conf, "bootstrap.servers", joined.data);
    millrace_buffer_release(&joined);
    return done;
}

static bool
set_throttle(rd_kafka_conf_t *conf, struct client *client, enum role role)
{
    const struct millrace_pairs properties = client->settings->properties;
    const char *const wish = millrace_pairs_find(properties, "fetch.max.bytes");

    for (size_t i = 0; i < properties.count; i++) {
        if (throttle_owns(properties.items[i].key))
            millrace_log_once(client->host, MILLRACE_INFO,
                              "%s is ignored: fetches are sized to fit `memory` and the topics",
                              properties.items[i].key);
    }
    return throttle_configure(&client->throttle, conf, client->host, role != ROLE_MEMBER,
                              wish == NULL ? 0 : strtoul(wish, NULL, 0));
}

/* librdkafka refuses a `key` below `floor`, so our default yields to the user's floor. */
static bool
raise_default(rd_kafka_conf_t *conf, struct millrace_pairs properties, const char *key,
              const char *floor)
{
    const char *const least = millrace_pairs_find(properties, floor);
    char value[CLIENT_REASON_SIZE];
    size_t size = sizeof value;

    if (least == NULL || rd_kafka_conf_get(conf, key, value, &size) != RD_KAFKA_CONF_OK)
        return true;
    return strtol(value, NULL, 0) >= strtol(least, NULL, 0) || set(conf, key, least);
}

static bool
set_properties(rd_kafka_conf_t *conf, const struct client *client, enum role role)
{
    const struct millrace_pairs properties = client->settings->properties;
    bool done = raise_default(conf, properties, "reconnect.backoff.max.ms", "reconnect.backoff.ms");

    for (size_t i = 0; done && i < properties.count; i++) {
        const struct millrace_pair *const property = &properties.items[i];

        if (oidc_serves(properties, property->key))
            continue;
        if (strcmp(property->key, "group.instance.id") != 0)
            done = set(conf, property->key, property->value);
        else if (role == ROLE_MEMBER)
            done = set_formatted(conf, property->key, "%s-%" PRIu32, property->value,
                                 client->host->worker);
    }
    return done;
}

static bool
set_consumer(rd_kafka_conf_t *conf, struct client *client, enum role role)
{
    const struct settings *const settings = client->settings;
    const bool named = settings->group != NULL
                           ? set(conf, "group.id", settings->group)
                           : set_formatted(conf, "group.id", "millrace-%s", client->host->pipeline);

    return named && set_all(conf, consumer_defaults, MILLRACE_COUNT(consumer_defaults)) &&
           set_properties(conf, client, role) && set_throttle(conf, client, role) &&
           (!client->host->read_only || set(conf, "allow.auto.create.topics", "false")) &&
           /* The member must never jump to the end, and a replay must not jump at all. */
           set(conf, "auto.offset.reset", role == ROLE_MEMBER ? "earliest" : "error") &&
           set_all(conf, consumer_pins, MILLRACE_COUNT(consumer_pins));
}

static bool
set_producer(rd_kafka_conf_t *conf, const struct client *client)
{
    (void)set_all(conf, producer_defaults, MILLRACE_COUNT(producer_defaults));
    return set_properties(conf, client, ROLE_PRODUCER) &&
           set_all(conf, producer_pins, MILLRACE_COUNT(producer_pins));
}

rd_kafka_conf_t *
client_configure(struct client *client, enum role role, struct millrace_error *error)
{
    rd_kafka_conf_t *const conf = rd_kafka_conf_new();

    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, client_on_error);
    if (set_brokers(conf, client->settings->brokers) &&
        set_all(conf, common_defaults, MILLRACE_COUNT(common_defaults)) &&
        (role == ROLE_PRODUCER ? set_producer(conf, client) : set_consumer(conf, client, role)))
        return conf;
    rd_kafka_conf_destroy(conf);
    (void)millrace_fail(error, MILLRACE_FAILED,
                        "cannot configure librdkafka %s; use 2.0.2 or later",
                        rd_kafka_version_str());
    return NULL;
}

/* Tokens are fetched on a thread of librdkafka's, since a client may go unpolled for long. */
static enum millrace_status
create_handle(struct client *client, rd_kafka_conf_t *conf, struct millrace_error *error)
{
    char reason[CLIENT_REASON_SIZE];

    if (client->oidc != NULL) {
        rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, on_token_due);
        rd_kafka_conf_enable_sasl_queue(conf, 1);
    }
    client->handle =
        rd_kafka_new(client->role == ROLE_PRODUCER ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, conf,
                     reason, sizeof reason);
    if (client->handle == NULL) {
        /* If it got as far as the throttle's interceptors, librdkafka has freed them and left
         * `conf` pointing at them. Its few kilobytes then have to be given up. */
        if (client->throttle.handle == NULL)
            rd_kafka_conf_destroy(conf);
        client->throttle.handle = NULL;
        /* The member has started with the same properties, so a file is being replaced. */
        return millrace_fail(error,
                             client->role == ROLE_MEMBER ? MILLRACE_FAILED : MILLRACE_BLOCKED,
                             "cannot start a Kafka client: %s; check the source's properties, and "
                             "the files and passwords that they give",
                             reason);
    }

    rd_kafka_error_t *const refusal =
        client->oidc != NULL ? rd_kafka_sasl_background_callbacks_enable(client->handle) : NULL;
    if (refusal == NULL)
        return MILLRACE_OK;
    (void)millrace_fail(error, MILLRACE_FAILED, "cannot fetch tokens for Kafka: %s",
                        rd_kafka_error_string(refusal));
    rd_kafka_error_destroy(refusal);
    return MILLRACE_FAILED;
}

enum millrace_status
client_open(struct client *client, enum role role, rd_kafka_conf_t *conf,
            struct millrace_error *error)
{
    const struct millrace_pairs properties = client->settings->properties;

    client->role = role;
    client->proven = role != ROLE_MEMBER;
    client->trouble = MILLRACE_OK;
    client->trouble_is_new = false;
    security_warn(properties, client->host);

    enum millrace_status status =
        oidc_wanted(properties) ? oidc_new(properties, &client->oidc, error) : MILLRACE_OK;
    if (status == MILLRACE_OK)
        status = create_handle(client, conf, error);
    else
        rd_kafka_conf_destroy(conf);
    if (status != MILLRACE_OK) {
        client_close(client);
        return status;
    }
    if (role != ROLE_PRODUCER)
        (void)rd_kafka_poll_set_consumer(client->handle);
    return MILLRACE_OK;
}

void
client_close(struct client *client)
{
    oidc_cancel(client->oidc);
    if (client->handle != NULL)
        rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    client->handle = NULL;
    oidc_free(client->oidc);
    client->oidc = NULL;
}

bool
client_property(const struct client *client, const char *key, char value[static CLIENT_REASON_SIZE])
{
    size_t size = CLIENT_REASON_SIZE;

    value[0] = '\0';
    return rd_kafka_conf_get(rd_kafka_conf(client->handle), key, value, &size) == RD_KAFKA_CONF_OK;
}
