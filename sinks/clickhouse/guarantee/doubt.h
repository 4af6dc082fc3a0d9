/* The two cases in which a token does not settle what becomes of a block that is sent again.
 *
 * The table may have forgotten it, or have had it from another program with other blocks, and store
 * the rows twice. Or a plain MergeTree, which logs the token just before it renames the part, was
 * killed in between, and will drop rows that it never kept. A finished insert in system.query_log
 * rules out both; its absence shows nothing.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_DOUBT_H
#define CLICKHOUSE_DOUBT_H

#include "../batch.h"
#include "assess.h"

#include <millrace/sink.h>

/* Appends what the query ids of all attempts at this block begin with, in any process. */
void doubt_query_id_prefix(struct draft *id, const struct millrace_shipment *shipment,
                           const char *database, struct millrace_text table);

/* Notes a failed attempt that the server may have had in full. */
void doubt_note_attempt(struct history *history, int64_t begun_ms, bool answered);

/* Before an attempt. May find that the block has landed, replace a token that is not on record,
 * or raise MAY_REPEAT. A failure fills the shipment's error. */
enum millrace_status doubt_review(struct server *server, struct assessments *assessments,
                                  struct millrace_shipment *shipment, struct block *block,
                                  int64_t server_started_ms);

/* After an attempt. Raises MAY_LOSE, once, for a suspect block that the server has now accepted. */
void doubt_report_loss(struct millrace_shipment *shipment, const struct options *options);

#endif
