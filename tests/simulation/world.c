/* A run: the scenario, a storm of faults, and then a calm in which all work must get done.
 * SPDX-License-Identifier: Apache-2.0 */
#include "world.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define LONGEST_STORM_MS 120000
#define LONGEST_CALM_MS 300000
#define INSPECTION_MS 10000
#define MAX_STEPS 200000

/* SplitMix64. */
uint64_t
draw(struct world *world)
{
    uint64_t bits = world->random += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

int
draw_below(struct world *world, int64_t limit)
{
    return (int)(((draw(world) >> 32) * (uint64_t)limit) >> 32);
}

bool
one_in(struct world *world, int odds)
{
    return draw_below(world, odds) == 0;
}

int64_t
soon(struct world *world)
{
    const int64_t longest_ms = !calm(world) && one_in(world, 10) ? 2000 : 50;

    return world->now_ms + draw_below(world, longest_ms);
}

bool
calm(const struct world *world)
{
    return world->now_ms >= world->calm_from_ms;
}

void
sight(struct world *world, enum sight sight)
{
    world->census->sights[sight]++;
}

void
trace(const struct world *world, const char *format, ...)
{
    va_list arguments;

    if (!world->trial.tracing || world->outcome.verdict != VERDICT_SOUND)
        return;
    (void)printf("%7" PRId64 " ", world->now_ms);
    va_start(arguments, format);
    (void)vprintf(format, arguments);
    va_end(arguments);
    (void)putchar('\n');
}

void
condemn(struct world *world, enum verdict verdict, const char *format, ...)
{
    va_list arguments;

    if (world->outcome.verdict != VERDICT_SOUND)
        return;
    world->outcome.verdict = verdict;
    va_start(arguments, format);
    (void)vsnprintf(world->outcome.reason, sizeof world->outcome.reason, format, arguments);
    va_end(arguments);
}

enum deed {
    DEED_NONE,
    DEED_PRODUCE,
    DEED_FAULT,
    DEED_LATE_INSERT,
    DEED_LATE_SWAP,
    DEED_TURN,
    DEED_COURIER,
    DEED_DELAYED_COMMIT,
    DEED_SESSION_END
};

struct appointment {
    int64_t due_ms;
    enum deed deed;
    int index;
};

static void
consider(struct world *world, struct appointment *next, int64_t due_ms, enum deed deed, int index)
{
    if (due_ms < next->due_ms || (due_ms == next->due_ms && one_in(world, 2)))
        *next = (struct appointment){due_ms, deed, index};
}

static int64_t
once_awake(const struct process *process, int64_t due_ms)
{
    return due_ms > process->paused_until_ms ? due_ms : process->paused_until_ms;
}

static struct appointment
next_appointment(struct world *world, int64_t until_ms)
{
    struct appointment next = {.due_ms = until_ms, .deed = DEED_NONE};

    if (!calm(world)) {
        consider(world, &next, world->produce_ms, DEED_PRODUCE, 0);
        consider(world, &next, world->fault_ms, DEED_FAULT, 0);
    }
    for (int i = 0; i < MAX_LATE_INSERTS; i++) {
        if (world->late[i].token != NULL)
            consider(world, &next, world->late[i].due_ms, DEED_LATE_INSERT, i);
    }
    for (int i = 0; i < MAX_LATE_SWAPS; i++) {
        if (world->late_swaps[i].partition != NULL)
            consider(world, &next, world->late_swaps[i].due_ms, DEED_LATE_SWAP, i);
    }
    for (int i = 0; i < world->scenario.process_count; i++) {
        const struct process *const process = &world->processes[i];
        const enum courier_state state = process->courier.state;

        if (!process->in_turn)
            consider(world, &next, once_awake(process, process->due_ms), DEED_TURN, i);
        if (process->alive && (state == COURIER_ATTEMPTING || state == COURIER_ON_ERRAND))
            consider(world, &next, once_awake(process, process->courier.due_ms), DEED_COURIER, i);
        consider(world, &next, process->consumer.commit.due_ms, DEED_DELAYED_COMMIT, i);
        if (world->seats[i].taken)
            consider(world, &next, world->seats[i].expires_ms, DEED_SESSION_END, i);
    }
    return next;
}

static void
produce(struct world *world)
{
    for (int count = 1 + draw_below(world, 6); count > 0; count--)
        append(world, &world->partitions[draw_below(world, world->scenario.partition_count)]);
    world->produce_ms = world->now_ms + draw_below(world, 3000);
}

static void
keep(struct world *world, struct appointment appointment)
{
    const int index = appointment.index;

    switch (appointment.deed) {
    case DEED_NONE:
        break;
    case DEED_PRODUCE:
        produce(world);
        break;
    case DEED_FAULT:
        inject_fault(world);
        world->fault_ms = world->now_ms + draw_below(world, 1000);
        break;
    case DEED_LATE_INSERT:
        land(world, &world->late[index]);
        world->late[index].token = NULL;
        break;
    case DEED_LATE_SWAP:
        (void)apply_swap(world, &world->late_swaps[index]);
        world->late_swaps[index].partition = NULL;
        break;
    case DEED_TURN:
        take_turn(&world->processes[index]);
        break;
    case DEED_COURIER:
        courier_step(&world->processes[index]);
        break;
    case DEED_DELAYED_COMMIT:
        (void)group_commit(&world->processes[index], one_in(world, 2));
        wake(&world->processes[index]);
        break;
    case DEED_SESSION_END:
        group_expel(world, &world->seats[index]);
        break;
    }
}

void
run_until(struct world *world, int64_t until_ms)
{
    while (world->now_ms < until_ms && world->outcome.verdict == VERDICT_SOUND) {
        const struct appointment next = next_appointment(world, until_ms);

        if (next.due_ms > world->now_ms)
            world->now_ms = next.due_ms;
        if (++world->steps > MAX_STEPS)
            condemn(world, VERDICT_STUCK, "something spins");
        keep(world, next);
    }
}

/* That ledger is only for exactly-once, with one table for a topic. */
static void
fit_to_keepermap(struct scenario *scenario)
{
    scenario->table_count = 1;
    scenario->write_only = false;
    scenario->at_least_once = false;
    scenario->upgrading = false;
    scenario->blanks_notes = scenario->drops_notes;
    scenario->drops_notes = false;
}

/* Each run leaves out about half of the faults, so that the others get further. */
static void
choose_scenario(struct world *world)
{
    struct scenario *const scenario = &world->scenario;

    scenario->process_count = 1 + draw_below(world, MAX_PROCESSES);
    scenario->table_count = 1 + draw_below(world, MAX_TABLES);
    scenario->window = one_in(world, 4) ? MAX_TOKENS : draw_below(world, 3);
    scenario->session_ms = 1000 + draw_below(world, 15000);
    scenario->write_only = one_in(world, 20);
    scenario->at_least_once = scenario->write_only || one_in(world, 8);
    scenario->start_at_end = !scenario->write_only && one_in(world, 4);
    scenario->drops_notes = one_in(world, 16);
    scenario->insists = !scenario->at_least_once && one_in(world, 2);
    scenario->upgrading = one_in(world, 8);
    if (world->trial.keepermap)
        fit_to_keepermap(scenario);
    for (int fault = 0; fault < FAULT_KINDS; fault++) {
        const bool in_port = fault == FAULT_CRASH_IN_PORT || fault == FAULT_STALL_IN_PORT;

        if (fault_applies((enum fault)fault, world->trial.keepermap) && one_in(world, 2))
            scenario->per_mille[fault] = draw_below(world, in_port ? 20 : 300);
    }
    scenario->per_mille[FAULT_NO_MEMORY] /= 10;
}

static void
create_topics(struct world *world)
{
    static const char *const names[MAX_TOPICS] = {"views", "clicks"};
    const int topic_count = one_in(world, 2) ? 1 : MAX_TOPICS;

    for (int topic = 0; topic < topic_count; topic++) {
        const int count = 1 + draw_below(world, MAX_PARTITIONS / topic_count);

        for (int number = 0; number < count; number++) {
            const int index = world->scenario.partition_count++;
            struct partition *const partition = &world->partitions[index];

            partition->index = index;
            partition->topic = names[topic];
            partition->number = number;
            partition->committed.offset = MILLRACE_NO_OFFSET;
        }
    }
}

static void
create(struct world *world)
{
    world->random = world->trial.seed;
    world->random = draw(world);
    world->now_ms = 1;
    world->calm_from_ms = 1 + draw_below(world, LONGEST_STORM_MS);
    choose_scenario(world);
    create_topics(world);
    for (int i = 0; i < world->scenario.process_count; i++) {
        struct process *const process = &world->processes[i];

        process->world = world;
        process->index = i;
        process->consumer.commit.due_ms = NEVER;
        process->due_ms = draw_below(world, 3000);
    }

    const struct scenario *const scenario = &world->scenario;
    trace(world,
          "processes %d, partitions %d, tables %d, window %d, start at end %d, write only %d, "
          "drops notes %d, at least once %d, upgrading %d, calm from %" PRId64,
          scenario->process_count, scenario->partition_count, scenario->table_count,
          scenario->window, scenario->start_at_end, scenario->write_only, scenario->drops_notes,
          scenario->at_least_once, scenario->upgrading, world->calm_from_ms);
}

/* What an operator would see to. A process that is merely stuck gets no help. */
static void
tend(struct world *world)
{
    unblock(world);
    for (int i = 0; i < world->scenario.process_count; i++) {
        struct process *const process = &world->processes[i];

        if (process->other_routing || (world->scenario.upgrading && !process->later_release))
            crash(process);
    }
    /* Only a message can tell a reader that its topic was made anew and is as long as before. */
    for (int i = 0; i < world->scenario.partition_count; i++) {
        struct partition *const partition = &world->partitions[i];

        if (partition->epoch > 0 && partition->committed.offset == MILLRACE_NO_OFFSET)
            append(world, partition);
    }
}

/* What is left to do, or NULL. Each commit has been checked for what it passed over. */
static const char *
unfinished_work(const struct world *world)
{
    for (int i = 0; i < MAX_LATE_INSERTS; i++) {
        if (world->late[i].token != NULL)
            return "an insert is under way";
    }
    if (swap_under_way(world))
        return "a swap is under way";
    if (world->refused_for_good)
        return NULL;
    for (int i = 0; i < world->scenario.partition_count; i++) {
        const struct partition *const partition = &world->partitions[i];

        if (first_owed(partition, partition->end) != NULL)
            return "a record is not stored";
        if (partition->committed.offset != partition->end || partition->committed.token != NULL)
            return "the end of a partition is not committed";
    }
    for (int i = 0; i < world->scenario.process_count; i++) {
        const struct process *const process = &world->processes[i];

        if (!process->alive || process->protocol.phase != PHASE_RUNNING ||
            !protocol_settled(&process->protocol))
            return "a process has not settled";
    }
    return NULL;
}

static void
run(struct world *world)
{
    run_until(world, world->calm_from_ms);
    trace(world, "the faults end");
    while (world->outcome.verdict == VERDICT_SOUND) {
        run_until(world, world->now_ms + INSPECTION_MS);

        const char *const work = unfinished_work(world);
        if (work == NULL)
            return;
        if (world->now_ms > world->calm_from_ms + LONGEST_CALM_MS)
            condemn(world, VERDICT_STUCK, "long after the last fault, %s", work);
        tend(world);
    }
}

struct outcome
simulate(struct trial trial, struct census *census)
{
    struct world *const world = calloc(1, sizeof *world);
    struct token *const tokens = malloc(MAX_TOKENS * sizeof *tokens);

    if (world == NULL || tokens == NULL)
        abort();
    world->trial = trial;
    world->census = census;
    world->tokens = tokens;
    create(world);
    run(world);
    for (int i = 0; i < world->scenario.process_count; i++) {
        struct process *const process = &world->processes[i];

        process->alive = false;
        end_protocol(process);
    }

    struct outcome outcome = world->outcome;
    outcome.last_random = world->random;
    free(tokens);
    free(world);
    return outcome;
}
