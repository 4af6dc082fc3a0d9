/* A Kafka client's TLS and SASL, from Java's settings to librdkafka's.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/client.h"
#include "connect/stores.h"

struct module {
    const char *class;
    struct millrace_pair options[4]; /* JAAS's name, and librdkafka's */
};

#define KERBEROS_MODULE "com.sun.security.auth.module.Krb5LoginModule"

static const struct module modules[] = {
    {"org.apache.kafka.common.security.plain.PlainLoginModule",
     {{"username", "sasl.username"}, {"password", "sasl.password"}}},
    {"org.apache.kafka.common.security.scram.ScramLoginModule",
     {{"username", "sasl.username"}, {"password", "sasl.password"}}},
    {"org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule",
     {{"clientId", "sasl.oauthbearer.client.id"},
      {"clientSecret", "sasl.oauthbearer.client.secret"},
      {"scope", "sasl.oauthbearer.scope"}}},
    {KERBEROS_MODULE,
     {{"keyTab", "sasl.kerberos.keytab"},
      {"principal", "sasl.kerberos.principal"},
      {"serviceName", "sasl.kerberos.service.name"}}},
};

bool
login_parse(struct translation *translation, const struct setting *setting, struct jaas *jaas)
{
    struct millrace_error error;

    if (jaas_parse(setting->value, translation->loading->arena, jaas, &error) == MILLRACE_OK)
        return true;
    if (setting->unresolved)
        return complain(translation->loading, setting->place,
                        "%s cannot be read while its placeholder is not resolved; provide the "
                        "variable or the file",
                        setting->key);
    return complain(translation->loading, setting->place, "%s", error.message);
}

static void
add_login_options(struct translation *translation, const struct setting *setting,
                  const struct jaas *jaas, const struct module *module, struct node *properties)
{
    struct draft *const draft = translation->draft;
    struct node extensions = draft_group(draft);

    for (const struct jaas_option *option = jaas->options; option < jaas->options + jaas->count;
         option++) {
        const char *const name = draft_copy(draft, option->name);
        const char *const extension = after_prefix(name, "extension_");
        const struct millrace_pair *known = module->options;

        while (known->key != NULL && strcmp(known->key, name) != 0)
            known++;
        if (known->key != NULL) {
            put_pair(translation, properties, known->value, draft_jaas(draft, setting, option));
        } else if (extension != NULL) {
            const struct node pair = draft_join(draft, draft_word(draft, NULL, extension), "=",
                                                draft_jaas(draft, setting, option));

            extensions =
                extensions.kind == NODE_TEXT ? draft_join(draft, extensions, ",", pair) : pair;
        } else if (strcmp(name, "tokenauth") == 0 && key_equal(option->value, "true")) {
            complain(translation->loading, setting->place,
                     "librdkafka cannot log in with a delegation token; use a SCRAM user");
        } else {
            /* Its name is not shown, since a stray quote can make a name of half a password. */
            remark(MILLRACE_INFO, setting,
                   "has an option, number %td, that librdkafka does not need",
                   option - jaas->options + 1);
        }
    }
    if (extensions.kind == NODE_TEXT)
        put_pair(translation, properties, "sasl.oauthbearer.extensions", extensions);
}

static void
add_login(struct translation *translation, const struct setting *setting, struct node *properties)
{
    struct jaas jaas;

    if (!login_parse(translation, setting, &jaas))
        return;
    for (size_t i = 0; i < MILLRACE_COUNT(modules); i++) {
        if (is_class(jaas.module, modules[i].class) &&
            !(setting->posted && is_class(jaas.module, KERBEROS_MODULE))) {
            add_login_options(translation, setting, &jaas, &modules[i], properties);
            return;
        }
    }
    complain(translation->loading, setting->place,
             "its login module %s; use PlainLoginModule, ScramLoginModule, OAuthBearerLoginModule "
             "or a client certificate",
             is_class(jaas.module, KERBEROS_MODULE) ? "cannot be posted"
                                                    : "has no counterpart in librdkafka");
}

/* Kerberos runs kinit through a shell, and logs in with whatever ticket the process has. */
static void
refuse_posted_kerberos(struct translation *translation, struct client client)
{
    static const char *const names[] = {"bootstrap.servers", "security.protocol", "sasl.mechanism",
                                        "sasl.kerberos.service.name"};
    const struct setting *const protocol = client_find(client, "security.protocol");
    const struct setting *const mechanism = client_find(client, "sasl.mechanism");

    if (!(setting_is(protocol, "SASL_SSL") || setting_is(protocol, "SASL_PLAINTEXT")) ||
        !(setting_is(mechanism, "") || setting_is(mechanism, "GSSAPI")))
        return;
    for (size_t i = 0; i < MILLRACE_COUNT(names); i++) {
        const struct setting *const setting = client_find(client, names[i]);

        if (setting != NULL && setting->posted) {
            complain(translation->loading, setting->place,
                     "%s cannot be posted for Kerberos, which is the default sasl.mechanism; name "
                     "another mechanism, or put this connector in a file",
                     setting->key);
            return;
        }
    }
}

