/* Judging the options, offline.
 * SPDX-License-Identifier: Apache-2.0 */
#include "settings.h"

#include "client.h"
#include "oidc.h"
#include "security.h"

#include <millrace/pattern.h>

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define LONGEST_TOPIC 249
#define MOST_PROPERTIES 512

/* A property that is ours to set. */
struct reserved {
    const char *key;
    const char *harmless; /* the one value that is accepted, if any */
    const char *remedy;
};

static const struct reserved reserved_properties[] = {
    {"bootstrap.servers", NULL, "use `brokers`"},
    {"metadata.broker.list", NULL, "use `brokers`"},
    {"group.id", NULL, "use `group`"},
    {"enable.auto.commit", "false", "it would commit records that are not stored yet; remove it"},
    {"auto.commit.enable", "false", "it would commit records that are not stored yet; remove it"},
    {"enable.auto.offset.store", "false", "millrace keeps track of offsets itself; remove it"},
    {"offset.store.method", "broker", "offsets must be kept by the brokers; remove it"},
    {"enable.partition.eof", "true", "millrace needs to see where partitions end; remove it"},
    {"group.protocol", "classic", "commits must be fenced by group generation; remove it"},
    {"transactional.id", NULL, "dead letters are not written in transactions; remove it"},
    {"acks", "all", "a dead letter must be safe before its offset moves; remove it"},
    {"request.required.acks", "all",
     "a dead letter must be safe before its offset moves; remove it"},
    {"delivery.report.only.error", "false", "millrace needs each acknowledgement; remove it"},
};

static bool
is_one_of(const char *word, const char *first, const char *second, const char *third)
{
    return strcasecmp(word, first) == 0 || strcasecmp(word, second) == 0 ||
           strcasecmp(word, third) == 0;
}

static const char *
offset_reset(const struct settings *settings)
{
    const char *value = millrace_pairs_find(settings->properties, "auto.offset.reset");

    if (value == NULL)
        value = millrace_pairs_find(settings->properties, "topic.auto.offset.reset");
    return value == NULL ? "earliest" : value;
}

bool
settings_start_at_end(const struct settings *settings)
{
    return is_one_of(offset_reset(settings), "latest", "largest", "end");
}

static enum millrace_status
check_reserved(const struct millrace_pair *property, struct millrace_error *error)
{
    /* librdkafka takes a topic's properties with this prefix too. */
    const char *key = property->key;
    if (strncmp(key, "topic.", strlen("topic.")) == 0)
        key += strlen("topic.");

    const bool every_replica = strstr(key, "acks") != NULL && strcmp(property->value, "-1") == 0;
    for (size_t i = 0; i < MILLRACE_COUNT(reserved_properties) && !every_replica; i++) {
        const struct reserved *const reserved = &reserved_properties[i];

        if (strcmp(key, reserved->key) == 0 &&
            (reserved->harmless == NULL || strcasecmp(property->value, reserved->harmless) != 0))
            return millrace_fail_option(error, "properties", "%s cannot be set like this: %s",
                                        property->key, reserved->remedy);
    }
    if (strcmp(key, "partition.assignment.strategy") == 0 &&
        strcasestr(property->value, "cooperative") != NULL)
        return millrace_fail_option(error, "properties",
                                    "%s cannot be cooperative, since commits fail during such a "
                                    "rebalance; write range or roundrobin, and set "
                                    "group.instance.id to make restarts cheap",
                                    key);
    return MILLRACE_OK;
}

static enum millrace_status
refuse_unknown(rd_kafka_conf_t *conf, const char *key, struct millrace_error *error)
{
    /* librdkafka lists only the global properties that have a value. */
    static const char *const unlisted[] = {
        "auto.offset.reset", "group.instance.id", "sasl.mechanism",           "sasl.password",
        "sasl.username",     "ssl.ca.location",   "ssl.certificate.location", "ssl.key.location",
    };
    const char *names[MOST_PROPERTIES];
    size_t known = MILLRACE_COUNT(unlisted);
    size_t count = 0;
    const char **const dump = rd_kafka_conf_dump(conf, &count);

    memcpy(names, unlisted, sizeof unlisted);
    for (size_t i = 0; i < count && known < MOST_PROPERTIES; i += 2)
        names[known++] = dump[i]; /* each is followed by its value */

    const char *const nearest = millrace_text_nearest(key, names, known);
    if (nearest == NULL)
        (void)millrace_fail_option(error, "properties",
                                   "librdkafka %s has no property \"%s\"; see its CONFIGURATION.md",
                                   rd_kafka_version_str(), key);
    else
        (void)millrace_fail_option(error, "properties",
                                   "librdkafka has no property \"%s\"; did you mean \"%s\"?", key,
                                   nearest);
    rd_kafka_conf_dump_free(dump, count);
    return MILLRACE_INVALID;
}

