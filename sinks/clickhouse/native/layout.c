/* Making a layout from a table's columns and the sink's options.
 * SPDX-License-Identifier: Apache-2.0 */
#include "layout.h"

#include <stdlib.h>

#define COLUMNS_COMPARED 16

static bool
is_word(struct millrace_text text, const char *word)
{
    return millrace_text_equal_fold(text, millrace_text_of(word));
}

static enum millrace_status
read_unit(const struct native_column_option *option, int32_t *unit, struct millrace_error *error)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};

    for (size_t i = 0; i < MILLRACE_COUNT(units); i++) {
        if (is_word(millrace_text_of(option->value), units[i])) {
            *unit = (int32_t)i * MILLRACE_MILLISECONDS;
            return MILLRACE_OK;
        }
    }
    return millrace_fail_option(error, "time_units",
                                "time_units gives column %s the unit \"%s\"; write s, ms, us or ns",
                                option->column, option->value);
}

static enum millrace_status
read_pattern(const struct native_column_option *option, struct millrace_time_pattern **pattern,
             struct millrace_error *error)
{
    const enum millrace_status status =
        millrace_time_pattern_compile(option->value, pattern, error);

    if (status != MILLRACE_INVALID)
        return status;
    return millrace_fail_option(error, "time_formats", "time_formats for column %s: %s",
                                option->column, error->message);
}

enum millrace_status
native_options_check(const struct native_options *options, struct millrace_error *error)
{
    enum millrace_status status = MILLRACE_OK;

    for (size_t i = 0; status == MILLRACE_OK && i < options->time_unit_count; i++) {
        int32_t unit;

        status = read_unit(&options->time_units[i], &unit, error);
    }
    for (size_t i = 0; status == MILLRACE_OK && i < options->time_format_count; i++) {
        struct millrace_time_pattern *pattern = NULL;

        status = read_pattern(&options->time_formats[i], &pattern, error);
        millrace_time_pattern_free(pattern);
    }
    return status;
}

/* Options name a column as a field would. NULL if the table has no such column. */
static struct table_column *
find_column(struct native_layout *layout, const char *name)
{
    bool exact;
    const uint32_t index = names_find(&layout->target_names, millrace_text_of(name), &exact);

    return index < layout->column_count ? &layout->columns[index] : NULL;
}

static enum millrace_status
apply_time_options(struct native_layout *layout, const struct native_options *options,
                   struct millrace_error *error)
{
    enum millrace_status status = MILLRACE_OK;

    for (size_t i = 0; status == MILLRACE_OK && i < options->time_unit_count; i++) {
        struct table_column *const column = find_column(layout, options->time_units[i].column);

        if (column != NULL)
            status = read_unit(&options->time_units[i], &column->unit, error);
    }
    for (size_t i = 0; status == MILLRACE_OK && i < options->time_format_count; i++) {
        const struct native_column_option *const option = &options->time_formats[i];
        struct table_column *const column = find_column(layout, option->column);

        if (column != NULL && column->pattern == NULL) {
            column->pattern_is_digits = option->value[strspn(option->value, "uyMdDHmsS")] == '\0';
            status = read_pattern(option, &column->pattern, error);
        }
    }
    return status;
}

static bool
keep_text(struct native_layout *layout, struct millrace_text *text)
{
    text->data = millrace_arena_copy(&layout->arena, *text);
    return text->data != NULL;
}

static enum fallback
choose_fallback(const struct table_column *column, bool reject_missing)
{
    /* What the server shows for an EPHEMERAL column that was given no expression. */
    static const char implied[] = "defaultValueOfTypeName(";
    const char *const expression = column->description.default_expression.data;

    if (expression[0] != '\0' && !(is_word(column->description.default_kind, "EPHEMERAL") &&
                                   strncmp(expression, implied, sizeof implied - 1) == 0))
        return FALLBACK_DEFAULT;
    if (column->type != NULL && type_holds_null(column->type))
        return FALLBACK_NULL;
    if (reject_missing || (column->type != NULL && !type_has_blank(column->type)))
        return FALLBACK_REFUSE;
    return FALLBACK_ZERO;
}

/* The columns of a wide table have few types, which stay in cache if they are shared. Containers
 * are not, as their plans count ignored fields under their column's name. */
static const struct type *
find_same_type(const struct native_layout *layout, const struct table_column *column)
{
    const size_t index = (size_t)(column - layout->columns);

    for (size_t back = 1; back <= index && back <= COLUMNS_COMPARED; back++) {
        const struct table_column *const other = &layout->columns[index - back];

        if (other->type != NULL && type_is_scalar(type_unwrapped(other->type)) &&
            millrace_text_equal(other->description.type, column->description.type))
            return other->type;
    }
    return NULL;
}

