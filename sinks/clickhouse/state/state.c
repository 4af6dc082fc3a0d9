/* Between the core's records and the table's rows.
 * SPDX-License-Identifier: Apache-2.0 */
#include "state.h"

#include "../sink.h"
#include "table.h"

#include <inttypes.h>
#include <stdio.h>

/* Keeps a transaction well below the megabyte that ZooKeeper takes. */
#define PARTITIONS_PER_STATEMENT 500

#define BEFORE "BEFORE_PROCESSING"
#define AFTER "AFTER_PROCESSING"
#define GENERATION "GENERATION"
#define GENERATION_SUFFIX "#generation"

/* A partition's two rows lie side by side. */
enum {
    RANGE_ROW,
    GENERATION_ROW,
    ROWS_PER_PARTITION
};

static enum millrace_status
name_destination(void *self, struct millrace_text destination, struct millrace_arena *arena,
                 struct millrace_state_names *names, struct millrace_error *error)
{
    const struct sink *const sink = self;
    const struct options *const options = &sink->options;
    const char *const separator = options->database_separator;
    struct millrace_text database = millrace_text_of(options->database);
    struct millrace_text topic = destination;
    struct draft key = {0};

    if (separator != NULL)
        route_split(millrace_text_of(separator), &database, &topic);
    names->store = millrace_text_hash(
        millrace_text_of(options->state_path),
        millrace_text_hash(millrace_text_of(sink->server.endpoints[0].address.label), 0));
    names->label = millrace_arena_copy(arena, topic);

    const char *const database_name = millrace_arena_copy(arena, database);
    if (names->label == NULL || database_name == NULL)
        return millrace_fail_memory(error);
    if (separator != NULL)
        draft_add(&key, "$$", database_name, separator);
    draft_add(&key, "$", names->label);
    names->key = key.failed ? NULL : millrace_arena_copy(arena, millrace_buffer_text(&key.text));
    draft_release(&key);
    return names->key != NULL ? MILLRACE_OK : millrace_fail_memory(error);
}

static bool
name_rows(const struct millrace_state_record *record, struct millrace_arena *arena,
          struct state_row pair[static ROWS_PER_PARTITION])
{
    const size_t size = strlen(record->key) + sizeof "-2147483647" GENERATION_SUFFIX;

    for (int i = 0; i < ROWS_PER_PARTITION; i++) {
        char *const key = millrace_arena_alloc(arena, size);

        if (key == NULL)
            return false;
        (void)snprintf(key, size, "%s-%" PRId32 "%s", record->key, record->partition,
                       i == GENERATION_ROW ? GENERATION_SUFFIX : "");
        pair[i] = (struct state_row){.key = key};
    }
    return true;
}

static bool
parse_range(const struct state_values *values, struct millrace_state *state)
{
    if (values->state == NULL)
        return true;
    state->first = values->minimum;
    state->last = values->maximum;
    if (state->first < 0 || state->last == INT64_MAX)
        return false;
    if (strcmp(values->state, BEFORE) == 0 && state->last >= state->first)
        state->progress = MILLRACE_PROGRESS_BEGUN;
    else if (strcmp(values->state, AFTER) == 0 && state->last >= state->first - 1)
        state->progress = MILLRACE_PROGRESS_STORED;
    return state->progress != MILLRACE_PROGRESS_NONE;
}

static bool
parse_generation(const struct state_values *values, struct millrace_state *state)
{
    if (values->state == NULL)
        return true;
    state->has_generation = true;
    state->generation = values->minimum;
    state->generation_last = values->maximum;
    return strcmp(values->state, GENERATION) == 0 && state->generation >= 0 &&
           state->generation < INT64_MAX;
}

static enum millrace_status
refuse_row(const struct options *options, const struct state_row *row, struct millrace_error *error)
{
    struct draft statement = {0};

    draft_add(&statement, "DELETE FROM #.# WHERE key = ?", options->database, options->state_table,
              row->key);
    (void)millrace_fail(error, MILLRACE_BLOCKED,
                        "the state of %s makes no sense (%" PRId64 ", %" PRId64 ", %.40s); to go "
                        "on from the group's offset, run %s",
                        row->key, row->now.minimum, row->now.maximum, row->now.state,
                        draft_string(&statement));
    draft_release(&statement);
    return MILLRACE_BLOCKED;
}

static enum millrace_status
read_some(struct server *server, struct millrace_state_record *records, size_t count,
          struct millrace_arena *arena, struct millrace_error *error)
{
    struct state_row *const rows =
        millrace_arena_array(arena, count * ROWS_PER_PARTITION, sizeof *rows);

    for (size_t i = 0; i < count; i++) {
        if (rows == NULL || !name_rows(&records[i], arena, &rows[i * ROWS_PER_PARTITION]))
            return millrace_fail_memory(error);
    }

