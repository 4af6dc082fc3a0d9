/* The converters of keys and values, and their schema registry.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/client.h"
#include "connect/keys.h"
#include "connect/stores.h"

#include <fnmatch.h>

struct converter {
    struct translation *translation;
    struct settings settings; /* the connector's or the worker's, never a mixture */
    const char *prefix;
    const struct setting *class; /* NULL if nothing names one */
    struct node group;
};

static struct setting *
option(struct converter *converter, const char *name)
{
    return settings_take(converter->settings, converter->prefix, name);
}

/* Some of the registry's options may have one more prefix. */
static struct setting *
registry_option(struct converter *converter, const char *name)
{
    struct setting *const prefixed =
        option(converter, draft_printf(converter->translation->draft, "schema.registry.%s", name));

    return prefixed != NULL ? prefixed : option(converter, name);
}

static void
inherit_sasl_login(struct converter *converter, const struct setting *source)
{
    struct translation *const translation = converter->translation;
    const struct setting *const own = option(converter, "sasl.jaas.config");
    const struct setting *const login = own != NULL ? own : translation->consumer_login;
    struct jaas jaas;

    if (login == NULL || (source->posted && login->of_worker)) {
        complain(translation->loading, source->place,
                 "SASL_INHERIT has no login that it may use; write USER_INFO, and set "
                 "basic.auth.user.info");
        return;
    }
    if (!login_parse(translation, login, &jaas))
        return;

    static const struct millrace_pair parts[] = {{"username", "registry_user"},
                                                 {"password", "registry_password"}};
    for (size_t i = 0; i < MILLRACE_COUNT(parts); i++) {
        const struct jaas_option *const part = jaas_find(&jaas, parts[i].key);

        if (part != NULL)
            draft_set(translation->draft, &converter->group, parts[i].value,
                      draft_jaas(translation->draft, login, part));
    }
}

static void
add_user_info(struct converter *converter, const struct setting *login)
{
    struct draft *const draft = converter->translation->draft;

    if (login == NULL)
        return;
    draft_set(draft, &converter->group, "registry_user", draft_login(draft, login, false));
    draft_set(draft, &converter->group, "registry_password", draft_login(draft, login, true));
}

static void
add_registry_login(struct converter *converter)
{
    struct translation *const translation = converter->translation;
    const struct setting *const basic = registry_option(converter, "basic.auth.credentials.source");
    const struct setting *const bearer = option(converter, "bearer.auth.credentials.source");

    if (setting_is(basic, "SASL_INHERIT"))
        inherit_sasl_login(converter, basic);
    else if (basic == NULL || setting_is(basic, "USER_INFO"))
        add_user_info(converter, registry_option(converter, "basic.auth.user.info"));
    else if (!setting_is(basic, "URL"))
        complain(translation->loading, basic->place,
                 "%s is not known; write URL, USER_INFO or SASL_INHERIT", basic->key);

    if (bearer != NULL && !setting_is(bearer, "STATIC_TOKEN") && !setting_is(bearer, "OAUTHBEARER"))
        complain(translation->loading, bearer->place,
                 "%s is not supported with this value; write STATIC_TOKEN or OAUTHBEARER, and give "
                 "the token or the client's credentials beside it",
                 bearer->key);
    for (const struct connect_key *key = converter_keys; key->name != NULL; key++) {
        if (key->native != NULL)
            draft_pass(translation->draft, &converter->group, key->native,
                       option(converter, key->name));
    }
}

static void
add_registry_headers(struct converter *converter)
{
    struct draft *const draft = converter->translation->draft;
    struct node headers = draft_list(draft);

    for (size_t i = 0; i < converter->settings.count; i++) {
        struct setting *const setting = &converter->settings.items[i];
        const char *const name = after_prefix(setting->key, converter->prefix);

        if (name == NULL)
            continue;

        const char *header = after_prefix(name, "request.header.");
        if (strcmp(name, "bearer.auth.logical.cluster") == 0)
            header = "target-sr-cluster";
        else if (strcmp(name, "bearer.auth.identity.pool.id") == 0)
            header = "Confluent-Identity-Pool-Id";
        if (header != NULL && option(converter, name) != NULL)
            put_pair(converter->translation, &headers, header, draft_value(draft, setting));
    }
    draft_set(draft, &converter->group, "registry_headers", headers);
}

