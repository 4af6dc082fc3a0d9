/* Reading and writing the source's commits and the sink's records as one ledger.
 * SPDX-License-Identifier: Apache-2.0 */
#include "delivery/state_ledger.h"

#include "delivery/holding.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define COMMAND_SIZE 600

static struct holding *
find_holding(const struct state_ledger *state, const struct millrace_origin *partition)
{
    if (state->count == 0)
        return NULL;
    return bsearch(partition, state->holdings, state->count, sizeof state->holdings[0],
                   compare_partitions);
}

static enum millrace_status
take(void *context, const struct millrace_origin *partitions, size_t count,
     struct millrace_error *error)
{
    struct state_ledger *const state = context;

    millrace_arena_reset(&state->arena);
    state->count = 0;
    state->learnt = false;
    state->holdings = millrace_arena_array(&state->arena, count, sizeof state->holdings[0]);

    struct millrace_state_record *const records =
        millrace_arena_array(&state->arena, count, sizeof *records);
    if (state->holdings == NULL || records == NULL)
        return millrace_fail_memory(error);

    const enum millrace_status status =
        state->setup.find_keys(state->setup.context, partitions, records, count, error);
    if (status != MILLRACE_OK)
        return status;
    for (size_t i = 0; i < count; i++) {
        records[i].partition = partitions[i].partition;
        state->holdings[i] = (struct holding){.committed = partitions[i], .record = records[i]};
    }
    state->count = count;
    qsort(state->holdings, count, sizeof state->holdings[0], compare_partitions);
    return MILLRACE_OK;
}

/* A negative target stands for the earliest offset. */
static void
suggest_reset(const struct state_ledger *state, const struct millrace_origin *at, int64_t target,
              char command[static COMMAND_SIZE])
{
    char offset[sizeof "-9223372036854775808"] = "earliest";

    if (target >= 0)
        (void)snprintf(offset, sizeof offset, "%" PRId64, target);
    (void)snprintf(command, COMMAND_SIZE, "%s --topic %s --partition %" PRId32 " --to %s --execute",
                   state->setup.reset_command, at->topic, at->partition, offset);
}

/* The Java connector commits only now and then, so this is what it leaves when it is killed. But
 * a rewind by another tool looks the same. */
static void
report_lead(const struct state_ledger *state, const struct holding *holding)
{
    const struct millrace_state *const record = &holding->record.state;
    const struct millrace_origin *const at = &holding->committed;
    const int64_t next =
        record->progress == MILLRACE_PROGRESS_BEGUN ? record->first : record->last + 1;
    char command[COMMAND_SIZE];

    if (next <= at->offset || next == 0)
        return;
    suggest_reset(state, at, at->offset, command);
    millrace_log(state->setup.host, state->setup.skips_mismatch ? MILLRACE_INFO : MILLRACE_WARNING,
                 "state mismatch: the group is behind the state of topic %s partition %" PRId32
                 ", which has all before offset %" PRId64 " as stored; going on from there, as "
                 "is right after the Java connector was killed. If the group was rewound or the "
                 "topic made anew, stop and run `%s`",
                 at->topic, at->partition, next, command);
}

/* For a record that names offsets which the partition does not have. */
static enum millrace_status
judge_short_log(const struct state_ledger *state, struct holding *holding, int64_t end,
                struct millrace_error *error)
{
    const struct millrace_state *const record = &holding->record.state;
    const struct millrace_origin *const at = &holding->committed;
    char command[COMMAND_SIZE];

    /* Deleting a topic erases its offsets. */
    const bool made_anew = at->offset == MILLRACE_NO_OFFSET ||
                           (at->offset == 0 && record->progress == MILLRACE_PROGRESS_STORED);
    if (made_anew || state->setup.skips_mismatch) {
        holding->obsolete = true;
        millrace_log(state->setup.host, MILLRACE_WARNING,
                     "topic %s partition %" PRId32 " lacks offset %" PRId64
                     ", which its state names, so it was made anew or truncated; the state is "
                     "passed over",
                     at->topic, at->partition, record->last);
        return MILLRACE_OK;
    }
    suggest_reset(state, at, at->offset <= end ? at->offset : -1, command);
    return millrace_fail(error, MILLRACE_BLOCKED,
                         "state mismatch: topic %s partition %" PRId32 " lacks offset %" PRId64
                         ", which its state names, so it was truncated or the state is another "
                         "topic's; stop the pipeline and run `%s`",
                         at->topic, at->partition, record->last, command);
}

