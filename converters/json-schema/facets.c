/* Gathering a schema's facets.
 * SPDX-License-Identifier: Apache-2.0 */
#include "facets.h"

bool
schema_is_null(const struct millrace_value *node)
{
    return value_is_word(object_at(node, "type"), "null");
}

struct place
facets_find(const struct facets *facets, const char *keyword)
{
    for (size_t i = 0; i < facets->count; i++) {
        const struct millrace_value *const value = object_at(facets->places[i].node, keyword);

        if (value != NULL)
            return (struct place){value, facets->places[i].resource};
    }
    return (struct place){0};
}

static enum millrace_status
gather_branches(const struct resources *resources, struct place place,
                const struct millrace_value *branches, struct facets *facets,
                struct millrace_error *error)
{
    const struct millrace_value *other = NULL;
    uint32_t others = 0;

    for (uint32_t i = 0; i < branches->length; i++) {
        if (schema_is_null(&branches->as.items[i])) {
            facets->nullable = true;
        } else {
            other = &branches->as.items[i];
            others++;
        }
    }
    if (others == 1)
        return facets_gather(resources, resources_enter(resources, place, other), facets, error);
    if (others > 1 && facets->branches.node == NULL)
        facets->branches = (struct place){branches, place.resource};
    return MILLRACE_OK;
}

enum millrace_status
facets_gather(const struct resources *resources, struct place place, struct facets *facets,
              struct millrace_error *error)
{
    const struct millrace_value *const reference = object_at(place.node, "$ref");
    const struct millrace_value *const parts = object_at(place.node, "allOf");
    const struct millrace_value *branches = object_at(place.node, "oneOf");
    enum millrace_status status = MILLRACE_OK;

    for (size_t i = 0; i < facets->count; i++) {
        if (facets->places[i].node == place.node)
            return MILLRACE_OK;
    }
    if (facets->count == MOST_FACETS)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "more than %d schemas apply to one value, through $ref and allOf; "
                             "merge some",
                             MOST_FACETS);
    facets->places[facets->count++] = place;
    facets->nullable = facets->nullable || value_is_true(object_at(place.node, "nullable"));

    if (value_is(reference, MILLRACE_TYPE_STRING)) {
        struct place target;

        status = resources_follow(resources, place, reference, &target, error);
        if (status == MILLRACE_OK)
            status = facets_gather(resources, target, facets, error);
    }

    const uint32_t part_count = value_is(parts, MILLRACE_TYPE_ARRAY) ? parts->length : 0;
    for (uint32_t i = 0; status == MILLRACE_OK && i < part_count; i++)
        status = facets_gather(resources, resources_enter(resources, place, &parts->as.items[i]),
                               facets, error);

    if (branches == NULL)
        branches = object_at(place.node, "anyOf");
    if (status == MILLRACE_OK && value_is(branches, MILLRACE_TYPE_ARRAY))
        status = gather_branches(resources, place, branches, facets, error);
    return status;
}
