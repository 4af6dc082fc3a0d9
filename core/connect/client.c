/* Layering a client's settings, under the worker's policy and without giving its secrets away.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/client.h"

static struct client_setting *
find(struct client client, const char *name)
{
    for (size_t i = 0; i < client.count; i++) {
        if (strcmp(client.items[i].name, name) == 0)
            return &client.items[i];
    }
    return NULL;
}

struct setting *
client_find(struct client client, const char *name)
{
    const struct client_setting *const found = find(client, name);

    return found != NULL ? found->setting : NULL;
}

struct setting *
client_take(struct client client, const char *name)
{
    struct setting *const setting = client_find(client, name);

    if (setting != NULL)
        setting->used = true;
    return setting_text(setting).length > 0 ? setting : NULL;
}

/* Whether it decides where a login goes, or what the login is. */
static bool
is_security(const char *name)
{
    return strcmp(name, "bootstrap.servers") == 0 || strcmp(name, "security.protocol") == 0 ||
           after_prefix(name, "sasl.") != NULL || after_prefix(name, "ssl.") != NULL;
}

static bool
is_credential(const char *name)
{
    return strcmp(name, "sasl.jaas.config") == 0 || strstr(name, "client.credentials.") != NULL ||
           after_prefix(name, "ssl.key") != NULL;
}

static bool
policy_allows(struct translation *translation, const char *name)
{
    const struct settings worker = translation->inherited;
    const struct setting *const policy =
        settings_take(worker, "connector.client.config.override.", "policy");
    const char *const class = draft_copy(translation->draft, setting_text(policy));
    const char *const word = strrchr(class, '.') != NULL ? strrchr(class, '.') + 1 : class;
    struct millrace_text allowed = millrace_text_of("");

    if (strncasecmp(word, "Allowlist", strlen("Allowlist")) == 0)
        allowed =
            setting_text(settings_take(worker, "connector.client.config.override.", "allowlist"));
    else if (strncasecmp(word, "Principal", strlen("Principal")) == 0)
        allowed = millrace_text_of("security.protocol,sasl.jaas.config,sasl.mechanism");
    else if (policy == NULL || key_equal(word, "All") || after_prefix(word, "AllConnector") != NULL)
        return true;
    for (struct millrace_text item; next_item(&allowed, ',', &item);) {
        if (millrace_text_equal(item, millrace_text_of(name)))
            return true;
    }
    return false;
}

static void
overlay(struct client *client, const char *name, struct setting *setting)
{
    struct client_setting *const earlier = find(*client, name);

    if (earlier == NULL) {
        client->items[client->count++] = (struct client_setting){name, setting};
    } else if (setting->posted &&
               millrace_text_equal(setting_text(earlier->setting), setting_text(setting)) &&
               !is_credential(name)) {
        setting->used = true; /* to repeat the worker redirects nothing */
    } else {
        earlier->setting->used = true;
        earlier->setting = setting;
    }
}

static void
add_layer(struct translation *translation, struct client *client, struct settings settings,
          const char *prefix)
{
    for (size_t i = 0; i < settings.count; i++) {
        struct setting *const setting = &settings.items[i];
        const char *const name = after_prefix(setting->key, prefix);

        if (name == NULL || (prefix[0] == '\0' && !is_security(name)))
            continue;
        if (setting->of_worker || policy_allows(translation, name)) {
            overlay(client, name, setting);
            continue;
        }
        setting->used = true;
        complain(translation->loading, setting->place,
                 "the worker's connector.client.config.override.policy does not allow %.200s; "
                 "remove it, or change the policy",
                 setting->key);
    }
}

/* A stranger's settings may not steer a client that logs in as the worker. */
static void
guard_credentials(struct translation *translation, struct client client)
{
    const struct setting *credential = NULL;
    const struct setting *steering = NULL;

    for (size_t i = 0; i < client.count; i++) {
        const struct client_setting item = client.items[i];

        if (item.setting->of_worker && is_credential(item.name) &&
            strstr(item.name, ".type") == NULL && setting_text(item.setting).length > 0)
            credential = item.setting;
        if (item.setting->posted && is_security(item.name) && !is_credential(item.name))
            steering = item.setting;
    }
    if (credential != NULL && steering != NULL)
        complain(translation->loading, steering->place,
                 "%.200s could send the worker's %s elsewhere; override that too, or put this "
                 "connector in a file",
                 steering->key, credential->key);
}

static bool
make_room(struct translation *translation, struct client *client)
{
    const size_t most = translation->inherited.count + translation->connector.count;

    *client = (struct client){
        .items = millrace_arena_array(translation->loading->arena, most, sizeof *client->items)};
    return client->items != NULL ||
           complain_of_memory(translation->loading, translation->draft->place);
}

struct client
client_for_consumer(struct translation *translation)
{
    const struct settings worker = translation->inherited;
    struct setting *const brokers = settings_find(worker, "", "bootstrap.servers");
    struct client client;

    if (!make_room(translation, &client))
        return client;
    if (brokers != NULL)
        overlay(&client, "bootstrap.servers", brokers);
    /* The worker's own connections go to the same brokers, so they show what those demand. */
    if (settings_find(worker, "consumer.", "security.protocol") == NULL &&
        settings_find(worker, "consumer.", "bootstrap.servers") == NULL &&
        settings_find(translation->connector, "consumer.override.", "bootstrap.servers") == NULL)
        add_layer(translation, &client, worker, "");
    add_layer(translation, &client, worker, "consumer.");
    add_layer(translation, &client, translation->connector, "consumer.override.");
    guard_credentials(translation, client);
    return client;
}

struct client
client_for_producer(struct translation *translation, struct client consumer)
{
    const struct setting *const brokers = client_find(consumer, "bootstrap.servers");
    const size_t problems_before = translation->loading->problems;
    struct client client;

    if (!make_room(translation, &client))
        return client;
    for (size_t i = 0; i < consumer.count; i++) {
        if (is_security(consumer.items[i].name))
            client.items[client.count++] = consumer.items[i];
    }
    if (brokers == NULL || brokers->of_worker)
        add_layer(translation, &client, translation->inherited, "producer.");
    else if (settings_find(translation->connector, "producer.override.", "bootstrap.servers") ==
             NULL)
        remark(MILLRACE_INFO, brokers, "is also where dead letters go");
    add_layer(translation, &client, translation->connector, "producer.override.");

    const struct setting *const own_brokers = client_take(client, "bootstrap.servers");
    if (own_brokers != NULL &&
        !millrace_text_equal(setting_text(own_brokers), setting_text(brokers)))
        complain(translation->loading, own_brokers->place,
                 "%s differs from the consumer's, and dead letters stay in the cluster that they "
                 "came from; remove it, and mirror the topic if it is needed elsewhere",
                 own_brokers->key);
    if (translation->loading->problems == problems_before)
        guard_credentials(translation, client);
    return client;
}
