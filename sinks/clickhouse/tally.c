/* Counting what was sent, ignored and filled in.
 * SPDX-License-Identifier: Apache-2.0 */
#include "tally.h"

#include <millrace/metric.h>

static const struct millrace_metric_family inserts = {
    .name = "millrace_clickhouse_inserts_total",
    .help = "Attempts to insert a block, by outcome.",
    .kind = MILLRACE_COUNTER,
    .labels = {"table", "outcome"},
};

static const struct millrace_metric_family sent_bytes = {
    .name = "millrace_clickhouse_sent_bytes_total",
    .help = "Bytes of inserts sent, after compression.",
    .kind = MILLRACE_COUNTER,
    .labels = {"table"},
};

static const struct millrace_metric_family uncompressed_bytes = {
    .name = "millrace_clickhouse_uncompressed_bytes_total",
    .help = "Bytes of the inserts that were sent whole, before compression.",
    .kind = MILLRACE_COUNTER,
    .labels = {"table"},
};

static const struct millrace_metric_family durations = {
    .name = "millrace_clickhouse_insert_duration_seconds",
    .help = "Each attempt to insert a block, from connecting to the end of the reply.",
    .kind = MILLRACE_HISTOGRAM_OF_MICROSECONDS,
    .labels = {"table"},
};

static const struct millrace_metric_family failed_rows = {
    .name = "millrace_clickhouse_failed_rows_total",
    .help = "Rows in the attempts that failed.",
    .kind = MILLRACE_COUNTER,
    .labels = {"table"},
};

static const struct millrace_metric_family rows = {
    .name = "millrace_clickhouse_rows_total",
    .help = "Rows in the inserts that succeeded, even if the server knew their token.",
    .kind = MILLRACE_COUNTER,
    .labels = {"table"},
};

static const struct millrace_metric_family zeros_filled = {
    .name = "millrace_clickhouse_zeros_filled_total",
    .help = "Values stored as their type's zero because the record had none.",
    .kind = MILLRACE_COUNTER,
    .labels = {"table", "column"},
};

static const struct millrace_metric_family fields_ignored = {
    .name = "millrace_clickhouse_fields_ignored_total",
    .help = "Values not stored because their field matches no column.",
    .kind = MILLRACE_COUNTER,
    .labels = {"table", "field"},
};

struct origin {
    const struct millrace_host *host;
    const char *database;
    const char *table;
    struct draft label;
};

static struct origin
origin_of(const struct server *server, const struct block *block)
{
    struct origin origin = {
        .host = server->host,
        .database = database_of(server->options, block->name),
        .table = block->name.data,
    };

    route_add_label(&origin.label, server->options, block->name);
    return origin;
}

static void
count(const struct origin *origin, const struct millrace_metric_family *family, const char *detail,
      uint64_t amount)
{
    const char *const labels[] = {draft_string(&origin->label), detail};

    millrace_metric_add(millrace_metric(origin->host, family, labels), (int64_t)amount);
}

void
tally_attempt(const struct server *server, const struct block *block, const struct insert *insert,
              bool succeeded)
{
    struct origin origin = origin_of(server, block);
    const char *const table = draft_string(&origin.label);
    const struct http_reply *const reply = &insert->request.reply;

    /* A series that begins above zero would hide its first failure from rate(). */
    count(&origin, &inserts, "succeeded", succeeded ? 1 : 0);
    count(&origin, &inserts, "failed", succeeded ? 0 : 1);
    count(&origin, &failed_rows, NULL, succeeded ? 0 : block_rows(block));
    count(&origin, &sent_bytes, NULL, reply->bytes_sent);
    count(&origin, &uncompressed_bytes, NULL, reply->delivered ? insert->size : 0);
    millrace_metric_observe(millrace_metric(server->host, &durations, &table), reply->duration_us);
    draft_release(&origin.label);
}

static void
report(void *context, enum native_count what, const char *name, uint64_t amount)
{
    const struct origin *const origin = context;

    if (what == NATIVE_EPOCH_DOUBTED) {
        millrace_log_once(
            origin->host, MILLRACE_WARNING,
            "column \"%s\" of %s.%s is given integers that fall in 1970 as its ticks; "
            "if they count a coarser unit, say which in time_units",
            name, origin->database, origin->table);
        return;
    }
    if (what == NATIVE_ZEROS_FILLED) {
        count(origin, &zeros_filled, name, amount);
        millrace_log_once(origin->host, MILLRACE_WARNING,
                          "some records have no value for column \"%s\" of %s.%s, which gets its "
                          "type's zero; give it a DEFAULT, make it Nullable, or set "
                          "missing = \"reject\"",
                          name, origin->database, origin->table);
        return;
    }
    count(origin, &fields_ignored, name != NULL ? name : "_other", amount);
    if (name != NULL)
        millrace_log_once(origin->host, MILLRACE_WARNING,
                          "field \"%s\" matches no column of %s.%s and is ignored; add the column "
                          "to keep it",
                          name, origin->database, origin->table);
    else
        millrace_log_once(origin->host, MILLRACE_WARNING,
                          "further fields match no column of %s.%s, too many to name",
                          origin->database, origin->table);
}

void
tally_stored(const struct server *server, const struct block *block)
{
    struct origin origin = origin_of(server, block);

    count(&origin, &rows, NULL, block_rows(block));
    if (block->rows != NULL)
        native_block_counts(block->rows, report, &origin);
    draft_release(&origin.label);
}
