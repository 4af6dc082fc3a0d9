/* Weighing what earlier attempts may have left behind.
 * SPDX-License-Identifier: Apache-2.0 */
#include "doubt.h"

#include "replicas.h"

#include <millrace/clock.h>

#include <inttypes.h>
#include <stdio.h>

/* For times in whole seconds, and for the clock of whoever sealed the batch. */
#define MARGIN_SECONDS 2
#define LOG_MARGIN_SECONDS 3600

/* When parts cannot be counted, the table's writers are taken to make this many each second. */
#define ASSUMED_PARTS_PER_SECOND 10

/* Unless told not to, the server cuts JSON at 10 MiB and RowBinary at a million rows, and a token
 * covers the cuts. Messages of this size could have made that much of either. */
#define SURELY_ONE_BLOCK_BYTES ((size_t)2 << 20)
#define SURELY_ONE_BLOCK_ROWS 1000000

struct review {
    struct server *server;
    struct millrace_shipment *shipment;
    struct block *block;
    int64_t age_seconds; /* of the first attempt */
    char repeat_reason[sizeof(((struct millrace_shipment *)0)->doubt_reason)]; /* or empty */
};

void
doubt_query_id_prefix(struct draft *id, const struct millrace_shipment *shipment,
                      const char *database, struct millrace_text table)
{
    /* The id comes back in a header, where a table's name might not be welcome. */
    const uint64_t hash =
        millrace_text_hash(table, millrace_text_hash(millrace_text_of(database), 0));
    const char *token = shipment->token;
    char digits[sizeof "0123456789abcdef"];
    char stand_in[sizeof digits];

    /* Nor might such a token. And as a rewind by hand brings it back, an insert from before that
     * must not pass for this one. */
    if (shipment->whole_token) {
        (void)snprintf(stand_in, sizeof stand_in, "%016" PRIx64,
                       millrace_text_hash(millrace_text_of(token), (uint64_t)shipment->sealed_ms));
        token = stand_in;
    }
    (void)snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    draft_add(id, "millrace-$-$-", token, digits);
}

void
doubt_note_attempt(struct history *history, int64_t begun_ms, bool answered)
{
    if (!history->exposed) {
        history->exposed = true;
        history->exposed_ms = begun_ms;
        history->exposed_identity = history->identity;
        history->exposed_paths = history->paths;
    }
    if (!answered && !history->unanswered) {
        history->unanswered = true;
        history->unanswered_ms = begun_ms;
    }
}

/* Of a replay's earlier attempts nothing is known but that they came after the sealing. */
static void
begin_history(struct history *history, const struct millrace_shipment *shipment)
{
    if (!history->begun && shipment->replay) {
        const int64_t age_ms = millrace_wall_ms() - shipment->sealed_ms;

        doubt_note_attempt(history, millrace_steady_ms() - (age_ms > 0 ? age_ms : 0), false);
        history->exposed_identity = 0;
    }
    history->begun = true;
}

static enum millrace_status
check_window(struct review *review, const struct window *window)
{
    const struct history *const history = &review->block->history;
    const struct place *const place = &window->place;
    char *const reason = review->repeat_reason;
    const size_t size = sizeof review->repeat_reason;
    int64_t parts = 0;

    if (!window->replicated && place->cluster == NULL && history->exposed_identity != 0 &&
        history->exposed_identity != history->identity) {
        (void)snprintf(reason, size,
                       "an earlier attempt went to another table or server than %s.%s at %s, which "
                       "is not replicated",
                       place->database, place->table,
                       server_endpoint(review->server)->address.label);
        return MILLRACE_OK;
    }

    const enum millrace_status status = window_count_parts(
        window, review->server, review->age_seconds, &parts, &review->shipment->error);
    if (status == MILLRACE_BLOCKED)
        parts = review->age_seconds * ASSUMED_PARTS_PER_SECOND;
    else if (status != MILLRACE_OK)
        return status;

    if (parts > window->parts)
        (void)snprintf(reason, size,
                       "%s.%s remembers %" PRId64 " parts, and may have taken %" PRId64
                       " in the %" PRId64 " s since the first attempt%s",
                       place->database, place->table, window->parts, parts, review->age_seconds,
                       status == MILLRACE_OK ? "" : " (a guess, as system.parts cannot be read)");
    else if (window->replicated && parts > 0 && review->age_seconds > window->seconds)
        (void)snprintf(reason, size,
                       "%s.%s remembers tokens for %" PRId64 " s, and the first attempt was "
                       "%" PRId64 " s ago",
                       place->database, place->table, window->seconds, review->age_seconds);
    return MILLRACE_OK;
}

static void
check_shard(struct review *review)
{
    const struct block *const block = review->block;

    if (replicas_differ(block->history.exposed_paths, block->history.paths))
        (void)snprintf(review->repeat_reason, sizeof review->repeat_reason,
                       "an earlier attempt went to a table that is no replica of %s.%s at %s",
                       database_of(review->server->options, block->name), block->name.data,
                       server_endpoint(review->server)->address.label);
}

static void
check_foreign_cuts(struct review *review)
{
    const size_t bytes = review->shipment->foreign_bytes;

    if (bytes > SURELY_ONE_BLOCK_BYTES ||
        (bytes > 0 && block_rows(review->block) > SURELY_ONE_BLOCK_ROWS))
        (void)snprintf(review->repeat_reason, sizeof review->repeat_reason,
                       "the Java connector began it, and the server may have cut an insert of %zu "
                       "bytes into blocks that the token does not match",
                       bytes);
}

