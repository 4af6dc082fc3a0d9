/* Looking at the dead-letter topic through the source's extensions, from outside any group.
 * SPDX-License-Identifier: Apache-2.0 */
#include "letters/mailbox.h"

#include "delivery/offsets_ledger.h"
#include "log/log.h"

#include <millrace/extension/letter-reader.h>

#include <inttypes.h>

#define PREFETCH ((size_t)16 << 20)
#define WAIT_MS 100
#define LONGEST_SILENCE_MS 30000
/* A coordinator that is loading, or a leader that has moved, fails the first requests. */
#define ATTEMPTS 3

static enum millrace_status
open_source(struct mailbox *mailbox, const struct pipeline_config *pipeline,
            struct millrace_error *error)
{
    const struct plugin_config *const source = &pipeline->source;
    const struct millrace_letter_reader *const reader =
        plugin_config_extension(source, MILLRACE_EXTENSION_LETTER_READER);

    mailbox->marks = plugin_config_extension(source, MILLRACE_EXTENSION_MARKS);
    mailbox->reread = plugin_config_extension(source, MILLRACE_EXTENSION_REREAD);
    if (reader == NULL || mailbox->marks == NULL || mailbox->reread == NULL)
        return millrace_fail(error, MILLRACE_INVALID,
                             "the %s source cannot read dead letters; choose a pipeline whose "
                             "source can",
                             source->plugin->name);
    if (pipeline->dead_letter_topic == NULL)
        return millrace_fail(error, MILLRACE_INVALID,
                             "the pipeline keeps no dead letters; to keep them, set errors = { "
                             "tolerance = \"all\"; dead_letter_topic = \"TOPIC\"; }");

    void *const prototype = millrace_arena_alloc(&mailbox->arena, source->plugin->instance_size);
    if (prototype == NULL)
        return millrace_fail_memory(error);
    memcpy(prototype, source->prototype, source->plugin->instance_size);
    if (!reader->redirect(prototype, &mailbox->host, &mailbox->arena))
        return millrace_fail_memory(error);
    mailbox->redirected = (struct plugin_config){.plugin = source->plugin, .prototype = prototype};
    return instance_open(&mailbox->source, &mailbox->redirected, &mailbox->host, error);
}

enum millrace_status
mailbox_read_ledger(struct mailbox *mailbox, struct ledger_entries *entries,
                    struct millrace_error *error)
{
    struct offsets_ledger offsets = {.source = mailbox->source.plugin->source,
                                     .marks = mailbox->marks,
                                     .self = mailbox->source.self};
    const struct ledger ledger = offsets_ledger(&offsets);
    const struct millrace_list topics = {&mailbox->host.dead_letter_topic, 1};

    return ledger_read(&ledger, topics, &mailbox->arena, entries, error);
}

static enum millrace_status
locate_drawers(struct mailbox *mailbox, struct millrace_error *error)
{
    const struct millrace_positions found = {
        millrace_arena_array(&mailbox->arena, mailbox->count, sizeof *found.items), mailbox->count};

    if (found.items == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < found.count; i++)
        found.items[i].at = mailbox->drawers[i].replayed.at;

    enum millrace_status status =
        mailbox->marks->locate(mailbox->source.self, MILLRACE_LANDMARK_EARLIEST, 0, found, error);
    for (size_t i = 0; i < found.count; i++)
        mailbox->drawers[i].earliest = found.items[i].at.offset;
    if (status == MILLRACE_OK)
        status =
            mailbox->marks->locate(mailbox->source.self, MILLRACE_LANDMARK_END, 0, found, error);
    for (size_t i = 0; i < found.count; i++)
        mailbox->drawers[i].end = found.items[i].at.offset;
    return status;
}

static enum millrace_status
check_drawer(const struct drawer *drawer, struct millrace_error *error)
{
    const struct ledger_entry *const entry = &drawer->replayed;
    const int64_t reached = entry->kind == NOTE_MARK ? entry->mark.end : entry->at.offset;

    if (entry->kind == NOTE_UNREADABLE)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "a later release has left a replay of topic %s unfinished; finish it "
                             "with that release",
                             entry->at.topic);
    if (reached > drawer->end)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "topic %s partition %" PRId32 " ends at offset %" PRId64
                             ", but was replayed up to %" PRId64 ", so it has been truncated; move "
                             "the replay's consumer group with Kafka's own tools",
                             entry->at.topic, entry->at.partition, drawer->end, reached);
    return MILLRACE_OK;
}

/* The ledger comes first, so that no replay can be seen to have passed the ends. */
static enum millrace_status
survey(struct mailbox *mailbox, struct millrace_error *error)
{
    const struct millrace_letter_reader *const reader =
        plugin_config_extension(&mailbox->redirected, MILLRACE_EXTENSION_LETTER_READER);
    struct ledger_entries entries = {0};
    bool exists = false;
    enum millrace_status status = reader->exists(mailbox->source.self, &exists, error);

    if (status == MILLRACE_OK && exists)
        status = mailbox_read_ledger(mailbox, &entries, error);
    if (status != MILLRACE_OK || entries.count == 0)
        return status;

    mailbox->drawers = millrace_arena_array(&mailbox->arena, entries.count, sizeof(struct drawer));
    mailbox->next = millrace_arena_array(&mailbox->arena, entries.count, sizeof(int64_t));
    if (mailbox->drawers == NULL || mailbox->next == NULL)
        return millrace_fail_memory(error);
    mailbox->count = entries.count;
    for (size_t i = 0; i < entries.count; i++)
        mailbox->drawers[i].replayed = entries.items[i];
    status = locate_drawers(mailbox, error);
    for (size_t i = 0; status == MILLRACE_OK && i < entries.count; i++)
        status = check_drawer(&mailbox->drawers[i], error);
    return status;
}