static enum millrace_status
check_property(rd_kafka_conf_t *conf, const struct millrace_pair *property,
               struct millrace_error *error)
{
    const size_t name_length = strcspn(property->key, ": \t");
    char reason[CLIENT_REASON_SIZE];

    /* What follows is meant as the value, and may be a password that holds an equals sign. */
    if (property->key[name_length] != '\0')
        return millrace_fail_option(error, "properties",
                                    "\"%.*s\" is not followed by \"=\"; write \"key=value\"",
                                    (int)name_length, property->key);

    const rd_kafka_conf_res_t result =
        rd_kafka_conf_set(conf, property->key, property->value, reason, sizeof reason);
    if (result == RD_KAFKA_CONF_UNKNOWN)
        return refuse_unknown(conf, property->key, error);
    if (result == RD_KAFKA_CONF_OK)
        return check_reserved(property, error);

    if (strstr(property->key, "oauthbearer") != NULL &&
        strstr(reason, "not supported in this build") != NULL)
        return millrace_fail_option(error, "properties",
                                    "%s does nothing by itself; set sasl.oauthbearer.method=oidc",
                                    property->key);

    /* librdkafka's reason may repeat the value. */
    const bool secret =
        strstr(property->key, "password") != NULL || strstr(property->key, "secret") != NULL ||
        strstr(property->key, "config") != NULL || strstr(property->key, "pem") != NULL;
    return millrace_fail_option(error, "properties",
                                "%s is refused: %s; see librdkafka's CONFIGURATION.md",
                                property->key, secret ? "this build cannot use it" : reason);
}

static enum millrace_status
check_properties(const struct settings *settings, struct millrace_error *error)
{
    rd_kafka_conf_t *const conf = rd_kafka_conf_new();
    enum millrace_status status = MILLRACE_OK;

    for (size_t i = 0; status == MILLRACE_OK && i < settings->properties.count; i++) {
        if (!oidc_serves(settings->properties, settings->properties.items[i].key))
            status = check_property(conf, &settings->properties.items[i], error);
    }
    rd_kafka_conf_destroy(conf);
    if (status == MILLRACE_OK)
        status = security_check(settings->properties, error);

    if (status == MILLRACE_OK && !settings_start_at_end(settings) &&
        !is_one_of(offset_reset(settings), "earliest", "smallest", "beginning"))
        return millrace_fail_option(error, "properties",
                                    "auto.offset.reset only says where a new group begins; write "
                                    "earliest or latest");
    return status;
}

struct settings
settings_for_dead_letters(const struct settings *settings)
{
    struct settings own = *settings;

    if (own.dead_letter_properties.count > 0)
        own.properties = own.dead_letter_properties;
    return own;
}

/* The files are only read when a client starts, since they may be replaced until then. */
static enum millrace_status
leave_out_files(rd_kafka_conf_t *conf, struct millrace_pairs properties,
                struct millrace_error *error)
{
    for (size_t i = 0; i < properties.count; i++) {
        const struct millrace_pair *const property = &properties.items[i];

        if (fnmatch("ssl.*.location", property->key, 0) != 0)
            continue;
        if (access(property->value, R_OK) != 0 && strcmp(property->value, "probe") != 0)
            return millrace_fail_option(
                error, "properties",
                "the file of %s cannot be read: %s; check its path and permissions", property->key,
                strerror(errno));
        (void)rd_kafka_conf_set(conf, property->key, NULL, NULL, 0);
    }
    return MILLRACE_OK;
}

/* Only in making a client does librdkafka hold properties against each other. One with no brokers
 * contacts nothing. */
static enum millrace_status
try_client(const struct settings *settings, const struct millrace_host *host, enum role role,
           struct millrace_error *error)
{
    struct client client = {.settings = settings, .host = host};
    rd_kafka_conf_t *const conf = client_configure(&client, role, error);
    char reason[CLIENT_REASON_SIZE];

    if (conf == NULL)
        return MILLRACE_FAILED;
    (void)rd_kafka_conf_set(conf, "bootstrap.servers", NULL, NULL, 0);
    (void)rd_kafka_conf_set(conf, "sasl.kerberos.min.time.before.relogin", "0", NULL,
                            0); /* no kinit */
    rd_kafka_conf_set_log_cb(conf, NULL);

