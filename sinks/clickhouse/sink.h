/* An instance of the sink, and its work on the background thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_SINK_H
#define CLICKHOUSE_SINK_H

#include "batch.h"
#include "catalog.h"
#include "guarantee/assess.h"

#include <millrace/sink.h>

struct sink {
    struct options options; /* first, for the offsets in the table of options */
    struct tables tables;

    /* The background thread's. */
    struct server server;
    struct assessments assessments;
    uint64_t nonce; /* random; tells our sessions and queries from other workers' */
    uint64_t inserts;
    bool has_state_table; /* as far as is known */
};

/* As in <millrace/sink.h> and <millrace/extension/dry-run.h>. */
void sink_verify(void *self, struct millrace_shipment *const *shipments, size_t count);
void sink_send(void *self, struct millrace_shipment *const *shipments, size_t count);
enum millrace_status sink_try_batch(void *self, void *batch, struct millrace_error *error);

/* Finds the block's table in a catalog. STALE if the block was built on other columns. */
enum millrace_status sink_compare(struct sink *sink, const struct catalog *catalog,
                                  const struct block *block, const struct definition **definition,
                                  struct millrace_error *error);

/* The same, reading the catalog first. */
enum millrace_status sink_recheck(struct sink *sink, const struct block *block,
                                  uint64_t *table_version, struct millrace_error *error);

/* For a batch whose blocks match the catalog. Adds the columns that it wishes for and answers
 * STALE; OK if there are none; BAD_RECORD, before adding any, if the server refuses some row. */
enum millrace_status sink_evolve(struct sink *sink, const struct catalog *catalog,
                                 struct batch *batch, struct millrace_error *error);

#endif
