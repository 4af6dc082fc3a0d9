/* One HTTP request at a time, with a JSON reply, over connections that are kept open.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef WEB_REQUEST_H
#define WEB_REQUEST_H

#include "transport.h"

#include <millrace/buffer.h>

#include <jansson.h>

/* On whose behalf a request is made. */
struct web_caller {
    const struct web_options *options;
    const struct web_keys *keys;
    int64_t timeout_ms;
    const struct millrace_host *host;
};

struct web_request {
    const char *role;  /* for errors: "schema registry" */
    const char *label; /* likewise: its address */
    const char *url;
    const char *accept; /* media types */
    const char *form;   /* to post; NULL to get */
    const char *user;
    const char *password;
    const char *token;
    struct millrace_pairs headers;
};

struct web_reply {
    long status;
    json_t *body; /* the receiver's; NULL if it was not JSON */
};

/* All zeros is ready for use. */
struct web_client {
    CURLM *multi;
};

/* OK if the server gave an answer that is worth reading. Trouble that will pass, such as 503, is
 * TRANSIENT. Trouble with certificates, and a redirect, are BLOCKED. */
enum millrace_status web_ask(struct web_client *client, const struct web_caller *caller,
                             const struct web_request *request, struct web_reply *reply,
                             struct millrace_error *error);

void web_client_release(struct web_client *client);

/* Appends `text`, percent-encoded, and a terminator. */
bool web_append_escaped(struct millrace_buffer *buffer, const char *text) MILLRACE_CHECK_RESULT;

bool web_is_header_name(const char *text);
bool web_is_header_value(const char *text);

#endif