enum millrace_status
mailbox_open(struct mailbox *mailbox, const struct pipeline_config *pipeline,
             struct millrace_error *error)
{
    *mailbox = (struct mailbox){
        .host = {.pipeline = pipeline->name,
                 .workers = 1,
                 .dead_letter_topic = pipeline->dead_letter_topic,
                 .prefetch_limit = PREFETCH,
                 .log = log_for_host},
    };

    enum millrace_status status = open_source(mailbox, pipeline, error);
    if (status != MILLRACE_OK)
        return status;
    status = MILLRACE_TRANSIENT;
    for (int attempt = 0; status == MILLRACE_TRANSIENT && attempt < ATTEMPTS; attempt++)
        status = survey(mailbox, error);
    return status;
}

static void
end_range(struct mailbox *mailbox)
{
    if (mailbox->begun)
        mailbox->reread->end(mailbox->source.self);
    mailbox->begun = false;
}

void
mailbox_close(struct mailbox *mailbox)
{
    end_range(mailbox);
    instance_close(&mailbox->source);
    millrace_arena_release(&mailbox->arena);
}

int64_t
drawer_unfinished(const struct drawer *drawer)
{
    const int64_t committed = drawer->replayed.at.offset;

    return committed > drawer->earliest ? committed : drawer->earliest;
}

void
mailbox_rewind(struct mailbox *mailbox, bool to_earliest)
{
    end_range(mailbox);
    mailbox->partition = 0;
    for (size_t i = 0; i < mailbox->count; i++) {
        const struct drawer *const drawer = &mailbox->drawers[i];

        mailbox->next[i] = to_earliest ? drawer->earliest : drawer_unfinished(drawer);
    }
}

static enum millrace_status
begin_range(struct mailbox *mailbox, struct millrace_error *error)
{
    const struct drawer *const drawer = &mailbox->drawers[mailbox->partition];

    mailbox->range = (struct millrace_range){
        .topic = drawer->replayed.at.topic,
        .partition = drawer->replayed.at.partition,
        .first = mailbox->next[mailbox->partition],
        .end = drawer->end,
    };
    mailbox->begun = true;
    return mailbox->reread->begin(mailbox->source.self, &mailbox->range, 1, error);
}

enum millrace_status
mailbox_next(struct mailbox *mailbox, int timeout_ms, struct millrace_event *event,
             struct millrace_error *error)
{
    while (!mailbox->begun && mailbox->partition < mailbox->count &&
           mailbox->next[mailbox->partition] >= mailbox->drawers[mailbox->partition].end)
        mailbox->partition++;
    event->kind =
        mailbox->partition == mailbox->count ? MILLRACE_EVENT_EXHAUSTED : MILLRACE_EVENT_NONE;
    if (event->kind == MILLRACE_EVENT_EXHAUSTED)
        return MILLRACE_OK;

    enum millrace_status status = mailbox->begun ? MILLRACE_OK : begin_range(mailbox, error);
    if (status == MILLRACE_OK)
        status = mailbox->reread->next(mailbox->source.self, timeout_ms, event, error);
    if (status != MILLRACE_OK) {
        end_range(mailbox);
        return status;
    }
    if (event->kind == MILLRACE_EVENT_EXHAUSTED) {
        end_range(mailbox);
        event->kind = MILLRACE_EVENT_CAUGHT_UP;
        event->offset = mailbox->range.end;
    }
    event->slot = mailbox->partition;
    if (event->kind != MILLRACE_EVENT_NONE)
        mailbox->next[event->slot] = event->kind == MILLRACE_EVENT_MESSAGE
                                         ? event->message.origin.offset + 1
                                         : event->offset;
    return MILLRACE_OK;
}

enum millrace_status
mailbox_visit(struct mailbox *mailbox, struct letter_visitor visitor, struct millrace_error *error)
{
    struct millrace_arena scratch = {0};
    struct millrace_event event = {0};
    enum millrace_status status = MILLRACE_OK;
    int silence_ms = 0;
    int failures = 0;

    while (status == MILLRACE_OK && event.kind != MILLRACE_EVENT_EXHAUSTED) {
        status = mailbox_next(mailbox, WAIT_MS, &event, error);
        if (status != MILLRACE_OK) {
            status = status == MILLRACE_TRANSIENT && ++failures < ATTEMPTS ? MILLRACE_OK : status;
            continue;
        }
        failures = event.kind == MILLRACE_EVENT_NONE ? failures : 0;
        silence_ms = event.kind == MILLRACE_EVENT_NONE ? silence_ms + WAIT_MS : 0;
        if (silence_ms >= LONGEST_SILENCE_MS)
            status = millrace_fail(error, MILLRACE_TRANSIENT,
                                   "topic %s has stopped giving its letters; check the brokers",
                                   mailbox->host.dead_letter_topic);
        if (event.kind == MILLRACE_EVENT_MESSAGE &&
            !visitor.visit(visitor.context, &event.message, &scratch))
            status = millrace_fail_memory(error);
        millrace_arena_reset(&scratch);
    }
    millrace_arena_release(&scratch);
    return status;
}
