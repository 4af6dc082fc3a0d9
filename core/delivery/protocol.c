/* The protocol's phases, and the order of its steps. The header says why they are right.
 * SPDX-License-Identifier: Apache-2.0 */
#include "delivery/protocol.h"

#include "delivery/steps.h"

void
protocol_init(struct protocol *protocol, const struct protocol_setup *setup)
{
    *protocol = (struct protocol){.setup = *setup};
}

static void
set_lease(struct protocol *protocol, int64_t until_ms)
{
    protocol->lease_until_ms = until_ms;
    protocol->setup.ports->lease(protocol->setup.context, until_ms);
}

static void
empty_filling(struct protocol *protocol)
{
    protocol->filling_rows = 0;
    protocol->filling_bytes = 0;
    protocol->seal_at_ms = 0;
}

/* Leaves the cursors meaningless until the next assignment. */
static void
forget(struct protocol *protocol)
{
    set_lease(protocol, 0);
    protocol->setup.ports->forget(protocol->setup.context);
    empty_filling(protocol);
    protocol->sealed = (struct convoy){0};
    protocol->convoy = (struct convoy){0};
    protocol->attempting = false;
    protocol->attempt_backoff = (struct backoff){0};
    protocol->restarting = false;
    protocol->marks_doubted = false;
    protocol->must_write = false;
    protocol->drifted = false;
}

void
protocol_end(struct protocol *protocol)
{
    forget(protocol);
    millrace_arena_release(&protocol->assignment_arena);
    millrace_arena_release(&protocol->sealed_arena);
    millrace_arena_release(&protocol->ledger_arena);
}

bool
protocol_assigned(struct protocol *protocol, const struct millrace_origin *partitions, size_t count)
{
    struct millrace_arena *const arena = &protocol->assignment_arena;

    millrace_arena_reset(arena);
    struct cursor *const cursors = millrace_arena_array(arena, count, sizeof *cursors);
    const char **const topics = millrace_arena_array(arena, count, sizeof *topics);
    size_t topic_count = 0;

    if (cursors == NULL || topics == NULL)
        return false;
    for (size_t i = 0; i < count; i++) {
        struct cursor *const cursor = &cursors[i];
        size_t topic = 0;

        while (topic < topic_count && strcmp(topics[topic], partitions[i].topic) != 0)
            topic++;
        if (topic == topic_count)
            topics[topic_count++] = partitions[i].topic;
        cursor->lane = protocol_ranged(protocol) ? i : topic;
        cursor->next = partitions[i];
        cursor->next.offset = MILLRACE_NO_OFFSET;
        cursor->written.at = cursor->next;
        cursor->first = MILLRACE_NO_OFFSET;
        cursor->restart = MILLRACE_NO_OFFSET;
    }
    protocol->cursors = cursors;
    protocol->cursor_count = count;
    protocol->topics = (struct millrace_list){topics, topic_count};
    protocol->lane_count = protocol_ranged(protocol) ? count : topic_count;
    protocol->phase = PHASE_RECOVERING;
    protocol->ledger_backoff.due_ms = 0;
    return true;
}

static void
let_go(struct protocol *protocol)
{
    forget(protocol);
    protocol->cursor_count = 0;
    protocol->topics.count = 0;
    protocol->phase = PHASE_UNASSIGNED;
    protocol->setup.ports->release(protocol->setup.context);
}

void
protocol_revoked(struct protocol *protocol, struct moment now, bool lost)
{
    if (lost || protocol->phase != PHASE_RUNNING) {
        let_go(protocol);
        return;
    }
    protocol->phase = PHASE_REVOKING;
    protocol->revoke_by_ms = now.steady_ms + REVOCATION_GRACE_MS;
}

void
protocol_caught_up(struct protocol *protocol, size_t slot, int64_t offset)
{
    struct cursor *const cursor = &protocol->cursors[slot];

    if (offset > cursor->next.offset) {
        cursor->next.offset = offset;
        protocol->drifted = true;
    }
}

void
protocol_gap(struct protocol *protocol, size_t slot, int64_t offset)
{
    if (offset >= protocol->cursors[slot].next.offset) {
        protocol_caught_up(protocol, slot, offset);
        return;
    }
    /* A range cannot run backward, so all that has been taken is delivered first. */
    protocol->cursors[slot].restart = offset;
    protocol->restarting = true;
}

static void
restart_cursors(struct protocol *protocol)
{
    for (size_t i = 0; i < protocol->cursor_count; i++) {
        struct cursor *const cursor = &protocol->cursors[i];

        if (cursor->restart != MILLRACE_NO_OFFSET)
            cursor->next.offset = cursor->restart;
        cursor->restart = MILLRACE_NO_OFFSET;
    }
    protocol->restarting = false;
    protocol->must_write = true;
}

