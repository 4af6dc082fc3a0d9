/* The source of a replay. An instance of the pipeline's own source joins the replay's group, which
 * fences its commits, but is never started: the letters come from the mailbox, in its order.
 * SPDX-License-Identifier: Apache-2.0 */
#include "letters/replay.h"

#include "letters/envelope.h"

#include <millrace/clock.h>

#include <poll.h>

#define SERVE_EVERY_MS 100

struct relay {
    struct replay *replay;
    struct instance member;
    const struct millrace_source *source;
    const struct millrace_marks *marks;
    const struct millrace_reread *reread;
    const struct millrace_dead_letters *dead_letters;
    struct millrace_arena arena;
    bool assigned; /* the core has been given the partitions */
    bool verified; /* the ledger is as the mailbox found it */
    bool started;
    int64_t served_ms;
};

static enum millrace_status
relay_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct relay *const relay = self;
    const struct mailbox *const mailbox = relay->replay->mailbox;

    *relay = (struct relay){
        .replay = relay->replay,
        .source = mailbox->redirected.plugin->source,
        .marks = mailbox->marks,
        .reread = mailbox->reread,
        .dead_letters =
            plugin_config_extension(&mailbox->redirected, MILLRACE_EXTENSION_DEAD_LETTERS),
    };
    return instance_open(&relay->member, &mailbox->redirected, host, error);
}

static void
relay_close(void *self)
{
    struct relay *const relay = self;

    instance_close(&relay->member);
    millrace_arena_release(&relay->arena);
}