/* Holds each record that would decide where its partition stands against the partition's end. */
static enum millrace_status
judge_records(struct state_ledger *state, struct millrace_arena *arena,
              struct millrace_error *error)
{
    const struct offsets_ledger *const source = state->setup.offsets;
    struct millrace_positions ends = {
        .items = millrace_arena_array(arena, state->count, sizeof ends.items[0]),
    };

    if (ends.items == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < state->count; i++) {
        if (holding_leads(&state->holdings[i]))
            ends.items[ends.count++].at = state->holdings[i].committed;
    }
    if (ends.count == 0)
        return MILLRACE_OK;

    enum millrace_status status =
        source->marks->locate(source->self, MILLRACE_LANDMARK_END, 0, ends, error);
    for (size_t i = 0; status == MILLRACE_OK && i < ends.count; i++) {
        struct holding *const holding = find_holding(state, &ends.items[i].at);

        if (ends.items[i].at.offset <= holding->record.state.last)
            status = judge_short_log(state, holding, ends.items[i].at.offset, error);
        else if (!state->setup.observes)
            report_lead(state, holding);
    }
    return status;
}

/* Makes `records` an array with the present record of each holding. */
static enum millrace_status
read_records(const struct state_ledger *state, struct millrace_arena *arena,
             struct millrace_state_record **records, struct millrace_error *error)
{
    const struct state_ledger_setup *const setup = &state->setup;

    *records = millrace_arena_array(arena, state->count, sizeof **records);
    if (*records == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < state->count; i++)
        (*records)[i] = state->holdings[i].record;
    return setup->store->read(setup->sink, *records, state->count, !setup->observes, error);
}

static enum millrace_status
learn(struct state_ledger *state, struct ledger_entries commits,
      const struct millrace_state_record *records, struct millrace_arena *arena,
      struct millrace_error *error)
{
    for (size_t i = 0; i < state->count; i++) {
        struct holding *const holding = &state->holdings[i];
        const struct ledger_entry *const commit = ledger_find(commits, &holding->committed);

        holding->committed.offset = commit != NULL ? commit->at.offset : MILLRACE_NO_OFFSET;
        holding->record = records[i];
        holding->obsolete = false;
    }

    const enum millrace_status status = judge_records(state, arena, error);
    state->learnt = status == MILLRACE_OK;
    return status;
}

/* `records` is NULL if they have not been read. */
static void
overlay(const struct state_ledger *state, const struct millrace_state_record *records,
        struct ledger_entries entries)
{
    for (size_t i = 0; i < entries.count; i++) {
        struct ledger_entry *const entry = &entries.items[i];
        const struct holding *const holding = find_holding(state, &entry->at);

        if (holding == NULL)
            continue;
        entry->overtaken =
            entry->at.offset != holding->committed.offset ||
            (records != NULL && !millrace_state_equal(&records[holding - state->holdings].state,
                                                      &holding->record.state));
        holding_overlay(holding, entry);
    }
}

static enum millrace_status
read_entries(void *context, struct millrace_list topics, struct millrace_arena *arena,
             struct ledger_entries *entries, struct millrace_error *error)
{
    struct state_ledger *const state = context;
    const struct ledger commits = offsets_ledger(state->setup.offsets);
    struct millrace_state_record *records = NULL;
    enum millrace_status status = ledger_read(&commits, topics, arena, entries, error);

    if (status == MILLRACE_OK)
        status = read_records(state, arena, &records, error);
    if (status == MILLRACE_OK && !state->learnt)
        status = learn(state, *entries, records, arena, error);
    if (status == MILLRACE_OK)
        overlay(state, records, *entries);
    return status;
}