    const enum millrace_status status = leave_out_files(conf, settings->properties, error);
    rd_kafka_t *const handle =
        status == MILLRACE_OK
            ? rd_kafka_new(role == ROLE_PRODUCER ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, conf,
                           reason, sizeof reason)
            : NULL;
    if (handle != NULL) {
        rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
        return MILLRACE_OK;
    }
    if (client.throttle.handle == NULL) /* see create_handle() in client.c */
        rd_kafka_conf_destroy(conf);
    return status != MILLRACE_OK
               ? status
               : millrace_fail_option(
                     error, "properties",
                     "librdkafka refuses the properties: %s; see its CONFIGURATION.md", reason);
}

static enum millrace_status
check_clients(const struct settings *settings, const struct millrace_host *host,
              struct millrace_error *error)
{
    const struct settings producer = settings_for_dead_letters(settings);
    const bool has_own = settings->dead_letter_properties.count > 0;
    enum millrace_status status = check_properties(settings, error);

    if (status == MILLRACE_OK && settings->properties.count > 0)
        status = try_client(settings, host, ROLE_MEMBER, error);
    if (status != MILLRACE_OK || host->dead_letter_topic == NULL || producer.properties.count == 0)
        return status;
    status = check_properties(&producer, error);
    if (status == MILLRACE_OK)
        status = try_client(&producer, host, ROLE_PRODUCER, error);
    return status == MILLRACE_OK || !has_own
               ? status
               : millrace_fail_option(error, "dead_letter_properties", "%s", error->message);
}

static enum millrace_status
check_topic_name(const char *name, const char *key, struct millrace_error *error)
{
    static const char legal[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    const size_t length = strlen(name);

    if (length > 0 && length <= LONGEST_TOPIC && strspn(name, legal) == length &&
        strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
        return MILLRACE_OK;
    return millrace_fail_option(error, key,
                                "\"%s\" cannot be a topic; a name has up to %d letters, digits, "
                                "dots, dashes and underscores. Write several as [\"a\", \"b\"], "
                                "and a pattern as topics_regex",
                                name, LONGEST_TOPIC);
}

static enum millrace_status
check_topics(const struct settings *settings, const struct millrace_host *host,
             struct millrace_error *error)
{
    const char *const dead_letters = host->dead_letter_topic;
    enum millrace_status status = MILLRACE_OK;

    if ((settings->topics.count == 0) == (settings->topics_regex == NULL))
        return millrace_fail_option(error,
                                    settings->topics_regex == NULL ? "topics" : "topics_regex",
                                    "the kafka source needs exactly one of topics and "
                                    "topics_regex; write, say, topics = [\"orders\"]");
    if (dead_letters != NULL)
        status = check_topic_name(dead_letters, "dead_letter_topic", error);
    for (size_t i = 0; status == MILLRACE_OK && i < settings->topics.count; i++) {
        const char *const topic = settings->topics.items[i];

        if (dead_letters != NULL && strcmp(topic, dead_letters) == 0)
            return millrace_fail_option(error, "topics",
                                        "%s is this pipeline's dead-letter topic, so its bad "
                                        "records would go round for ever; name another",
                                        topic);
        status = check_topic_name(topic, "topics", error);
    }
    if (status == MILLRACE_OK && settings->topics_regex != NULL)
        status = millrace_pattern_compile(settings->topics_regex, "topics_regex", NULL, error);
    return status;
}

enum millrace_status
settings_check(const struct settings *settings, const struct millrace_host *host,
               struct millrace_error *error)
{
    bool has_brokers = settings->brokers.count > 0;

    for (size_t i = 0; i < settings->brokers.count; i++) {
        /* librdkafka would take it for a host's name, and log it. */
        if (strchr(settings->brokers.items[i], '@') != NULL)
            return millrace_fail_option(error, "brokers",
                                        "a broker's address cannot hold a login; write HOST:PORT, "
                                        "and set the properties sasl.username and sasl.password");
        has_brokers = has_brokers && settings->brokers.items[i][0] != '\0';
    }
    if (!has_brokers)
        return millrace_fail_option(error, "brokers",
                                    "a broker's address is empty; write HOST:PORT");
    if (settings->group != NULL && settings->group[0] == '\0')
        return millrace_fail_option(error, "group",
                                    "the group is empty; name one, or leave it out");

    const enum millrace_status status = check_topics(settings, host, error);
    return status == MILLRACE_OK ? check_clients(settings, host, error) : status;
}
