/* Making rules, and the schemas and shapes that show them to other plugins.
 * SPDX-License-Identifier: Apache-2.0 */
#include "rule.h"

#include "logical/logical.h"

#include <millrace/json.h>

#include <stdlib.h>

#define BIT(type) (UINT32_C(1) << MILLRACE_TYPE_##type)

static const struct {
    enum millrace_type type;
    uint32_t passes;
} kinds[] = {
    [RULE_ANY] = {MILLRACE_TYPE_ABSENT, ~BIT(ABSENT)},
    [RULE_NULL] = {MILLRACE_TYPE_NULL, BIT(NULL)},
    [RULE_BOOL] = {MILLRACE_TYPE_BOOL, BIT(BOOL)},
    [RULE_INTEGER] = {MILLRACE_TYPE_INT, 0},
    [RULE_WHOLE_NUMBER] = {MILLRACE_TYPE_INT, BIT(INT) | BIT(UINT)},
    [RULE_NUMBER] = {MILLRACE_TYPE_FLOAT64, BIT(INT) | BIT(UINT) | BIT(NUMBER)},
    [RULE_FLOAT] = {MILLRACE_TYPE_FLOAT64, 0},
    [RULE_STRING] = {MILLRACE_TYPE_STRING, BIT(STRING)},
    [RULE_UUID] = {MILLRACE_TYPE_UUID, 0},
    [RULE_BYTES] = {MILLRACE_TYPE_BYTES, 0},
    [RULE_DECIMAL] = {MILLRACE_TYPE_DECIMAL, 0},
    [RULE_SCALED_DECIMAL] = {MILLRACE_TYPE_DECIMAL, 0},
    [RULE_ARRAY] = {MILLRACE_TYPE_ARRAY, 0},
    [RULE_MAP] = {MILLRACE_TYPE_MAP, 0},
    [RULE_OBJECT] = {MILLRACE_TYPE_ABSENT, BIT(STRUCT)},
    [RULE_STRUCT] = {MILLRACE_TYPE_STRUCT, 0},
    [RULE_UNION] = {MILLRACE_TYPE_UNION, 0},
};

struct millrace_value *
object_get(const struct millrace_value *object, struct millrace_text name)
{
    if (!value_is(object, MILLRACE_TYPE_STRUCT))
        return NULL;

    const struct millrace_struct *const structure = object->as.structure;
    const uint32_t index = millrace_shape_find(structure->shape, name);
    if (index == MILLRACE_NO_FIELD || structure->fields[index].type == MILLRACE_TYPE_ABSENT)
        return NULL;
    return &structure->fields[index];
}

struct rule *
rule_new(struct millrace_workspace *workspace)
{
    return millrace_arena_array(&workspace->lasting, 1, sizeof(struct rule));
}

void
rule_set_kind(struct rule *rule, enum rule_kind kind)
{
    rule->kind = kind;
    rule->schema.type = kinds[kind].type;
    rule->schema.bits = kinds[kind].type == MILLRACE_TYPE_INT ? 64 : 0;
}

bool
rule_set_connect_type(struct rule *rule, struct millrace_text word)
{
    static const struct {
        const char *word;
        enum rule_kind kind;
        uint8_t bits;
    } scalars[] = {
        {"boolean", RULE_BOOL, 0},   {"string", RULE_STRING, 0},  {"bytes", RULE_BYTES, 0},
        {"int8", RULE_INTEGER, 8},   {"int16", RULE_INTEGER, 16}, {"int32", RULE_INTEGER, 32},
        {"int64", RULE_INTEGER, 64}, {"float", RULE_FLOAT, 32},   {"float32", RULE_FLOAT, 32},
        {"double", RULE_FLOAT, 64},  {"float64", RULE_FLOAT, 64},
    };

    for (size_t i = 0; i < MILLRACE_COUNT(scalars); i++) {
        if (!millrace_text_equal(word, millrace_text_of(scalars[i].word)))
            continue;
        rule_set_kind(rule, scalars[i].kind);
        if (rule->kind == RULE_INTEGER)
            rule->schema.bits = scalars[i].bits;
        else if (scalars[i].bits == 32)
            rule->schema.type = MILLRACE_TYPE_FLOAT32;
        return true;
    }
    return false;
}

static bool
read_parameter(const struct millrace_value *parameters, const char *key, int32_t *number)
{
    const struct millrace_value *const value = object_at(parameters, key);

    if (value_is(value, MILLRACE_TYPE_STRING))
        return logical_parameter(millrace_value_text(value), number);
    if (!value_is(value, MILLRACE_TYPE_INT) || value->as.integer < -INT32_MAX ||
        value->as.integer > INT32_MAX)
        return false;
    *number = (int32_t)value->as.integer;
    return true;
}

static enum millrace_status
make_decimal(struct rule *rule, const struct millrace_value *parameters,
             struct millrace_error *error)
{
    rule_set_kind(rule, RULE_DECIMAL);
    if (!read_parameter(parameters, LOGICAL_PRECISION_PARAMETER, &rule->schema.precision))
        rule->schema.precision = 0;
    if (read_parameter(parameters, LOGICAL_SCALE_PARAMETER, &rule->schema.scale))
        return MILLRACE_OK;
    return millrace_fail(error, MILLRACE_BAD_RECORD,
                         "the schema's Decimal has no whole number as its parameter \"scale\"");
}

