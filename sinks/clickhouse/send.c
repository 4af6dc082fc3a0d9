/* Sending batches: one insert for each table that has not yet landed.
 * SPDX-License-Identifier: Apache-2.0 */
#include "sink.h"

#include "failure.h"
#include "guarantee/doubt.h"
#include "insert.h"
#include "tally.h"

#include <millrace/clock.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct attempt {
    struct millrace_shipment *shipment;
    struct block *block;
    struct insert insert;
};

static bool
may_finish(const void *context)
{
    const struct millrace_shipment *const shipment = context;

    return shipment->may_finish == NULL || shipment->may_finish(shipment);
}

/* Each attempt has a query id of its own. With the same one, a retry would be refused for as long
 * as the server was still waiting on the request that it replaces. */
static void
name_attempt(struct sink *sink, struct attempt *attempt)
{
    const struct block *const block = attempt->block;
    const char *const token = attempt->shipment->token;
    struct draft *const parameters = &attempt->insert.parameters;
    struct draft table_token = {0};
    struct draft comment = {0};
    struct draft id = {0};
    char unique[sizeof "0123456789abcdef"];

    draft_add(&table_token, "$", token);
    if (block->history.token_salt != 0) {
        draft_add(&table_token, ".");
        draft_add_number(&table_token, block->history.token_salt);
    }
    if (!attempt->shipment->whole_token) {
        draft_add(&table_token, ":");
        route_add_label(&table_token, &sink->options, block->name);
    }
    draft_parameter(parameters, "insert_deduplication_token", draft_string(&table_token));

    draft_add(&comment, "millrace $ $", sink->server.host->pipeline, draft_string(&table_token));
    if (millrace_pairs_find(sink->options.settings, "log_comment") == NULL)
        draft_parameter(parameters, "log_comment", draft_string(&comment));

    (void)snprintf(unique, sizeof unique, "%016" PRIx64, sink->nonce + sink->inserts++);
    doubt_query_id_prefix(&id, attempt->shipment, sink->options.database, block->name);
    draft_add(&id, "$", unique);
    draft_parameter(parameters, "query_id", draft_string(&id));

    parameters->failed = parameters->failed || table_token.failed || comment.failed || id.failed;
    draft_release(&table_token);
    draft_release(&comment);
    draft_release(&id);
}

static enum millrace_status
prepare(struct sink *sink, struct attempt *attempt, struct millrace_error *error)
{
    struct block *const block = attempt->block;
    struct draft target = {0};

    name_attempt(sink, attempt);
    draft_add(&target, "#.#", database_of(&sink->options, block->name), block->name.data);

    const enum millrace_status status = insert_prepare(&attempt->insert, &sink->server, &target,
                                                       block, block->history.async, error);
    draft_release(&target);
    attempt->insert.request.may_finish = may_finish;
    attempt->insert.request.context = attempt->shipment;
    return status;
}

static void
answer(struct millrace_shipment *shipment, enum millrace_status status,
       const struct millrace_error *error)
{
    if (millrace_urgency(status) > millrace_urgency(shipment->status)) {
        shipment->status = status;
        shipment->error = *error;
    }
}

/* An ALTER can slip in after `verify`, and show as almost any error. Going by the columns rather
 * than by the code also means that no error can cause rebuilds without end. */
static enum millrace_status
suspect_alter(struct sink *sink, const struct block *block, enum millrace_status status,
              struct millrace_error *error)
{
    struct millrace_error recheck_error;
    uint64_t version = 0;
    const enum millrace_status recheck = sink_recheck(sink, block, &version, &recheck_error);

    if (recheck == MILLRACE_OK || (recheck != MILLRACE_STALE && status == MILLRACE_BLOCKED))
        return status;
    *error = recheck_error;
    return recheck;
}

