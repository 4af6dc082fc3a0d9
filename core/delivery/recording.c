/* Writing the cursors to the ledger.
 * SPDX-License-Identifier: Apache-2.0 */
#include "delivery/steps.h"

#include <inttypes.h>

/* What the ledger should hold for a partition: its first offset that may not be stored yet. */
static struct ledger_entry
wanted_entry(const struct cursor *cursor)
{
    const struct batch *const batch = cursor->batch;
    struct ledger_entry entry = {.at = cursor->next, .kind = NOTE_NO_MARK};

    if (batch == NULL) {
        if (cursor->first != MILLRACE_NO_OFFSET)
            entry.at.offset = cursor->first;
        return entry;
    }
    entry.at.offset = batch->ranges[cursor->range].first;
    if (batch->marked) {
        entry.kind = NOTE_MARK;
        entry.mark = (struct mark){
            .id = batch->id,
            .end = batch->ranges[cursor->range].end,
            .checksum = batch->checksums[cursor->range],
            .sealed_ms = batch->sealed_ms,
            .routing_hash = batch->routing_hash,
            .ranged = batch->ranged,
        };
    }
    return entry;
}

static bool
needs_writing(const struct cursor *cursor, const struct ledger_entry *wanted)
{
    return wanted->kind == NOTE_MARK || cursor->written.kind == NOTE_MARK ||
           cursor->written.unsettled || wanted->at.offset != cursor->written.at.offset;
}

static bool
only_renews(const struct cursor *cursor, const struct ledger_entry *wanted)
{
    const struct ledger_entry *const written = &cursor->written;

    return wanted->kind == NOTE_MARK && written->kind == NOTE_MARK && !written->unsettled &&
           strcmp(wanted->mark.id.text, written->mark.id.text) == 0;
}

struct audit {
    const struct cursor *moved; /* one whose offset is not what was written */
    bool marks_seen;
    bool marks_missing;
};

static enum millrace_status
audit_ledger(struct protocol *protocol, bool renewing, struct audit *audit,
             struct millrace_error *error)
{
    struct ledger ledger = protocol->setup.ledger;
    struct ledger_entries entries;

    *audit = (struct audit){0};
    if (ledger.read == NULL)
        return MILLRACE_OK;
    if (renewing && ledger.glance != NULL)
        ledger.read = ledger.glance;

    const enum millrace_status status =
        ledger_read(&ledger, protocol->topics, &protocol->ledger_arena, &entries, error);
    for (size_t i = 0; status == MILLRACE_OK && i < protocol->cursor_count; i++) {
        const struct cursor *const cursor = &protocol->cursors[i];
        const struct ledger_entry *const entry = ledger_find(entries, &cursor->next);

        if (entry == NULL || entry->overtaken || entry->at.offset != cursor->written.at.offset)
            audit->moved = cursor;
        else if (cursor->written.kind == NOTE_MARK && entry->kind == NOTE_MARK)
            audit->marks_seen = true;
        else if (cursor->written.kind == NOTE_MARK)
            audit->marks_missing = true;
    }
    return status;
}

static struct record_result
report_moved(const struct cursor *cursor, struct millrace_error *error)
{
    const enum millrace_status status = millrace_fail(
        error, MILLRACE_TRANSIENT,
        "topic %s partition %" PRId32 " is no longer as it was left at offset %" PRId64
        ": it has another owner, or the topic was deleted; starting again from what is committed",
        cursor->next.topic, cursor->next.partition, cursor->written.at.offset);

    return (struct record_result){RECORD_IN_DOUBT, status};
}

/* Some brokers take a commit and drop its note. The first marks are read back to find that out. */
static struct record_result
prove_marks(struct protocol *protocol, struct millrace_error *error)
{
    struct audit audit;
    const enum millrace_status status = audit_ledger(protocol, true, &audit, error);

    if (status != MILLRACE_OK)
        return (struct record_result){RECORD_NOT_TRIED, status};
    if (audit.moved != NULL)
        return report_moved(audit.moved, error);

    /* An operator may have dropped the marks while we were stalled. Then a second write fails. */
    if (audit.marks_missing && !protocol->marks_doubted) {
        protocol->marks_doubted = true;
        return (struct record_result){
            RECORD_NOT_TRIED,
            millrace_fail(error, MILLRACE_TRANSIENT, "a mark was committed, but not kept")};
    }
    if (audit.marks_missing) {
        protocol->setup.marking = false;
        if (!protocol->setup.ports->marks_dropped(protocol->setup.context)) {
            (void)millrace_fail(error, MILLRACE_FAILED,
                                "the brokers do not keep the metadata of committed offsets, which "
                                "exactly-once needs; set delivery = \"at-least-once\"");
            return (struct record_result){RECORD_IN_DOUBT, MILLRACE_FAILED};
        }
    }
    protocol->marks_proved = audit.marks_seen || audit.marks_missing;
    return (struct record_result){RECORD_WRITTEN, MILLRACE_OK};
}

struct record_result
record_in_ledger(struct protocol *protocol, struct millrace_error *error)
{
    const struct ledger *const ledger = &protocol->setup.ledger;
    struct millrace_arena *const arena = &protocol->ledger_arena;
    bool has_marks = false;
    bool renewing = true;
    struct audit audit;

    millrace_arena_reset(arena);
    struct ledger_entries changes = {
        .items = millrace_arena_array(arena, protocol->cursor_count, sizeof changes.items[0]),
    };
    if (changes.items == NULL)
        return (struct record_result){RECORD_NOT_TRIED, millrace_fail_memory(error)};
    for (size_t i = 0; i < protocol->cursor_count; i++) {
        const struct ledger_entry wanted = wanted_entry(&protocol->cursors[i]);

        if (!needs_writing(&protocol->cursors[i], &wanted))
            continue;
        changes.items[changes.count++] = wanted;
        renewing = renewing && only_renews(&protocol->cursors[i], &wanted);
        has_marks = has_marks || wanted.kind == NOTE_MARK;
    }
    if (changes.count == 0)
        return (struct record_result){RECORD_WRITTEN, MILLRACE_OK};

    /* Deleting a topic erases its offsets without always costing us the partitions. Writing the old
     * offsets onto a new topic of that name would skip its first messages. */
    enum millrace_status status = audit_ledger(protocol, renewing, &audit, error);
    if (status != MILLRACE_OK)
        return (struct record_result){RECORD_NOT_TRIED, status};
    if (audit.moved != NULL)
        return report_moved(audit.moved, error);

    status = ledger->write(ledger->context, changes, arena, error);
    if (status != MILLRACE_OK)
        return (struct record_result){RECORD_IN_DOUBT, status};
    for (size_t i = 0; i < protocol->cursor_count; i++)
        protocol->cursors[i].written = wanted_entry(&protocol->cursors[i]);

    if (has_marks && !protocol->marks_proved)
        return prove_marks(protocol, error);
    return (struct record_result){RECORD_WRITTEN, MILLRACE_OK};
}
