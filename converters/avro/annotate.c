/* What nodes mean: Avro's logical types, and the annotations of Connect and Debezium. One that is
 * unknown, invalid or on the wrong type is ignored, as the specification asks.
 * SPDX-License-Identifier: Apache-2.0 */
#include "compiler.h"

#include "logical/logical.h"

#include <millrace/uuid.h>

#define NOT_FIXED 0
#define DURATION_SIZE 12
#define DIGITS_PER_BIT 0.30102999566398120

/* Those of the specification, but for `decimal`, which has parameters. */
static const struct standard_type {
    const char *name;
    enum step base;
    uint32_t size;
    enum step step;
    enum millrace_type type;
    enum millrace_unit unit;
} standard_types[] = {
    {"big-decimal", STEP_BYTES, NOT_FIXED, STEP_BIG_DECIMAL, MILLRACE_TYPE_DECIMAL, 0},
    {"uuid", STEP_STRING, NOT_FIXED, STEP_UUID, MILLRACE_TYPE_UUID, 0},
    {"uuid", STEP_FIXED, MILLRACE_UUID_SIZE, STEP_FIXED, MILLRACE_TYPE_UUID, 0},
    {"duration", STEP_FIXED, DURATION_SIZE, STEP_DURATION, MILLRACE_TYPE_STRUCT, 0},
    {"date", STEP_INT, NOT_FIXED, STEP_INT, MILLRACE_TYPE_DATE, 0},
    {"time-millis", STEP_INT, NOT_FIXED, STEP_INT, MILLRACE_TYPE_TIME, MILLRACE_MILLISECONDS},
    {"time-micros", STEP_LONG, NOT_FIXED, STEP_LONG, MILLRACE_TYPE_TIME, MILLRACE_MICROSECONDS},
    {"timestamp-millis", STEP_LONG, NOT_FIXED, STEP_LONG, MILLRACE_TYPE_TIMESTAMP,
     MILLRACE_MILLISECONDS},
    {"timestamp-micros", STEP_LONG, NOT_FIXED, STEP_LONG, MILLRACE_TYPE_TIMESTAMP,
     MILLRACE_MICROSECONDS},
    {"timestamp-nanos", STEP_LONG, NOT_FIXED, STEP_LONG, MILLRACE_TYPE_TIMESTAMP,
     MILLRACE_NANOSECONDS},
    {"local-timestamp-millis", STEP_LONG, NOT_FIXED, STEP_LONG, MILLRACE_TYPE_TIMESTAMP,
     MILLRACE_MILLISECONDS},
    {"local-timestamp-micros", STEP_LONG, NOT_FIXED, STEP_LONG, MILLRACE_TYPE_TIMESTAMP,
     MILLRACE_MICROSECONDS},
    {"local-timestamp-nanos", STEP_LONG, NOT_FIXED, STEP_LONG, MILLRACE_TYPE_TIMESTAMP,
     MILLRACE_NANOSECONDS},
};

static void
become(struct node *node, enum step step, enum millrace_type type, enum millrace_unit unit)
{
    node->step = step;
    node->declared.type = type;
    node->declared.unit = (uint8_t)unit;
}

static bool
is_count(const json_t *json)
{
    return json_is_integer(json) && json_integer_value(json) >= 0 &&
           json_integer_value(json) <= INT32_MAX;
}

static bool
apply_standard_decimal(const struct compiler *compiler, struct node *node)
{
    const json_t *const precision = attribute_of(compiler, node, "precision");
    const json_t *const scale = attribute_of(compiler, node, "scale");
    const json_int_t digits = json_integer_value(precision);

    if ((node->base != STEP_BYTES && node->base != STEP_FIXED) || !is_count(precision) ||
        digits == 0 || (scale != NULL && !is_count(scale)) || json_integer_value(scale) > digits)
        return false;
    if (node->base == STEP_FIXED && (double)digits > (8.0 * node->size - 1) * DIGITS_PER_BIT)
        return false;
    become(node, STEP_DECIMAL, MILLRACE_TYPE_DECIMAL, 0);
    node->declared.precision = (int32_t)digits;
    node->declared.scale = (int32_t)json_integer_value(scale);
    return true;
}

/* The name of the logical type that the node now has, or NULL. */
static const char *
apply_standard(const struct compiler *compiler, struct node *node)
{
    const json_t *const name = attribute_of(compiler, node, "logicalType");

    if (says(name, "decimal"))
        return apply_standard_decimal(compiler, node) ? "decimal" : NULL;
    for (size_t i = 0; name != NULL && i < MILLRACE_COUNT(standard_types); i++) {
        const struct standard_type *const standard = &standard_types[i];

        if (standard->base == node->base && standard->size == node->size &&
            says(name, standard->name)) {
            become(node, standard->step, standard->type, standard->unit);
            return standard->name;
        }
    }
    return NULL;
}

