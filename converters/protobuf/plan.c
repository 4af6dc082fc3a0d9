/* Making plans.
 * SPDX-License-Identifier: Apache-2.0 */
#include "plan.h"

#include "known.h"
#include "wire.h"

#include <stdlib.h>

/* The table reaches this far beyond a few times the number of fields. */
#define TABLE_SLACK 32

struct planner {
    struct pb_model *model;
    struct pb_style style;
    struct pb_plan *plans;
    struct millrace_value *no_items;
};

static int
compare_enum_number(const void *key, const void *element)
{
    const int32_t number = *(const int32_t *)key;
    const struct pb_enum_value *const value = element;

    return (number > value->number) - (number < value->number);
}

struct millrace_value
pb_enum_value(const struct pb_enum *enumeration, int32_t number)
{
    const struct pb_enum_value *value = enumeration->by_number;
    const uint32_t guess = (uint32_t)number - (uint32_t)value->number;

    if (guess < enumeration->number_count && value[guess].number == number)
        value += guess;
    else
        value =
            bsearch(&number, value, enumeration->number_count, sizeof *value, compare_enum_number);
    if (value != NULL)
        return millrace_value_borrow(MILLRACE_TYPE_STRING, value->name);
    return (struct millrace_value){
        .type = MILLRACE_TYPE_INT, .flags = MILLRACE_FLAG_UNLABELLED, .as.integer = number};
}

/* What a field is when the message does not mention it. */
static struct millrace_value
blank_of(const struct planner *planner, const struct pb_step *step)
{
    const struct pb_field *const field = step->field;
    struct millrace_value value = field->fallback;

    if (field->repeated) {
        value = millrace_value_of(pb_is_map(field) ? MILLRACE_TYPE_MAP : MILLRACE_TYPE_ARRAY);
        value.as.items = planner->no_items;
        return value;
    }
    if (field->oneof != PB_NO_ONEOF || field->type == PB_MESSAGE ||
        field->options.presence == PB_PRESENCE_REQUIRED)
        return millrace_value_of(MILLRACE_TYPE_ABSENT);
    if (field->options.presence == PB_PRESENCE_IMPLICIT) {
        value = millrace_value_of(pb_types[field->type].value);
        if (field->type == PB_STRING || field->type == PB_BYTES)
            value.as.text = "";
        if (field->type == PB_ENUM)
            value.as.integer =
                ((const struct pb_enum_value *)field->enumeration->values.items[0])->number;
    }
    if (step->type == PB_ENUM && value.type != MILLRACE_TYPE_ABSENT)
        return pb_enum_value(field->enumeration, (int32_t)value.as.integer);
    return value;
}

static struct pb_step
step_for(const struct planner *planner, const struct pb_message *message, uint32_t slot)
{
    const struct pb_field *const field = pb_field_at(message, slot);
    const bool as_number = field->type == PB_ENUM && planner->style.enum_numbers;

    return (struct pb_step){
        .number = (uint32_t)field->number,
        .slot = slot,
        .oneof_slot = field->oneof == PB_NO_ONEOF ? 0 : message->fields.count + field->oneof,
        .type = (uint8_t)(as_number ? PB_INT32 : field->type),
        .wire = pb_types[field->type].wire,
        .repeated = field->repeated,
        .plan = field->message == NULL ? NULL : &planner->plans[field->message->index],
        .field = field,
    };
}

static int
compare_steps(const void *left, const void *right)
{
    const struct pb_step *const a = left;
    const struct pb_step *const b = right;

    return (a->number > b->number) - (a->number < b->number);
}

static bool
is_unfinished(const struct pb_field *field)
{
    return pb_is_map(field) || (field->type == PB_MESSAGE && !field->repeated) ||
           field->options.presence == PB_PRESENCE_REQUIRED;
}

static bool
is_map_of_strings(const struct pb_field *field)
{
    return pb_is_map(field) && pb_field_at(field->message, 0)->type == PB_STRING &&
           pb_field_at(field->message, 1)->type == PB_STRING;
}

