/* From a JSON Schema to rules, with the annotations that Connect's converter writes.
 * SPDX-License-Identifier: Apache-2.0 */
#include "read.h"

#include "reading.h"

#include <millrace/json.h>

#define DEEPEST_SCHEMA 256
#define MOST_MEMBERS 200000

struct visit {
    const struct millrace_value *node;
    struct rule *rule;
    struct visit *next;
};

enum millrace_status
make_members(struct reading *reading, struct rule *rule, size_t count)
{
    reading->member_count += count;
    if (reading->member_count > MOST_MEMBERS)
        return millrace_fail(reading->conformer.error, MILLRACE_BLOCKED,
                             "it has more than %d fields and branches, counting each use of a "
                             "$ref; split it up",
                             MOST_MEMBERS);
    if (!rule_make_members(rule, (uint32_t)count, reading->conformer.workspace))
        return millrace_fail_memory(reading->conformer.error);
    return MILLRACE_OK;
}

static enum millrace_status
finish(struct reading *reading, struct rule *rule)
{
    return rule_finish(rule, reading->conformer.workspace, reading->conformer.error);
}

static enum millrace_status
make_rule(struct reading *reading, struct rule **rule)
{
    *rule = rule_new(reading->conformer.workspace);
    return *rule == NULL ? millrace_fail_memory(reading->conformer.error) : MILLRACE_OK;
}

/* The schema of every item. Its node is NULL if they go by position. */
static struct place
items_of(const struct facets *facets)
{
    const struct place items = facets_find(facets, "items");

    if (!value_is(items.node, MILLRACE_TYPE_STRUCT) ||
        facets_find(facets, "prefixItems").node != NULL)
        return (struct place){0};
    return items;
}

/* Connect writes a map whose keys are not strings as an array of {"key": ..., "value": ...}. */
static enum millrace_status
read_pairs(struct reading *reading, const struct facets *facets, struct rule *rule)
{
    struct facets entry = {0};
    enum millrace_status status =
        facets_gather(&reading->resources, items_of(facets), &entry, reading->conformer.error);
    const struct place listed = facets_find(&entry, "properties");
    const struct place key = {object_at(listed.node, "key"), listed.resource};
    const struct place value = {object_at(listed.node, "value"), listed.resource};

    if (status == MILLRACE_OK)
        status = read_rule(reading, key, &rule->members[0].rule);
    return status == MILLRACE_OK ? read_rule(reading, value, &rule->members[1].rule) : status;
}

static enum millrace_status
read_map(struct reading *reading, const struct facets *facets, struct rule *rule)
{
    enum millrace_status status = make_members(reading, rule, 2);

    if (status != MILLRACE_OK)
        return status;
    if (items_of(facets).node != NULL)
        return read_pairs(reading, facets, rule);
    status = make_rule(reading, &rule->members[0].rule);
    if (status != MILLRACE_OK)
        return status;
    rule_set_kind(rule->members[0].rule, RULE_STRING);
    status = finish(reading, rule->members[0].rule);
    if (status == MILLRACE_OK)
        status = read_rule(reading, other_properties(facets), &rule->members[1].rule);
    return status;
}

static enum rule_kind
kind_of_object(const struct facets *facets)
{
    if (facets_find(facets, "properties").node != NULL)
        return RULE_STRUCT;
    return other_properties(facets).node != NULL ? RULE_MAP : RULE_OBJECT;
}

/* RULE_ANY if the word is not one of JSON Schema's. */
static enum rule_kind
kind_named(const struct facets *facets, const struct millrace_value *word)
{
    static const struct {
        const char *word;
        enum rule_kind kind;
    } kinds[] = {
        {"null", RULE_NULL},     {"boolean", RULE_BOOL},  {"integer", RULE_WHOLE_NUMBER},
        {"number", RULE_NUMBER}, {"string", RULE_STRING}, {"array", RULE_ARRAY},
    };

    for (size_t i = 0; i < MILLRACE_COUNT(kinds); i++) {
        if (value_is_word(word, kinds[i].word))
            return kinds[i].kind;
    }
    return value_is_word(word, "object") ? kind_of_object(facets) : RULE_ANY;
}

static enum millrace_status
read_kind(struct reading *reading, const struct facets *facets, enum rule_kind kind,
          struct rule *rule)
{
    const struct millrace_value *const narrower = facets_find(facets, "connect.type").node;
    const bool is_scalar = kind == RULE_WHOLE_NUMBER || kind == RULE_NUMBER || kind == RULE_STRING;

    if (value_is_word(narrower, "map") && (kind == RULE_ARRAY || kind == RULE_OBJECT))
        kind = RULE_MAP;
    rule_set_kind(rule, kind);
    if (is_scalar && value_is(narrower, MILLRACE_TYPE_STRING))
        (void)rule_set_connect_type(rule, millrace_value_text(narrower));

