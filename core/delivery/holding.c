/* Between a partition's record of state and its entry in the ledger.
 * SPDX-License-Identifier: Apache-2.0 */
#include "delivery/holding.h"

#include <inttypes.h>
#include <stdio.h>

bool
holding_leads(const struct holding *holding)
{
    const struct millrace_state *const state = &holding->record.state;

    return state->progress != MILLRACE_PROGRESS_NONE && !holding->obsolete &&
           holding->committed.offset <= state->last;
}

/* The Java connector's token, less the topic. The letter keeps a generation from being taken for
 * an offset of a topic whose name ends in a number. */
static void
format_id(int32_t partition, int64_t first, int64_t last, int64_t generation, struct batch_id *id)
{
    const int length = snprintf(id->text, sizeof id->text, "%" PRId32 "-%" PRId64 "-%" PRId64,
                                partition, first, last);

    if (generation > 0)
        (void)snprintf(id->text + length, sizeof id->text - (size_t)length, "-g%" PRId64,
                       generation);
}

/* A range that another program began was sent under no generation. */
static struct batch_id
recorded_id(const struct holding *holding)
{
    const struct millrace_state *const state = &holding->record.state;
    struct batch_id id;

    format_id(holding->record.partition, state->first, state->last,
              state->generation_last == state->last ? state->generation : 0, &id);
    return id;
}

static bool
begins_again(const struct holding *holding, int64_t offset)
{
    const struct millrace_state *const state = &holding->record.state;

    return holding->obsolete ||
           (state->progress != MILLRACE_PROGRESS_NONE && offset <= state->last);
}

static int64_t
generation_from(const struct holding *holding, int64_t offset)
{
    return holding->record.state.generation + (begins_again(holding, offset) ? 1 : 0);
}

void
holding_name_batch(const struct holding *holding, const struct millrace_range *range,
                   struct batch_id *id)
{
    format_id(range->partition, range->first, range->end - 1,
              generation_from(holding, range->first), id);
}

static bool
is_range_mark(const struct ledger_entry *entry)
{
    return entry->kind == NOTE_MARK && entry->mark.ranged;
}

static bool
shows_recorded_batch(const struct holding *holding, const struct ledger_entry *entry)
{
    return holding->record.state.progress == MILLRACE_PROGRESS_BEGUN && !holding->obsolete &&
           is_range_mark(entry) && strcmp(entry->mark.id.text, recorded_id(holding).text) == 0;
}

void
holding_overlay(const struct holding *holding, struct ledger_entry *entry)
{
    const struct millrace_state *const state = &holding->record.state;
    const bool begun = state->progress == MILLRACE_PROGRESS_BEGUN;

    if (!holding_leads(holding)) {
        /* Such a note's batch was never recorded, and so never sent. */
        entry->unsettled = begun || holding->obsolete || is_range_mark(entry);
        if (is_range_mark(entry))
            entry->kind = NOTE_NO_MARK;
        return;
    }
    if (begun && !shows_recorded_batch(holding, entry))
        entry->mark =
            (struct mark){.id = recorded_id(holding), .end = state->last + 1, .ranged = true};
    entry->kind = begun ? NOTE_MARK : NOTE_NO_MARK;
    entry->at.offset = begun ? state->first : state->last + 1;
    entry->unsettled = true;
}

struct millrace_state
holding_next_state(const struct holding *holding, const struct ledger_entry *entry)
{
    const int64_t offset = entry->at.offset;
    struct millrace_state state = holding->record.state;

    if (shows_recorded_batch(holding, entry))
        return state;
    if (begins_again(holding, offset))
        state = (struct millrace_state){
            .progress = MILLRACE_PROGRESS_STORED,
            .first = offset,
            .last = offset - 1,
            .has_generation = true,
            .generation = generation_from(holding, offset),
            .generation_last = -1,
        };
    if (is_range_mark(entry)) {
        state.progress = MILLRACE_PROGRESS_BEGUN;
        state.first = offset;
        state.last = entry->mark.end - 1;
        if (state.has_generation)
            state.generation_last = state.last;
    } else if (state.progress == MILLRACE_PROGRESS_BEGUN) {
        state.progress = MILLRACE_PROGRESS_STORED;
    }
    return state;
}
