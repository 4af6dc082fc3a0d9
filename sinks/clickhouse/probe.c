/* Dry runs: inserting into a temporary copy of the table that stores nothing.
 *
 * The copy keeps the table's constraints and defaults. It lives in an HTTP session and is named
 * after the table's definition, so one copy serves a whole bisection and an ALTER retires it. A
 * preview's copy keeps its rows in memory, until they have been read back.
 * SPDX-License-Identifier: Apache-2.0 */
#include "probe.h"

#include "failure.h"
#include "insert.h"

#include <inttypes.h>
#include <stdio.h>

/* Enough to reach every server behind a load balancer of modest size. */
#define ROUNDS 8

struct probe {
    struct sink *sink;
    struct block *block;
    const char *engine;
    char copy[sizeof "millrace_probe_Memory_0123456789abcdef"];
};

static void
join_session(const struct sink *sink, struct draft *parameters)
{
    char session[sizeof "millrace-0123456789abcdef"];

    (void)snprintf(session, sizeof session, "millrace-%016" PRIx64, sink->nonce);
    draft_parameter(parameters, "session_id", session);
    /* Short, since a dictionary that the copy uses cannot be dropped while it lasts. */
    draft_parameter(parameters, "session_timeout", "10");
}

static enum millrace_status
create_copy(const struct probe *probe, const struct draft *allowances, struct millrace_error *error)
{
    struct sink *const sink = probe->sink;
    struct query query = {.action = "make a temporary table, to look for refused rows,",
                          .width = 1};
    struct rows rows = {0};

    join_session(sink, &query.parameters);
    /* The columns are to be copied as they are. */
    draft_add(&query.parameters, "&flatten_nested=0&data_type_default_nullable=0$",
              draft_string(allowances));
    draft_add(&query.sql, "CREATE TEMPORARY TABLE IF NOT EXISTS # ENGINE = $ AS #.#", probe->copy,
              probe->engine, database_of(&sink->options, probe->block->name),
              probe->block->name.data);

    const enum millrace_status status = server_query(&sink->server, &query, &rows, error);
    rows_release(&rows);
    return sink->server.last_code == CODE_SESSION_IS_LOCKED ? MILLRACE_OK : status;
}

static enum millrace_status
make_copy(const struct probe *probe, struct millrace_error *error)
{
    struct draft allowances = {0};
    enum millrace_status status = MILLRACE_OK;
    int round = 0;

    do
        status = create_copy(probe, &allowances, error);
    while (status == MILLRACE_BLOCKED && ++round < ROUNDS &&
           settings_allow_type(&allowances, error->message));
    draft_release(&allowances);
    return status;
}

/* Without the copy, its name is looked for in the user's default database. One that was made on
 * a replica which lagged behind an ALTER lacks a column for as long as its session lasts. */
static bool
is_copy_out_of_reach(int code)
{
    return code == CODE_UNKNOWN_TABLE || code == CODE_UNKNOWN_DATABASE ||
           code == CODE_ACCESS_DENIED || code == CODE_SESSION_NOT_FOUND ||
           code == CODE_SESSION_IS_LOCKED || code == CODE_NO_SUCH_COLUMN;
}

/* Sends the block, or else only its statement. PENDING if the copy was not reached. */
static enum millrace_status
insert_into_copy(const struct probe *probe, bool with_rows, struct millrace_error *error)
{
    struct server *const server = &probe->sink->server;
    struct insert insert = {0};
    struct http_request *const request = &insert.request;
    struct draft target = {0};

    join_session(probe->sink, &insert.parameters);
    draft_add(&target, "#", probe->copy);

    enum millrace_status status =
        insert_prepare(&insert, server, &target, probe->block, false, error);
    if (status == MILLRACE_OK) {
        if (!with_rows)
            request->source.piece_count = 0;
        http_run(server->http, &request, 1);
        status = insert_outcome(&insert, server, probe->block, error);
    }
    if (is_copy_out_of_reach(failure_code(&request->reply)) ||
        insert_needs_other_settings(&insert, server))
        status = MILLRACE_PENDING;
    insert_release(&insert);
    draft_release(&target);
    return status;
}

