/* Noting every letter, sorting the notes by message, and keeping one for each.
 * SPDX-License-Identifier: Apache-2.0 */
#include "letters/shortlist.h"

#include "letters/envelope.h"
#include "log/log.h"

#include <millrace/clock.h>

#include <stdlib.h>

#define RANK_FINISHED INT64_MIN
#define RANK_UNTOUCHED INT64_MAX
/* Kafka's default for offsets.retention.minutes. */
#define OFFSETS_KEPT_DAYS 7
#define OFFSETS_KEPT_MS (OFFSETS_KEPT_DAYS * INT64_C(86400000))

struct note {
    uint64_t message[2]; /* a hash of 128 bits */
    int64_t offset;
    int32_t partition;
    uint32_t replays;
};

struct making {
    struct shortlist *shortlist;
    struct millrace_text pipeline;
    bool was_replayed; /* a replay has written one of the letters */
    int64_t oldest_ms; /* a letter is no older than its message's timestamp */
};

/* Key and value count too, since a topic that was made anew has other messages at old offsets. */
static uint64_t
identify(const struct millrace_message *letter, const struct millrace_origin *origin, uint64_t seed)
{
    const uint64_t parts[] = {
        millrace_text_hash(millrace_text_of(origin->topic), seed),
        (uint64_t)origin->partition,
        (uint64_t)origin->offset,
        millrace_text_hash(letter->key, seed),
        millrace_text_hash(letter->value, seed),
    };

    return millrace_text_hash((struct millrace_text){(const char *)parts, sizeof parts}, seed);
}

static bool
note_letter(void *context, const struct millrace_message *letter, struct millrace_arena *arena)
{
    struct making *const making = context;
    struct envelope envelope;

    if (!envelope_of(letter, arena, &envelope))
        return false;
    if (envelope.pipeline.data != NULL &&
        !millrace_text_equal(envelope.pipeline, making->pipeline)) {
        making->shortlist->foreign++;
        return true;
    }
    if (envelope.origin.topic == NULL) {
        making->shortlist->originless++;
        return true;
    }

    making->was_replayed = making->was_replayed || envelope.replays > 0;
    if (letter->timestamp_ms != MILLRACE_NO_TIMESTAMP && letter->timestamp_ms < making->oldest_ms)
        making->oldest_ms = letter->timestamp_ms;

    const struct note note = {
        .message = {identify(letter, &envelope.origin, 1), identify(letter, &envelope.origin, 2)},
        .offset = letter->origin.offset,
        .partition = letter->origin.partition,
        .replays = envelope.replays,
    };
    return millrace_buffer_append(&making->shortlist->chosen, &note, sizeof note);
}

static int
compare_places(const void *left, const void *right)
{
    const struct note *const a = left;
    const struct note *const b = right;

    if (a->partition != b->partition)
        return a->partition < b->partition ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static bool
same_message(const struct note *a, const struct note *b)
{
    return a->message[0] == b->message[0] && a->message[1] == b->message[1];
}

/* A message's letters come together, the newest first. */
static int
compare_messages(const void *left, const void *right)
{
    const struct note *const a = left;
    const struct note *const b = right;

    if (!same_message(a, b))
        return memcmp(a->message, b->message, sizeof a->message);
    if (a->replays != b->replays)
        return a->replays > b->replays ? -1 : 1;
    return compare_places(a, b);
}

static int64_t
rank_of(const struct note *note, const struct mailbox *mailbox)
{
    const struct ledger_entry *const entry = &mailbox->drawers[note->partition].replayed;

    if (note->offset < entry->at.offset)
        return RANK_FINISHED;
    if (entry->kind == NOTE_MARK && note->offset < entry->mark.end)
        return entry->mark.sealed_ms;
    return RANK_UNTOUCHED;
}

/* Of the sorted letters of one message. NULL if it has been stored. */
static const struct note *
choose(struct shortlist *shortlist, const struct mailbox *mailbox, const struct note *notes,
       size_t count)
{
    const struct note *best = &notes[0];

    for (size_t i = 1; i < count; i++) {
        if (notes[i].replays == notes[i - 1].replays)
            shortlist->repeated++;
        else
            shortlist->replayed++;
        if (notes[i].replays == best->replays &&
            rank_of(&notes[i], mailbox) < rank_of(best, mailbox))
            best = &notes[i];
    }
    if (rank_of(best, mailbox) != RANK_FINISHED)
        return best;
    shortlist->replayed++;
    return NULL;
}

static void
keep_chosen(struct shortlist *shortlist, const struct mailbox *mailbox)
{
    struct note *const notes = (void *)shortlist->chosen.data;
    const size_t count = shortlist->chosen.length / sizeof *notes;
    size_t kept = 0;

    qsort(notes, count, sizeof *notes, compare_messages);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && same_message(&notes[first], &notes[end]))
            end++;

        const struct note *const chosen = choose(shortlist, mailbox, &notes[first], end - first);
        if (chosen != NULL)
            notes[kept++] = *chosen;
    }
    qsort(notes, kept, sizeof *notes, compare_places);
    shortlist->chosen.length = kept * sizeof *notes;
    shortlist->waiting = kept;
}

static bool
has_ledger(const struct mailbox *mailbox)
{
    for (size_t i = 0; i < mailbox->count; i++) {
        if (mailbox->drawers[i].replayed.at.offset != MILLRACE_NO_OFFSET)
            return true;
    }
    return false;
}

/* An empty ledger looks the same before the first replay, and after Kafka has expired it. */
static void
warn_if_forgotten(const struct making *making, const struct mailbox *mailbox)
{
    static const char remedy[] = "look for their rows before a replay, and delete the topic's "
                                 "records up to the last letter that has one";

    if (has_ledger(mailbox))
        return;
    if (making->was_replayed)
        log_once(MILLRACE_WARNING, mailbox->host.pipeline,
                 "%s has been replayed before, but Kafka no longer knows how far, so letters that "
                 "were stored then are waiting again; %s",
                 mailbox->host.dead_letter_topic, remedy);
    else if (making->oldest_ms < millrace_wall_ms() - OFFSETS_KEPT_MS)
        log_once(
            MILLRACE_WARNING, mailbox->host.pipeline,
            "%s has letters older than the %d days for which Kafka usually remembers a replay, "
            "so any that one has stored are waiting again; unless there has been none, %s",
            mailbox->host.dead_letter_topic, OFFSETS_KEPT_DAYS, remedy);
}

enum millrace_status
shortlist_make(struct shortlist *shortlist, struct mailbox *mailbox, struct millrace_error *error)
{
    struct making making = {.shortlist = shortlist,
                            .pipeline = millrace_text_of(mailbox->host.pipeline),
                            .oldest_ms = INT64_MAX};

    *shortlist = (struct shortlist){0};
    mailbox_rewind(mailbox, true);

    const enum millrace_status status =
        mailbox_visit(mailbox, (struct letter_visitor){note_letter, &making}, error);
    if (status == MILLRACE_OK && shortlist->chosen.length > 0) {
        keep_chosen(shortlist, mailbox);
        warn_if_forgotten(&making, mailbox);
    }
    return status;
}

bool
shortlist_has(const struct shortlist *shortlist, const struct millrace_origin *place)
{
    const struct note key = {.partition = place->partition, .offset = place->offset};

    return shortlist->waiting > 0 &&
           bsearch(&key, shortlist->chosen.data, (size_t)shortlist->waiting, sizeof key,
                   compare_places) != NULL;
}

void
shortlist_release(struct shortlist *shortlist)
{
    millrace_buffer_release(&shortlist->chosen);
}
