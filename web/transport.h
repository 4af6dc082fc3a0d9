/* TLS and proxies for a libcurl handle, and what its failures ask of an operator.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef WEB_TRANSPORT_H
#define WEB_TRANSPORT_H

#include "options.h"

#include <millrace/host.h>

#include <curl/curl.h>

/* How a transfer ended. */
struct web_outcome {
    CURLcode result;
    bool proxy_refused; /* the login, or the destination */
    bool proxy_absent;
    char trouble[CURL_ERROR_SIZE]; /* for CURLOPT_ERRORBUFFER */
};

/* [any thread] Each use of libcurl lies between a join that succeeded and a leave. */
bool web_join(void) MILLRACE_CHECK_RESULT;
void web_leave(void);

/* A handle that connects as the options say, and follows no redirect. NULL if memory has run out.
 */
CURL *web_handle_new(const struct web_options *options);

/* Logs, once, that `key` has turned verification off. */
void web_warn_unverified(const struct millrace_host *host, const char *key);

void web_outcome_note(struct web_outcome *outcome, CURL *curl, const struct web_options *options,
                      CURLcode result);

/* For a transfer that failed: BLOCKED with cause and remedy, or TRANSIENT with the cause. */
enum millrace_status web_outcome_explain(const struct web_outcome *outcome,
                                         const struct web_keys *keys, struct millrace_error *error);

#endif
