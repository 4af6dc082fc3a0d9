/* Adding the columns that a batch wishes for, table by table.
 *
 * IF NOT EXISTS settles a race between workers: the first type stands, and every batch is then
 * built again on the columns as they are.
 * SPDX-License-Identifier: Apache-2.0 */
#include "../sink.h"
#include "alter.h"
#include "shards.h"

static enum millrace_status
add_columns(struct server *server, const struct definition *definition, const struct wishes *wishes,
            struct millrace_error *error)
{
    const struct options *const options = server->options;
    const char *const database = database_of(options, definition->name);
    const char *const table = definition->name.data;
    struct draft additions = {0};
    enum millrace_status status = MILLRACE_OK;

    for (size_t i = 0; i < wishes->count; i++) {
        alter_begin_addition(&additions, wishes_at(wishes, i)->name.data);
        guess_write(&additions, &wishes_at(wishes, i)->type, options);
    }
    if (alter_suffices(definition->engine))
        status = alter_table(server, database, table, &additions, error);
    else if (engine_kind(definition->engine) != ENGINE_DISTRIBUTED)
        status = alter_refuse(database, table, definition->engine, &additions, error);
    else if (options->evolve_cluster != NULL)
        status = shards_evolve(server, definition, wishes, &additions, error);
    else
        status = millrace_fail(error, MILLRACE_BLOCKED,
                               "records have new fields, but %s.%s is a Distributed table; set "
                               "evolve_cluster, or alter its local tables, and then it, with %s",
                               database, table, draft_string(&additions));
    draft_release(&additions);
    return status;
}

/* STALE once the columns are there. */
static enum millrace_status
evolve_block(struct sink *sink, const struct catalog *catalog, const struct block *block,
             struct millrace_error *error)
{
    uint64_t version = 0;
    enum millrace_status status =
        add_columns(&sink->server, catalog_look_up(catalog, block->name), &block->wishes, error);

    if (status == MILLRACE_OK)
        status = sink_recheck(sink, block, &version, error);
    if (status != MILLRACE_OK)
        return status;
    return millrace_fail(error, MILLRACE_TRANSIENT,
                         "the new columns of %s.%s are not yet to be seen",
                         database_of(&sink->options, block->name), block->name.data);
}

static bool
has_wishes(const struct batch *batch)
{
    for (const struct block *block = batch->blocks; block != NULL; block = block->next) {
        if (block->wishes.count > 0)
            return true;
    }
    return false;
}

enum millrace_status
sink_evolve(struct sink *sink, const struct catalog *catalog, struct batch *batch,
            struct millrace_error *error)
{
    if (!has_wishes(batch))
        return MILLRACE_OK;

    /* A row that the server refuses is to add no column. If dry runs are denied, it may. */
    enum millrace_status status = sink_try_batch(sink, batch, error);
    if (status != MILLRACE_OK && status != MILLRACE_BLOCKED)
        return status;

    status = MILLRACE_STALE;
    for (const struct block *block = batch->blocks; block != NULL; block = block->next) {
        if (block->wishes.count > 0 && status == MILLRACE_STALE)
            status = evolve_block(sink, catalog, block, error);
    }
    return status;
}
