/* Failover, queries, and what each server is known to have.
 * SPDX-License-Identifier: Apache-2.0 */
#include "server.h"

#include "failure.h"

#include <millrace/clock.h>
#include <millrace/metric.h>

#include <stdio.h>
#include <stdlib.h>

#define SURVEY_INTERVAL_MS (10 * 60 * 1000)
#define DEFAULT_MAX_QUERY_SIZE ((size_t)256 * 1024)

static const struct millrace_metric_family failovers = {
    .name = "millrace_clickhouse_failovers_total",
    .help = "Times that a worker has moved to the next URL.",
    .kind = MILLRACE_COUNTER,
};

/* The URL that this thread's worker last moved to. For each attempt to build a batch again the core
 * opens a new instance, on that thread; were it to begin at the first URL, it would never get past
 * a server that is down. */
static _Thread_local size_t last_choice;

enum millrace_status
server_open(struct server *server, const struct options *options, const struct millrace_host *host,
            struct millrace_error *error)
{
    const struct http_options http_options = {
        .user = options->user,
        .password = options->password,
        .web = &options->web,
        .connect_timeout_ms = options->connect_timeout,
        .lanes = (size_t)options->parallel_inserts,
    };
    enum millrace_status status = MILLRACE_OK;

    if (!options->web.verify)
        web_warn_unverified(host, "tls_verify");
    server->options = options;
    server->host = host;
    server->current = !host->read_only && last_choice < options->url.count ? last_choice : 0;
    server->http = http_new(&http_options, host);
    server->endpoints = calloc(options->url.count, sizeof *server->endpoints);
    if (server->http == NULL || server->endpoints == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < options->url.count && status == MILLRACE_OK; i++)
        status = options_address(options, i, &server->endpoints[i].address, error);
    return status;
}

void
server_close(struct server *server)
{
    for (size_t i = 0; server->endpoints != NULL && i < server->options->url.count; i++) {
        address_release(&server->endpoints[i].address);
        draft_release(&server->endpoints[i].allowances);
    }
    free(server->endpoints);
    http_free(server->http);
    *server = (struct server){0};
}

enum millrace_status
server_conclude(struct server *server, enum millrace_status status)
{
    const size_t count = server->options->url.count;

    if ((status != MILLRACE_TRANSIENT && status != MILLRACE_BLOCKED) || count == 1 ||
        millrace_cancelled(server->host))
        return status;
    /* Whoever is only looking wants this server's answer, not the next one's silence. */
    if (status == MILLRACE_BLOCKED && server->host->read_only)
        return status;
    server->current = (server->current + 1) % count;
    last_choice = server->current;
    millrace_metric_add(millrace_metric(server->host, &failovers, NULL), 1);
    millrace_log(server->host, MILLRACE_DEBUG, "the next attempt goes to %s",
                 server_endpoint(server)->address.label);
    return status;
}

void
server_allow_length(struct draft *parameters, size_t length)
{
    if (length < DEFAULT_MAX_QUERY_SIZE / 4)
        return;
    /* The server parses as much as it may, which must reach past the statement's end. */
    const int64_t limit = (int64_t)(length + DEFAULT_MAX_QUERY_SIZE);
    draft_number_parameter(parameters, "max_query_size", limit);
    draft_number_parameter(parameters, "max_ast_elements", limit);
}

static enum millrace_status
run_query(struct server *server, const struct query *query, struct rows *rows,
          struct millrace_error *error)
{
    struct http_request request = {
        .address = &server_endpoint(server)->address,
        .parameters = draft_string(&query->parameters),
        .source = {.head = millrace_buffer_text(&query->sql.text), .compression = COMPRESSION_NONE},
        .patience_ms = server->options->lookup_timeout,
    };
    struct http_request *const requests[] = {&request};
    enum millrace_status status = MILLRACE_INVALID;

    http_run(server->http, requests, 1);
    if (failure_absent(&request.reply))
        status = rows_parse(rows, &request.reply.text, query->width);
    if (status == MILLRACE_FAILED) {
        (void)millrace_fail_memory(error);
    } else if (status == MILLRACE_INVALID) {
        server->last_code = failure_code(&request.reply);
        status = failure_explain(&request, query->action, error);
    }
    millrace_buffer_release(&request.reply.text);
    return status == MILLRACE_BAD_RECORD ? MILLRACE_BLOCKED : status;
}

enum millrace_status
server_query(struct server *server, struct query *query, struct rows *rows,
             struct millrace_error *error)
{
    struct draft *const parameters = &query->parameters;