static bool
read_parameter(const struct compiler *compiler, const struct node *node, const char *key,
               int32_t *number)
{
    const json_t *const parameter =
        json_object_get(attribute_of(compiler, node, "connect.parameters"), key);

    return json_is_string(parameter) && logical_parameter(text_in(parameter), number);
}

/* Connect's scale may be negative or beyond the precision, where Avro's decimal is invalid. */
static void
apply_connect_decimal(const struct compiler *compiler, struct node *node)
{
    int32_t number = 0;

    if (!read_parameter(compiler, node, LOGICAL_SCALE_PARAMETER, &number))
        return;
    become(node, STEP_DECIMAL, MILLRACE_TYPE_DECIMAL, 0);
    node->declared.scale = number;
    if (read_parameter(compiler, node, LOGICAL_PRECISION_PARAMETER, &number) && number > 0)
        node->declared.precision = number;
}

static bool
has_fields(const struct node *node, const char *first, const char *second)
{
    return node->base == STEP_RECORD && node->count == 2 &&
           strcmp(node->members[0].name.data, first) == 0 &&
           strcmp(node->members[1].name.data, second) == 0;
}

static void
apply_connect_name(const struct compiler *compiler, struct node *node, const char *name)
{
    const struct logical_type *const logical = logical_find(millrace_text_of(name));
    const enum step base = node->base;

    if (logical == NULL)
        return;
    if (logical->carrier == MILLRACE_TYPE_INT && (base == STEP_INT || base == STEP_LONG))
        become(node, base, logical->type, logical->unit);
    if (logical->type == MILLRACE_TYPE_UUID && base == STEP_STRING)
        become(node, STEP_UUID, logical->type, 0);
    if (logical->carrier == MILLRACE_TYPE_BYTES && (base == STEP_BYTES || base == STEP_FIXED))
        apply_connect_decimal(compiler, node);
    if (logical->carrier == MILLRACE_TYPE_STRUCT && has_fields(node, "scale", "value") &&
        node->members[0].node->base == STEP_INT && node->members[1].node->base == STEP_BYTES)
        become(node, STEP_VARIABLE_DECIMAL, logical->type, 0);
}

/* Connect writes a map as an array of these, unless its keys are strings. */
static bool
is_map_entry(const struct compiler *compiler, const struct node *item)
{
    return has_fields(item, "key", "value") &&
           (strcmp(item->full_name, "io.confluent.connect.avro.MapEntry") == 0 ||
            says(attribute_of(compiler, item, "connect.internal.type"), "MapEntry"));
}

const struct node *
substance_of(const struct node *node)
{
    for (uint32_t i = 0; i < node->count; i++) {
        if (node->members[i].node->base != STEP_NULL)
            return node->members[i].node;
    }
    return NULL;
}

static void
annotate_union(struct node *node)
{
    uint32_t nulls = 0;

    for (uint32_t i = 0; i < node->count; i++)
        nulls += node->members[i].node->base == STEP_NULL ? 1 : 0;
    node->declared.optional = nulls > 0;
    if (node->count - nulls <= 1)
        become(node, STEP_OPTIONAL, MILLRACE_TYPE_NULL, 0);
}

static bool
annotate(struct compiler *compiler, struct node *node)
{
    const json_t *const connect_name = attribute_of(compiler, node, "connect.name");
    const json_t *const connect_type = attribute_of(compiler, node, "connect.type");
    const char *const standard_name = apply_standard(compiler, node);

    node->declared.name = standard_name != NULL ? standard_name : node->full_name;
    if (json_is_string(connect_name)) {
        node->declared.name = millrace_arena_copy(&compiler->schema->arena, text_in(connect_name));
        if (node->declared.name == NULL)
            return false;
    }
    if (node->declared.name != NULL)
        apply_connect_name(compiler, node, node->declared.name);

    if (node->base == STEP_NULL)
        node->declared.optional = true;
    if (node->base == STEP_INT && says(connect_type, "int8"))
        node->declared.bits = 8;
    if (node->base == STEP_INT && says(connect_type, "int16"))
        node->declared.bits = 16;
    if (node->base == STEP_UNION)
        annotate_union(node);
    if (node->base == STEP_ARRAY && is_map_entry(compiler, node->members[0].node)) {
        become(node, STEP_ENTRIES, MILLRACE_TYPE_MAP, 0);
        node->count = 2;
        node->members = node->members[0].node->members;
    }
    return true;
}

bool
annotate_nodes(struct compiler *compiler)
{
    for (uint32_t i = 0; i < compiler->schema->count; i++) {
        if (!annotate(compiler, compiler->schema->nodes[i]))
            return false;
    }
    return true;
}