static void
settle(struct sink *sink, const struct attempt *attempt, int64_t begun_ms)
{
    const struct http_reply *const reply = &attempt->insert.request.reply;
    struct block *const block = attempt->block;
    struct millrace_error error;
    enum millrace_status status = insert_outcome(&attempt->insert, &sink->server, block, &error);

    tally_attempt(&sink->server, block, &attempt->insert, status == MILLRACE_OK);
    if (status == MILLRACE_OK) {
        block->history.landed = true;
        tally_stored(&sink->server, block);
        return;
    }
    if (reply->delivered)
        doubt_note_attempt(&block->history, begun_ms, failure_code(reply) != 0);
    if ((status == MILLRACE_BLOCKED || status == MILLRACE_BAD_RECORD) && failure_code(reply) != 0)
        status = suspect_alter(sink, block, status, &error);
    answer(attempt->shipment, status, &error);
}

/* Fills `attempts` unless it is NULL, and returns how many there are. */
static size_t
list_attempts(struct millrace_shipment *const *shipments, size_t count, struct attempt *attempts)
{
    size_t listed = 0;

    for (size_t i = 0; i < count; i++) {
        const struct batch *const batch = shipments[i]->batch;

        for (struct block *block = batch->blocks; block != NULL; block = block->next) {
            if (batch->stale || !block_needs_insert(block))
                continue;
            if (attempts != NULL)
                attempts[listed] = (struct attempt){.shipment = shipments[i], .block = block};
            listed++;
        }
    }
    return listed;
}

/* Leaves at the front of `attempts`, and counts in `count`, those to be put again. */
static enum millrace_status
run_round(struct sink *sink, struct attempt *attempts, struct http_request **requests,
          size_t *count, bool last, struct millrace_error *error)
{
    enum millrace_status status = MILLRACE_OK;
    const int64_t begun_ms = millrace_steady_ms();
    size_t left = 0;

    for (size_t i = 0; i < *count && status == MILLRACE_OK; i++) {
        status = prepare(sink, &attempts[i], error);
        requests[i] = &attempts[i].insert.request;
    }
    if (status == MILLRACE_OK)
        http_run(sink->server.http, requests, *count);
    for (size_t i = 0; i < *count; i++) {
        const bool again = !last && insert_needs_other_settings(&attempts[i].insert, &sink->server);

        if (status == MILLRACE_OK && !again)
            settle(sink, &attempts[i], begun_ms);
        insert_release(&attempts[i].insert);
        if (again)
            attempts[left++] = attempts[i];
    }
    *count = left;
    return status;
}

/* What becomes of a request is told to its shipment. This fails if they cannot be made. */
static enum millrace_status
run_attempts(struct sink *sink, struct attempt *attempts, struct http_request **requests,
             size_t count, struct millrace_error *error)
{
    enum millrace_status status = server_survey(&sink->server, error);

    for (int round = 0; count > 0 && status == MILLRACE_OK; round++)
        status = run_round(sink, attempts, requests, &count, round == MOST_ADAPTATIONS, error);
    return status;
}

static enum millrace_status
send_blocks(struct sink *sink, struct millrace_shipment *const *shipments, size_t count,
            struct millrace_error *error)
{
    const size_t total = list_attempts(shipments, count, NULL);

    if (total == 0)
        return MILLRACE_OK;

    struct attempt *const attempts = calloc(total, sizeof *attempts);
    struct http_request **const requests = calloc(total, sizeof *requests);
    const enum millrace_status status =
        attempts == NULL || requests == NULL
            ? millrace_fail_memory(error)
            : run_attempts(sink, attempts, requests, list_attempts(shipments, count, attempts),
                           error);
    free(attempts);
    free(requests);
    return status;
}

void
sink_send(void *self, struct millrace_shipment *const *shipments, size_t count)
{
    struct sink *const sink = self;
    struct millrace_error error;
    enum millrace_status conclusion = MILLRACE_OK;

    for (size_t i = 0; i < count; i++)
        shipments[i]->status = batch_check(shipments[i]->batch, &shipments[i]->error);

    const enum millrace_status status = send_blocks(sink, shipments, count, &error);
    for (size_t i = 0; i < count; i++) {
        struct millrace_shipment *const shipment = shipments[i];

        answer(shipment, status, &error);
        doubt_report_loss(shipment, &sink->options);
        if (shipment->status == MILLRACE_TRANSIENT || shipment->status == MILLRACE_BLOCKED)
            conclusion = shipment->status;
    }
    (void)server_conclude(&sink->server, conclusion);
}
