/* From an envelope's schema to rules. The decoder has bounded its depth.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect.h"

#include <millrace/json.h>

/* The members of an array or map, which lie under `keys`. */
static enum millrace_status
read_parts(struct conformer *conformer, const struct millrace_value *node, const char *const *keys,
           uint32_t count, struct rule *rule)
{
    enum millrace_status status = MILLRACE_OK;

    if (!rule_make_members(rule, count, conformer->workspace))
        return millrace_fail_memory(conformer->error);
    for (uint32_t i = 0; status == MILLRACE_OK && i < count; i++) {
        const struct millrace_value *const part = object_at(node, keys[i]);

        if (part == NULL)
            return millrace_fail(conformer->error, MILLRACE_BAD_RECORD,
                                 "the schema's %s has no \"%s\"",
                                 millrace_type_name(rule->schema.type), keys[i]);
        status = connect_read_schema(conformer, part, &rule->members[i].rule);
    }
    return status;
}

static enum millrace_status
read_fields(struct conformer *conformer, const struct millrace_value *fields, struct rule *rule)
{
    if (!value_is(fields, MILLRACE_TYPE_ARRAY))
        return millrace_fail(conformer->error, MILLRACE_BAD_RECORD,
                             "the schema's struct has no array \"fields\"");
    if (!rule_make_members(rule, fields->length, conformer->workspace))
        return millrace_fail_memory(conformer->error);

    for (uint32_t i = 0; i < fields->length; i++) {
        const struct millrace_value *const name = object_at(&fields->as.items[i], "field");
        struct member *const member = &rule->members[i];

        if (!value_is(name, MILLRACE_TYPE_STRING))
            return millrace_fail(conformer->error, MILLRACE_BAD_RECORD,
                                 "the schema's field %s has no name under \"field\"",
                                 millrace_value_excerpt(&fields->as.items[i]).text);
        member->name = millrace_value_text(name);

        const enum millrace_status status =
            connect_read_schema(conformer, &fields->as.items[i], &member->rule);
        if (status != MILLRACE_OK) {
            millrace_error_in_field(conformer->error, member->name);
            return status;
        }
        member->required = !member->rule->schema.optional;
    }
    return MILLRACE_OK;
}

static enum millrace_status
read_kind(struct conformer *conformer, const struct millrace_value *node, struct rule *rule)
{
    const struct millrace_value *const type = object_at(node, "type");

    if (!value_is(type, MILLRACE_TYPE_STRING))
        return millrace_fail(conformer->error, MILLRACE_BAD_RECORD,
                             "the schema %s is not an object with a string \"type\"",
                             millrace_value_excerpt(node).text);
    if (value_is_word(type, "struct"))
        rule_set_kind(rule, RULE_STRUCT);
    else if (value_is_word(type, "array"))
        rule_set_kind(rule, RULE_ARRAY);
    else if (value_is_word(type, "map"))
        rule_set_kind(rule, RULE_MAP);
    else if (!rule_set_connect_type(rule, millrace_value_text(type)))
        return millrace_fail(conformer->error, MILLRACE_BAD_RECORD,
                             "the schema has the type %s; Connect's are boolean, int8 to int64, "
                             "float, double, bytes, string, array, map and struct",
                             millrace_value_excerpt(type).text);
    rule->schema.optional = value_is_true(object_at(node, "optional"));
    return rule_set_name(rule, object_at(node, "name"), object_at(node, "parameters"),
                         conformer->workspace, conformer->error);
}

static enum millrace_status
read_members(struct conformer *conformer, const struct millrace_value *node, struct rule *rule)
{
    static const char *const array_keys[] = {"items"};
    static const char *const map_keys[] = {"keys", "values"};

    if (rule->kind == RULE_STRUCT)
        return read_fields(conformer, object_at(node, "fields"), rule);
    if (rule->kind == RULE_ARRAY)
        return read_parts(conformer, node, array_keys, 1, rule);
    return rule->kind == RULE_MAP ? read_parts(conformer, node, map_keys, 2, rule) : MILLRACE_OK;
}

static enum millrace_status
read_node(struct conformer *conformer, const struct millrace_value *node, struct rule *rule)
{
    enum millrace_status status = read_kind(conformer, node, rule);

    if (status == MILLRACE_OK)
        status = read_members(conformer, node, rule);
    if (status == MILLRACE_OK)
        status = rule_finish(rule, conformer->workspace, conformer->error);
    if (status != MILLRACE_OK)
        return status;

    status = conform_fallback(conformer, rule, object_at(node, "default"));
    if (status == MILLRACE_BAD_RECORD)
        return millrace_fail(conformer->error, status, "in the schema's default, %s",
                             conformer->error->message);
    return status;
}

enum millrace_status
connect_read_schema(struct conformer *conformer, const struct millrace_value *schema,
                    struct rule **rule)
{
    *rule = rule_new(conformer->workspace);
    if (*rule == NULL)
        return millrace_fail_memory(conformer->error);
    if (schema->type == MILLRACE_TYPE_NULL)
        return rule_finish(*rule, conformer->workspace, conformer->error);
    return read_node(conformer, schema, *rule);
}