/* Only a new owner can finish a batch that is recorded, and then the commit is refused. So a sink
 * that is slow over the batch is not also asked for its records. */
static enum millrace_status
glance(void *context, struct millrace_list topics, struct millrace_arena *arena,
       struct ledger_entries *entries, struct millrace_error *error)
{
    const struct state_ledger *const state = context;
    const struct ledger commits = offsets_ledger(state->setup.offsets);
    const enum millrace_status status = ledger_read(&commits, topics, arena, entries, error);

    if (status == MILLRACE_OK)
        overlay(state, NULL, *entries);
    return status;
}

/* A swap whose reply was lost has mostly been made. Knowing that saves the group a rebalance. */
static bool
were_made(const struct state_ledger *state, const struct millrace_state_change *changes,
          size_t count, struct millrace_arena *arena)
{
    const struct state_ledger_setup *const setup = &state->setup;
    struct millrace_state_record *const records =
        millrace_arena_array(arena, count, sizeof *records);
    struct millrace_error error;

    if (records == NULL)
        return false;
    for (size_t i = 0; i < count; i++)
        records[i] = changes[i].from;

    bool made = setup->store->read(setup->sink, records, count, false, &error) == MILLRACE_OK;
    for (size_t i = 0; made && i < count; i++)
        made = millrace_state_equal(&records[i].state, &changes[i].to);
    return made;
}

static enum millrace_status
swap_records(struct state_ledger *state, struct ledger_entries entries,
             struct millrace_arena *arena, struct millrace_error *error)
{
    const struct state_ledger_setup *const setup = &state->setup;
    struct millrace_state_change *const changes =
        millrace_arena_array(arena, entries.count, sizeof *changes);
    size_t count = 0;

    if (changes == NULL)
        return millrace_fail_memory(error);
    /* After a failure nothing that is known counts, until the partitions are taken again. */
    for (size_t i = 0; i < entries.count; i++) {
        struct holding *const holding = find_holding(state, &entries.items[i].at);
        const struct millrace_state next = holding_next_state(holding, &entries.items[i]);

        if (!millrace_state_equal(&next, &holding->record.state))
            changes[count++] = (struct millrace_state_change){holding->record, next};
        holding->committed.offset = entries.items[i].at.offset;
        holding->record.state = next;
        holding->obsolete = false;
    }
    if (count == 0)
        return MILLRACE_OK;

    const enum millrace_status status = setup->store->swap(setup->sink, changes, count, error);
    if (status == MILLRACE_TRANSIENT && were_made(state, changes, count, arena))
        return MILLRACE_OK;
    return status;
}

static enum millrace_status
write_entries(void *context, struct ledger_entries entries, struct millrace_arena *arena,
              struct millrace_error *error)
{
    struct state_ledger *const state = context;
    const struct ledger commits = offsets_ledger(state->setup.offsets);
    const enum millrace_status status = commits.write(commits.context, entries, arena, error);

    return status == MILLRACE_OK ? swap_records(state, entries, arena, error) : status;
}

static void
name_batch(void *context, const struct millrace_range *range, struct batch_id *id)
{
    const struct millrace_origin partition = {.topic = range->topic, .partition = range->partition};

    holding_name_batch(find_holding(context, &partition), range, id);
}

struct ledger
state_ledger(struct state_ledger *state)
{
    return (struct ledger){
        .context = state,
        .take = take,
        .read = read_entries,
        .glance = glance,
        .write = write_entries,
        .name_batch = name_batch,
    };
}

enum millrace_status
state_ledger_reset(struct state_ledger *state, struct ledger_entries entries,
                   struct millrace_arena *arena, struct millrace_error *error)
{
    for (size_t i = 0; i < entries.count; i++)
        find_holding(state, &entries.items[i].at)->obsolete = true;
    return write_entries(state, entries, arena, error);
}

void
state_ledger_end(struct state_ledger *state)
{
    millrace_arena_release(&state->arena);
}