static void
add_registry_tls(struct converter *converter)
{
    struct translation *const translation = converter->translation;
    const struct setting *const trust =
        option(converter, "schema.registry.ssl.truststore.location");
    const struct setting *const keys = option(converter, "schema.registry.ssl.keystore.location");

    if (trust != NULL &&
        trust_store_check(translation, trust,
                          option(converter, "schema.registry.ssl.truststore.type")))
        draft_pass(translation->draft, &converter->group, "registry_ca_file", trust);
    if (keys == NULL)
        return;

    const enum store_kind kind =
        key_store_check(translation, keys, option(converter, "schema.registry.ssl.keystore.type"));
    const char *const path = draft_copy(translation->draft, setting_text(keys));
    if (kind == STORE_PKCS12 && fnmatch("*.p12", path, FNM_CASEFOLD) != 0 &&
        fnmatch("*.pfx", path, FNM_CASEFOLD) != 0)
        complain(translation->loading, keys->place,
                 "%s is a PKCS12 store, which the registry's client knows by its name; link to it "
                 "under a name that ends in .p12, and give that",
                 keys->key);
    draft_pass(translation->draft, &converter->group, "registry_certificate_file", keys);
    draft_pass(translation->draft, &converter->group, "registry_key_password",
               option(converter, kind == STORE_PEM ? "schema.registry.ssl.key.password"
                                                   : "schema.registry.ssl.keystore.password"));
}

static void
add_registry(struct converter *converter)
{
    struct translation *const translation = converter->translation;
    struct draft *const draft = translation->draft;
    const struct setting *const urls = option(converter, "schema.registry.url");
    const struct setting *const proxy = registry_option(converter, "proxy.host");

    if (urls == NULL) {
        complain(translation->loading, converter->class->place,
                 "the converter needs a registry; set %sschema.registry.url in the same file",
                 converter->prefix);
        return;
    }
    draft_pass(draft, &converter->group, "registry", urls);
    add_registry_login(converter);
    add_registry_headers(converter);
    add_registry_tls(converter);
    if (proxy != NULL)
        draft_set(draft, &converter->group, "registry_proxy",
                  draft_join(draft, draft_word(draft, NULL, "http"), "://",
                             host_and_port(translation, proxy,
                                           registry_option(converter, "proxy.port"), "80")));
    put_duration(translation, &converter->group, "registry_timeout",
                 option(converter, "http.read.timeout.ms"), "ms");
}

static void
add_switch(struct converter *converter, const char *name, bool fallback, const char *native)
{
    const struct setting *const setting = option(converter, name);

    if (setting_flag(converter->translation->loading, setting, fallback))
        put(converter->translation, &converter->group, native, setting, "true");
}

static void
check_encoding(struct converter *converter)
{
    static const char *const names[] = {"encoding", "converter.encoding"};

    for (size_t i = 0; i < MILLRACE_COUNT(names); i++) {
        const struct setting *const encoding = option(converter, names[i]);

        if (encoding != NULL && !setting_is(encoding, "UTF-8") && !setting_is(encoding, "UTF8") &&
            !setting_is(encoding, "US-ASCII"))
            complain(
                converter->translation->loading, encoding->place,
                "%s can only be UTF-8; use ByteArrayConverter, and convertCharset() in the table",
                encoding->key);
    }
}

/* The plugin for a class, or for a format of Confluent Cloud. NULL if there is none. */
static const char *
plugin_for(const struct setting *setting)
{
    static const struct millrace_pair formats[] = {
        {"AVRO", "avro"},         {"JSON", "json"},     {"JSON_SR", "json-schema"},
        {"PROTOBUF", "protobuf"}, {"STRING", "string"}, {"BYTES", "bytes"},
    };
    const struct connect_class *const class = class_find(setting_text(setting), "converter");

    for (size_t i = 0; i < MILLRACE_COUNT(formats); i++) {
        if (setting_is(setting, formats[i].key))
            return formats[i].value;
    }
    return class != NULL ? class->native : NULL;
}

