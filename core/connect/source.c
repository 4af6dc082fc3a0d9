/* The kafka source: brokers, topics, group, and the properties of its clients.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/client.h"
#include "connect/keys.h"

#include <inttypes.h>
#include <stdlib.h>

/* Other requests to a broker wait behind its fetch. */
#define LONGEST_FETCH_WAIT_MS 500
#define USUAL_SESSION_MS 45000
#define USUAL_BACKOFF_MS 100
#define HOUR_MS 3600000
#define DAY_MS 86400000

/* librdkafka's range, where Java's is wider. */
static const struct range {
    const char *name;
    int64_t least;
    int64_t most;
} ranges[] = {
    {"connections.max.idle.ms", 0, INT32_MAX}, /* Java's -1 and librdkafka's 0 mean never */
    {"heartbeat.interval.ms", 1, HOUR_MS},     {"metadata.max.age.ms", 1, DAY_MS},
    {"reconnect.backoff.max.ms", 0, HOUR_MS},  {"reconnect.backoff.ms", 0, HOUR_MS},
    {"session.timeout.ms", 1, HOUR_MS},
};

static void
add_number(struct translation *translation, struct node *properties, const char *name,
           const struct setting *cause, int64_t number)
{
    struct draft *const draft = translation->draft;

    put_pair(translation, properties, name,
             draft_word(draft, cause, draft_printf(draft, "%" PRId64, number)));
}

static void
add_timing(struct translation *translation, struct client client, struct node *properties)
{
    struct loading *const loading = translation->loading;
    const struct setting *const wait = client_take(client, "fetch.max.wait.ms");
    const struct setting *const interval = client_take(client, "max.poll.interval.ms");

    if (wait != NULL) {
        const int64_t wait_ms = setting_number(loading, wait, 0, INT32_MAX, 0);

        if (wait_ms > LONGEST_FETCH_WAIT_MS)
            remark(MILLRACE_INFO, wait, "is taken as %d, since commits wait behind a fetch",
                   LONGEST_FETCH_WAIT_MS);
        add_number(translation, properties, "fetch.wait.max.ms", wait,
                   wait_ms < LONGEST_FETCH_WAIT_MS ? wait_ms : LONGEST_FETCH_WAIT_MS);
    }

    /* Java takes any pair of these, and librdkafka does not. */
    const int64_t usual_interval_ms = 300000;
    const int64_t session_ms = setting_number(loading, client_take(client, "session.timeout.ms"), 1,
                                              INT32_MAX, USUAL_SESSION_MS);
    const int64_t interval_ms = setting_number(loading, interval, 1, INT32_MAX, usual_interval_ms);
    const int64_t longer_ms = interval_ms < session_ms ? session_ms : interval_ms;
    if (interval != NULL || longer_ms != interval_ms)
        add_number(translation, properties, "max.poll.interval.ms", interval,
                   longer_ms < DAY_MS ? longer_ms : DAY_MS);
}

static void
add_assignors(struct translation *translation, const struct setting *setting,
              struct node *properties)
{
    struct millrace_text rest = setting_text(setting);
    const char *strategies = "";

    for (struct millrace_text item; next_item(&rest, ',', &item);) {
        const bool round_robin =
            is_class(item, "org.apache.kafka.clients.consumer.RoundRobinAssignor");
        const char *const name = round_robin ? "roundrobin" : "range";

        if (!round_robin && !is_class(item, "org.apache.kafka.clients.consumer.RangeAssignor"))
            remark(
                MILLRACE_INFO, setting,
                "has an assignor that becomes range, which is eager, since commits fail during a "
                "cooperative rebalance; group.instance.id makes restarts cheap");
        if (strstr(strategies, name) == NULL)
            strategies = draft_printf(translation->draft, "%s%s%s", strategies,
                                      strategies[0] != '\0' ? "," : "", name);
    }
    if (strategies[0] != '\0')
        put_pair(translation, properties, "partition.assignment.strategy",
                 draft_word(translation->draft, setting, strategies));
}

