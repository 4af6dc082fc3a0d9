/* Keeping a sample in order, and taking one from a source that has no offsets.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect/sample.h"

#include "pipeline/copy.h"

#include <millrace/clock.h>
#include <millrace/extension/marks.h>
#include <millrace/extension/reread.h>

#include <stdlib.h>

#define STREAM_SILENCE_MS 5000

static bool
read_kept_headers(const struct millrace_message *message, struct millrace_arena *arena,
                  struct millrace_headers *headers)
{
    (void)arena;
    *headers = *(const struct millrace_headers *)message->handle;
    return true;
}

static bool
copy_headers(struct millrace_arena *arena, struct millrace_message *message)
{
    struct millrace_headers *const headers = millrace_arena_alloc(arena, sizeof *headers);

    if (headers == NULL || !millrace_message_headers(message, arena, headers))
        return false;

    struct millrace_header *const items =
        millrace_arena_array(arena, headers->count, sizeof *items);
    bool copied = items != NULL;
    for (size_t i = 0; copied && i < headers->count; i++) {
        items[i] = headers->items[i];
        copied = copy_text(arena, &items[i].name) && copy_text(arena, &items[i].value);
    }
    headers->items = items;
    message->read_headers = read_kept_headers;
    message->handle = headers;
    return copied;
}

enum millrace_status
sample_keep(struct sample *sample, struct specimen specimen, struct millrace_error *error)
{
    struct millrace_message *const message = &specimen.message;

    message->origin.topic =
        millrace_arena_copy(&sample->arena, millrace_text_of(message->origin.topic));
    if (message->origin.topic == NULL || !copy_headers(&sample->arena, message) ||
        !copy_text(&sample->arena, &message->key) || !copy_text(&sample->arena, &message->value) ||
        !millrace_buffer_append(&sample->list, &specimen, sizeof specimen))
        return millrace_fail_memory(error);
    sample->specimens = (void *)sample->list.data;
    sample->count++;
    return MILLRACE_OK;
}

static enum millrace_status
begin_stream(struct sample *sample, const struct instance *source,
             const struct millrace_event *event, struct millrace_error *error)
{
    const size_t count = event->partition_count;
    struct millrace_position *const positions =
        millrace_arena_array(&sample->arena, count, sizeof *positions);
    const char **const topics = millrace_arena_array(&sample->arena, count, sizeof *topics);

    if (positions == NULL || topics == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        positions[i].at = event->partitions[i];
        positions[i].at.offset = MILLRACE_NO_OFFSET;
        topics[i] = event->partitions[i].topic;
    }
    sample->topics = (struct millrace_list){topics, count};
    return source->plugin->source->start != NULL
               ? source->plugin->source->start(source->self, positions, count, error)
               : MILLRACE_OK;
}

/* Nothing is committed, so this leaves no trace. */
static void
read_stream(struct sample *sample, struct inspection *inspection, size_t wanted)
{
    const struct instance *const source = &inspection->source;
    enum millrace_status status = MILLRACE_OK;
    struct millrace_event event = {0};
    struct millrace_error error;
    int64_t heard_ms = millrace_steady_ms();

    while (status == MILLRACE_OK && event.kind != MILLRACE_EVENT_EXHAUSTED &&
           event.kind != MILLRACE_EVENT_REVOKED && sample->count < wanted &&
           sample->arena.size < SAMPLE_MOST_BYTES &&
           millrace_steady_ms() - heard_ms < STREAM_SILENCE_MS) {
        event = (struct millrace_event){0};
        status = source->plugin->source->poll(source->self, SAMPLE_POLL_MS, true, &event, &error);
        if (status == MILLRACE_OK && event.kind == MILLRACE_EVENT_ASSIGNED)
            status = begin_stream(sample, source, &event, &error);
        if (status == MILLRACE_OK && event.kind == MILLRACE_EVENT_MESSAGE) {
            status =
                sample_keep(sample, (struct specimen){event.message, true, sample->count}, &error);
            heard_ms = millrace_steady_ms();
        }
    }
    if (status == MILLRACE_OK)
        findings_add(&inspection->findings, MILLRACE_VERDICT_OK, "source", "the %s can be read",
                     source->plugin->name);
    else
        findings_add(&inspection->findings, MILLRACE_VERDICT_FAULT, "source", "%s", error.message);
}

static int
compare_origins(const void *a, const void *b)
{
    const struct millrace_origin *const left = &((const struct specimen *)a)->message.origin;
    const struct millrace_origin *const right = &((const struct specimen *)b)->message.origin;
    const int order = strcmp(left->topic, right->topic);

    if (order != 0)
        return order;
    if (left->partition != right->partition)
        return left->partition < right->partition ? -1 : 1;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

static int
compare_turns(const void *a, const void *b)
{
    const size_t left = ((const struct specimen *)a)->turn;
    const size_t right = ((const struct specimen *)b)->turn;

    return left != right ? (left > right) - (left < right) : compare_origins(a, b);
}

/* Also drops what two readings have both taken, and counts the turns afresh from the place's end
 * of each partition. */
static void
put_in_order(struct sample *sample, bool backward)
{
    struct specimen *const all = sample->specimens;
    size_t kept = 0;

    if (sample->count == 0)
        return;
    qsort(all, sample->count, sizeof *all, compare_origins);
    for (size_t i = 0; i < sample->count; i++) {
        if (kept == 0 || compare_origins(&all[kept - 1], &all[i]) != 0)
            all[kept++] = all[i];
    }
    sample->count = kept;
    for (size_t i = kept; backward && i-- > 0;) {
        const struct millrace_origin *const own = &all[i].message.origin;
        const bool last = i + 1 == kept || all[i + 1].message.origin.partition != own->partition ||
                          strcmp(all[i + 1].message.origin.topic, own->topic) != 0;

        all[i].turn = last ? 0 : all[i + 1].turn + 1;
    }
}

void
sample_take(struct sample *sample, struct inspection *inspection, struct sample_request request)
{
    const struct plugin_config *const source = &inspection->config->source;
    const bool has_offsets = plugin_config_extension(source, MILLRACE_EXTENSION_MARKS) != NULL;

    if (!inspection->source_works)
        return;
    if (!has_offsets)
        read_stream(sample, inspection, request.count);
    else if (plugin_config_extension(source, MILLRACE_EXTENSION_REREAD) != NULL)
        sample_topics(sample, inspection, request);
    else
        findings_add(&inspection->findings, MILLRACE_VERDICT_WARNING, "source",
                     "the %s source can be read only by joining its group, so no record is looked "
                     "at; ask its author for the reread extension",
                     source->plugin->name);
    put_in_order(sample, has_offsets && request.place == SAMPLE_LATEST);
}

void
sample_trim(struct sample *sample, size_t count)
{
    if (sample->count <= count)
        return;
    qsort(sample->specimens, sample->count, sizeof *sample->specimens, compare_turns);
    sample->count = count;
    put_in_order(sample, false);
}

void
sample_release(struct sample *sample)
{
    millrace_buffer_release(&sample->list);
    millrace_arena_release(&sample->arena);
}