static enum millrace_status
run_probe(const struct probe *probe, bool with_rows, struct millrace_error *error)
{
    for (int round = 1;; round++) {
        enum millrace_status status = insert_into_copy(probe, with_rows, error);

        if (status != MILLRACE_PENDING)
            return status;
        if (round == ROUNDS) {
            probe->sink->nonce += UINT32_MAX; /* a new session, in case this one is stuck */
            return millrace_fail(error, MILLRACE_TRANSIENT,
                                 "a dry run keeps losing its session; let the load balancer route "
                                 "by session_id: %s",
                                 error->message);
        }
        /* More each round, or a balancer that takes turns could send every copy to one server and
         * every insert to another. */
        for (int i = 0; i < round; i++) {
            status = make_copy(probe, error);
            if (status != MILLRACE_OK)
                return status;
        }
    }
}

static enum millrace_status
try_block(struct probe *probe, struct millrace_error *error)
{
    struct sink *const sink = probe->sink;
    uint64_t version = 0;
    enum millrace_status status = sink_recheck(sink, probe->block, &version, error);

    if (status == MILLRACE_OK)
        status = server_survey(&sink->server, error);
    if (status != MILLRACE_OK)
        return status;
    (void)snprintf(probe->copy, sizeof probe->copy, "millrace_probe_%s_%016" PRIx64, probe->engine,
                   version);
    status = run_probe(probe, true, error);
    if (status != MILLRACE_BAD_RECORD)
        return status;

    /* A malformed setting or a dropped dictionary gives the same codes as a bad row, and would
     * condemn every row in turn. Those fail without any rows, too. */
    struct millrace_error control_error;
    status = run_probe(probe, false, &control_error);
    if (status == MILLRACE_OK)
        return MILLRACE_BAD_RECORD;
    if (status == MILLRACE_BAD_RECORD)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "%s; no row is at fault, so mend the table or the sink's settings",
                             control_error.message);
    *error = control_error;
    return status;
}

enum millrace_status
sink_try_batch(void *self, void *batch, struct millrace_error *error)
{
    struct sink *const sink = self;
    const struct batch *const tried = batch;
    enum millrace_status status = batch_check(tried, error);

    for (struct block *block = tried->blocks; block != NULL; block = block->next) {
        struct probe probe = {.sink = sink, .block = block, .engine = "Null"};

        if (status == MILLRACE_OK && block_needs_insert(block))
            status = try_block(&probe, error);
    }
    return server_conclude(&sink->server, status);
}

/* `statement` is a pattern for draft_add() that takes `columns` and the copy's name. */
static enum millrace_status
query_copy(const struct probe *probe, const char *statement, const char *columns, size_t width,
           struct rows *rows, struct millrace_error *error)
{
    struct server *const server = &probe->sink->server;
    enum millrace_status status = MILLRACE_OK;
    int round = 0;

    do {
        struct query query = {.action = "read rows back from a temporary table", .width = width};

        join_session(probe->sink, &query.parameters);
        draft_add(&query.sql, statement, columns, probe->copy);
        status = server_query(server, &query, rows, error);
    } while (is_copy_out_of_reach(server->last_code) && ++round < ROUNDS);
    return status;
}

enum millrace_status
sink_rehearse(struct sink *sink, struct block *block, const char *columns, size_t width,
              struct rows *rows, struct millrace_error *error)
{
    struct probe probe = {.sink = sink, .block = block, .engine = "Memory"};
    struct millrace_error ignored;
    struct rows none = {0};
    enum millrace_status status = try_block(&probe, error);

    if (status == MILLRACE_OK)
        status = query_copy(&probe, "SELECT $ FROM #", columns, width, rows, error);
    /* A new session has a new copy, without whatever this one may have kept. */
    if (status != MILLRACE_OK ||
        query_copy(&probe, "TRUNCATE TABLE $#", "", 1, &none, &ignored) != MILLRACE_OK)
        sink->nonce++;
    rows_release(&none);
    return status;
}