static bool
describe_column(struct native_layout *layout, struct type_context *context,
                struct table_column *column)
{
    struct native_column_description *const description = &column->description;

    if (!keep_text(layout, &description->name) || !keep_text(layout, &description->type) ||
        !keep_text(layout, &description->default_kind) ||
        !keep_text(layout, &description->default_expression))
        return false;
    column->type = find_same_type(layout, column);
    if (column->type == NULL &&
        type_parse(context, description->type, &column->type) == MILLRACE_FAILED)
        return false;
    column->computed = is_word(description->default_kind, "MATERIALIZED") ||
                       is_word(description->default_kind, "ALIAS");
    column->fallback = choose_fallback(column, layout->reject_missing);
    column->nest = NO_NEST;
    column->unit = NO_UNIT;
    return true;
}

static bool
describe_columns(struct native_layout *layout, const struct native_column_description *columns,
                 size_t count)
{
    layout->columns = millrace_arena_array(&layout->arena, count, sizeof *layout->columns);
    if (layout->columns == NULL || !keep_text(layout, &layout->server_zone))
        return false;
    layout->column_count = (uint32_t)count;

    struct type_context context = {&layout->arena, layout->server_zone, layout->far_timestamps, 0};
    for (size_t i = 0; i < count; i++) {
        layout->columns[i].description = columns[i];
        if (!describe_column(layout, &context, &layout->columns[i]))
            return false;
    }
    layout->name_sets = context.name_sets;
    return layout_find_targets(layout);
}

static bool
list_zeroed_scalars(struct native_layout *layout)
{
    layout->zeroed_scalars =
        millrace_arena_array(&layout->arena, layout->column_count, sizeof *layout->zeroed_scalars);
    if (layout->zeroed_scalars == NULL)
        return false;
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const struct table_column *const column = &layout->columns[i];

        if (column->fallback == FALLBACK_ZERO && column->description.default_kind.length == 0 &&
            column->type != NULL && type_is_scalar(type_without_low_cardinality(column->type)))
            layout->zeroed_scalars[layout->zeroed_scalar_count++] = i;
    }
    return true;
}

enum millrace_status
native_layout_new(const struct native_column_description *columns, size_t count,
                  const char *server_zone, const struct native_options *options,
                  struct native_layout **layout, struct millrace_error *error)
{
    struct native_layout *const made = calloc(1, sizeof *made);

    if (made == NULL)
        return millrace_fail_memory(error);
    atomic_init(&made->references, 1);
    made->server_zone = millrace_text_of(server_zone);
    made->far_timestamps = options->far_timestamps;
    made->reject_missing = options->reject_missing;
    made->reject_typed_missing = options->reject_typed_missing;
    made->null_as_default = options->null_as_default;
    made->store_ambiguous = options->store_ambiguous;

    const enum millrace_status status =
        describe_columns(made, columns, count) &&
                (!made->reject_typed_missing || list_zeroed_scalars(made))
            ? apply_time_options(made, options, error)
            : millrace_fail_memory(error);
    if (status == MILLRACE_OK)
        *layout = made;
    else
        native_layout_release(made);
    return status;
}

struct native_layout *
native_layout_retain(struct native_layout *layout)
{
    atomic_fetch_add(&layout->references, 1);
    return layout;
}

void
native_layout_release(struct native_layout *layout)
{
    if (layout == NULL || atomic_fetch_sub(&layout->references, 1) > 1)
        return;
    for (uint32_t i = 0; i < layout->column_count; i++)
        millrace_time_pattern_free(layout->columns[i].pattern);
    millrace_arena_release(&layout->arena);
    free(layout);
}

bool
native_layout_equal(const struct native_layout *a, const struct native_layout *b)
{
    if (a->column_count != b->column_count || a->far_timestamps != b->far_timestamps ||
        !millrace_text_equal(a->server_zone, b->server_zone))
        return false;
    for (uint32_t i = 0; i < a->column_count; i++) {
        const struct native_column_description *const left = &a->columns[i].description;
        const struct native_column_description *const right = &b->columns[i].description;

        if (!millrace_text_equal(left->name, right->name) ||
            !millrace_text_equal(left->type, right->type) ||
            !millrace_text_equal(left->default_kind, right->default_kind) ||
            !millrace_text_equal(left->default_expression, right->default_expression))
            return false;
    }
    return true;
}
