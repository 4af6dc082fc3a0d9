/* How the sink reaches ClickHouse, and the settings that it sends.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/stores.h"

#define HIGHEST_PORT 65535

struct connection {
    struct translation *translation;
    struct node *sink;
    struct node settings;
    bool tls;
};

struct node
host_and_port(struct translation *translation, const struct setting *host,
              const struct setting *port, const char *usual_port)
{
    struct draft *const draft = translation->draft;
    struct node name = draft_value(draft, host);
    const char *const colon = strchr(name.text, ':');

    if (!host->unresolved) {
        if (strpbrk(name.text, "/?#@\\ ") != NULL ||
            (colon != NULL && colon == strrchr(name.text, ':')))
            complain(translation->loading, host->place,
                     "%s is more than a host's name; leave out the scheme, port and path",
                     host->key);
        else if (colon != NULL && name.text[0] != '[')
            name = draft_join(draft, draft_join(draft, draft_word(draft, NULL, "["), "", name), "",
                              draft_word(draft, NULL, "]"));
    }
    if (port != NULL && !port->unresolved)
        (void)setting_number(translation->loading, port, 1, HIGHEST_PORT, 1);
    return draft_join(draft, name, ":",
                      port != NULL ? draft_value(draft, port)
                                   : draft_word(draft, NULL, usual_port));
}

static bool
is_named(struct millrace_text name, const char *word)
{
    return millrace_text_equal_fold(name, millrace_text_of(word));
}

/* One item of a setting, as if it were a setting itself. */
static struct setting
item_of(struct connection *connection, const struct setting *setting, struct millrace_text name,
        struct millrace_text value)
{
    struct draft *const draft = connection->translation->draft;

    return (struct setting){
        .key = draft_printf(draft, "%.*s in %s", (int)name.length, name.data, setting->key),
        .value = draft_copy(draft, value),
        .written = setting->span_count > 0 ? "from a placeholder" : draft_copy(draft, value),
        .place = setting->place,
    };
}

/* False if it is none of the Java client's timeouts. */
static bool
add_timeout(struct connection *connection, const struct setting *setting, struct millrace_text name,
            struct millrace_text value, bool is_client_option)
{
    const bool connecting = is_named(name, "connection_timeout") ||
                            (is_client_option && is_named(name, "connect_timeout"));

    if (!connecting && !is_named(name, "socket_timeout"))
        return false;

    const struct setting item = item_of(connection, setting, name, value);
    put_duration(connection->translation, connection->sink,
                 connecting ? "connect_timeout" : "insert_timeout", &item, "ms");
    return true;
}

static void
add_settings(struct connection *connection, const struct setting *setting,
             struct millrace_text list)
{
    struct draft *const draft = connection->translation->draft;
    struct millrace_text name;
    struct millrace_text value;

    for (struct millrace_text item; next_item(&list, ',', &item);) {
        if (!split_pair(setting, item, &name, &value) ||
            add_timeout(connection, setting, name, value, false))
            continue;
        if (is_named(name, "wait_end_of_query") || is_named(name, "send_progress_in_http_headers"))
            remark(MILLRACE_INFO, setting,
                   "has %.*s, which has no meaning here: the sink always "
                   "waits for the whole answer",
                   (int)name.length, name.data);
        else
            draft_pair(draft, &connection->settings, draft_part(draft, setting, name),
                       draft_part(draft, setting, value));
    }
}

/* False if the sink has no such option. */
static bool
pass_client_option(struct connection *connection, const struct setting *setting,
                   struct millrace_text name, struct millrace_text value)
{
    static const struct {
        const char *name;
        const char *native;
        bool is_file;
    } options[] = {
        {"sslrootcert", "ca_file", true}, {"sslcert", "certificate_file", true},
        {"sslkey", "key_file", true},     {"ssl_socket_sni", "tls_server_name", false},
        {"user", "user", false},          {"password", "password", false},
    };
    struct translation *const translation = connection->translation;

    for (size_t i = 0; i < MILLRACE_COUNT(options); i++) {
        if (!is_named(name, options[i].name))
            continue;
        if (!options[i].is_file ||
            file_is_permitted(translation, setting, draft_copy(translation->draft, value)))
            draft_set(translation->draft, connection->sink, options[i].native,
                      draft_part(translation->draft, setting, value));
        return true;
    }
    return false;
}

static void
add_client_option(struct connection *connection, const struct setting *setting,
                  struct millrace_text name, struct millrace_text value)
{
    struct translation *const translation = connection->translation;