static void
fit_ranges(struct translation *translation, struct client client, struct node *properties)
{
    for (const struct range *range = ranges; range < ranges + MILLRACE_COUNT(ranges); range++) {
        const struct setting *const setting = client_take(client, range->name);

        if (setting == NULL || setting->unresolved)
            continue;

        const int64_t number =
            setting_number(translation->loading, setting, -1, INT64_MAX, range->least);
        if (number >= range->least && number <= range->most)
            continue;

        const int64_t nearest = number < range->least ? range->least : range->most;
        remark(MILLRACE_INFO, setting, "is taken as %" PRId64 ", the nearest in librdkafka",
               nearest);
        add_number(translation, properties, range->name, setting, nearest);
    }
}

/* Java lets the longest backoff cut the first one short, and librdkafka refuses such a pair. */
static void
fit_backoff(struct translation *translation, struct client client, struct node *properties)
{
    const struct setting *const first = client_take(client, "reconnect.backoff.ms");
    const struct setting *const longest = client_take(client, "reconnect.backoff.max.ms");

    if (longest == NULL || longest->unresolved || (first != NULL && first->unresolved))
        return;

    const int64_t longest_ms = strtoll(longest->value, NULL, 10);
    const int64_t first_ms = first != NULL ? strtoll(first->value, NULL, 10) : USUAL_BACKOFF_MS;
    if (longest_ms >= 0 && longest_ms < first_ms && longest_ms < HOUR_MS)
        add_number(translation, properties, "reconnect.backoff.ms", longest, longest_ms);
}

static void
fit_offset_reset(struct translation *translation, struct client client, struct node *properties)
{
    const struct setting *const reset = client_take(client, "auto.offset.reset");

    if (!setting_is(reset, "none"))
        return;
    remark(MILLRACE_WARNING, reset,
           "is taken as earliest: a partition without an offset is read from its start, and "
           "offsets that Kafka has deleted are logged and counted");
    put_pair(translation, properties, "auto.offset.reset",
             draft_word(translation->draft, reset, "earliest"));
}

/* Adds the settings that only change their names, and the security. */
static void
add_common(struct translation *translation, struct client client, struct node *properties)
{
    for (size_t i = 0; i < client.count; i++) {
        const struct connect_key *const key = key_find(client_keys, client.items[i].name);

        if (key != NULL && key->native != NULL && client_take(client, key->name) != NULL)
            put_pair(translation, properties, key->native,
                     draft_value(translation->draft, client.items[i].setting));
    }
    fit_ranges(translation, client, properties);
    fit_backoff(translation, client, properties);
    fit_offset_reset(translation, client, properties);
    client_add_security(translation, client, properties);
}

static void
account_for_the_rest(struct translation *translation, struct client client)
{
    for (size_t i = 0; i < client.count; i++) {
        struct setting *const setting = client.items[i].setting;

        if (!setting->used)
            key_account_for(translation->loading, client_keys, setting, client.items[i].name);
        setting->used = true;
    }
}

/* millrace.kafka.NAME is a property by librdkafka's own name. That can load a library, so a posted
 * one is left to be refused. */
static void
add_native_properties(struct translation *translation, struct node *properties)
{
    for (size_t i = 0; i < translation->connector.count; i++) {
        struct setting *const setting = &translation->connector.items[i];
        const char *const name = after_prefix(setting->key, "millrace.kafka.");

        if (name != NULL && !setting->posted) {
            setting->used = true;
            put_pair(translation, properties, name, draft_value(translation->draft, setting));
        }
    }
}