/* As in Connect, options count only in the file that names the class. */
static struct converter
choose(struct translation *translation, const char *part, const char *cloud_key)
{
    const char *const key = draft_printf(translation->draft, "%s.converter", part);
    struct converter converter = {
        .translation = translation,
        .settings = translation->connector,
        .prefix = draft_printf(translation->draft, "%s.", key),
        .class = take(translation, key),
        .group = draft_group(translation->draft),
    };

    if (converter.class == NULL)
        converter.class = take(translation, cloud_key);
    if (converter.class != NULL || settings_take(translation->inherited, "", key) == NULL)
        return converter;

    converter.settings = translation->inherited;
    converter.class = settings_take(translation->inherited, "", key);
    for (size_t i = 0; i < translation->connector.count; i++) {
        struct setting *const setting = &translation->connector.items[i];

        if (after_prefix(setting->key, converter.prefix) != NULL) {
            setting->used = true;
            remark(
                MILLRACE_WARNING, setting,
                "is ignored, as in Connect, since the converter is the worker's; set %s here too",
                key);
        }
    }
    return converter;
}

static void
build(struct converter *converter, const char *part, const char *plugin)
{
    struct translation *const translation = converter->translation;
    const bool from_cloud =
        converter->class != NULL && after_prefix(converter->class->key, "input.") != NULL;

    put(translation, &converter->group, "plugin", converter->class, plugin);
    if (strcmp(plugin, "json") == 0)
        add_switch(converter, "schemas.enable", !from_cloud, "envelope");
    else if (strcmp(plugin, "string") == 0)
        check_encoding(converter);
    else if (strcmp(plugin, "bytes") != 0)
        add_registry(converter);
    if (strcmp(plugin, "protobuf") == 0) {
        add_switch(converter, "int.for.enums", false, "enum_numbers");
        add_switch(converter, "generate.index.for.unions", true, "oneof_suffix");
    }
    for (size_t i = 0; i < converter->settings.count; i++) {
        struct setting *const setting = &converter->settings.items[i];
        const char *const name = after_prefix(setting->key, converter->prefix);

        if (name != NULL && !setting->used)
            key_account_for(translation->loading, converter_keys, setting, name);
        setting->used = setting->used || name != NULL;
    }
    draft_set(translation->draft, &translation->pipeline, part, converter->group);
}

static void
refuse_class(struct translation *translation, const struct setting *class)
{
    complain(translation->loading, class->place,
             "%.120s has no counterpart here; use JsonConverter, StringConverter, "
             "ByteArrayConverter, or Confluent's AvroConverter, ProtobufConverter or "
             "JsonSchemaConverter, which also work with the compatible API of Apicurio or Karapace",
             class->written);
}

void
translate_value(struct translation *translation)
{
    struct converter converter = choose(translation, "value", "input.data.format");
    const char *const plugin = converter.class != NULL ? plugin_for(converter.class) : "json";

    if (plugin == NULL) {
        refuse_class(translation, converter.class);
        return;
    }
    if (converter.class == NULL) {
        const struct setting assumed = {.key = "value.converter",
                                        .place = translation->draft->place};

        remark(MILLRACE_WARNING, &assumed,
               "is not set, so JsonConverter is assumed; give the worker's file with --worker");
    }
    translation->values_are_text = strcmp(plugin, "string") == 0 || strcmp(plugin, "bytes") == 0;
    build(&converter, "value", plugin);
}

void
translate_key(struct translation *translation)
{
    struct converter converter = choose(translation, "key", "input.key.format");

    if (converter.class == NULL)
        return;

    const char *const plugin = plugin_for(converter.class);
    if (plugin != NULL)
        build(&converter, "key", plugin);
    else if (translation->reads_keys)
        refuse_class(translation, converter.class);
    else
        remark(MILLRACE_INFO, converter.class,
               "has no counterpart here, but nothing reads the keys");
}