    const enum millrace_status status =
        state_table_select(server, rows, count * ROWS_PER_PARTITION, arena, error);
    for (size_t i = 0; status == MILLRACE_OK && i < count; i++) {
        const struct state_row *const pair = &rows[i * ROWS_PER_PARTITION];

        if (!parse_range(&pair[RANGE_ROW].now, &records[i].state))
            return refuse_row(server->options, &pair[RANGE_ROW], error);
        if (!parse_generation(&pair[GENERATION_ROW].now, &records[i].state))
            return refuse_row(server->options, &pair[GENERATION_ROW], error);
    }
    return status;
}

static size_t
next_statement(size_t left)
{
    return left < PARTITIONS_PER_STATEMENT ? left : PARTITIONS_PER_STATEMENT;
}

/* After a failure the table may be gone, or the next server may lack it. */
static enum millrace_status
conclude(struct sink *sink, enum millrace_status status)
{
    sink->has_state_table = sink->has_state_table && status == MILLRACE_OK;
    return server_conclude(&sink->server, status);
}

static enum millrace_status
find_table(struct sink *sink, bool create, struct millrace_error *error)
{
    if (sink->has_state_table)
        return MILLRACE_OK;
    return state_table_find(&sink->server, create, &sink->has_state_table, error);
}

static enum millrace_status
read_records(void *self, struct millrace_state_record *records, size_t count, bool create,
             struct millrace_error *error)
{
    struct sink *const sink = self;
    struct millrace_arena arena = {0};
    enum millrace_status status = find_table(sink, create, error);

    for (size_t i = 0; i < count; i++)
        records[i].state = (struct millrace_state){0};
    for (size_t done = 0; status == MILLRACE_OK && sink->has_state_table && done < count;
         done += PARTITIONS_PER_STATEMENT)
        status =
            read_some(&sink->server, records + done, next_statement(count - done), &arena, error);
    millrace_arena_release(&arena);
    return conclude(sink, status);
}

static struct state_values
values_of(const struct millrace_state *state, int row)
{
    static const char *const names[] = {
        [MILLRACE_PROGRESS_BEGUN] = BEFORE, [MILLRACE_PROGRESS_STORED] = AFTER};

    if (row == RANGE_ROW)
        return (struct state_values){state->first, state->last, names[state->progress]};
    return (struct state_values){state->generation, state->generation_last,
                                 state->has_generation ? GENERATION : NULL};
}

struct plan {
    struct state_row *inserts;
    size_t insert_count;
    struct state_row *updates;
    size_t update_count;
};

/* Two rows change as one only in an UPDATE. So a missing one of two is first created with values
 * that say nothing. */
static void
plan_change(struct plan *plan, const struct millrace_state_change *change,
            const struct state_row pair[static ROWS_PER_PARTITION])
{
    static const struct state_values blank[] = {
        [RANGE_ROW] = {0, -1, AFTER}, [GENERATION_ROW] = {0, -1, GENERATION}};
    const bool both = change->to.has_generation;

    for (int i = 0; i < (both ? ROWS_PER_PARTITION : 1); i++) {
        struct state_row row = {pair[i].key, values_of(&change->from.state, i),
                                values_of(&change->to, i)};

        if (row.now.state == NULL && both) {
            row.now = blank[i];
            plan->inserts[plan->insert_count++] = (struct state_row){row.key, .wanted = blank[i]};
        }
        if (row.now.state == NULL)
            plan->inserts[plan->insert_count++] = row;
        else
            plan->updates[plan->update_count++] = row;
    }
}

static enum millrace_status
swap_some(struct server *server, const struct millrace_state_change *changes, size_t count,
          struct millrace_arena *arena, struct millrace_error *error)
{
    struct plan plan = {
        .inserts = millrace_arena_array(arena, count * ROWS_PER_PARTITION, sizeof plan.inserts[0]),
        .updates = millrace_arena_array(arena, count * ROWS_PER_PARTITION, sizeof plan.updates[0]),
    };

    if (plan.inserts == NULL || plan.updates == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        struct state_row pair[ROWS_PER_PARTITION];

        if (!name_rows(&changes[i].from, arena, pair))
            return millrace_fail_memory(error);
        plan_change(&plan, &changes[i], pair);
    }

    const enum millrace_status status =
        state_table_insert(server, plan.inserts, plan.insert_count, error);
    if (status != MILLRACE_OK)
        return status;
    return state_table_update(server, plan.updates, plan.update_count, error);
}

static enum millrace_status
swap_records(void *self, const struct millrace_state_change *changes, size_t count,
             struct millrace_error *error)
{
    struct sink *const sink = self;
    struct millrace_arena arena = {0};
    enum millrace_status status = find_table(sink, true, error);

    for (size_t done = 0; status == MILLRACE_OK && done < count; done += PARTITIONS_PER_STATEMENT)
        status =
            swap_some(&sink->server, changes + done, next_statement(count - done), &arena, error);
    millrace_arena_release(&arena);
    return conclude(sink, status);
}

const struct millrace_state_store state_store = {
    .name = name_destination,
    .read = read_records,
    .swap = swap_records,
};