    if (is_named(name, "ssl")) {
        connection->tls = connection->tls || is_named(value, "true");
    } else if (is_named(name, "sslmode")) {
        if (is_named(value, "none"))
            put(translation, connection->sink, "tls_verify", setting, "false");
    } else if (is_named(name, "custom_http_params") || is_named(name, "custom_settings")) {
        add_settings(connection, setting, value);
    } else if (is_named(name, "trust_store") || is_named(name, "key_store")) {
        complain(
            translation->loading, setting->place,
            "the sink cannot read a Java store; run `keytool -list -rfc -keystore STORE > "
            "ca.pem`, and write sslrootcert=ca.pem, with sslcert and sslkey for a client's key");
    } else if (!add_timeout(connection, setting, name, value, true) &&
               !pass_client_option(connection, setting, name, value)) {
        remark(MILLRACE_INFO, setting,
               "has %.*s, which has no meaning here: it is for the Java client",
               setting->span_count > 0 ? 0 : (int)name.length, name.data);
    }
}

static void
add_client_options(struct connection *connection, const struct setting *setting)
{
    struct millrace_text rest = setting_text(setting);
    struct millrace_text name;
    struct millrace_text value;

    if (rest.length > 0 && rest.data[0] == '?')
        rest = (struct millrace_text){rest.data + 1, rest.length - 1};
    for (struct millrace_text item; next_item(&rest, '&', &item);) {
        if (split_pair(setting, item, &name, &value))
            add_client_option(connection, setting, name, value);
    }
}

static void
add_proxy(struct translation *translation, struct node *sink)
{
    struct draft *const draft = translation->draft;
    const struct setting *const type = take(translation, "proxyType");
    const bool socks = setting_is(type, "socks");

    if (setting_is(type, "direct")) {
        put(translation, sink, "proxy", type, "none");
    } else if (socks || setting_is(type, "http")) {
        const struct setting *const host = take(translation, "proxyHost");
        const struct setting *const port = take(translation, "proxyPort");

        if (host == NULL)
            complain(translation->loading, type->place,
                     "proxyType names no proxy; set proxyHost and proxyPort");
        else
            draft_set(
                draft, sink, "proxy",
                draft_join(draft, draft_word(draft, NULL, socks ? "socks5h" : "http"), "://",
                           host_and_port(translation, host, setting_is(port, "-1") ? NULL : port,
                                         socks ? "1080" : "80")));
    } else if (type != NULL && !setting_is(type, "none") && !setting_is(type, "ignore")) {
        remark(MILLRACE_WARNING, type,
               "is not http, socks or direct, so it is ignored, as in Connect");
    }
}

void
translate_connection(struct translation *translation, struct node *sink)
{
    struct draft *const draft = translation->draft;
    const struct setting *const host = take(translation, "hostname");
    const struct setting *const port = take(translation, "port");
    const struct setting *const settings = take(translation, "clickhouseSettings");
    struct connection connection = {translation, sink, draft_list(draft),
                                    take_flag(translation, "ssl")};

    put(translation, sink, "url", NULL, ""); /* to keep its place */
    draft_pass(draft, sink, "user", take(translation, "username"));
    draft_pass(draft, sink, "password", take(translation, "password"));
    draft_pass(draft, sink, "database", take(translation, "database"));
    put_duration(translation, sink, "lookup_timeout", take(translation, "timeoutSeconds"), "s");
    put_duration(translation, sink, "insert_timeout",
                 take(translation, "clickhouseClientInsertTimeoutMs"), "ms");
    add_client_options(&connection, take(translation, "jdbcConnectionProperties"));
    add_settings(&connection, settings, setting_text(settings));
    draft_set(draft, sink, "settings", connection.settings);
    add_proxy(translation, sink);
    if (connection.tls)
        draft_pass(draft, sink, "tls_server_name", take(translation, "ssl_socket_sni"));
    if (host == NULL) {
        complain(translation->loading, (struct place){draft->place.path, 0, "hostname"},
                 "hostname is missing; set it to ClickHouse's host, and port to its HTTP port");
        return;
    }
    if (!connection.tls && (port == NULL || setting_is(port, "8443")))
        remark(MILLRACE_WARNING, host,
               "is reached on port 8443 without TLS, since ssl is not true");
    draft_set(draft, sink, "url",
              draft_join(draft, draft_word(draft, NULL, connection.tls ? "https" : "http"), "://",
                         host_and_port(translation, host, port, "8443")));
}
