/* Asking an OAuth server for a token.
 * SPDX-License-Identifier: Apache-2.0 */
#include "oauth.h"

#include <stdlib.h>

#define UNSTATED_LIFE_S 300
#define LONGEST_LIFE_S 86400

/* Some issuers give it as text. */
static int64_t
life_ms(const json_t *answer)
{
    const json_t *const stated = json_object_get(answer, "expires_in");
    double life_s = UNSTATED_LIFE_S;

    if (json_is_number(stated))
        life_s = json_number_value(stated);
    else if (json_is_string(stated))
        life_s = (double)strtol(json_string_value(stated), NULL, 10);
    if (life_s < 0)
        life_s = 0;
    if (life_s > LONGEST_LIFE_S)
        life_s = LONGEST_LIFE_S;
    return (int64_t)(life_s * 1000);
}

/* Only the standard's own words are repeated, as anything else might echo the secret. */
static const char *
issuer_complaint(const json_t *answer)
{
    static const char *const known[] = {"invalid_request", "invalid_client",
                                        "invalid_grant",   "unauthorized_client",
                                        "invalid_scope",   "unsupported_grant_type"};
    const char *const word = json_string_value(json_object_get(answer, "error"));

    for (size_t i = 0; word != NULL && i < MILLRACE_COUNT(known); i++) {
        if (strcmp(word, known[i]) == 0)
            return known[i];
    }
    return "no usable token";
}

static enum millrace_status
keep_token(const struct oauth_login *login, const struct web_reply *reply, struct oauth_token *kept,
           struct millrace_error *error)
{
    const char *const token = json_string_value(json_object_get(reply->body, "access_token"));

    if (reply->status != 200 || token == NULL || !web_is_header_value(token))
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "the OAuth server at %s refuses the login (HTTP %ld, %s); check "
                             "%s and the client's id, secret and scope",
                             login->issuer->label, reply->status, issuer_complaint(reply->body),
                             login->issuer_key);
    kept->text.length = 0;
    kept->life_ms = life_ms(reply->body);
    if (!millrace_buffer_append_string(&kept->text, token))
        return millrace_fail_memory(error);
    return MILLRACE_OK;
}

enum millrace_status
oauth_fetch(struct web_client *client, const struct web_caller *caller,
            const struct oauth_login *login, struct oauth_token *token,
            struct millrace_error *error)
{
    struct millrace_buffer form = {0};
    struct millrace_buffer id = {0};
    struct millrace_buffer secret = {0};
    struct web_reply reply = {0};
    enum millrace_status status = MILLRACE_OK;

    if (millrace_buffer_append_string(&form, "grant_type=client_credentials") &&
        (login->scope == NULL || (millrace_buffer_append_string(&form, "&scope=") &&
                                  web_append_escaped(&form, login->scope))) &&
        web_append_escaped(&id, login->client_id) &&
        web_append_escaped(&secret, login->client_secret)) {
        const struct web_request request = {
            .role = "OAuth server",
            .label = login->issuer->label,
            .url = login->issuer->url,
            .accept = "application/json",
            .form = form.data,
            .user = id.data,
            .password = secret.data,
        };

        status = web_ask(client, caller, &request, &reply, error);
    } else {
        status = millrace_fail_memory(error);
    }
    if (status == MILLRACE_OK)
        status = keep_token(login, &reply, token, error);
    json_decref(reply.body);
    millrace_buffer_release(&form);
    millrace_buffer_release(&id);
    millrace_buffer_release(&secret);
    return status;
}
