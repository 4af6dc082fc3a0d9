/* Fetching tokens, and handing them to librdkafka.
 * SPDX-License-Identifier: Apache-2.0 */
#include "oidc.h"

#include "web/oauth.h"

#include <millrace/clock.h>

#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

#define METHOD "sasl.oauthbearer.method"
#define ISSUER "sasl.oauthbearer.token.endpoint.url"
#define CLIENT_ID "sasl.oauthbearer.client.id"
#define CLIENT_SECRET "sasl.oauthbearer.client.secret"
#define SCOPE "sasl.oauthbearer.scope"
#define EXTENSIONS "sasl.oauthbearer.extensions"
#define CA_FILE "https.ca.location"

#define TIMEOUT_MS 10000

static const struct web_keys keys = {.ca_file = CA_FILE, .proxy = "the environment's proxy"};

struct oidc {
    struct web_options web;
    struct web_url issuer;
    struct oauth_login login;
    const char **extensions; /* names and values in turn */
    size_t extension_words;
    struct millrace_arena arena;
    int64_t valid_until_ms; /* of the token that the client has */
    _Atomic enum millrace_status trouble;
    atomic_bool cancelled;
};

bool
oidc_wanted(struct millrace_pairs properties)
{
    const char *const method = millrace_pairs_find(properties, METHOD);
    const char *const grant = millrace_pairs_find(properties, "sasl.oauthbearer.grant.type");

    /* Later releases of librdkafka have further ways to a token, which are left to them. */
    if ((grant != NULL && strcasecmp(grant, "client_credentials") != 0) ||
        millrace_pairs_find(properties, "sasl.oauthbearer.metadata.authentication.type") != NULL)
        return false;
    return method != NULL ? strcasecmp(method, "oidc") == 0
                          : millrace_pairs_find(properties, ISSUER) != NULL;
}

bool
oidc_serves(struct millrace_pairs properties, const char *key)
{
    static const char *const served[] = {METHOD, ISSUER,     CLIENT_ID, CLIENT_SECRET,
                                         SCOPE,  EXTENSIONS, CA_FILE};

    for (size_t i = 0; i < MILLRACE_COUNT(served); i++) {
        if (strcmp(key, served[i]) == 0)
            return oidc_wanted(properties);
    }
    return false;
}

/* The list is "name=value,name=value". RFC 7628 allows only letters in a name. */
static enum millrace_status
read_extensions(struct oidc *oidc, const char *list, struct millrace_error *error)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char *rest = millrace_arena_copy(&oidc->arena, millrace_text_of(list));

    /* No word is shorter than a byte. */
    oidc->extensions = millrace_arena_array(&oidc->arena, strlen(list), sizeof *oidc->extensions);
    if (rest == NULL || oidc->extensions == NULL)
        return millrace_fail_memory(error);
    while (rest != NULL) {
        char *name = strsep(&rest, ",");

        name += strspn(name, " ");

        char *const equals = name + strspn(name, letters);
        if (equals == name || *equals != '=' || strncmp(name, "auth=", 5) == 0 ||
            !web_is_header_value(equals + 1))
            return millrace_fail_option(error, "properties",
                                        EXTENSIONS
                                        " is malformed; write \"name=value,name=value\", "
                                        "with names of letters alone, other than auth");
        *equals = '\0';
        oidc->extensions[oidc->extension_words++] = name;
        oidc->extensions[oidc->extension_words++] = equals + 1;
    }
    return MILLRACE_OK;
}

