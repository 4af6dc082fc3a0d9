/* The ClickHouse that the sink talks to, through one of its URLs. For the background thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_SERVER_H
#define CLICKHOUSE_SERVER_H

#include "http/http.h"
#include "options.h"
#include "rows.h"
#include "settings.h"

/* A release as one number: 24.8 is 2408. */
#define RELEASE(major, minor) ((major)*100 + (minor))

struct endpoint {
    struct address address;
    int64_t survey_due_ms;
    int release;        /* at the last survey */
    settings_set known; /* likewise */
    /* Refused although a survey had found them, as by an older server behind a load balancer. */
    settings_set refused;
    int64_t refused_until_ms;
    struct draft allowances; /* see settings_allow_type() */
};

/* All zeros may be closed. */
struct server {
    const struct options *options;
    const struct millrace_host *host;
    struct http *http;
    struct endpoint *endpoints;
    size_t current;
    uint64_t adaptations; /* counts what server_adapt_settings() has changed */
    int last_code;        /* of the exception that server_query() last met; else 0 */
};

enum millrace_status server_open(struct server *server, const struct options *options,
                                 const struct millrace_host *host, struct millrace_error *error);
void server_close(struct server *server);

static inline struct endpoint *
server_endpoint(const struct server *server)
{
    return &server->endpoints[server->current];
}

/* Ends one of the core's calls: after a failure, the next call goes to the next URL. Returns
 * `status`. */
enum millrace_status server_conclude(struct server *server, enum millrace_status status);

struct query {
    const char *action; /* for errors; follows "cannot " */
    size_t width;       /* of the answer; with 0, any text is an exception that came late */
    struct draft sql;
    struct draft parameters; /* optional */
};

/* Runs the query and releases its drafts. OK, TRANSIENT, BLOCKED or FAILED. `rows` arrives empty,
 * and stays so unless the answer is OK. */
enum millrace_status server_query(struct server *server, struct query *query, struct rows *rows,
                                  struct millrace_error *error);

/* BLOCKED, with the GRANT statement for `privilege`, which is "WHAT ON WHERE" and is released. */
enum millrace_status server_demand_grant(struct server *server, struct draft *privilege,
                                         const char *trouble, struct millrace_error *error);

/* Learns the server's release and settings, unless that was done lately. */
enum millrace_status server_survey(struct server *server, struct millrace_error *error);

/* The pinned settings to send. Needs a survey. */
settings_set server_settings(const struct server *server);

/* A server may object to one of our settings, or ask for one, before it reads any row. Such a
 * request is put again within the same call, since the next call may come to a new instance. */
#define MOST_ADAPTATIONS 8

/* Obliges such a reply, and returns whether it is of that kind. */
bool server_adapt_settings(struct server *server, const struct http_reply *reply);

/* Lets a statement of this length be parsed. */
void server_allow_length(struct draft *parameters, size_t length);

int server_parse_release(const char *version);

#endif
