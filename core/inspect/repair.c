/* Each candidate unwraps the records a few times, may then flatten them, and renames what differs
 * from a column only in spelling. The one that fills the most columns in the fewest steps wins.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect/repair.h"

#include "inspect/skeleton.h"

#include <millrace/buffer.h>

#include <ctype.h>

#define MOST_CANDIDATES 300

struct search {
    const struct mismatch *mismatch;
    struct repair path; /* the steps that have led here */
    struct repair *best;
    json_t *at_present; /* the columns that the records' names match as they are */
    size_t candidates;
    bool failed;
};

static void
expect(struct search *search, bool succeeded)
{
    search->failed = search->failed || !succeeded;
}

static void
push(struct search *search, enum step_kind kind, const char *argument)
{
    search->path.steps[search->path.count++] = (struct step){kind, argument};
}

static bool
is_separator(char character)
{
    return character != '\0' && strchr("_-. @$", character) != NULL;
}

/* As userId, user_id and User-ID are. */
static bool
are_spelt_alike(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (is_separator(*a))
            a++;
        while (is_separator(*b))
            b++;
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (*a == '\0')
            return true;
    }
}

/* An array of objects under `n` fills the columns `n.a` and `n.b`. */
static bool
fills(const struct search *search, const char *field, size_t index)
{
    const struct millrace_column *const column = &search->mismatch->table->columns[index];
    const size_t length = strlen(field);

    return !column->computed && strncasecmp(field, column->name, length) == 0 &&
           (column->name[length] == '\0' ||
            (column->name[length] == '.' && search->mismatch->filled[index]));
}

static bool
fills_any(const struct search *search, const char *field)
{
    for (size_t i = 0; i < search->mismatch->table->column_count; i++) {
        if (fills(search, field, i))
            return true;
    }
    return false;
}

/* Sets each name in `fields` to the last part of its path. Without a delimiter nothing is lifted.
 */
static void
list_fields(struct search *search, json_t *object, const char *delimiter,
            struct millrace_buffer *name, json_t *fields)
{
    const size_t start = name->length;

    for (void *at = json_object_iter(object); at != NULL && !search->failed;
         at = json_object_iter_next(object, at)) {
        json_t *const inner = json_object_iter_value(at);
        const bool lifts = delimiter != NULL && json_is_object(inner);

        name->length = start;
        expect(search, millrace_buffer_printf(name, "%s%s", json_object_iter_key(at),
                                              lifts ? delimiter : ""));
        search->path.keeps_maps = search->path.keeps_maps || json_is_false(inner);
        if (lifts)
            list_fields(search, inner, delimiter, name, fields);
        else if (!search->failed)
            expect(search, json_object_set_new(fields, name->data,
                                               json_string(json_object_iter_key(at))) == 0);
    }
}

static void
match_names(struct search *search, json_t *fields, json_t *matched, json_t *spare)
{
    const struct millrace_table *const table = search->mismatch->table;

    for (void *at = json_object_iter(fields); at != NULL; at = json_object_iter_next(fields, at)) {
        const char *const field = json_object_iter_key(at);
        bool used = false;

        for (size_t i = 0; i < table->column_count; i++) {
            if (!fills(search, field, i))
                continue;
            used = true;
            expect(search,
                   json_object_set_nocheck(matched, table->columns[i].name, json_true()) == 0);
        }
        if (!used && strpbrk(field, ":,") == NULL)
            expect(search, json_object_set(spare, field, json_object_iter_value(at)) == 0);
    }
}

/* The only spare field that is spelt like the column, in full or in its last part; or NULL. */
static const char *
find_namesake(json_t *spare, const char *column, bool by_last_part)
{
    const char *found = NULL;

    for (void *at = json_object_iter(spare); at != NULL; at = json_object_iter_next(spare, at)) {
        const char *const field = json_object_iter_key(at);

        if (!are_spelt_alike(by_last_part ? json_string_value(json_object_iter_value(at)) : field,
                             column))
            continue;
        if (found != NULL)
            return NULL;
        found = field;
    }
    return found;
}

/* Sets each column that it renames a field for in `matched`: to false if that is but a guess. */
static void
find_renames(struct search *search, json_t *spare, json_t *matched, json_t *renames,
             bool by_last_part)
{
    const struct millrace_table *const table = search->mismatch->table;

    for (size_t i = 0; i < table->column_count; i++) {
        const char *const column = table->columns[i].name;

        if (table->columns[i].computed || json_object_get(matched, column) != NULL ||
            strpbrk(column, ":,\"\\") != NULL)
            continue;

        const char *const field = find_namesake(spare, column, by_last_part);
        if (field == NULL)
            continue;
        expect(search, json_object_set_new(renames, field, json_string(column)) == 0 &&
                           json_object_set(matched, column, json_boolean(!by_last_part)) == 0);
        (void)json_object_del(spare, field);
    }
}

