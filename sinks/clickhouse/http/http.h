/* POST requests over libcurl, several at a time, on connections that are kept alive.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_HTTP_H
#define CLICKHOUSE_HTTP_H

#include "address.h"
#include "body.h"
#include "web/transport.h"

struct http_options {
    const char *user; /* NULL to use the address's login, if any */
    const char *password;
    const struct web_options *web;
    int64_t connect_timeout_ms;
    size_t lanes; /* requests at a time */
};

enum http_ending {
    HTTP_ANSWERED,  /* a whole reply arrived, of whatever status */
    HTTP_BROKEN,    /* see `outcome` */
    HTTP_SILENT,    /* patience ran out */
    HTTP_WITHHELD,  /* may_finish said no */
    HTTP_CANCELLED, /* by the core */
    HTTP_OVERSIZED, /* the reply was too large to be ClickHouse's */
    HTTP_OUT_OF_MEMORY
};

struct http_reply {
    enum http_ending ending;
    struct web_outcome outcome;
    const char *proxy_variable; /* as in struct web_proxy */
    long status;
    bool has_exception; /* header */
    int exception;      /* its code */
    size_t bytes_sent;
    curl_off_t duration_us;
    bool delivered;              /* the server may have had the whole body */
    struct millrace_buffer text; /* terminated, if not empty; the caller releases it */
};

struct http_request {
    const struct address *address;
    const char *parameters; /* "&name=value" for each; at least one */
    struct body_source source;
    int64_t patience_ms; /* how long nothing may move */
    /* Optional. Asked before the end of the body is sent. */
    bool (*may_finish)(const void *context);
    const void *context;

    struct http_reply reply; /* arrives zeroed */
};

struct http;

/* [any thread] NULL if memory has run out. */
struct http *http_new(const struct http_options *options, const struct millrace_host *host);
void http_free(struct http *http);

/* Makes each request at most once and fills its reply. Once one finds the server out of reach or
 * silent, those not yet begun share its fate rather than wait in turn. */
void http_run(struct http *http, struct http_request *const *requests, size_t count);

#endif
