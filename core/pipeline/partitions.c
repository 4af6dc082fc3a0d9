/* Reading and moving committed offsets through a source's marks extension.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/partitions.h"

#include "log/log.h"

#include <millrace/transform.h>

#include <inttypes.h>
#include <stdlib.h>

/* Nothing is fetched, but a source may size its queues by this. */
#define TOKEN_PREFETCH ((size_t)4 << 20)

static enum millrace_status
open_source(struct partitions *partitions, const struct pipeline_config *pipeline,
            struct millrace_error *error)
{
    const struct millrace_plugin *const plugin = pipeline->source.plugin;
    const struct millrace_marks *const marks =
        plugin_config_extension(&pipeline->source, MILLRACE_EXTENSION_MARKS);

    if (marks == NULL || plugin->source->commit == NULL)
        return millrace_fail(error, MILLRACE_INVALID,
                             "the %s source keeps no offsets; choose a pipeline whose source does",
                             plugin->name);

    partitions->host = (struct millrace_host){
        .pipeline = pipeline->name,
        .workers = (uint32_t)pipeline->workers,
        .delivery = (enum millrace_delivery)pipeline->delivery,
        .dead_letter_topic = pipeline->dead_letter_topic,
        .prefetch_limit = TOKEN_PREFETCH,
        .log = log_for_host,
    };

    const enum millrace_status status =
        instance_open(&partitions->source, &pipeline->source, &partitions->host, error);
    partitions->offsets = (struct offsets_ledger){partitions->source.self, plugin->source, marks};
    return status;
}

static enum millrace_status
check_topics(struct millrace_list wanted, struct millrace_list read, struct millrace_error *error)
{
    for (size_t i = 0; i < wanted.count; i++) {
        if (millrace_list_find(read, millrace_text_of(wanted.items[i])) == MILLRACE_NO_FIELD)
            return millrace_fail(error, MILLRACE_INVALID,
                                 "the pipeline does not read the topic \"%s\"; leave out --topic "
                                 "to see those that it does",
                                 wanted.items[i]);
    }
    return MILLRACE_OK;
}

static bool
lets_through(struct partition_filter filter, int32_t partition)
{
    for (size_t i = 0; i < filter.number_count; i++) {
        if (filter.numbers[i] == partition)
            return true;
    }
    return filter.number_count == 0;
}

/* Sorts, and drops what the filter leaves out or has named twice. */
static enum millrace_status
sift(struct millrace_positions *positions, struct partition_filter filter,
     struct millrace_error *error)
{
    struct millrace_position *const items = positions->items;
    size_t kept = 0;

    qsort(items, positions->count, sizeof *items, compare_partitions);
    for (size_t i = 0; i < positions->count; i++) {
        if (lets_through(filter, items[i].at.partition) &&
            (kept == 0 || compare_partitions(&items[kept - 1], &items[i]) != 0))
            items[kept++] = items[i];
    }
    positions->count = kept;

    for (size_t i = 0; i < filter.number_count; i++) {
        size_t match = 0;

        while (match < kept && items[match].at.partition != filter.numbers[i])
            match++;
        if (match == kept)
            return millrace_fail(error, MILLRACE_INVALID,
                                 "there is no partition %" PRId64 "; leave out --partition to see "
                                 "those that there are",
                                 filter.numbers[i]);
    }
    return MILLRACE_OK;
}

static enum millrace_status
read_committed(struct partitions *partitions, struct partition_filter filter,
               struct millrace_error *error)
{
    struct millrace_list topics = {0};
    enum millrace_status status = partitions->offsets.marks->topics(
        partitions->source.self, &partitions->arena, &topics, error);

    if (status == MILLRACE_OK)
        status = check_topics(filter.topics, topics, error);
    if (status == MILLRACE_OK && topics.count > 0)
        status = partitions->offsets.marks->read(partitions->source.self,
                                                 filter.topics.count > 0 ? filter.topics : topics,
                                                 &partitions->arena, &partitions->committed, error);
    if (status != MILLRACE_OK)
        return status;
    if (partitions->committed.count == 0)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "none of the pipeline's topics exists; create them, or correct their "
                             "names");
    return sift(&partitions->committed, filter, error);
}

static bool
adopt_entry(struct millrace_position *position, const struct ledger_entry *entry,
            struct millrace_arena *arena)
{
    char note[MARK_NOTE_SIZE];

    position->at.offset = entry->at.offset;
    if (entry->kind == NOTE_NO_MARK)
        position->note = NULL;
    if (entry->kind != NOTE_MARK)
        return true;
    mark_format(&entry->mark, note);
    position->note = millrace_arena_copy(arena, millrace_text_of(note));
    return position->note != NULL;
}

