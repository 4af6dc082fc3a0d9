/* The offline check of the registry's options.
 * SPDX-License-Identifier: Apache-2.0 */
#include "endpoint.h"
#include "web/request.h"

const char *const registry_framing_names[] = {[REGISTRY_FRAMING_AUTO] = "auto",
                                              [REGISTRY_FRAMING_PREFIX] = "prefix",
                                              [REGISTRY_FRAMING_HEADER] = "header",
                                              NULL};

struct setting {
    const char *key;
    bool given;
};

/* Refuses an option that does nothing without another. */
static enum millrace_status
check_needs(const struct registry_options *options, struct millrace_error *error)
{
    const struct setting urls = {"registry", options->urls.count > 0};
    const struct setting user = {"registry_user", options->user != NULL};
    const struct setting issuer = {"registry_oauth_url", options->oauth_url != NULL};
    const struct setting id = {"registry_oauth_client_id", options->oauth_client_id != NULL};
    const struct setting secret = {"registry_oauth_client_secret",
                                   options->oauth_client_secret != NULL};
    const struct setting needs[][2] = {
        {user, urls},
        {issuer, urls},
        {{"registry_certificate_file", options->web.certificate_file != NULL}, urls},
        {{"registry_proxy", options->web.proxy != NULL}, urls},
        {{"registry_token", options->token != NULL}, urls},
        {{"registry_headers", options->headers.count > 0}, urls},
        {{"registry_ca_file", options->web.ca_file != NULL}, urls},
        {{"registry_trusted", options->trusted}, urls},
        {{"registry_password", options->password != NULL}, user},
        {issuer, id},
        {issuer, secret},
        {id, issuer},
        {secret, issuer},
        {{"registry_oauth_scope", options->oauth_scope != NULL}, issuer},
    };

    for (size_t i = 0; i < MILLRACE_COUNT(needs); i++) {
        if (needs[i][0].given && !needs[i][1].given)
            return millrace_fail_option(error, needs[i][0].key,
                                        "%s is set without %s; set both or neither",
                                        needs[i][0].key, needs[i][1].key);
    }
    return MILLRACE_OK;
}

static enum millrace_status
check_login(const struct registry_options *options, struct millrace_error *error)
{
    if ((options->user != NULL) + (options->token != NULL) + (options->oauth_url != NULL) > 1)
        return millrace_fail_option(error,
                                    options->token != NULL ? "registry_token" : "registry_user",
                                    "the registry has more than one login; keep one of "
                                    "registry_user, registry_token and registry_oauth_url");
    if (options->user != NULL && strchr(options->user, ':') != NULL)
        return millrace_fail_option(error, "registry_user",
                                    "registry_user has a colon, which an HTTP login cannot carry; "
                                    "give the password in registry_password");
    if (options->token != NULL && !web_is_header_value(options->token))
        return millrace_fail_option(error, "registry_token",
                                    "registry_token is empty, or has a line break or another "
                                    "control character; give the token alone");
    for (size_t i = 0; i < options->headers.count; i++) {
        const struct millrace_pair *const header = &options->headers.items[i];

        if (!web_is_header_name(header->key) || !web_is_header_value(header->value))
            return millrace_fail_option(error, "registry_headers",
                                        "item %zu of registry_headers is not an HTTP header; write "
                                        "\"Name=value\", on one line",
                                        i + 1);
    }
    return MILLRACE_OK;
}

enum millrace_status
registry_check(const struct registry_options *options, struct millrace_error *error)
{
    struct endpoints endpoints;
    enum millrace_status status = endpoints_parse(options, &endpoints, error);

    millrace_arena_release(&endpoints.arena);
    if (status == MILLRACE_OK)
        status = check_needs(options, error);
    if (status == MILLRACE_OK)
        status = check_login(options, error);
    return status == MILLRACE_OK ? web_options_check(&options->web, &registry_web_keys, error)
                                 : status;
}
