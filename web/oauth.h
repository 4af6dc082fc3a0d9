/* Getting a token with OAuth's client credentials (RFC 6749, section 4.4).
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef WEB_OAUTH_H
#define WEB_OAUTH_H

#include "request.h"
#include "url.h"

struct oauth_login {
    const struct web_url *issuer;
    const char *issuer_key; /* the option that names it, for errors */
    const char *client_id;
    const char *client_secret;
    const char *scope; /* optional */
};

struct oauth_token {
    struct millrace_buffer text; /* terminated, and fit for a header; the caller releases it */
    int64_t life_ms;
};

/* Replaces `token`. As web_ask, but a refused login is BLOCKED too. */
enum millrace_status oauth_fetch(struct web_client *client, const struct web_caller *caller,
                                 const struct oauth_login *login, struct oauth_token *token,
                                 struct millrace_error *error);

#endif
