/* Writers, and the making of plans.
 * SPDX-License-Identifier: Apache-2.0 */
#include "writer.h"

#include <stdio.h>
#include <stdlib.h>

#define LONGEST_NAME_PART 100

struct native_writer *
native_writer_new(struct native_layout *layout, struct millrace_workspace *workspace)
{
    struct native_writer *const writer = calloc(1, sizeof *writer);

    if (writer == NULL)
        return NULL;
    writer->plans = calloc(layout->name_sets, sizeof *writer->plans);
    writer->present = calloc(layout->column_count + 1, sizeof *writer->present);
    if (writer->plans == NULL || writer->present == NULL) {
        free(writer->plans);
        free(writer->present);
        free(writer);
        return NULL;
    }
    atomic_init(&writer->references, 1);
    writer->layout = native_layout_retain(layout);
    writer->workspace = workspace;
    return writer;
}

void
native_writer_release(struct native_writer *writer)
{
    if (writer == NULL || atomic_fetch_sub(&writer->references, 1) > 1)
        return;
    for (uint32_t i = 0; i < writer->ignored_count; i++)
        free(writer->ignored_names[i]);
    if (writer->decoder != NULL)
        millrace_json_decoder_free(writer->decoder);
    millrace_buffer_release(&writer->text);
    millrace_buffer_release(&writer->binary);
    native_layout_release(writer->layout);
    free(writer->present);
    free(writer->plans);
    free(writer);
}

bool
writer_open_map(struct native_writer *writer, const struct millrace_value *map,
                struct object *object)
{
    struct millrace_arena *const scratch = &writer->workspace->scratch;
    struct millrace_field *const fields =
        millrace_arena_array(scratch, map->length, sizeof *fields);
    struct millrace_value *const values =
        millrace_arena_array(scratch, map->length, sizeof *values);

    if (fields == NULL || values == NULL)
        return false;
    for (size_t i = 0; i < map->length; i++) {
        writer->text.length = 0;
        if (!millrace_value_write(&writer->text, &map->as.items[2 * i]))
            return false;
        fields[i].name.data = millrace_arena_copy(scratch, millrace_buffer_text(&writer->text));
        fields[i].name.length = writer->text.length;
        if (fields[i].name.data == NULL)
            return false;
        values[i] = map->as.items[2 * i + 1];
    }
    *object = (struct object){fields, values, map->length, NULL};
    return true;
}

/* How much of a name to keep, without cutting a character in two. */
static int
kept_length(struct millrace_text name)
{
    size_t length = name.length < LONGEST_NAME_PART ? name.length : LONGEST_NAME_PART;

    while (length > 0 && length < name.length && ((unsigned char)name.data[length] & 0xC0) == 0x80)
        length--;
    return (int)length;
}

/* NO_NAME if memory has run out. */
static uint32_t
index_ignored_name(struct native_writer *writer, struct millrace_text owner,
                   struct millrace_text field)
{
    char name[2 * LONGEST_NAME_PART + 2];

    (void)snprintf(name, sizeof name, "%.*s%s%.*s", kept_length(owner), owner.data,
                   owner.length > 0 ? "." : "", kept_length(field), field.data);
    for (uint32_t i = 0; i < writer->ignored_count; i++) {
        if (strcmp(writer->ignored_names[i], name) == 0)
            return i;
    }
    if (writer->ignored_count == MOST_IGNORED_NAMES)
        return MOST_IGNORED_NAMES;
    writer->ignored_names[writer->ignored_count] = strdup(name);
    return writer->ignored_names[writer->ignored_count] == NULL ? NO_NAME : writer->ignored_count++;
}

/* The field that has the best right to one name. */
struct claim {
    bool made;
    bool rivalled;
    unsigned rank;
    uint32_t field;
};

/* Where `values` are given, a field that is there beats one that is absent. Then the very name
 * beats one in other letter case; otherwise the last wins, as with duplicate keys. */
static void
make_claims(const struct native_layout *layout, const struct names *names,
            const struct millrace_field *fields, uint32_t count, const struct object *values,
            struct claim *claims)
{
    for (uint32_t i = 0; i < count; i++) {
        bool exact = false;
        const uint32_t index = names_find(names, fields[i].name, &exact);

        if (index == NO_NAME || (names == &layout->target_names && index < layout->column_count &&
                                 layout->columns[index].computed))
            continue;

        struct claim *const claim = &claims[index];
        const bool absent =
            values != NULL && i < values->count && values->values[i].type == MILLRACE_TYPE_ABSENT;
        const unsigned rank = (absent ? 0U : 2U) + (exact ? 1U : 0U);
        claim->rivalled = claim->made;
        if (rank >= claim->rank)
            *claim = (struct claim){true, claim->rivalled, rank, i};
    }
}