static void
weigh(struct search *search, const json_t *matched, struct repair *candidate)
{
    const struct millrace_table *const table = search->mismatch->table;
    const struct repair *const best = search->best;

    candidate->score = json_object_size(matched);
    for (size_t i = 0; i < table->column_count; i++) {
        const struct millrace_column *const column = &table->columns[i];
        const json_t *const match = json_object_get(matched, column->name);

        if (match == NULL || search->mismatch->filled[i] ||
            json_object_get(search->at_present, column->name) != NULL)
            continue;
        expect(search, json_object_set_nocheck(candidate->gained, column->name, json_true()) == 0);
        candidate->certain = candidate->certain || json_object_size(search->at_present) == 0 ||
                             (json_is_true(match) && !column->has_expression);
    }
    if (json_object_size(candidate->gained) == 0 ||
        candidate->score <= json_object_size(search->at_present) ||
        candidate->score < best->score ||
        (candidate->score == best->score && candidate->count >= best->count))
        return;

    const struct repair beaten = *best;
    *search->best = *candidate;
    *candidate = beaten;
}

static void
try_ending(struct search *search, json_t *object, const char *delimiter)
{
    json_t *const fields = json_object();
    json_t *const matched = json_object();
    json_t *const spare = json_object();
    struct millrace_buffer name = {0};

    search->path.keeps_maps = false;
    list_fields(search, object, delimiter, &name, fields);
    match_names(search, fields, matched, spare);
    if (search->at_present == NULL)
        search->at_present = json_copy(matched);

    struct repair candidate = search->path;
    candidate.renames = json_object();
    candidate.gained = json_object();
    find_renames(search, spare, matched, candidate.renames, false);
    find_renames(search, spare, matched, candidate.renames, true);
    if (delimiter != NULL)
        candidate.steps[candidate.count++] = (struct step){STEP_FLATTEN, delimiter};
    if (json_object_size(candidate.renames) > 0)
        candidate.steps[candidate.count++] = (struct step){STEP_RENAME, NULL};
    weigh(search, matched, &candidate);
    repair_release(&candidate);
    millrace_buffer_release(&name);
    json_decref(spare);
    json_decref(matched);
    json_decref(fields);
}

static void explore(struct search *search, json_t *skeleton);

static void
explore_after(struct search *search, enum step_kind kind, const char *argument, json_t *skeleton)
{
    if (search->path.count == MOST_UNWRAPPINGS)
        return;
    push(search, kind, argument);
    explore(search, skeleton);
    search->path.count--;
}

static void
explore_field(struct search *search, json_t *object, const char *field, json_t *inner)
{
    if (json_is_object(inner) || json_is_array(inner))
        explore_after(search, STEP_EXTRACT, field, inner);
    if (!json_is_array(inner))
        return;

    json_t *const parsed = json_copy(object);
    expect(search, json_object_set(parsed, field, json_array_get(inner, 0)) == 0);
    if (search->path.count < MOST_UNWRAPPINGS) {
        push(search, STEP_PARSE, field);
        try_ending(search, parsed, "_");
        try_ending(search, parsed, ".");
        search->path.count--;
    }
    json_decref(parsed);
}

static void
explore(struct search *search, json_t *skeleton)
{
    json_t *const payload = skeleton_connect_payload(skeleton);
    json_t *const row = skeleton_debezium_row(skeleton);

    if (search->failed || search->candidates++ >= MOST_CANDIDATES)
        return;
    if (json_is_array(skeleton)) {
        explore_after(search, STEP_PARSE, NULL, json_array_get(skeleton, 0));
    } else if (payload != NULL && search->path.count == 0 && search->mismatch->may_open_envelope) {
        explore_after(search, STEP_ENVELOPE, NULL, payload);
    } else if (row != NULL) {
        explore_after(search, STEP_DEBEZIUM, NULL, row);
    } else if (json_is_object(skeleton)) {
        try_ending(search, skeleton, NULL);
        try_ending(search, skeleton, "_");
        try_ending(search, skeleton, ".");
        for (void *at = json_object_iter(skeleton); at != NULL;
             at = json_object_iter_next(skeleton, at)) {
            if (!fills_any(search, json_object_iter_key(at)))
                explore_field(search, skeleton, json_object_iter_key(at),
                              json_object_iter_value(at));
        }
    }
}

bool
repair_find(const struct mismatch *mismatch, struct repair *repair)
{
    struct search search = {.mismatch = mismatch, .best = repair};

    *repair = (struct repair){0};
    /* The first ending that is tried sets the standard. */
    try_ending(&search, mismatch->skeleton, NULL);
    explore(&search, mismatch->skeleton);
    expect(&search, search.at_present != NULL);
    json_decref(search.at_present);
    return !search.failed;
}

void
repair_release(struct repair *repair)
{
    json_decref(repair->renames);
    json_decref(repair->gained);
}
