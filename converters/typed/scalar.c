/* Conforming numbers, bytes, decimals and the other values without members.
 * SPDX-License-Identifier: Apache-2.0 */
#include "steps.h"

#include "logical/logical.h"

#include <millrace/json.h>
#include <millrace/number.h>

static const char *
describe(const struct rule *rule)
{
    static const char *const kinds[] = {
        [RULE_ANY] = "any value",
        [RULE_NULL] = "null",
        [RULE_BOOL] = "a boolean",
        [RULE_WHOLE_NUMBER] = "an integer",
        [RULE_NUMBER] = "a number",
        [RULE_STRING] = "a string",
        [RULE_UUID] = "a string",
        [RULE_BYTES] = "bytes in base64",
        [RULE_DECIMAL] = "a decimal, as a number or in base64",
        [RULE_SCALED_DECIMAL] = "an object with an integer scale and a value in base64",
        [RULE_ARRAY] = "an array",
        [RULE_MAP] = "a map, as an array of pairs or, if its keys are strings, as an object",
        [RULE_OBJECT] = "an object",
        [RULE_STRUCT] = "an object",
        [RULE_UNION] = "one of the branches of a union",
    };
    static const char *const integers[] = {"an int8", "an int16", "an int32", "an int64"};

    if (rule->kind == RULE_INTEGER)
        return integers[__builtin_ctz(rule->schema.bits / 8U)];
    if (rule->kind == RULE_FLOAT)
        return rule->schema.type == MILLRACE_TYPE_FLOAT32 ? "a float32" : "a float64";
    return kinds[rule->kind];
}

enum millrace_status
refuse_value(const struct conformer *conformer, const struct rule *rule,
             const struct millrace_value *value)
{
    if (conformer->trial != TRIAL_NONE)
        return MILLRACE_BAD_RECORD;
    return millrace_fail(conformer->error, MILLRACE_BAD_RECORD,
                         "the schema asks for %s, but the value is %s; mend the producer or its "
                         "schema",
                         describe(rule), millrace_value_excerpt(value).text);
}

/* From a whole number written as 1.0, 1e3 or -0. */
static bool
narrow_to_int(struct millrace_value *value)
{
    struct millrace_decimal whole;

    if (value->type != MILLRACE_TYPE_NUMBER ||
        millrace_parse_decimal(millrace_value_text(value), 0, &whole) != MILLRACE_NUMBER_OK ||
        (whole.magnitude[1] | whole.magnitude[2] | whole.magnitude[3]) != 0 ||
        whole.magnitude[0] > (uint64_t)INT64_MAX + whole.negative)
        return false;
    *value = millrace_value_of(MILLRACE_TYPE_INT);
    value->as.natural = whole.negative ? 0 - whole.magnitude[0] : whole.magnitude[0];
    return true;
}

static bool
make_integer(const struct millrace_schema *schema, struct millrace_value *value)
{
    const int64_t greatest = INT64_MAX >> (64 - schema->bits);

    if (value->type != MILLRACE_TYPE_INT && !narrow_to_int(value))
        return false;
    value->type = (uint8_t)schema->type;
    value->unit = schema->unit;
    return value->as.integer <= greatest && value->as.integer >= -greatest - 1;
}

static bool
make_whole_number(struct millrace_value *value)
{
    struct millrace_decimal whole;

    if (value->type != MILLRACE_TYPE_NUMBER || narrow_to_int(value))
        return value->type == MILLRACE_TYPE_INT;

    const enum millrace_number_result result =
        millrace_parse_decimal(millrace_value_text(value), 0, &whole);
    return result == MILLRACE_NUMBER_OK || result == MILLRACE_NUMBER_TOO_LARGE;
}

/* JSON has no such numbers, so Connect writes them as strings. */
static bool
is_special_float(const struct millrace_value *value)
{
    return value_is_word(value, "NaN") || value_is_word(value, "Infinity") ||
           value_is_word(value, "-Infinity");
}

static bool
parse_float(struct millrace_text text, bool single, double *real)
{
    float narrow = 0;

    if (!single)
        return millrace_parse_float64(text, real) == MILLRACE_NUMBER_OK;
    if (millrace_parse_float32(text, &narrow) != MILLRACE_NUMBER_OK)
        return false;
    *real = narrow;
    return true;
}