/* Replaces what is committed by where the keepermap ledger has the partitions. */
static enum millrace_status
read_state(struct partitions *partitions, struct millrace_error *error)
{
    const struct millrace_positions positions = partitions->committed;
    const struct ledger ledger = state_ledger(&partitions->keeper.state);
    struct millrace_arena *const arena = &partitions->arena;
    struct millrace_origin *const origins =
        millrace_arena_array(arena, positions.count, sizeof *origins);
    const char **const topics = millrace_arena_array(arena, positions.count, sizeof *topics);
    size_t topic_count = 0;
    struct ledger_entries entries = {0};

    if (origins == NULL || topics == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < positions.count; i++) {
        origins[i] = positions.items[i].at;
        if (i == 0 || strcmp(origins[i - 1].topic, origins[i].topic) != 0)
            topics[topic_count++] = origins[i].topic;
    }

    enum millrace_status status = ledger.take(ledger.context, origins, positions.count, error);
    if (status == MILLRACE_OK)
        status = ledger_read(&ledger, (struct millrace_list){topics, topic_count}, arena, &entries,
                             error);
    for (size_t i = 0; status == MILLRACE_OK && i < positions.count; i++) {
        const struct ledger_entry *const entry = ledger_find(entries, &origins[i]);

        if (entry != NULL && !adopt_entry(&positions.items[i], entry, arena))
            status = millrace_fail_memory(error);
    }
    return status;
}

static enum millrace_status
open_ledger(struct partitions *partitions, const struct pipeline_config *pipeline,
            struct millrace_error *error)
{
    if (pipeline->ledger != LEDGER_KEEPERMAP)
        return MILLRACE_OK;

    const enum millrace_status status = keeper_open(
        &partitions->keeper, pipeline, &partitions->host, &partitions->offsets, NULL, error);
    return status == MILLRACE_OK ? read_state(partitions, error) : status;
}

enum millrace_status
partitions_open(struct partitions *partitions, const struct pipeline_config *pipeline,
                struct partition_filter filter, struct millrace_error *error)
{
    *partitions = (struct partitions){0};

    enum millrace_status status = open_source(partitions, pipeline, error);
    if (status == MILLRACE_OK)
        status = read_committed(partitions, filter, error);
    if (status == MILLRACE_OK)
        status = open_ledger(partitions, pipeline, error);
    if (status == MILLRACE_OK)
        status = partitions_locate(partitions, MILLRACE_LANDMARK_EARLIEST, 0, &partitions->earliest,
                                   error);
    if (status == MILLRACE_OK)
        status = partitions_locate(partitions, MILLRACE_LANDMARK_END, 0, &partitions->end, error);
    return status;
}

enum millrace_status
partitions_locate(struct partitions *partitions, enum millrace_landmark landmark, int64_t time_ms,
                  int64_t **offsets, struct millrace_error *error)
{
    const size_t count = partitions->committed.count;
    const struct millrace_positions moved = {
        millrace_arena_array(&partitions->arena, count, sizeof *moved.items), count};

    *offsets = millrace_arena_array(&partitions->arena, count, sizeof **offsets);
    if (moved.items == NULL || *offsets == NULL)
        return millrace_fail_memory(error);
    memcpy(moved.items, partitions->committed.items, count * sizeof *moved.items);

    const enum millrace_status status =
        partitions->offsets.marks->locate(partitions->source.self, landmark, time_ms, moved, error);
    for (size_t i = 0; i < count; i++)
        (*offsets)[i] = moved.items[i].at.offset;
    return status;
}

enum millrace_status
partitions_move(struct partitions *partitions, const int64_t *offsets, struct millrace_error *error)
{
    struct millrace_arena *const arena = &partitions->arena;
    const struct ledger commits = offsets_ledger(&partitions->offsets);
    struct ledger_entries entries = {
        .items = millrace_arena_array(arena, partitions->committed.count, sizeof entries.items[0]),
    };

    if (entries.items == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < partitions->committed.count; i++) {
        if (offsets[i] != MILLRACE_NO_OFFSET) {
            entries.items[entries.count].at = partitions->committed.items[i].at;
            entries.items[entries.count++].at.offset = offsets[i];
        }
    }
    if (entries.count == 0)
        return MILLRACE_OK;
    if (partitions->keeper.config != NULL)
        return state_ledger_reset(&partitions->keeper.state, entries, arena, error);
    return commits.write(commits.context, entries, arena, error);
}

void
partitions_close(struct partitions *partitions)
{
    keeper_close(&partitions->keeper);
    instance_close(&partitions->source);
    millrace_arena_release(&partitions->arena);
}