static void
translate_producer(struct translation *translation, struct client consumer, struct node *source)
{
    const struct client producer = client_for_producer(translation, consumer);
    const struct setting *const replicas =
        take(translation, "errors.deadletterqueue.topic.replication.factor");
    bool differs = false;

    if (setting_number(translation->loading, replicas, -1, INT16_MAX, -1) > 0)
        draft_pass(translation->draft, source, "dead_letter_replicas", replicas);
    for (size_t i = 0; i < producer.count; i++) {
        const struct client_setting item = producer.items[i];
        const struct connect_key *const key = key_find(client_keys, item.name);
        const struct setting *const shared = client_find(consumer, item.name);

        if (shared != NULL && millrace_text_equal(setting_text(shared), setting_text(item.setting)))
            item.setting->used = true;
        else if (key != NULL && key->treatment == CONNECT_WORKS)
            differs = true;
    }
    if (differs) {
        struct node properties = draft_list(translation->draft);

        add_common(translation, producer, &properties);
        add_native_properties(translation, &properties);
        draft_set(translation->draft, source, "dead_letter_properties", properties);
    }
    account_for_the_rest(translation, producer);
}

static void
translate_brokers(struct translation *translation, struct client consumer, struct node *source)
{
    const struct setting *brokers = client_take(consumer, "bootstrap.servers");

    /* With a worker, this would be a way around its policy and the guard of its credentials. */
    if (brokers == NULL && translation->worker->path == NULL)
        brokers = take(translation, "kafka.endpoint");
    if (brokers == NULL) {
        const struct setting assumed = {.key = "bootstrap.servers",
                                        .place = translation->draft->place};

        remark(MILLRACE_WARNING, &assumed,
               "is not set, so localhost:9092 is assumed; give the worker's file with --worker");
        put(translation, source, "brokers", NULL, "localhost:9092");
    } else if (brokers->span_count > 0) {
        draft_pass(translation->draft, source, "brokers", brokers);
    } else {
        draft_set(translation->draft, source, "brokers", draft_items(translation->draft, brokers));
    }
}

static void
translate_subscription(struct translation *translation, struct client consumer, struct node *source)
{
    struct draft *const draft = translation->draft;
    const struct setting *const topics = take(translation, "topics");
    const struct setting *const pattern = take(translation, "topics.regex");
    const struct setting *const group = client_take(consumer, "group.id");
    const struct node *const name = node_find(&translation->pipeline, "name");

    if ((topics == NULL) == (pattern == NULL))
        complain(translation->loading,
                 pattern != NULL ? pattern->place : (struct place){draft->place.path, 0, "topics"},
                 "a connector needs exactly one of topics and topics.regex; write, say, "
                 "topics=orders");
    draft_set(draft, source, "topics", draft_items(draft, topics));
    draft_pass(draft, source, "topics_regex", pattern);
    if (group != NULL)
        draft_pass(draft, source, "group", group);
    else if (name != NULL)
        draft_set(draft, source, "group",
                  draft_join(draft, draft_word(draft, NULL, "connect"), "-", *name));
}

void
translate_source(struct translation *translation)
{
    struct draft *const draft = translation->draft;
    const struct client consumer = client_for_consumer(translation);
    struct node source = draft_group(draft);
    struct node properties = draft_list(draft);

    put(translation, &source, "plugin", NULL, "kafka");
    translate_brokers(translation, consumer, &source);
    translate_subscription(translation, consumer, &source);
    put_pair(translation, &properties, "isolation.level",
             draft_word(draft, NULL, "read_uncommitted"));
    add_common(translation, consumer, &properties);
    add_timing(translation, consumer, &properties);
    add_assignors(translation, client_take(consumer, "partition.assignment.strategy"), &properties);
    add_native_properties(translation, &properties);
    draft_set(draft, &source, "properties", properties);
    account_for_the_rest(translation, consumer);
    translation->consumer_login = client_take(consumer, "sasl.jaas.config");
    if (translation->has_dead_letters)
        translate_producer(translation, consumer, &source);
    draft_set(draft, &translation->pipeline, "source", source);
}
