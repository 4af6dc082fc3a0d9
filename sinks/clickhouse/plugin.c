/* The ClickHouse sink's descriptor.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect/inspect.h"
#include "settings.h"
#include "sink.h"
#include "state/state.h"

#include <millrace/extension/discards.h>
#include <millrace/extension/dry-run.h>
#include <millrace/extension/text-values.h>
#include <millrace/plugin.h>

#include <errno.h>
#include <sys/random.h>

static enum millrace_status
sink_check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    const struct sink *const sink = self;

    return options_check(&sink->options, host->delivery, error);
}

static enum millrace_status
sink_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct sink *const sink = self;

    /* A preview reads its columns back, so they must not be packed. */
    if (host->read_only)
        sink->options.compression = COMPRESSION_NONE;
    if (getentropy(&sink->nonce, sizeof sink->nonce) != 0)
        return millrace_fail(error, MILLRACE_FAILED, "cannot get random bytes: %s",
                             strerror(errno));
    if (settings_skip_the_wait(sink->options.settings))
        millrace_log_once(host, MILLRACE_WARNING,
                          "with wait_for_async_insert=0, offsets are committed before rows are "
                          "stored, so rows are lost if ClickHouse stops or refuses them");
    sink->tables.host = host;
    if (sink->options.debezium) {
        sink->tables.debezium = debezium_new(&sink->options, host);
        if (sink->tables.debezium == NULL)
            return millrace_fail_memory(error);
    }

    const enum millrace_status status = tables_open(&sink->tables, &sink->options, error);
    return status == MILLRACE_OK ? server_open(&sink->server, &sink->options, host, error) : status;
}

static void
sink_close(void *self)
{
    struct sink *const sink = self;

    assessments_release(&sink->assessments);
    server_close(&sink->server);
    tables_close(&sink->tables);
}

static enum millrace_status
sink_resolve(void *self, struct millrace_error *error)
{
    struct sink *const sink = self;

    return server_conclude(&sink->server, tables_resolve(&sink->tables, &sink->server, error));
}

static void *
sink_new_batch(void *self)
{
    (void)self;
    return batch_new();
}

static void
sink_clear_batch(void *self, void *batch)
{
    struct sink *const sink = self;

    batch_clear(batch, &sink->tables);
}

static void
sink_free_batch(void *self, void *batch)
{
    struct sink *const sink = self;

    batch_free(batch, &sink->tables);
}

static enum millrace_status
sink_append(void *self, void *batch, const struct millrace_record *records, size_t *bytes,
            struct millrace_error *error)
{
    struct sink *const sink = self;

    return batch_append(batch, &sink->tables, records, bytes, error);
}

/* A table whose records are dropped has nothing to deduplicate. */
static bool
is_skipped(struct sink *sink, struct millrace_text name)
{
    struct directory directory = {0};
    struct millrace_error error;
    const bool skipped = sink->options.unknown_table == UNKNOWN_TABLE_SKIP &&
                         directory_read(&directory, &sink->server, &error) == MILLRACE_OK &&
                         directory_lacks(&directory, name);

    directory_release(&directory);
    return skipped;
}

static enum millrace_status
sink_assess(void *self, const char *destination, struct millrace_assessment *answer,
            struct millrace_error *error)
{
    struct sink *const sink = self;
    struct destination table = {0};
    struct assessment *assessment = NULL;
    enum millrace_status status =
        routes_follow(&sink->tables.routes, millrace_text_of(destination), &table, error);

    if (status == MILLRACE_OK)
        status = assessments_get(&sink->assessments, &sink->server,
                                 millrace_buffer_text(&table.name), &assessment, error);
    if (status == MILLRACE_OK) {
        *answer = assessment->answer;
    } else if (status == MILLRACE_BLOCKED && table.name.length > 0 &&
               is_skipped(sink, millrace_buffer_text(&table.name))) {
        answer->deduplicates = true;
        status = MILLRACE_OK;
    }
    millrace_buffer_release(&table.name);
    return server_conclude(&sink->server, status);
}

static size_t
sink_count_discards(const void *self, const void *batch)
{
    (void)self;
    return ((const struct batch *)batch)->discarded;
}

static const void *
sink_extension(const void *self, const char *id)
{
    static const struct millrace_deduplication deduplication = {.assess = sink_assess};
    static const struct millrace_discards discards = {.count = sink_count_discards};
    static const struct millrace_dry_run dry_run = {.try_batch = sink_try_batch};
    const struct sink *const sink = self;

    if (strcmp(id, MILLRACE_EXTENSION_TEXT_VALUES) == 0)
        return sink->options.insert_format != FORMAT_NATIVE ? sink : NULL;
    if (strcmp(id, MILLRACE_EXTENSION_DEDUPLICATION) == 0)
        return &deduplication;
    if (strcmp(id, MILLRACE_EXTENSION_DISCARDS) == 0)
        return &discards;
    if (strcmp(id, MILLRACE_EXTENSION_DRY_RUN) == 0)
        return &dry_run;
    if (strcmp(id, MILLRACE_EXTENSION_CHECKUP) == 0)
        return &sink_checkup;
    if (strcmp(id, MILLRACE_EXTENSION_PREVIEW) == 0)
        return &sink_preview;
    if (strcmp(id, MILLRACE_EXTENSION_DESIGN) == 0)
        return &sink_design;
    if (strcmp(id, MILLRACE_EXTENSION_STATE) == 0)
        return &state_store;
    return NULL;
}

static const struct millrace_sink callbacks = {
    .size = sizeof callbacks,
    .new_batch = sink_new_batch,
    .clear_batch = sink_clear_batch,
    .free_batch = sink_free_batch,
    .append = sink_append,
    .verify = sink_verify,
    .send = sink_send,
};

MILLRACE_SINK(.name = "clickhouse", .summary = "Insert records into ClickHouse tables over HTTP",
              .instance_size = sizeof(struct sink), .options = options_table, .check = sink_check,
              .open = sink_open, .close = sink_close, .resolve = sink_resolve,
              .extension = sink_extension, .sink = &callbacks);
