/* Requests to a registry, logged in as the options say. One thread at a time.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_REGISTRY_SESSION_H
#define CONVERTERS_REGISTRY_SESSION_H

#include "endpoint.h"
#include "web/oauth.h"

/* On whose behalf a request is made. */
struct caller {
    const struct registry_options *options;
    const struct millrace_host *host;
};

/* Set `endpoints`, and leave the rest zero. */
struct session {
    struct endpoints endpoints;
    struct web_client http;
    struct oauth_token token; /* empty if there is none yet */
    int64_t renew_ms;
    bool token_accepted;
    size_t preferred;                         /* the endpoint to ask first */
    int64_t resting_until_ms[MOST_ENDPOINTS]; /* of those that failed lately */
};

/* Gets `path` from one endpoint. As web_ask, but a refused login is BLOCKED too. */
enum millrace_status session_get(struct session *session, const struct caller *caller,
                                 size_t endpoint, const char *path, struct web_reply *reply,
                                 struct millrace_error *error);

void session_release(struct session *session);

#endif