static bool
make_float(enum millrace_type type, struct millrace_value *value)
{
    const bool single = type == MILLRACE_TYPE_FLOAT32;
    const bool is_text = value->type == MILLRACE_TYPE_NUMBER || is_special_float(value);
    double real = 0;

    if (value->type == MILLRACE_TYPE_INT)
        real = single ? (double)(float)value->as.integer : (double)value->as.integer;
    else if (value->type == MILLRACE_TYPE_UINT)
        real = single ? (double)(float)value->as.natural : (double)value->as.natural;
    else if (!is_text || !parse_float(millrace_value_text(value), single, &real))
        return false;
    *value = millrace_value_of(type);
    value->as.real = real;
    return true;
}

/* `encoded` is `value` or a part of it, and may be NULL. */
static enum millrace_status
decode_bytes(struct conformer *conformer, const struct rule *rule,
             const struct millrace_value *encoded, int32_t scale, struct millrace_value *value)
{
    struct millrace_arena *const scratch = &conformer->workspace->scratch;
    struct millrace_text bytes = {0};
    char *room = NULL;

    if (!value_is(encoded, MILLRACE_TYPE_STRING))
        return refuse_value(conformer, rule, value);
    if (conformer->trial == TRIAL_NONE) {
        room = millrace_arena_alloc(scratch, logical_base64_room(encoded->length));
        if (room == NULL)
            return millrace_fail_memory(conformer->error);
    }
    if (!logical_base64(millrace_value_text(encoded), room, &bytes.length))
        return refuse_value(conformer, rule, value);
    if (room == NULL)
        return take_steps(conformer, encoded->length / 4);

    bytes.data = room;
    if (rule->kind != RULE_BYTES)
        return logical_decimal(bytes, scale, scratch, value, conformer->error);
    *value = millrace_value_borrow(MILLRACE_TYPE_BYTES, bytes);
    return MILLRACE_OK;
}

/* One written as a number gets the declared scale, unless that would change it. */
static enum millrace_status
conform_decimal(struct conformer *conformer, const struct rule *rule, struct millrace_value *value)
{
    char digits[MILLRACE_NUMBER_TEXT_SIZE];
    struct millrace_text text = {digits, 0};

    if (value->type == MILLRACE_TYPE_INT)
        text.length = millrace_format_int(value->as.integer, digits);
    else if (value->type == MILLRACE_TYPE_UINT)
        text.length = millrace_format_uint(value->as.natural, digits);
    else if (value->type == MILLRACE_TYPE_NUMBER)
        text = millrace_value_text(value);
    else
        return decode_bytes(conformer, rule, value, rule->schema.scale, value);
    if (conformer->trial != TRIAL_NONE)
        return MILLRACE_OK;

    struct millrace_decimal *const decimal =
        millrace_arena_alloc(&conformer->workspace->scratch, sizeof *decimal);
    if (decimal == NULL)
        return millrace_fail_memory(conformer->error);
    if (millrace_parse_decimal(text, rule->schema.scale, decimal) == MILLRACE_NUMBER_OK) {
        *value = millrace_value_of(MILLRACE_TYPE_DECIMAL);
        value->as.decimal = decimal;
    }
    return MILLRACE_OK;
}

static enum millrace_status
conform_scaled_decimal(struct conformer *conformer, const struct rule *rule,
                       struct millrace_value *value)
{
    const struct millrace_value *const scale = object_at(value, "scale");

    if (!value_is(scale, MILLRACE_TYPE_INT) || scale->as.integer < INT32_MIN ||
        scale->as.integer > INT32_MAX)
        return refuse_value(conformer, rule, value);
    return decode_bytes(conformer, rule, object_at(value, "value"), (int32_t)scale->as.integer,
                        value);
}

enum millrace_status
conform_scalar(struct conformer *conformer, const struct rule *rule, struct millrace_value *value)
{
    struct millrace_value made = *value;
    bool fits = false;

    switch (rule->kind) {
    case RULE_INTEGER:
        fits = make_integer(&rule->schema, &made);
        break;
    case RULE_WHOLE_NUMBER:
        fits = make_whole_number(&made);
        break;
    case RULE_FLOAT:
        fits = make_float(rule->schema.type, &made);
        break;
    case RULE_UUID:
        fits = value->type == MILLRACE_TYPE_STRING;
        if (fits &&
            !logical_uuid(millrace_value_text(value), &conformer->workspace->scratch, &made))
            return millrace_fail_memory(conformer->error);
        break;
    case RULE_BYTES:
        return decode_bytes(conformer, rule, value, 0, value);
    case RULE_DECIMAL:
        return conform_decimal(conformer, rule, value);
    case RULE_SCALED_DECIMAL:
        return conform_scaled_decimal(conformer, rule, value);
    default:
        break;
    }
    if (!fits)
        return refuse_value(conformer, rule, value);
    if (conformer->trial == TRIAL_NONE)
        *value = made;
    return MILLRACE_OK;
}
