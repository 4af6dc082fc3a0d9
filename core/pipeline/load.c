/* Filling a batch, and deciding the fate of each message that will not go in.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/load.h"

#include "pipeline/heap.h"
#include "pipeline/letter.h"
#include "pipeline/refusal.h"

#include <millrace/extension/discards.h>

#include <inttypes.h>

bool
load_begin(struct load *load, const struct chain *chain)
{
    if (load->batch == NULL) {
        load->chain = chain;
        load->batch = chain->sink.plugin->sink->new_batch(chain->sink.self);
    }
    return load->batch != NULL;
}

static enum millrace_status
append(struct load *load, const struct millrace_record *records, struct objection *objection)
{
    const struct instance *const sink = &load->chain->sink;

    objection->stage = STAGE_SINK;
    objection->instance = sink;
    const enum millrace_status status = sink->plugin->sink->append(
        sink->self, load->batch, records, &load->batch_bytes, &objection->error);
    if (status != MILLRACE_OK)
        return status;

    for (const struct millrace_record *record = records; record != NULL; record = record->next) {
        if (!names_add(&load->destinations, record->destination))
            return millrace_fail_memory(&objection->error);
    }
    return MILLRACE_OK;
}

static enum millrace_status
pass_through(struct load *load, const struct millrace_message *message, struct objection *objection)
{
    struct outcome outcome;
    enum millrace_status status = chain_prepare(load->chain, message, &outcome, objection);

    if (status == MILLRACE_OK && outcome.records != NULL)
        status = append(load, outcome.records, objection);
    millrace_workspace_recycle(load->chain->host.workspace);
    if (status != MILLRACE_OK)
        return status;

    load->counts.messages++;
    load->counts.records += outcome.kept;
    load->counts.filtered += outcome.filtered;
    load->counts.tombstones += outcome.tombstones;
    return MILLRACE_OK;
}

static enum millrace_status
pass_unwrapped(struct load *load, const struct unwrapper *unwrapper,
               const struct millrace_message *message, struct objection *objection)
{
    struct millrace_message original;

    if (!unwrapper->unwrap(message, &load->chain->host.workspace->scratch, &original))
        return millrace_fail_memory(&objection->error);
    return pass_through(load, &original, objection);
}

static bool
is_skipped(const struct run_options *options, const struct millrace_origin *origin)
{
    for (size_t i = 0; i < options->skip_count; i++) {
        const struct millrace_origin *const skip = &options->skips[i];

        if (skip->offset == origin->offset && skip->partition == origin->partition &&
            strcmp(skip->topic, origin->topic) == 0)
            return true;
    }
    return false;
}

static enum millrace_status
object_unread(const struct chain *chain, const struct shared *shared, bool skipped,
              struct objection *objection)
{
    objection->stage = STAGE_VALUE;
    objection->instance = &chain->value;
    if (skipped)
        return millrace_fail(&objection->error, MILLRACE_BAD_RECORD, "named by --skip");
    return millrace_fail(&objection->error, MILLRACE_BAD_RECORD,
                         "the message is longer than max_message_size, %" PRId64
                         " bytes; raise that limit",
                         shared->config->max_message_size);
}

enum millrace_status
load_offer(struct load *load, const struct shared *shared, const struct chain *chain,
           const struct millrace_message *message, struct objection *objection)
{
    const size_t size = message->key.length + message->value.length;
    const bool skipped = is_skipped(shared->options, &message->origin);
    const struct unwrapper *const unwrapper = shared->options->unwrapper;
    enum millrace_status status = MILLRACE_OK;

    if (!load_begin(load, chain))
        return millrace_fail_memory(&objection->error);
    if (unwrapper != NULL && !unwrapper->wanted(unwrapper->context, &message->origin))
        return MILLRACE_OK;

    if (skipped || size > (size_t)shared->config->max_message_size)
        status = object_unread(chain, shared, skipped, objection);
    else if (unwrapper != NULL)
        status = pass_unwrapped(load, unwrapper, message, objection);
    else
        status = pass_through(load, message, objection);
    if (status != MILLRACE_BAD_RECORD || (shared->config->tolerance == TOLERANCE_NONE && !skipped))
        return status;
    if (!load_refuse(load, shared, chain, message, objection))
        return millrace_fail_memory(&objection->error);
    return MILLRACE_OK;
}

static bool
keep_letter(struct load *load, const struct millrace_message *message,
            const struct objection *objection)
{
    struct millrace_letter *const letter =
        letter_new(&load->refusal_arena, &load->chain->host, message, objection);

    if (letter == NULL)
        return false;
    if (load->last_letter == NULL)
        load->letters = letter;
    else
        load->last_letter->next = letter;
    load->last_letter = letter;
    load->refusal_bytes += letter_size(letter);
    return true;
}

bool
load_refuse(struct load *load, const struct shared *shared, const struct chain *chain,
            const struct millrace_message *message, const struct objection *objection)
{
    /* Of a skipped message, a rebuild needs to know only which it was and why. */
    const struct millrace_message bare = {.origin = message->origin};
    struct load_counts *const counts = &load->counts;

    if (!load_begin(load, chain))
        return false;
    if (!keep_letter(load, shared->config->dead_letter_topic == NULL ? &bare : message, objection))
        return false;
    if (counts->reason_count < MILLRACE_COUNT(counts->reasons)) {
        char reason[REFUSAL_TEXT_SIZE];

        refusal_describe(reason, &message->origin, objection);
        const char *const kept =
            millrace_arena_copy(&load->refusal_arena, millrace_text_of(reason));
        if (kept == NULL)
            return false;
        counts->reasons[counts->reason_count++] = kept;
    }
    counts->messages++;
    counts->refused++;
    return true;
}

void
load_count_discards(struct load *load, const struct shared *shared)
{
    const struct millrace_discards *const discards =
        plugin_config_extension(&shared->config->sink, MILLRACE_EXTENSION_DISCARDS);

    if (discards != NULL && load->batch != NULL)
        load->counts.discarded = (int64_t)discards->count(load->chain->sink.self, load->batch);
}

void
load_clear(struct load *load)
{
    const struct load used = *load;

    if (used.batch == NULL)
        return;

    /* Were every topic to keep the memory of its busiest hour, the sum would have no bound. */
    const struct instance *const sink = &used.chain->sink;
    const size_t most = used.batch_bytes > used.most_bytes ? used.batch_bytes : used.most_bytes;
    if (sink->plugin->sink->clear_batch == NULL || used.batch_bytes <= most / 4 ||
        !heap_has_slack()) {
        load_release(load);
        return;
    }
    sink->plugin->sink->clear_batch(sink->self, used.batch);
    names_release(&load->destinations);
    millrace_arena_release(&load->refusal_arena);
    *load = (struct load){.chain = used.chain, .batch = used.batch, .most_bytes = most};
}

void
load_release(struct load *load)
{
    if (load->batch != NULL)
        load->chain->sink.plugin->sink->free_batch(load->chain->sink.self, load->batch);
    names_release(&load->destinations);
    millrace_arena_release(&load->refusal_arena);
    *load = (struct load){0};
}
