/* The fields of a JSON Schema's object, from all of its facets.
 * SPDX-License-Identifier: Apache-2.0 */
#include "reading.h"

#include <stdlib.h>

struct property {
    struct member member;
    int64_t index; /* Connect's, or INT64_MAX */
    size_t order;  /* as written */
};

static int
compare_order(const struct property *a, const struct property *b)
{
    return (a->order > b->order) - (a->order < b->order);
}

static int
by_name(const void *left, const void *right)
{
    const struct property *const a = left;
    const struct property *const b = right;

    return millrace_text_compare(a->member.name, b->member.name);
}

static int
by_name_then_order(const void *left, const void *right)
{
    const int difference = by_name(left, right);

    return difference != 0 ? difference : compare_order(left, right);
}

static int
by_index_then_order(const void *left, const void *right)
{
    const struct property *const a = left;
    const struct property *const b = right;

    return a->index != b->index ? (a->index > b->index) - (a->index < b->index)
                                : compare_order(a, b);
}

struct place
other_properties(const struct facets *facets)
{
    const struct place others = facets_find(facets, "additionalProperties");

    if (!value_is(others.node, MILLRACE_TYPE_STRUCT) ||
        facets_find(facets, "patternProperties").node != NULL)
        return (struct place){0};
    return others;
}

static const struct millrace_struct *
properties_of(struct place facet)
{
    const struct millrace_value *const listed = object_at(facet.node, "properties");

    return value_is(listed, MILLRACE_TYPE_STRUCT) ? listed->as.structure : NULL;
}

static enum millrace_status
read_facet(struct reading *reading, struct place facet, struct property *properties, size_t *count)
{
    const struct millrace_struct *const listed = properties_of(facet);

    for (uint32_t i = 0; listed != NULL && i < listed->shape->count; i++) {
        const struct millrace_value *const node = &listed->fields[i];
        const struct millrace_value *const index = object_at(node, "connect.index");

        if (node->type == MILLRACE_TYPE_ABSENT)
            continue;

        struct property *const property = &properties[*count];
        property->member.name = listed->shape->fields[i].name;
        property->index = value_is(index, MILLRACE_TYPE_INT) ? index->as.integer : INT64_MAX;
        property->order = (*count)++;

        const enum millrace_status status =
            read_rule(reading, (struct place){node, facet.resource}, &property->member.rule);
        if (status != MILLRACE_OK) {
            millrace_error_in_field(reading->conformer.error, property->member.name);
            return status;
        }
    }
    return MILLRACE_OK;
}

/* Sorts by name. Of those with one name, the first that declares a type counts. */
static size_t
merge(struct property *properties, size_t count)
{
    size_t kept = 0;

    qsort(properties, count, sizeof *properties, by_name_then_order);
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || by_name(&properties[kept - 1], &properties[i]) != 0)
            properties[kept++] = properties[i];
        else if (properties[kept - 1].member.rule->kind == RULE_ANY)
            properties[kept - 1].member.rule = properties[i].member.rule;
    }
    return kept;
}

static void
mark_required(struct place facet, struct property *properties, size_t count)
{
    const struct millrace_value *const names = object_at(facet.node, "required");

    for (uint32_t i = 0; value_is(names, MILLRACE_TYPE_ARRAY) && i < names->length; i++) {
        if (names->as.items[i].type != MILLRACE_TYPE_STRING)
            continue;

        const struct property wanted = {.member.name = millrace_value_text(&names->as.items[i])};
        struct property *const found = bsearch(&wanted, properties, count, sizeof wanted, by_name);
        if (found != NULL)
            found->member.required = true;
    }
}

enum millrace_status
read_properties(struct reading *reading, const struct facets *facets, struct rule *rule)
{
    size_t most = 0;
    size_t count = 0;

    for (size_t i = 0; i < facets->count; i++) {
        const struct millrace_struct *const listed = properties_of(facets->places[i]);

        most += listed == NULL ? 0 : listed->shape->count;
    }

    enum millrace_status status = make_members(reading, rule, most);
    if (status != MILLRACE_OK)
        return status;

    struct property *const properties =
        millrace_arena_array(reading->resources.arena, most, sizeof *properties);
    if (properties == NULL)
        return millrace_fail_memory(reading->conformer.error);
    for (size_t i = 0; status == MILLRACE_OK && i < facets->count; i++)
        status = read_facet(reading, facets->places[i], properties, &count);
    if (status != MILLRACE_OK)
        return status;

    count = merge(properties, count);
    for (size_t i = 0; i < facets->count; i++)
        mark_required(facets->places[i], properties, count);
    qsort(properties, count, sizeof *properties, by_index_then_order);
    for (size_t i = 0; i < count; i++) {
        const struct member *const member = &properties[i].member;

        if (!member->required && member->rule->fallback == NULL)
            member->rule->schema.omissible = true;
        rule->members[i] = *member;
    }
    rule->count = (uint32_t)count;
    return read_rule(reading, other_properties(facets), &rule->others);
}