enum millrace_status
rule_set_name(struct rule *rule, const struct millrace_value *name,
              const struct millrace_value *parameters, struct millrace_workspace *workspace,
              struct millrace_error *error)
{
    if (!value_is(name, MILLRACE_TYPE_STRING))
        return MILLRACE_OK;
    rule->schema.name = millrace_arena_copy(&workspace->lasting, millrace_value_text(name));
    if (rule->schema.name == NULL)
        return millrace_fail_memory(error);

    const struct logical_type *const logical = logical_find(millrace_value_text(name));
    if (logical == NULL)
        return MILLRACE_OK;
    /* JSON Schema has a Decimal as a number, and need not say that it is bytes to Connect. */
    if (logical->carrier == MILLRACE_TYPE_BYTES &&
        (rule->kind == RULE_BYTES || rule->kind == RULE_NUMBER))
        return make_decimal(rule, parameters, error);
    if (logical->carrier != rule->schema.type)
        return MILLRACE_OK;

    if (logical->carrier == MILLRACE_TYPE_INT) {
        rule->kind = RULE_INTEGER;
        rule->schema.type = logical->type;
        rule->schema.unit = (uint8_t)logical->unit;
    } else {
        rule_set_kind(rule, logical->type == MILLRACE_TYPE_UUID ? RULE_UUID : RULE_SCALED_DECIMAL);
    }
    return MILLRACE_OK;
}

bool
rule_make_members(struct rule *rule, uint32_t count, struct millrace_workspace *workspace)
{
    rule->members = millrace_arena_array(&workspace->lasting, count, sizeof *rule->members);
    rule->count = count;
    return rule->members != NULL;
}

const struct millrace_schema *
rule_schema(const struct rule *rule)
{
    return rule->schema.type == MILLRACE_TYPE_ABSENT ? NULL : &rule->schema;
}

static int
compare_names(const void *left, const void *right)
{
    const struct member *const *const a = left;
    const struct member *const *const b = right;

    return millrace_text_compare((*a)->name, (*b)->name);
}

const struct member *
rule_find_member(const struct rule *rule, struct millrace_text name)
{
    const struct member wanted = {.name = name};
    const struct member *const key = &wanted;
    const struct member *const *const found =
        bsearch(&key, rule->by_name, rule->count, sizeof(const struct member *), compare_names);

    return found == NULL ? NULL : *found;
}

static enum millrace_status
finish_struct(struct rule *rule, const struct millrace_field *fields,
              struct millrace_workspace *workspace, struct millrace_error *error)
{
    const size_t size = sizeof(const struct member *);

    rule->by_name = millrace_arena_array(&workspace->lasting, rule->count, size);
    if (rule->by_name == NULL)
        return millrace_fail_memory(error);
    for (uint32_t i = 0; i < rule->count; i++)
        rule->by_name[i] = &rule->members[i];
    qsort(rule->by_name, rule->count, size, compare_names);
    for (uint32_t i = 1; i < rule->count; i++) {
        if (compare_names(&rule->by_name[i - 1], &rule->by_name[i]) == 0)
            return millrace_fail(error, MILLRACE_BAD_RECORD, "the schema has two fields called %s",
                                 millrace_text_excerpt(rule->by_name[i]->name).text);
    }
    rule->schema.shape = millrace_shape_intern(
        workspace, rule->schema.name != NULL ? rule->schema.name : "", fields, rule->count);
    return rule->schema.shape == NULL ? millrace_fail_memory(error) : MILLRACE_OK;
}

static enum millrace_status
show_members(struct rule *rule, struct millrace_workspace *workspace, struct millrace_error *error)
{
    /* A shape makes a copy of its own. */
    struct millrace_arena *const arena =
        rule->kind == RULE_STRUCT ? &workspace->scratch : &workspace->lasting;
    struct millrace_field *const fields = millrace_arena_array(arena, rule->count, sizeof *fields);

    if (fields == NULL)
        return millrace_fail_memory(error);
    for (uint32_t i = 0; i < rule->count; i++) {
        struct member *const member = &rule->members[i];

        member->name.data =
            member->name.length == 0 ? "" : millrace_arena_copy(&workspace->lasting, member->name);
        if (member->name.data == NULL)
            return millrace_fail_memory(error);
        fields[i] = (struct millrace_field){.name = member->name,
                                            .schema = rule_schema(member->rule),
                                            .fallback = member->rule->fallback};
    }
    if (rule->kind == RULE_STRUCT)
        return finish_struct(rule, fields, workspace, error);
    rule->schema.members = fields;
    rule->schema.member_count = rule->count;
    return MILLRACE_OK;
}

enum millrace_status
rule_finish(struct rule *rule, struct millrace_workspace *workspace, struct millrace_error *error)
{
    rule->finished = true;
    rule->passes = kinds[rule->kind].passes;
    if (rule->schema.type == MILLRACE_TYPE_INT && rule->schema.bits == 64)
        rule->passes |= BIT(INT);
    if (rule->schema.optional)
        rule->passes |= BIT(NULL);
    return rule->members == NULL ? MILLRACE_OK : show_members(rule, workspace, error);
}