/* Gives the core its one assignment, whose slots are the partitions' numbers. */
static enum millrace_status
hand_over(struct relay *relay, struct millrace_event *event, struct millrace_error *error)
{
    const struct mailbox *const mailbox = relay->replay->mailbox;
    const size_t count = event->partition_count;

    event->kind = MILLRACE_EVENT_NONE;
    if (relay->assigned || count > mailbox->count) {
        atomic_store(&relay->replay->spoiled, true);
        return MILLRACE_OK;
    }
    /* It has inherited an assignment from before the topic grew. */
    if (count < mailbox->count) {
        relay->marks->rejoin(relay->member.self);
        return MILLRACE_OK;
    }

    struct millrace_origin *const partitions =
        millrace_arena_array(&relay->arena, count, sizeof *partitions);
    if (partitions == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        partitions[i] = mailbox->drawers[i].replayed.at;
    event->kind = MILLRACE_EVENT_ASSIGNED;
    event->partitions = partitions;
    relay->assigned = true;
    return MILLRACE_OK;
}

static void
relay_release(void *self)
{
    const struct relay *const relay = self;

    if (relay->source->release != NULL)
        relay->source->release(relay->member.self);
}

static enum millrace_status
serve_group(struct relay *relay, int timeout_ms, struct millrace_event *event,
            struct millrace_error *error)
{
    const enum millrace_status status =
        relay->source->poll(relay->member.self, timeout_ms, false, event, error);

    relay->served_ms = millrace_steady_ms();
    if (status != MILLRACE_OK || event->kind == MILLRACE_EVENT_NONE)
        return status;
    if (event->kind == MILLRACE_EVENT_ASSIGNED)
        return hand_over(relay, event, error);
    if (relay->assigned) {
        atomic_store(&relay->replay->spoiled, true);
    } else {
        event->kind = MILLRACE_EVENT_NONE;
        relay_release(relay);
    }
    return MILLRACE_OK;
}

static enum millrace_status
relay_poll(void *self, int timeout_ms, bool accepting, struct millrace_event *event,
           struct millrace_error *error)
{
    struct relay *const relay = self;

    if (!accepting || !relay->started)
        return serve_group(relay, timeout_ms, event, error);
    if (millrace_steady_ms() - relay->served_ms >= SERVE_EVERY_MS)
        return serve_group(relay, 0, event, error);

    const enum millrace_status status =
        mailbox_next(relay->replay->mailbox, timeout_ms, event, error);
    /* The core polls again at once, and each attempt makes a connection. */
    if (status != MILLRACE_OK)
        (void)poll(NULL, 0, SERVE_EVERY_MS);
    return status;
}

static void
relay_wake(void *self)
{
    const struct relay *const relay = self;

    if (relay->source->wake != NULL)
        relay->source->wake(relay->member.self);
}

static enum millrace_status
relay_start(void *self, const struct millrace_position *positions, size_t count,
            struct millrace_error *error)
{
    struct relay *const relay = self;
    struct mailbox *const mailbox = relay->replay->mailbox;

    (void)error;
    mailbox_rewind(mailbox, false);
    for (size_t i = 0; i < count; i++)
        mailbox->next[i] = positions[i].at.offset;
    relay->started = true;
    return MILLRACE_OK;
}

static enum millrace_status
relay_commit(void *self, const struct millrace_position *positions, size_t count,
             struct millrace_error *error)
{
    const struct relay *const relay = self;

    return relay->source->commit(relay->member.self, positions, count, error);
}

static enum millrace_status
marks_topics(void *self, struct millrace_arena *arena, struct millrace_list *topics,
             struct millrace_error *error)
{
    const struct relay *const relay = self;

    return relay->marks->topics(relay->member.self, arena, topics, error);
}

static bool
is_as_surveyed(const struct mailbox *mailbox, const struct millrace_position *position)
{
    if ((size_t)position->at.partition >= mailbox->count)
        return false;

    const struct drawer *const drawer = &mailbox->drawers[position->at.partition];
    const struct ledger_entry *const surveyed = &drawer->replayed;
    struct mark mark;
    if (mark_parse(position->note, &mark) != surveyed->kind)
        return false;
    if (surveyed->kind == NOTE_MARK && strcmp(mark.id.text, surveyed->mark.id.text) != 0)
        return false;
    return position->at.offset == surveyed->at.offset;
}

/* The first reading comes once the group has fenced every other replay. */
static enum millrace_status
marks_read(void *self, struct millrace_list topics, struct millrace_arena *arena,
           struct millrace_positions *positions, struct millrace_error *error)
{
    struct relay *const relay = self;
    const enum millrace_status status =
        relay->marks->read(relay->member.self, topics, arena, positions, error);

    for (size_t i = 0; status == MILLRACE_OK && !relay->verified && i < positions->count; i++) {
        if (!is_as_surveyed(relay->replay->mailbox, &positions->items[i])) {
            atomic_store(&relay->replay->spoiled, true);
            return millrace_fail(error, MILLRACE_TRANSIENT, "another replay has run meanwhile");
        }
    }
    relay->verified = relay->verified || status == MILLRACE_OK;
    return status;
}

static enum millrace_status
marks_locate(void *self, enum millrace_landmark landmark, int64_t time_ms,
             struct millrace_positions positions, struct millrace_error *error)
{
    const struct relay *const relay = self;

    return relay->marks->locate(relay->member.self, landmark, time_ms, positions, error);
}

static void
marks_rejoin(void *self)
{
    const struct relay *const relay = self;

    atomic_store(&relay->replay->spoiled, true);
}

static enum millrace_status
reread_begin(void *self, const struct millrace_range *ranges, size_t count,
             struct millrace_error *error)
{
    const struct relay *const relay = self;

    return relay->reread->begin(relay->member.self, ranges, count, error);
}

static enum millrace_status
reread_next(void *self, int timeout_ms, struct millrace_event *event, struct millrace_error *error)
{
    const struct relay *const relay = self;

    return relay->reread->next(relay->member.self, timeout_ms, event, error);
}

static void
reread_end(void *self)
{
    const struct relay *const relay = self;

    relay->reread->end(relay->member.self);
}

/* A list like `letters`, in which those that are still to be posted are renewed. */
static struct millrace_letter *
renew_all(const struct millrace_letter *letters, struct millrace_arena *arena)
{
    struct millrace_letter *renewed = NULL;

    for (struct millrace_letter **link = &renewed; letters != NULL; letters = letters->next) {
        *link = millrace_arena_alloc(arena, sizeof **link);
        if (*link == NULL)
            return NULL;
        **link = *letters;
        if (!letters->posted && !envelope_renew(*link, arena))
            return NULL;
        link = &(*link)->next;
    }
    return renewed;
}

static enum millrace_status
post_renewed(void *self, struct millrace_letter *letters, struct millrace_error *error)
{
    const struct relay *const relay = self;
    struct millrace_arena arena = {0};
    struct millrace_letter *renewed = renew_all(letters, &arena);
    const enum millrace_status status =
        renewed == NULL ? millrace_fail_memory(error)
                        : relay->dead_letters->post(relay->member.self, renewed, error);

    for (; renewed != NULL && letters != NULL; renewed = renewed->next, letters = letters->next)
        letters->posted = renewed->posted;
    millrace_arena_release(&arena);
    /* A letter that was not acknowledged may be there all the same, unknown to the shortlist. */
    if (status == MILLRACE_TRANSIENT)
        atomic_store(&relay->replay->spoiled, true);
    return status == MILLRACE_OK ? MILLRACE_OK : MILLRACE_FAILED;
}

static const void *
relay_extension(const void *self, const char *id)
{
    static const struct millrace_marks marks = {
        .topics = marks_topics, .read = marks_read, .locate = marks_locate, .rejoin = marks_rejoin};
    static const struct millrace_reread reread = {
        .begin = reread_begin, .next = reread_next, .end = reread_end};
    static const struct millrace_dead_letters dead_letters = {.post = post_renewed};

    (void)self;
    if (strcmp(id, MILLRACE_EXTENSION_MARKS) == 0)
        return &marks;
    if (strcmp(id, MILLRACE_EXTENSION_REREAD) == 0)
        return &reread;
    return strcmp(id, MILLRACE_EXTENSION_DEAD_LETTERS) == 0 ? &dead_letters : NULL;
}

static const struct millrace_source relay_source = {
    .size = sizeof relay_source,
    .poll = relay_poll,
    .wake = relay_wake,
    .start = relay_start,
    .release = relay_release,
    .commit = relay_commit,
};

static const struct millrace_plugin relay_plugin = {
    .abi_version = MILLRACE_ABI_VERSION,
    .size = sizeof relay_plugin,
    .kind = MILLRACE_KIND_SOURCE,
    .name = "dead-letters",
    .instance_size = sizeof(struct relay),
    .open = relay_open,
    .close = relay_close,
    .extension = relay_extension,
    .source = &relay_source,
};

static bool
is_chosen(const void *shortlist, const struct millrace_origin *place)
{
    return shortlist_has(shortlist, place);
}

struct pipeline *
replay_start(struct replay *replay, struct mailbox *mailbox, const struct shortlist *shortlist,
             const struct pipeline_config *config, struct run_options options,
             struct millrace_error *error)
{
    struct relay *const prototype = millrace_arena_array(&mailbox->arena, 1, sizeof *prototype);

    if (prototype == NULL) {
        (void)millrace_fail_memory(error);
        return NULL;
    }
    prototype->replay = replay;
    *replay = (struct replay){
        .mailbox = mailbox,
        .config = *config,
        .options = options,
        .unwrapper = {is_chosen, envelope_unwrap, shortlist},
    };
    replay->options.unwrapper = &replay->unwrapper;
    replay->config.source = (struct plugin_config){.plugin = &relay_plugin, .prototype = prototype};
    replay->config.workers = 1;
    replay->config.ledger = LEDGER_OFFSETS;
    replay->config.tolerance = TOLERANCE_ALL;
    if (config->delivery == MILLRACE_DELIVERY_AT_LEAST_ONCE)
        replay->config.delivery = MILLRACE_DELIVERY_AUTO;
    return pipeline_start(&replay->config, &replay->options, error);
}