    enum millrace_status status = rule_set_name(
        rule, facets_find(facets, "title").node, facets_find(facets, "connect.parameters").node,
        reading->conformer.workspace, reading->conformer.error);
    if (status != MILLRACE_OK)
        return status;
    if (rule->kind == RULE_STRUCT)
        return read_properties(reading, facets, rule);
    if (rule->kind == RULE_MAP)
        return read_map(reading, facets, rule);
    if (rule->kind != RULE_ARRAY)
        return MILLRACE_OK;
    status = make_members(reading, rule, 1);
    return status == MILLRACE_OK ? read_rule(reading, items_of(facets), &rule->members[0].rule)
                                 : status;
}

static void
name_branch(struct member *branch)
{
    const struct millrace_schema *const schema = rule_schema(branch->rule);

    if (schema != NULL)
        branch->name = millrace_text_of(schema->name != NULL ? schema->name
                                                             : millrace_type_name(schema->type));
}

static enum millrace_status
read_branches(struct reading *reading, struct place branches, struct rule *rule)
{
    enum millrace_status status = make_members(reading, rule, branches.node->length);
    uint32_t count = 0;

    rule_set_kind(rule, RULE_UNION);
    for (uint32_t i = 0; status == MILLRACE_OK && i < branches.node->length; i++) {
        const struct place branch = {&branches.node->as.items[i], branches.resource};

        if (schema_is_null(branch.node))
            continue;

        struct member *const member = &rule->members[count++];
        status = read_rule(reading, branch, &member->rule);
        if (status == MILLRACE_OK) {
            name_branch(member);
            rule->schema.optional = rule->schema.optional || member->rule->schema.optional;
        }
    }
    rule->count = count;
    return status;
}

/* A union of the types in a list. */
static enum millrace_status
read_type_list(struct reading *reading, const struct facets *facets, const enum rule_kind *kinds,
               size_t count, struct rule *rule)
{
    enum millrace_status status = make_members(reading, rule, count);

    rule_set_kind(rule, RULE_UNION);
    for (size_t i = 0; status == MILLRACE_OK && i < count; i++) {
        struct member *const member = &rule->members[i];

        status = make_rule(reading, &member->rule);
        if (status == MILLRACE_OK)
            status = read_kind(reading, facets, kinds[i], member->rule);
        if (status == MILLRACE_OK)
            status = finish(reading, member->rule);
        if (status == MILLRACE_OK)
            name_branch(member);
    }
    return status;
}

/* For a schema without "type", from its other keywords. */
static enum rule_kind
infer_kind(const struct facets *facets, struct rule *rule)
{
    bool has_null = false;

    if (kind_of_object(facets) != RULE_OBJECT)
        return kind_of_object(facets);
    if (items_of(facets).node != NULL)
        return RULE_ARRAY;
    if (rule->choices == NULL)
        return RULE_ANY;
    for (uint32_t i = 0; i < rule->choices->length; i++) {
        const uint8_t type = rule->choices->as.items[i].type;

        if (type != MILLRACE_TYPE_STRING && type != MILLRACE_TYPE_NULL)
            return RULE_ANY;
        has_null = has_null || type == MILLRACE_TYPE_NULL;
    }
    rule->schema.optional = rule->schema.optional || has_null;
    return RULE_STRING;
}

/* The distinct kinds that "type" names, but for null, which makes the rule optional. */
static enum millrace_status
list_kinds(struct reading *reading, const struct facets *facets, const struct millrace_value *type,
           struct rule *rule, enum rule_kind kinds[RULE_UNION], size_t *count)
{
    const bool is_list = type->type == MILLRACE_TYPE_ARRAY;
    uint32_t seen = 0;

    for (uint32_t i = 0; i < (is_list ? type->length : 1); i++) {
        const struct millrace_value *const word = is_list ? &type->as.items[i] : type;
        const enum rule_kind kind = kind_named(facets, word);

        if (kind == RULE_ANY)
            return millrace_fail(reading->conformer.error, MILLRACE_BAD_RECORD,
                                 "%s is not one of JSON Schema's types",
                                 millrace_value_excerpt(word).text);
        if (kind == RULE_NULL)
            rule->schema.optional = true;
        else if ((seen >> kind & 1) == 0)
            kinds[(*count)++] = kind;
        seen |= UINT32_C(1) << kind;
    }
    return MILLRACE_OK;
}

static enum millrace_status
read_type(struct reading *reading, const struct facets *facets, struct rule *rule)
{
    const struct millrace_value *const type = facets_find(facets, "type").node;
    enum rule_kind kinds[RULE_UNION] = {RULE_NULL};
    size_t count = 0;

    if (type == NULL) {
        kinds[0] = infer_kind(facets, rule);
    } else {
        const enum millrace_status status = list_kinds(reading, facets, type, rule, kinds, &count);

        if (status != MILLRACE_OK)
            return status;
    }
    if (count > 1)
        return read_type_list(reading, facets, kinds, count, rule);
    /* Beside a type that is spelt out, branches only narrow down which values are valid. */
    if (facets->branches.node != NULL && (kinds[0] == RULE_ANY || kinds[0] == RULE_OBJECT))
        return read_branches(reading, facets->branches, rule);
    return read_kind(reading, facets, kinds[0], rule);
}