static void
add_sasl(struct translation *translation, struct client client, struct node *properties)
{
    struct draft *const draft = translation->draft;
    const struct setting *const login = client_take(client, "sasl.jaas.config");
    const struct setting *const issuer = client_take(client, "sasl.oauthbearer.token.endpoint.url");

    refuse_posted_kerberos(translation, client);
    if (login != NULL) {
        add_login(translation, login, properties);
    } else if (settings_find(translation->connector, "", "kafka.api.key") != NULL) {
        const struct setting *const user = take(translation, "kafka.api.key");
        const struct setting *const password = take(translation, "kafka.api.secret");

        if (user != NULL && password != NULL) {
            put_pair(translation, properties, "security.protocol",
                     draft_word(draft, user, "SASL_SSL"));
            put_pair(translation, properties, "sasl.mechanism", draft_word(draft, user, "PLAIN"));
            put_pair(translation, properties, "sasl.username", draft_value(draft, user));
            put_pair(translation, properties, "sasl.password", draft_value(draft, password));
        }
    }
    if (issuer != NULL) {
        put_pair(translation, properties, "sasl.oauthbearer.method",
                 draft_word(draft, issuer, "oidc"));
        put_pair(translation, properties, "sasl.oauthbearer.token.endpoint.url",
                 draft_value(draft, issuer));
    }
}

static void
add_key_store(struct translation *translation, struct client client, struct node *properties)
{
    const struct setting *const location = client_take(client, "ssl.keystore.location");
    const struct setting *const type = client_take(client, "ssl.keystore.type");
    const enum store_kind kind =
        location != NULL ? key_store_check(translation, location, type) : STORE_REFUSED;

    if (kind == STORE_REFUSED)
        return;

    const struct node path = draft_value(translation->draft, location);
    if (kind == STORE_PEM) {
        put_pair(translation, properties, "ssl.key.location", path);
        put_pair(translation, properties, "ssl.certificate.location", path);
        return;
    }

    const struct setting *const password = client_take(client, "ssl.keystore.password");
    put_pair(translation, properties, "ssl.keystore.location", path);
    if (password != NULL)
        put_pair(translation, properties, "ssl.keystore.password",
                 draft_value(translation->draft, password));
}

static void
add_tls(struct translation *translation, struct client client, struct node *properties)
{
    static const struct millrace_pair inline_pems[] = {
        {"ssl.truststore.certificates", "ssl.ca.pem"},
        {"ssl.keystore.key", "ssl.key.pem"},
        {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
    };
    static const char identification[] = "ssl.endpoint.identification.algorithm";
    struct draft *const draft = translation->draft;
    const struct setting *const trust = client_take(client, "ssl.truststore.location");
    const struct setting *const trust_type = client_take(client, "ssl.truststore.type");
    const struct setting *const algorithm = client_find(client, identification);

    if (trust != NULL && trust_store_check(translation, trust, trust_type))
        put_pair(translation, properties, "ssl.ca.location", draft_value(draft, trust));
    add_key_store(translation, client, properties);
    for (size_t i = 0; i < MILLRACE_COUNT(inline_pems); i++) {
        const struct setting *const pem = client_take(client, inline_pems[i].key);

        if (pem != NULL)
            put_pair(translation, properties, inline_pems[i].value, pem_text(translation, pem));
    }
    if (algorithm != NULL)
        put_pair(translation, properties, identification,
                 client_take(client, identification) != NULL
                     ? draft_value(draft, algorithm)
                     : draft_word(draft, algorithm, "none"));
}

/* Java opens no store for a client without TLS, and a worker may have them for its listener. */
static bool
may_use_tls(struct translation *translation, struct client client)
{
    const struct setting *const protocol = client_find(client, "security.protocol");

    return !(setting_is(protocol, "") || setting_is(protocol, "PLAINTEXT") ||
             setting_is(protocol, "SASL_PLAINTEXT")) ||
           settings_find(translation->connector, "", "kafka.api.key") != NULL ||
           settings_find(translation->connector, "millrace.kafka.", "security.protocol") != NULL;
}

void
client_add_security(struct translation *translation, struct client client, struct node *properties)
{
    add_sasl(translation, client, properties);
    if (may_use_tls(translation, client))
        add_tls(translation, client, properties);
}