static bool
list_rivalled(const struct claim *claims, uint32_t claim_count, const struct object *object,
              struct millrace_arena *arena, struct plan *plan)
{
    uint32_t *const rivalled = millrace_arena_array(arena, object->count, sizeof *rivalled);

    for (uint32_t i = 0; rivalled != NULL && i < claim_count; i++) {
        if (claims[i].rivalled && claims[i].field < object->count)
            rivalled[plan->rivalled_count++] = claims[i].field;
    }
    plan->rivalled = rivalled;
    return rivalled != NULL;
}

static size_t
count_required(const struct native_layout *layout)
{
    size_t count = 0;

    for (uint32_t i = 0; i < layout->column_count; i++)
        count += layout->columns[i].fallback == FALLBACK_REFUSE ? 1 : 0;
    return count;
}

static bool
plan_record(const struct native_writer *writer, struct millrace_arena *arena, struct plan *plan)
{
    const struct native_layout *const layout = writer->layout;
    bool *const reached =
        millrace_arena_array(&writer->workspace->scratch, layout->nest_count, sizeof *reached);
    uint32_t *const nests = millrace_arena_array(arena, layout->nest_count, sizeof *nests);
    uint32_t *const required =
        millrace_arena_array(arena, count_required(layout), sizeof *required);

    if (reached == NULL || nests == NULL || required == NULL)
        return false;
    for (uint32_t i = 0; i < plan->matched_count; i++) {
        const struct target *const target = &layout->targets[plan->matched[i].to];
        uint32_t nest = target->index;

        if (target->kind == TARGET_COLUMN) {
            nest = layout->columns[target->index].nest;
            plan->column_count++;
        }
        if (nest != NO_NEST && !reached[nest]) {
            reached[nest] = true;
            nests[plan->nest_count++] = nest;
        }
    }
    plan->nests = nests;

    /* The columns of a nest that is reached are judged along with it. */
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const struct table_column *const column = &layout->columns[i];

        if (column->fallback == FALLBACK_REFUSE &&
            (column->nest == NO_NEST || !reached[column->nest]))
            required[plan->required_count++] = i;
    }
    plan->required = required;
    return true;
}

const struct plan *
writer_make_plan(struct native_writer *writer, const struct names *names,
                 struct millrace_text owner, const struct object *object, bool alone)
{
    struct millrace_workspace *const workspace = writer->workspace;
    struct millrace_arena *const arena = alone ? &workspace->scratch : &workspace->lasting;
    struct oneofs oneofs;

    if (!oneofs_find(object, arena, &oneofs))
        return NULL;

    const uint32_t count = oneofs.field_count;
    struct claim *const claims =
        millrace_arena_array(&workspace->scratch, names->count, sizeof *claims);
    bool *const used = millrace_arena_array(&workspace->scratch, count, sizeof *used);
    struct route *const routes = millrace_arena_array(arena, count, sizeof *routes);
    struct plan *const plan = millrace_arena_array(arena, 1, sizeof *plan);

    if (claims == NULL || used == NULL || routes == NULL || plan == NULL)
        return NULL;
    make_claims(writer->layout, names, oneofs.fields, count, alone ? object : NULL, claims);
    for (uint32_t i = 0; i < names->count; i++) {
        if (claims[i].made) {
            used[claims[i].field] = true;
            routes[plan->matched_count++] = (struct route){claims[i].field, i};
        }
    }
    oneofs_keep_used(&oneofs, used);
    plan->oneofs = oneofs;
    for (uint32_t i = 0; i < object->count; i++) {
        if (used[i])
            continue;

        const uint32_t name = index_ignored_name(writer, owner, object->fields[i].name);
        if (name == NO_NAME)
            return NULL;
        routes[plan->matched_count + plan->ignored_count++] = (struct route){i, name};
    }
    plan->matched = routes;
    plan->ignored = routes + plan->matched_count;

    if (names == &writer->layout->target_names && !plan_record(writer, arena, plan))
        return NULL;
    if (!alone && (!list_rivalled(claims, names->count, object, arena, plan) ||
                   !millrace_plans_keep(&writer->plans[names->id], workspace, object->shape, plan)))
        return NULL;
    return plan;
}