static enum millrace_status
read_choices(struct reading *reading, const struct facets *facets, struct rule *rule)
{
    const struct millrace_value *const listed = facets_find(facets, "enum").node;
    const struct millrace_value *const only = facets_find(facets, "const").node;

    if (only != NULL) {
        struct millrace_value item = *only;
        const struct millrace_value list = {
            .type = MILLRACE_TYPE_ARRAY, .length = 1, .as.items = &item};

        return conform_keep(&reading->conformer, &list, &rule->choices);
    }
    if (value_is(listed, MILLRACE_TYPE_ARRAY))
        return conform_keep(&reading->conformer, listed, &rule->choices);
    return MILLRACE_OK;
}

static enum millrace_status
read_node(struct reading *reading, struct place place, struct rule *rule)
{
    struct facets facets = {0};
    enum millrace_status status =
        facets_gather(&reading->resources, place, &facets, reading->conformer.error);

    rule->schema.optional = facets.nullable;
    if (status == MILLRACE_OK)
        status = read_choices(reading, &facets, rule);
    if (status == MILLRACE_OK)
        status = read_type(reading, &facets, rule);
    if (status == MILLRACE_OK)
        status = finish(reading, rule);
    if (status != MILLRACE_OK)
        return status;

    /* JSON Schema allows a default that is not of its own type, which is then of no use. */
    status = conform_fallback(&reading->conformer, rule, facets_find(&facets, "default").node);
    return status == MILLRACE_BAD_RECORD && reading->conformer.steps_left >= 0 ? MILLRACE_OK
                                                                               : status;
}

enum millrace_status
read_rule(struct reading *reading, struct place place, struct rule **rule)
{
    struct visit **const bucket =
        &reading->visits[(uintptr_t)place.node / sizeof *place.node % READING_BUCKETS];

    *rule = reading->any;
    if (!value_is(place.node, MILLRACE_TYPE_STRUCT))
        return MILLRACE_OK;
    for (const struct visit *visit = *bucket; visit != NULL; visit = visit->next) {
        if (visit->node == place.node) {
            *rule = visit->rule;
            return MILLRACE_OK;
        }
    }
    if (reading->depth == DEEPEST_SCHEMA)
        return millrace_fail(reading->conformer.error, MILLRACE_BLOCKED,
                             "its types go more than %d deep; flatten it", DEEPEST_SCHEMA);

    struct visit *const visit = millrace_arena_alloc(reading->resources.arena, sizeof *visit);
    *rule = rule_new(reading->conformer.workspace);
    if (visit == NULL || *rule == NULL)
        return millrace_fail_memory(reading->conformer.error);
    *visit = (struct visit){place.node, *rule, *bucket};
    *bucket = visit;

    reading->depth++;
    const enum millrace_status status =
        read_node(reading, resources_enter(&reading->resources, place, place.node), *rule);
    reading->depth--;
    return status;
}

static enum millrace_status
add_document(struct reading *reading, struct millrace_json_decoder *decoder,
             const struct registry_document *document, struct place *place)
{
    struct millrace_error *const error = reading->conformer.error;
    struct millrace_value *const root =
        millrace_arena_alloc(reading->resources.arena, sizeof *root);

    if (root == NULL)
        return millrace_fail_memory(error);

    enum millrace_status status = millrace_json_decode(decoder, document->text, root, error);
    if (status == MILLRACE_OK && root->type != MILLRACE_TYPE_STRUCT &&
        root->type != MILLRACE_TYPE_BOOL)
        status = millrace_fail(error, MILLRACE_BAD_RECORD, "%s is not a JSON Schema",
                               millrace_value_excerpt(root).text);
    if (status == MILLRACE_BAD_RECORD && document->name[0] != '\0')
        return millrace_fail(error, status, "in the reference %s: %s",
                             millrace_text_excerpt(millrace_text_of(document->name)).text,
                             error->message);
    if (status == MILLRACE_OK && !resources_add(&reading->resources, document->name, root, place))
        return millrace_fail_memory(error);
    return status;
}

enum millrace_status
json_schema_read(struct millrace_workspace *workspace, const struct registry_schema *schema,
                 struct rule **rule, struct millrace_error *error)
{
    const struct millrace_json_limits widest = {.max_depth = MILLRACE_JSON_GREATEST_DEPTH,
                                                .max_fields = MILLRACE_JSON_GREATEST_FIELDS};
    struct millrace_json_decoder *const decoder = millrace_json_decoder_new(workspace, widest);
    struct reading reading = {.conformer.workspace = workspace,
                              .resources.arena = &workspace->scratch};
    struct place root = {0};
    size_t size = 0;

    if (decoder == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < schema->count; i++)
        size += schema->documents[i].text.length;
    conformer_begin(&reading.conformer, size, error);

    enum millrace_status status = make_rule(&reading, &reading.any);
    if (status == MILLRACE_OK)
        status = finish(&reading, reading.any);
    for (size_t i = 0; status == MILLRACE_OK && i < schema->count; i++)
        status = add_document(&reading, decoder, &schema->documents[i], &root);
    millrace_json_decoder_free(decoder);
    return status == MILLRACE_OK ? read_rule(&reading, root, rule) : status;
}
