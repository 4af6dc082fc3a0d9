/* Learning from the ledger where newly assigned partitions stand.
 * SPDX-License-Identifier: Apache-2.0 */
#include "delivery/steps.h"

#include <inttypes.h>

static bool
shows_batch(const struct ledger_entry *entry, const struct ledger_entry *own)
{
    return entry->kind == NOTE_MARK && strcmp(entry->mark.id.text, own->mark.id.text) == 0 &&
           strcmp(entry->at.topic, own->at.topic) == 0;
}

static enum millrace_status
refuse_unreadable(const struct millrace_origin *at, struct millrace_error *error)
{
    return millrace_fail(error, MILLRACE_BLOCKED,
                         "topic %s partition %" PRId32 " has a mark that this release cannot "
                         "read; let the release that wrote it finish its batch, or stop the "
                         "pipeline and drop the mark with `millrace offsets FILE reset --to "
                         "current --execute`, which may store that batch twice",
                         at->topic, at->partition);
}

static enum millrace_status
check_mark(const struct protocol *protocol, const struct ledger_entry *entry,
           struct millrace_error *error)
{
    const struct millrace_origin *const at = &entry->at;
    const bool marked = entry->kind == NOTE_MARK;

    if (entry->kind == NOTE_UNREADABLE ||
        (marked && (at->offset < 0 || entry->mark.end <= at->offset)))
        return refuse_unreadable(at, error);
    if (marked && entry->mark.ranged && !protocol_ranged(protocol))
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "the unfinished batch at topic %s partition %" PRId32
                             " offset %" PRId64 " is in the keepermap ledger; run once with ledger "
                             "= \"keepermap\" (exactlyOnce=true), which finishes it",
                             at->topic, at->partition, at->offset);
    if (marked && entry->mark.routing_hash != 0 &&
        entry->mark.routing_hash != protocol->setup.routing_hash)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "the unfinished batch at topic %s partition %" PRId32
                             " offset %" PRId64 " was routed to its tables by other settings; run "
                             "once with the former transforms and tables, or stop the pipeline and "
                             "drop the mark with `millrace offsets FILE reset --to current "
                             "--execute`, which may store that batch twice",
                             at->topic, at->partition, at->offset);
    return MILLRACE_OK;
}

/* Adds the batch that `cursor` is marked with: every partition that still shows its id. */
static struct batch *
add_batch(struct protocol *protocol, struct ledger_entries entries, const struct cursor *cursor)
{
    const struct ledger_entry *const own = &cursor->written;
    struct millrace_arena *const arena = &protocol->sealed_arena;
    struct batch *const batch = &protocol->sealed.batches[protocol->sealed.count];
    size_t count = 0;

    for (size_t i = 0; i < entries.count; i++)
        count += shows_batch(&entries.items[i], own) ? 1 : 0;
    *batch = (struct batch){
        .id = own->mark.id,
        .lane = cursor->lane,
        .ranges = millrace_arena_array(arena, count, sizeof batch->ranges[0]),
        .checksums = millrace_arena_array(arena, count, sizeof batch->checksums[0]),
        .sealed_ms = own->mark.sealed_ms,
        .routing_hash = own->mark.routing_hash,
        .marked = true,
        .ranged = own->mark.ranged,
        .recovered = true,
    };
    if (batch->ranges == NULL || batch->checksums == NULL)
        return NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const struct ledger_entry *const entry = &entries.items[i];

        if (!shows_batch(entry, own))
            continue;
        batch->checksums[batch->range_count] = entry->mark.checksum;
        batch->ranges[batch->range_count++] = (struct millrace_range){
            .topic = own->at.topic,
            .partition = entry->at.partition,
            .first = entry->at.offset,
            .end = entry->mark.end,
        };
    }
    protocol->sealed.count++;
    return batch;
}

static bool
join_batch(struct protocol *protocol, struct ledger_entries entries, struct cursor *cursor)
{
    const struct batch *batch = NULL;

    if (cursor->written.mark.ranged)
        batch = add_batch(protocol, (struct ledger_entries){&cursor->written, 1}, cursor);
    for (size_t i = 0; batch == NULL && i < protocol->sealed.count; i++) {
        const struct batch *const known = &protocol->sealed.batches[i];

        if (strcmp(known->id.text, cursor->written.mark.id.text) == 0 &&
            strcmp(known->ranges[0].topic, cursor->next.topic) == 0)
            batch = known;
    }
    if (batch == NULL)
        batch = add_batch(protocol, entries, cursor);
    if (batch == NULL)
        return false;

    cursor->batch = batch;
    cursor->range = 0;
    while (batch->ranges[cursor->range].partition != cursor->next.partition)
        cursor->range++;
    cursor->next.offset = cursor->written.mark.end;
    return true;
}