static struct pb_shortcut
shortcut_for(const struct pb_step *step)
{
    struct pb_shortcut shortcut = {(uint16_t)step->slot, pb_types[step->type].value, 0};
    const struct pb_shortcut none = {0};

    if (step->oneof_slot != 0 || step->slot > UINT16_MAX)
        return none;
    if (step->repeated) {
        shortcut.type = step->type == PB_STRING ? MILLRACE_TYPE_ARRAY : MILLRACE_TYPE_MAP;
        return step->type == PB_STRING || is_map_of_strings(step->field) ? shortcut : none;
    }
    switch (step->type) {
    case PB_STRING:
    case PB_BYTES:
        return shortcut;
    case PB_INT32:
    case PB_INT64:
    case PB_UINT32:
    case PB_UINT64:
        shortcut.width = (uint8_t)(pb_types[step->type].bits - 1);
        return shortcut;
    case PB_BOOL:
        /* The shortcut stores 64 bits, and a bool is their first byte. */
        shortcut.width = 1;
        return BYTE_ORDER == LITTLE_ENDIAN ? shortcut : none;
    default:
        return none;
    }
}

static bool
index_steps(struct pb_model *model, struct pb_plan *plan)
{
    for (uint32_t i = 0; i < plan->field_count; i++) {
        if (plan->steps[i].number < 4 * (uint64_t)plan->field_count + TABLE_SLACK)
            plan->table_size = plan->steps[i].number + 1;
    }

    const struct pb_step **const table = pb_allocate(model, plan->table_size, sizeof *table);
    const struct pb_step **const unfinished =
        pb_allocate(model, plan->field_count, sizeof *unfinished);
    const uint32_t tag_count = (uint32_t)pb_tag(plan->table_size, PB_WIRE_VARINT);
    struct pb_shortcut *const shortcuts = pb_allocate(model, tag_count, sizeof *shortcuts);
    if (table == NULL || unfinished == NULL || shortcuts == NULL)
        return false;
    for (uint32_t i = 0; i < plan->field_count; i++) {
        const struct pb_step *const step = &plan->steps[i];

        if (step->number < plan->table_size) {
            table[step->number] = step;
            shortcuts[pb_tag(step->number, step->wire)] = shortcut_for(step);
        }
        if (is_unfinished(step->field))
            unfinished[plan->unfinished_count++] = step;
    }
    plan->shortcuts = shortcuts;
    plan->shortcut_count = tag_count;
    plan->by_number = table;
    plan->unfinished = unfinished;
    return true;
}

static bool
make_plan(const struct planner *planner, const struct pb_message *message)
{
    struct pb_plan *const plan = &planner->plans[message->index];
    const uint32_t count = message->fields.count;
    const uint32_t slot_count = count + message->oneofs.count;
    struct pb_step *const steps = pb_allocate(planner->model, count, sizeof *steps);
    struct millrace_value *const blank = pb_allocate(planner->model, slot_count, sizeof *blank);

    if (steps == NULL || blank == NULL)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        steps[i] = step_for(planner, message, i);
        blank[i] = blank_of(planner, &steps[i]);
    }
    qsort(steps, count, sizeof *steps, compare_steps);
    *plan = (struct pb_plan){
        .field_count = count,
        .slot_count = slot_count,
        .index = message->index,
        .meaning = pb_meaning_of(message),
        .blank = blank,
        .steps = steps,
        .message = message,
    };
    return index_steps(planner->model, plan);
}

const struct pb_plan *
pb_plans_make(struct pb_model *model, struct pb_style style)
{
    struct pb_plan *const plans = pb_allocate(model, model->messages.count, sizeof *plans);
    struct millrace_value *const no_capacity = pb_allocate(model, 1, sizeof *no_capacity);

    if (plans == NULL || no_capacity == NULL)
        return NULL;

    const struct planner planner = {model, style, plans, no_capacity + 1};
    for (uint32_t i = 0; i < model->messages.count; i++) {
        if (!make_plan(&planner, model->messages.items[i]))
            return NULL;
    }
    return plans;
}
