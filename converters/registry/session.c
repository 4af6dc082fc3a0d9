/* Logging in: basic, bearer, and OAuth's client credentials.
 * SPDX-License-Identifier: Apache-2.0 */
#include "session.h"

#include <millrace/clock.h>
#include <millrace/metric.h>

static const struct millrace_metric_family requests_family = {
    .name = "millrace_registry_requests_total",
    .help = "Requests to the schema registry, by outcome.",
    .labels = {"outcome"},
};

static const struct millrace_metric_family durations_family = {
    .name = "millrace_registry_request_duration_seconds",
    .help = "Each request to the schema registry, with any login that it needs.",
    .kind = MILLRACE_HISTOGRAM_OF_MICROSECONDS,
};

static struct web_caller
web_caller_of(const struct caller *caller)
{
    return (struct web_caller){&caller->options->web, &registry_web_keys,
                               caller->options->timeout_ms, caller->host};
}

static enum millrace_status
renew_token(struct session *session, const struct caller *caller, struct millrace_error *error)
{
    const struct web_caller web_caller = web_caller_of(caller);
    const struct oauth_login login = {
        .issuer = &session->endpoints.issuer,
        .issuer_key = "registry_oauth_url",
        .client_id = caller->options->oauth_client_id,
        .client_secret = caller->options->oauth_client_secret,
        .scope = caller->options->oauth_scope,
    };
    const enum millrace_status status =
        oauth_fetch(&session->http, &web_caller, &login, &session->token, error);

    if (status == MILLRACE_OK) {
        session->token_accepted = false;
        session->renew_ms = millrace_steady_ms() + session->token.life_ms / 5 * 4;
    }
    return status;
}

/* The options' login comes before one in the URL. */
static enum millrace_status
add_login(struct session *session, const struct caller *caller, const struct web_url *endpoint,
          struct web_request *request, struct millrace_error *error)
{
    const struct registry_options *const options = caller->options;
    enum millrace_status status = MILLRACE_OK;

    if (options->oauth_url != NULL) {
        if (session->token.text.length == 0 || millrace_steady_ms() >= session->renew_ms)
            status = renew_token(session, caller, error);
        request->token = session->token.text.data;
    } else if (options->token != NULL) {
        request->token = options->token;
    } else {
        request->user = options->user != NULL ? options->user : endpoint->user;
        request->password = options->password != NULL ? options->password : endpoint->password;
    }
    return status;
}

static enum millrace_status
judge_refusal(struct session *session, const struct web_request *request, long status,
              struct millrace_error *error)
{
    const bool expired = session->token.text.length > 0 && session->token_accepted && status == 401;
    const char *remedy = "set registry_user and registry_password, or registry_token";

    if (session->token.text.length > 0)
        remedy = "check registry_oauth_scope, and that the client may read schemas";
    else if (request->token != NULL)
        remedy = "check registry_token, and that it may read schemas";
    else if (request->user != NULL)
        remedy = "check registry_user and registry_password, and that this user may read schemas";

    session->token.text.length = 0;
    if (expired)
        return millrace_fail(error, MILLRACE_TRANSIENT,
                             "the schema registry at %s no longer takes the OAuth token",
                             request->label);
    return millrace_fail(error, MILLRACE_BLOCKED,
                         "the schema registry at %s refuses the login (HTTP %ld); %s",
                         request->label, status, remedy);
}

/* `status` is zero if there was no reply. */
static void
count_request(const struct millrace_host *host, long status, int64_t began_us)
{
    static const char *const outcomes[] = {"succeeded", "not_found", "failed"};
    const bool met[] = {status == 200, status == 404, status != 200 && status != 404};

    for (size_t i = 0; i < MILLRACE_COUNT(outcomes); i++)
        millrace_metric_add(millrace_metric(host, &requests_family, &outcomes[i]), met[i] ? 1 : 0);
    millrace_metric_observe(millrace_metric(host, &durations_family, NULL),
                            millrace_steady_us() - began_us);
}

enum millrace_status
session_get(struct session *session, const struct caller *caller, size_t endpoint, const char *path,
            struct web_reply *reply, struct millrace_error *error)
{
    const struct web_url *const target = &session->endpoints.registries[endpoint];
    struct millrace_buffer url = {0};

    *reply = (struct web_reply){0};
    if (!millrace_buffer_printf(&url, "%s%s", target->url, path))
        return millrace_fail_memory(error);

    struct web_request request = {
        .role = "schema registry",
        .label = target->label,
        .url = url.data,
        .accept = "application/vnd.schemaregistry.v1+json, application/json",
        .headers = caller->options->headers,
    };
    const struct web_caller web_caller = web_caller_of(caller);
    const int64_t began_us = millrace_steady_us();
    enum millrace_status status = add_login(session, caller, target, &request, error);
    if (status == MILLRACE_OK)
        status = web_ask(&session->http, &web_caller, &request, reply, error);
    count_request(caller->host, reply->status, began_us);
    millrace_buffer_release(&url);
    if (status != MILLRACE_OK)
        return status;

    if (reply->status != 401 && reply->status != 403) {
        session->token_accepted = true;
        return MILLRACE_OK;
    }
    json_decref(reply->body);
    reply->body = NULL;
    return judge_refusal(session, &request, reply->status, error);
}

void
session_release(struct session *session)
{
    web_client_release(&session->http);
    millrace_buffer_release(&session->token.text);
    millrace_arena_release(&session->endpoints.arena);
}