static void
report(struct protocol *protocol, struct moment now, enum millrace_status status,
       const struct millrace_error *error)
{
    const struct protocol_setup *const setup = &protocol->setup;

    if (status == MILLRACE_OK)
        protocol->ledger_backoff = (struct backoff){0};
    else
        backoff_fail(&protocol->ledger_backoff, now.steady_ms,
                     setup->ports->random(setup->context));
    setup->ports->report(setup->context, status, error);
}

static void
start_over(struct protocol *protocol)
{
    forget(protocol);
    protocol->phase = PHASE_REJOINING;
    protocol->rejoin_asked = false;
}

static bool
record(struct protocol *protocol, struct moment now)
{
    struct millrace_error error;
    const struct record_result result = record_in_ledger(protocol, &error);

    report(protocol, now, result.status, &error);
    if (result.outcome == RECORD_WRITTEN) {
        protocol->must_write = false;
        protocol->drifted = false;
        protocol->written_at_ms = now.steady_ms;
        set_lease(protocol, now.steady_ms + MARK_LEASE_MS);
        return true;
    }
    /* A ledger that cannot be read holds no marks, and is simply written again. */
    if (result.outcome == RECORD_IN_DOUBT && protocol->setup.ledger.read != NULL)
        start_over(protocol);
    return false;
}

static enum millrace_status
start_reading(struct protocol *protocol, struct millrace_error *error)
{
    const struct millrace_positions positions = {
        .items = millrace_arena_array(&protocol->ledger_arena, protocol->cursor_count,
                                      sizeof positions.items[0]),
        .count = protocol->cursor_count,
    };

    if (positions.items == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < positions.count; i++)
        positions.items[i].at = protocol->cursors[i].next;
    return protocol->setup.ports->start(protocol->setup.context, positions, error);
}

static void
recover(struct protocol *protocol, struct moment now)
{
    struct millrace_error error;
    enum millrace_status status = recover_from_ledger(protocol, &error);

    if (status == MILLRACE_OK) {
        if (!record(protocol, now))
            return;
        status = start_reading(protocol, &error);
    }
    if (status == MILLRACE_OK)
        protocol->phase = PHASE_RUNNING;
    else
        report(protocol, now, status, &error);
}

static bool
seal(struct protocol *protocol, struct moment now)
{
    if (!seal_lanes(protocol, now))
        return false;
    empty_filling(protocol);
    if (protocol->setup.marking) {
        set_lease(protocol, 0);
        protocol->must_write = true;
    }
    return true;
}

/* The recovered batches of many workers might not fit in memory. So they go one by one, but for
 * ranged ones that were sealed together. */
static struct convoy
front_of(struct convoy sealed)
{
    const struct batch *const first = &sealed.batches[0];
    size_t count = 1;

    if (!first->recovered)
        return sealed;
    while (count < sealed.count && first->ranged && first->sealed_ms != 0 &&
           sealed.batches[count].ranged && sealed.batches[count].sealed_ms == first->sealed_ms)
        count++;
    return (struct convoy){sealed.batches, count};
}

static bool
load_next_convoy(struct protocol *protocol, struct moment now, bool hurry)
{
    if (protocol->sealed.count == 0) {
        const bool due = hurry || protocol_full(protocol) || now.steady_ms >= protocol->seal_at_ms;

        if (protocol->filling_rows == 0 || !due)
            return true;
        if (!seal(protocol, now))
            return false;
    }
    protocol->convoy = front_of(protocol->sealed);
    return protocol->setup.ports->load(protocol->setup.context, protocol->convoy);
}

void
protocol_attempted(struct protocol *protocol, struct moment now, bool landed)
{
    const struct protocol_setup *const setup = &protocol->setup;

    protocol->attempting = false;
    if (!landed) {
        backoff_fail(&protocol->attempt_backoff, now.steady_ms,
                     setup->ports->random(setup->context));
        return;
    }
    setup->ports->unload(setup->context);
    protocol->sealed.batches += protocol->convoy.count;
    protocol->sealed.count -= protocol->convoy.count;
    for (size_t i = 0; i < protocol->cursor_count; i++) {
        struct cursor *const cursor = &protocol->cursors[i];

        if (cursor->batch != NULL && cursor->batch < protocol->sealed.batches)
            cursor->batch = NULL;
    }
    protocol->convoy = (struct convoy){0};
    protocol->attempt_backoff = (struct backoff){0};
    protocol->must_write = true;
}

static void
attempt_if_allowed(struct protocol *protocol, struct moment now)
{
    const struct protocol_setup *const setup = &protocol->setup;

    if (protocol->convoy.count == 0 || protocol->attempting ||
        !backoff_due(&protocol->attempt_backoff, now.steady_ms))
        return;
    if (protocol->convoy.batches[0].marked && now.steady_ms >= protocol->lease_until_ms)
        return;
    if (!setup->ports->can_attempt(setup->context))
        return;
    protocol->attempting = true;
    setup->ports->attempt(setup->context);
}