static enum millrace_status
recover_cursor(struct protocol *protocol, struct ledger_entries entries, struct cursor *cursor,
               struct millrace_error *error)
{
    const struct ledger_entry *const entry = ledger_find(entries, &cursor->next);

    if (entry == NULL)
        return millrace_fail(error, MILLRACE_TRANSIENT,
                             "topic %s partition %" PRId32 " was assigned, but is not listed yet",
                             cursor->next.topic, cursor->next.partition);

    const enum millrace_status status = check_mark(protocol, entry, error);
    if (status != MILLRACE_OK)
        return status;
    cursor->written = *entry;
    cursor->written.at.topic = cursor->next.topic; /* the entry's own name does not last */
    cursor->next.offset = entry->at.offset;
    cursor->batch = NULL;
    if (entry->kind == NOTE_MARK && !join_batch(protocol, entries, cursor))
        return millrace_fail_memory(error);
    return MILLRACE_OK;
}

/* A mark that cannot be read may belong to any batch of its topic, whoever owns it. A replay that
 * left its partition out would use up the token, and the sink would then drop the whole one. */
static enum millrace_status
check_batches_whole(struct convoy recovered, struct ledger_entries entries,
                    struct millrace_error *error)
{
    for (size_t i = 0; i < entries.count; i++) {
        const struct ledger_entry *const entry = &entries.items[i];

        for (size_t j = 0; entry->kind == NOTE_UNREADABLE && j < recovered.count; j++) {
            if (!recovered.batches[j].ranged &&
                strcmp(recovered.batches[j].ranges[0].topic, entry->at.topic) == 0)
                return refuse_unreadable(&entry->at, error);
        }
    }
    return MILLRACE_OK;
}

/* The start is settled now and written before anything is read. Otherwise a pipeline that begins at
 * the latest offset would, after a rejoin, skip what it had read and forgotten. */
static enum millrace_status
place_new_partitions(struct protocol *protocol, struct millrace_error *error)
{
    struct millrace_positions fresh = {
        .items = millrace_arena_array(&protocol->ledger_arena, protocol->cursor_count,
                                      sizeof fresh.items[0]),
    };

    if (fresh.items == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < protocol->cursor_count; i++) {
        if (protocol->cursors[i].next.offset == MILLRACE_NO_OFFSET)
            fresh.items[fresh.count++].at = protocol->cursors[i].next;
    }
    if (fresh.count == 0)
        return MILLRACE_OK;

    const enum millrace_status status =
        protocol->setup.ports->locate_start(protocol->setup.context, fresh, error);
    if (status != MILLRACE_OK)
        return status;
    for (size_t i = 0, placed = 0; i < protocol->cursor_count; i++) {
        if (protocol->cursors[i].next.offset == MILLRACE_NO_OFFSET)
            protocol->cursors[i].next.offset = fresh.items[placed++].at.offset;
    }
    return MILLRACE_OK;
}

static enum millrace_status
take_partitions(struct protocol *protocol, struct millrace_error *error)
{
    const struct ledger *const ledger = &protocol->setup.ledger;

    if (ledger->take == NULL || protocol->cursor_count == 0)
        return MILLRACE_OK;

    struct millrace_origin *const partitions =
        millrace_arena_array(&protocol->ledger_arena, protocol->cursor_count, sizeof *partitions);
    if (partitions == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < protocol->cursor_count; i++)
        partitions[i] = protocol->cursors[i].next;
    return ledger->take(ledger->context, partitions, protocol->cursor_count, error);
}

enum millrace_status
recover_from_ledger(struct protocol *protocol, struct millrace_error *error)
{
    struct ledger_entries entries = {0};

    if (protocol->setup.ledger.read == NULL)
        return MILLRACE_OK;

    millrace_arena_reset(&protocol->ledger_arena);
    millrace_arena_reset(&protocol->sealed_arena);
    protocol->sealed = (struct convoy){
        .batches = millrace_arena_array(&protocol->sealed_arena, protocol->cursor_count,
                                        sizeof(struct batch)),
    };
    if (protocol->sealed.batches == NULL)
        return millrace_fail_memory(error);

    enum millrace_status status = take_partitions(protocol, error);
    if (status == MILLRACE_OK)
        status = ledger_read(&protocol->setup.ledger, protocol->topics, &protocol->ledger_arena,
                             &entries, error);
    for (size_t i = 0; status == MILLRACE_OK && i < protocol->cursor_count; i++)
        status = recover_cursor(protocol, entries, &protocol->cursors[i], error);
    if (status == MILLRACE_OK)
        status = check_batches_whole(protocol->sealed, entries, error);
    return status == MILLRACE_OK ? place_new_partitions(protocol, error) : status;
}