static void
add_own_insert(struct draft *sql, const struct review *review)
{
    struct draft prefix = {0};

    doubt_query_id_prefix(&prefix, review->shipment, review->server->options->database,
                          review->block->name);
    draft_add(sql, "startsWith(query_id, ?)", draft_string(&prefix));
    sql->failed = sql->failed || prefix.failed;
    draft_release(&prefix);
}

/* The Java connector's query ids are random, and its tokens come back after a rewind. So its insert
 * counts only if the table has not been emptied or replaced since. */
static void
add_foreign_insert(struct draft *sql, const struct review *review)
{
    const struct millrace_text table = review->block->name;

    draft_add(sql,
              "arrayExists(name -> replaceAll(name, '`', '') = concat(?, '.', ?), tables)"
              " AND (query_kind IN ('Create', 'Drop') OR query_kind = 'Insert'"
              " AND Settings['insert_deduplication_token'] = ?)"
              " ORDER BY event_time_microseconds DESC",
              database_of(review->server->options, table), table.data, review->shipment->token);
}

/* A log that is switched off or may not be read proves nothing. */
static enum millrace_status
look_for_proof(const struct review *review)
{
    struct query query = {.action = "read system.query_log", .width = 3};
    const bool foreign = review->shipment->foreign_bytes > 0;
    struct rows rows = {0};

    draft_add(&query.sql, "WITH now() - ");
    draft_add_number(&query.sql, review->age_seconds + LOG_MARGIN_SECONDS);
    draft_add(&query.sql, " AS since SELECT query_id, event_time, query_kind FROM system.query_log"
                          " WHERE event_date >= toDate(since) - 1 AND event_time >= since"
                          " AND type = 'QueryFinish' AND ");
    if (foreign)
        add_foreign_insert(&query.sql, review);
    else
        add_own_insert(&query.sql, review);
    draft_add(&query.sql, " LIMIT 1");

    const enum millrace_status status =
        server_query(review->server, &query, &rows, &review->shipment->error);
    if (rows.count > 0 && (!foreign || strcmp(rows_at(&rows, 0)[2].data, "Insert") == 0)) {
        review->block->history.landed = true;
        millrace_log(
            review->server->host, MILLRACE_INFO,
            "system.query_log shows that insert %s finished at %s, so it is not sent again",
            rows_at(&rows, 0)[0].data, rows_at(&rows, 0)[1].data);
    }
    rows_release(&rows);
    return status == MILLRACE_BLOCKED ? MILLRACE_OK : status;
}

static enum millrace_status
review_marked(struct review *review, const struct assessment *assessment, int64_t server_started_ms)
{
    struct history *const history = &review->block->history;
    const bool interrupted = history->unanswered && server_started_ms > history->unanswered_ms;
    enum millrace_status status = MILLRACE_OK;

    check_foreign_cuts(review);
    check_shard(review);
    for (const struct window *window = assessment->windows; window != NULL; window = window->next) {
        history->may_lose = history->may_lose || (interrupted && !window->replicated);
        if (status == MILLRACE_OK && review->repeat_reason[0] == '\0')
            status = check_window(review, window);
    }
    if (status == MILLRACE_OK && (history->may_lose || review->repeat_reason[0] != '\0'))
        status = look_for_proof(review);

    if (history->landed) {
        history->may_lose = false;
    } else if (status == MILLRACE_OK && review->repeat_reason[0] != '\0') {
        review->shipment->doubt = MILLRACE_DOUBT_MAY_REPEAT;
        memcpy(review->shipment->doubt_reason, review->repeat_reason, sizeof review->repeat_reason);
    }
    return status;
}

enum millrace_status
doubt_review(struct server *server, struct assessments *assessments,
             struct millrace_shipment *shipment, struct block *block, int64_t server_started_ms)
{
    struct history *const history = &block->history;
    struct assessment *assessment = NULL;

    begin_history(history, shipment);
    if (!shipment->marked) {
        /* At least once: rather repeat the rows than have them dropped by a token that outlived
         * them. */
        if (history->exposed && server_started_ms > history->exposed_ms) {
            history->token_salt = millrace_wall_ms();
            history->exposed = false;
            history->unanswered = false;
        }
        return MILLRACE_OK;
    }

    enum millrace_status status =
        assessments_get(assessments, server, block->name, &assessment, &shipment->error);
    if (status == MILLRACE_OK)
        status = replicas_identify(assessment, server, history->identity, &history->paths,
                                   &shipment->error);
    if (status != MILLRACE_OK || !history->exposed)
        return status;

    struct review review = {
        .server = server,
        .shipment = shipment,
        .block = block,
        .age_seconds = (millrace_steady_ms() - history->exposed_ms) / 1000 + MARGIN_SECONDS,
    };
    return review_marked(&review, assessment, server_started_ms);
}

void
doubt_report_loss(struct millrace_shipment *shipment, const struct options *options)
{
    const struct batch *const batch = shipment->batch;

    for (struct block *block = batch->blocks; block != NULL; block = block->next) {
        if (!block->history.may_lose || !block->history.landed)
            continue;
        block->history.may_lose = false;
        shipment->doubt = MILLRACE_DOUBT_MAY_LOSE;
        (void)snprintf(shipment->doubt_reason, sizeof shipment->doubt_reason,
                       "ClickHouse restarted while an insert into %s.%s had no answer; a table "
                       "that is not replicated can then keep the token without the rows",
                       database_of(options, block->name), block->name.data);
    }
}