static int64_t
next_write_ms(const struct protocol *protocol, bool hurry)
{
    int64_t due_ms = INT64_MAX;

    if (protocol->must_write || (protocol->drifted && hurry))
        due_ms = 0;
    else if (protocol->drifted ||
             (protocol->sealed.count > 0 && protocol->sealed.batches[0].marked))
        due_ms = protocol->written_at_ms + MARK_RENEWAL_MS;
    return due_ms > protocol->ledger_backoff.due_ms ? due_ms : protocol->ledger_backoff.due_ms;
}

/* A pause in the input brings the seal forward, but only so far that a trickle makes no more than a
 * few batches in `time`. */
static void
schedule_seal(struct protocol *protocol, struct moment now)
{
    const struct buffer_limits *const limits = &protocol->setup.limits;
    const bool opening = protocol->seal_at_ms == 0;

    if (protocol->filling_rows == 0 || (!opening && protocol->filling_rows == protocol->rows_seen))
        return;
    if (opening) {
        protocol->earliest_seal_ms = protocol->last_row_ms + limits->time / MOST_EARLY_SEALS;
        protocol->opened_ms = now.steady_ms;
    }
    protocol->rows_seen = protocol->filling_rows;
    protocol->last_row_ms = now.steady_ms;
    protocol->seal_at_ms = protocol->opened_ms + limits->time;

    const int64_t pause_ms = now.steady_ms + limits->quiet;
    const int64_t early_ms =
        pause_ms > protocol->earliest_seal_ms ? pause_ms : protocol->earliest_seal_ms;
    if (limits->quiet > 0 && early_ms < protocol->seal_at_ms)
        protocol->seal_at_ms = early_ms;
}

static void
run(struct protocol *protocol, struct moment now, bool hurry)
{
    const struct protocol_setup *const setup = &protocol->setup;

    schedule_seal(protocol, now);
    if (protocol->restarting && protocol->filling_rows == 0 && protocol->sealed.count == 0)
        restart_cursors(protocol);

    if (protocol->convoy.count == 0 && setup->ports->can_attempt(setup->context) &&
        !load_next_convoy(protocol, now, hurry || protocol->restarting)) {
        struct millrace_error error;

        start_over(protocol);
        report(protocol, now, millrace_fail_memory(&error), &error);
        return;
    }
    /* What needs no new mark sets off first, and travels while the ledger is written. */
    attempt_if_allowed(protocol, now);
    if (now.steady_ms >= next_write_ms(protocol, hurry) && record(protocol, now))
        attempt_if_allowed(protocol, now);
}

static void
revoke(struct protocol *protocol, struct moment now)
{
    if (protocol->attempting && now.steady_ms < protocol->revoke_by_ms)
        return;
    /* If this fails, the next owner replays what the ledger still shows. */
    if (protocol->must_write)
        (void)record(protocol, now);
    let_go(protocol);
}

/* The sooner of two times, unless `other` has come already and waits on something else. */
static int64_t
sooner(int64_t due_ms, int64_t other_ms, struct moment now)
{
    return other_ms > now.steady_ms && other_ms < due_ms ? other_ms : due_ms;
}

int64_t
protocol_advance(struct protocol *protocol, struct moment now, bool hurry)
{
    const bool ledger_due = backoff_due(&protocol->ledger_backoff, now.steady_ms);

    if (protocol->phase == PHASE_RECOVERING && ledger_due)
        recover(protocol, now);
    if (protocol->phase == PHASE_RUNNING)
        run(protocol, now, hurry);
    if (protocol->phase == PHASE_REVOKING)
        revoke(protocol, now);
    if (protocol->phase == PHASE_REJOINING && !protocol->rejoin_asked &&
        backoff_due(&protocol->ledger_backoff, now.steady_ms)) {
        protocol->rejoin_asked = true;
        protocol->setup.ports->rejoin(protocol->setup.context);
    }

    int64_t due_ms = sooner(INT64_MAX, protocol->ledger_backoff.due_ms, now);
    due_ms = sooner(due_ms, protocol->attempt_backoff.due_ms, now);
    due_ms = sooner(due_ms, protocol->revoke_by_ms, now);
    due_ms = sooner(due_ms, protocol->seal_at_ms, now);
    return sooner(due_ms, next_write_ms(protocol, hurry), now);
}

bool
protocol_settled(const struct protocol *protocol)
{
    if (protocol->phase != PHASE_RUNNING)
        return protocol->phase != PHASE_REVOKING;
    return protocol->filling_rows == 0 && protocol->sealed.count == 0 && !protocol->must_write &&
           !protocol->drifted && !protocol->restarting;
}