static enum millrace_status
read_properties(struct oidc *oidc, struct millrace_pairs properties, struct millrace_error *error)
{
    static const char *const needed[] = {ISSUER, CLIENT_ID, CLIENT_SECRET};
    const char *const extensions = millrace_pairs_find(properties, EXTENSIONS);

    for (size_t i = 0; i < MILLRACE_COUNT(needed); i++) {
        if (millrace_pairs_find(properties, needed[i]) == NULL)
            return millrace_fail_option(error, "properties", "a login by OIDC lacks %s; set it",
                                        needed[i]);
    }
    oidc->web =
        (struct web_options){.ca_file = millrace_pairs_find(properties, CA_FILE), .verify = true};
    oidc->login = (struct oauth_login){
        .issuer = &oidc->issuer,
        .issuer_key = ISSUER,
        .client_id = millrace_pairs_find(properties, CLIENT_ID),
        .client_secret = millrace_pairs_find(properties, CLIENT_SECRET),
        .scope = millrace_pairs_find(properties, SCOPE),
    };

    const enum millrace_status status =
        web_url_parse(millrace_pairs_find(properties, ISSUER), ISSUER, "https://host/token",
                      &oidc->arena, &oidc->issuer, error);
    if (status == MILLRACE_INVALID)
        return millrace_fail_option(error, "properties", "%s", error->message);
    if (status != MILLRACE_OK || extensions == NULL || extensions[0] == '\0')
        return status;
    return read_extensions(oidc, extensions, error);
}

enum millrace_status
oidc_new(struct millrace_pairs properties, struct oidc **made, struct millrace_error *error)
{
    struct oidc *const oidc = calloc(1, sizeof *oidc);

    *made = NULL;
    if (oidc == NULL || !web_join()) {
        free(oidc);
        return millrace_fail_memory(error);
    }
    *made = oidc;
    return read_properties(oidc, properties, error);
}

void
oidc_free(struct oidc *oidc)
{
    if (oidc == NULL)
        return;
    millrace_arena_release(&oidc->arena);
    web_leave();
    free(oidc);
}

static bool
is_cancelled(const struct millrace_host *host)
{
    const struct oidc *const oidc = host->context;

    return atomic_load(&oidc->cancelled);
}

static enum millrace_status
renew(struct oidc *oidc, rd_kafka_t *handle, struct millrace_error *error)
{
    /* The request belongs to the client, not to any call of the core's. */
    const struct millrace_host host = {.cancelled = is_cancelled, .context = oidc};
    const struct web_caller caller = {&oidc->web, &keys, TIMEOUT_MS, &host};
    struct web_client client = {0};
    struct oauth_token token = {0};
    enum millrace_status status = oauth_fetch(&client, &caller, &oidc->login, &token, error);
    char reason[256];

    if (status == MILLRACE_OK && rd_kafka_oauthbearer_set_token(
                                     handle, token.text.data, millrace_wall_ms() + token.life_ms,
                                     oidc->login.client_id, oidc->extensions, oidc->extension_words,
                                     reason, sizeof reason) != RD_KAFKA_RESP_ERR_NO_ERROR)
        status = millrace_fail(error, MILLRACE_BLOCKED,
                               "the token from %s is of no use: %s; check the OAuth server",
                               oidc->issuer.label, reason);
    if (status == MILLRACE_OK)
        oidc->valid_until_ms = millrace_steady_ms() + token.life_ms;
    millrace_buffer_release(&token.text);
    web_client_release(&client);
    return status;
}

void
oidc_refresh(struct oidc *oidc, rd_kafka_t *handle)
{
    struct millrace_error error;
    enum millrace_status status = renew(oidc, handle, &error);

    /* librdkafka passes a reason on only if it has changed, as this one does at the expiry. */
    if (status != MILLRACE_OK && millrace_steady_ms() < oidc->valid_until_ms)
        status = millrace_fail(&error, MILLRACE_TRANSIENT, "%s (the last token is still valid)",
                               error.message);
    atomic_store(&oidc->trouble, status == MILLRACE_FAILED ? MILLRACE_TRANSIENT : status);
    if (status != MILLRACE_OK)
        (void)rd_kafka_oauthbearer_set_token_failure(handle, error.message);
}

enum millrace_status
oidc_trouble(const struct oidc *oidc)
{
    return atomic_load(&oidc->trouble);
}

void
oidc_cancel(struct oidc *oidc)
{
    if (oidc != NULL)
        atomic_store(&oidc->cancelled, true);
}