    server->last_code = 0;
    /* Whatever the user's profile says, the answer must be fresh and whole. */
    draft_add(parameters, "&wait_end_of_query=1&default_format=TabSeparated&use_query_cache=0"
                          "&limit=0&offset=0&result_overflow_mode=throw&read_overflow_mode=throw&"
                          "timeout_overflow_mode=throw");
    server_allow_length(parameters, query->sql.text.length);
    settings_for_lookup(parameters, server->options->settings);

    const enum millrace_status status = query->sql.failed || parameters->failed
                                            ? millrace_fail_memory(error)
                                            : run_query(server, query, rows, error);
    draft_release(&query->sql);
    draft_release(parameters);
    return status;
}

enum millrace_status
server_demand_grant(struct server *server, struct draft *privilege, const char *trouble,
                    struct millrace_error *error)
{
    struct query query = {.action = "read the user's name", .width = 1};
    struct rows rows = {0};

    draft_add(&query.sql, "SELECT currentUser()");

    enum millrace_status status = server_query(server, &query, &rows, error);
    if (status == MILLRACE_OK) {
        draft_add(privilege, " TO #", rows.count > 0 ? rows_at(&rows, 0)[0].data : "");
        status = privilege->failed ? millrace_fail_memory(error)
                                   : millrace_fail(error, MILLRACE_BLOCKED, "%s; run GRANT %s",
                                                   trouble, draft_string(privilege));
    }
    rows_release(&rows);
    draft_release(privilege);
    return status;
}

int
server_parse_release(const char *version)
{
    char *end = NULL;
    const long major = strtol(version, &end, 10);
    const long minor = *end == '.' ? strtol(end + 1, NULL, 10) : 0;

    if (major < 0 || major > 9999 || minor < 0 || minor > 99)
        return 0;
    return (int)RELEASE(major, minor);
}

enum millrace_status
server_survey(struct server *server, struct millrace_error *error)
{
    struct endpoint *const endpoint = server_endpoint(server);
    struct query query = {.action = "read the settings of ClickHouse", .width = 2};
    struct rows rows = {0};

    if (endpoint->survey_due_ms > millrace_steady_ms())
        return MILLRACE_OK;
    draft_add(&query.sql, "SELECT version(), name FROM system.settings "
                          "WHERE NOT is_obsolete AND name IN (");
    settings_list_pinned(&query.sql);
    draft_add(&query.sql, ")");

    enum millrace_status status = server_query(server, &query, &rows, error);
    if (status == MILLRACE_OK && rows.count == 0)
        status = millrace_fail(error, MILLRACE_BLOCKED,
                               "%s lists no settings; check that url names ClickHouse's HTTP "
                               "interface, and that the user may read system.settings",
                               endpoint->address.label);
    if (status == MILLRACE_OK) {
        endpoint->release = server_parse_release(rows_at(&rows, 0)[0].data);
        endpoint->known = 0;
        for (size_t i = 0; i < rows.count; i++)
            endpoint->known |= settings_named_in(rows_at(&rows, i)[1].data);
        endpoint->survey_due_ms = millrace_steady_ms() + SURVEY_INTERVAL_MS;
    }
    rows_release(&rows);
    return status;
}

settings_set
server_settings(const struct server *server)
{
    const struct endpoint *const endpoint = server_endpoint(server);

    if (endpoint->refused_until_ms > millrace_steady_ms())
        return endpoint->known & ~endpoint->refused;
    return endpoint->known;
}

static bool
drop_refused_setting(struct server *server, const char *text)
{
    struct endpoint *const endpoint = server_endpoint(server);
    char complaint[256];

    /* What follows the complaint may suggest other settings. */
    (void)snprintf(complaint, sizeof complaint, "%s", text);

    char *const hint = strstr(complaint, "Maybe you meant");
    if (hint != NULL)
        *hint = '\0';

    const settings_set named = settings_named_in(complaint) & endpoint->known;
    if (named == 0)
        return false;
    endpoint->refused = (endpoint->known & ~server_settings(server)) | named;
    endpoint->refused_until_ms = millrace_steady_ms() + SURVEY_INTERVAL_MS;
    return true;
}

bool
server_adapt_settings(struct server *server, const struct http_reply *reply)
{
    const int code = reply->text.length > 0 ? failure_code(reply) : 0;
    bool changed = false;

    if (code == CODE_UNKNOWN_SETTING)
        changed = drop_refused_setting(server, reply->text.data);
    else if (code == CODE_ILLEGAL_COLUMN || code == CODE_SUSPICIOUS_TYPE)
        changed = settings_allow_type(&server_endpoint(server)->allowances, reply->text.data);
    else
        return false;
    server->adaptations += changed ? 1 : 0;
    return true;
}
