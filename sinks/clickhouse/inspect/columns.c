/* The columns of a new table: their names, which ClickHouse is particular about, and their types.
 * SPDX-License-Identifier: Apache-2.0 */
#include "../evolve/reserved.h"
#include "design.h"

#include <millrace/json.h>
#include <millrace/utf8.h>

#include <ctype.h>

#define LONGEST_NAME 255
/* The years 2001 and 2100, in seconds. */
#define EARLIEST_EPOCH INT64_C(978307200)
#define LATEST_EPOCH INT64_C(4102444800)

/* Whether `inner` is `outer`, a dot and more. */
static bool
is_within(struct millrace_text inner, struct millrace_text outer)
{
    return inner.length > outer.length && inner.data[outer.length] == '.' &&
           memcmp(inner.data, outer.data, outer.length) == 0;
}

static bool
has_inner_field(const struct sketch *record, const struct sketch *field)
{
    for (const struct sketch *other = record->fields; other != NULL; other = other->next) {
        if (is_within(other->name, field->name))
            return true;
    }
    return false;
}

/* The server takes arrays with one prefix for a Nested, and wants them equally long. */
static bool
would_be_nested(const struct sketch *record, const struct sketch *field)
{
    const struct millrace_text prefix = {field->name.data, strcspn(field->name.data, ".")};

    if (field->family != FAMILY_ARRAY || prefix.length == field->name.length)
        return false;
    for (const struct sketch *other = record->fields; other != NULL; other = other->next) {
        if (other != field && (millrace_text_equal_fold(other->name, prefix) ||
                               (other->family == FAMILY_ARRAY && is_within(other->name, prefix))))
            return true;
    }
    return sketch_is_container(field->item);
}

/* The server accepts a column `a.null` beside `a`, only to crash on reading or merging it. */
static bool
is_reserved(const struct sketch *record, const struct sketch *field)
{
    const char *const name = field->name.data;
    const char *const dot = strrchr(name, '.');

    if (is_reserved_column(field->name))
        return true;
    return dot != NULL && is_subcolumn_name(dot + 1) &&
           index_find(&record->by_name, (struct millrace_text){name, (size_t)(dot - name)}) != NULL;
}

static bool
has_twin(const struct sketch *record, const struct sketch *field)
{
    for (const struct sketch *other = record->fields; other != NULL; other = other->next) {
        if (other != field && millrace_text_equal_fold(other->name, field->name))
            return true;
    }
    return false;
}

/* A field also fills a column that differs by letter case, which gets round a reserved name. */
static bool
choose_name(struct drawing *drawing, const struct sketch *field, char name[static LONGEST_NAME + 1])
{
    const struct sketch *const record = drawing->outline->record;
    const struct millrace_text own = field->name;
    const bool reserved = is_reserved(record, field);

    if (own.length == 0 || own.length > LONGEST_NAME || strlen(own.data) < own.length ||
        !millrace_utf8_valid(own) || (reserved && has_twin(record, field))) {
        draft_add(drawing_note(drawing),
                  "field $ is left out, as no column can have its name; rename it with the "
                  "replace-field transform",
                  millrace_text_excerpt(own).text);
        return false;
    }
    memcpy(name, own.data, own.length + 1);
    if (!reserved)
        return true;
    for (char *letter = name; *letter != '\0'; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    draft_add(drawing_note(drawing),
              "field $ has a name that ClickHouse keeps for itself, so its column is in capitals",
              millrace_text_excerpt(own).text);
    return true;
}

/* The precision that time_units or time_formats gives the column, or -1. */
static int
configured_precision(const struct options *options, const char *name)
{
    const char *const unit = millrace_pairs_find(options->time_units, name);
    const char *const pattern = millrace_pairs_find(options->time_formats, name);

    if (unit == NULL && pattern == NULL)
        return -1;
    if ((unit != NULL && tolower((unsigned char)*unit) == 'n') ||
        (pattern != NULL && strstr(pattern, "SSSSSSS") != NULL))
        return MILLRACE_NANOSECONDS;
    if ((unit != NULL && tolower((unsigned char)*unit) == 'u') ||
        (pattern != NULL && strstr(pattern, "SSSS") != NULL))
        return MILLRACE_MICROSECONDS;
    return MILLRACE_MILLISECONDS;
}

static bool
sounds_like_time(const char *name)
{
    static const char *const endings[] = {"_at", "At", "ts", "_ms", "ime", "stamp", "ated", "date"};
    const size_t length = strlen(name);

    for (size_t i = 0; i < MILLRACE_COUNT(endings); i++) {
        if (length >= strlen(endings[i]) &&
            strcmp(name + length - strlen(endings[i]), endings[i]) == 0)
            return true;
    }
    return false;
}

/* Nothing but the user can say that a number is a time. */
static void
suggest_unit(struct drawing *drawing, const struct sketch *field)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    const struct numbers *const numbers = &field->numbers;
    int64_t ticks = 1;

    if (field->family != FAMILY_NUMBER || !numbers->counted || !sounds_like_time(field->name.data))
        return;
    for (size_t i = 0; i < MILLRACE_COUNT(units); i++, ticks *= 1000) {
        if (numbers->least / ticks >= EARLIEST_EPOCH && numbers->greatest / ticks < LATEST_EPOCH)
            draft_add(drawing_note(drawing),
                      "field $ may be a time; to store it as one, give the sink time_units = "
                      "[\"$=$\"] and ask again",
                      millrace_text_excerpt(field->name).text, field->name.data, units[i]);
    }
}

static bool
is_flag(const struct sketch *field)
{
    return field->numbers.least >= 0 && field->numbers.greatest <= 1;
}

static const struct sketch *
find_counter(const struct sketch *record, const char *name)
{
    const struct sketch *const field = index_find(&record->by_name, millrace_text_of(name));

    return field != NULL && field->family == FAMILY_NUMBER && field->count == record->count &&
                   !field->numbers.negative && !field->numbers.fractional &&
                   !field->numbers.binary && !field->numbers.beyond_64
               ? field
               : NULL;
}

static bool
is_key(const struct sketch *record, const struct sketch *field)
{
    return field->times_key > 0 && field->times_key == record->times_key;
}

/* As the tombstone-to-delete transform makes them. */
static bool
brings_versions(const struct options *options, const struct sketch *record)
{
    const struct sketch *const flag = find_counter(record, options->debezium_deleted_column);
    bool keyed = false;

    for (const struct sketch *field = record->fields; field != NULL; field = field->next)
        keyed = keyed || is_key(record, field);
    return keyed && flag != NULL && is_flag(flag) &&
           find_counter(record, options->debezium_version_column) != NULL;
}

static void
list_name(struct draft *list, const char *name)
{
    draft_add(list, list->text.length > 0 ? ", #" : "#", name);
}

static void
note_uses(struct drawing *drawing, const struct sketch *field, const char *name, const char *type)
{
    if (sketch_is_container(field) || strncmp(type, "Variant", strlen("Variant")) == 0)
        return;
    list_name(&drawing->all_sortable, name);
    if (is_key(drawing->outline->record, field))
        list_name(&drawing->key_columns, name);
    if (drawing->id_column.text.length == 0 &&
        millrace_text_equal_fold(field->name, millrace_text_of("id")))
        list_name(&drawing->id_column, name);
    if (drawing->time_column.text.length == 0 && strncmp(type, "DateTime", strlen("DateTime")) == 0)
        list_name(&drawing->time_column, name);
}

static void
write_type(struct drawing *drawing, const struct sketch *field, const char *name,
           struct draft *type)
{
    const struct options *const options = drawing->options;
    const struct sketch *const record = drawing->outline->record;
    const bool nullable = sketch_is_nullable(field, record);
    const int precision = configured_precision(options, name);
    const struct typing typing = {.far_timestamps = drawing->setting->far_timestamps,
                                  .plain_text = options->insert_format != FORMAT_NATIVE,
                                  .exact_nulls = options->missing == MISSING_REJECT};
    struct sketch adjusted = *field;

    if (precision >= 0 && !sketch_is_container(field) && field->family != FAMILY_TIMESTAMP) {
        const int64_t fraction = field->numbers.digits.fraction + field->precision;

        adjusted =
            (struct sketch){.family = FAMILY_TIMESTAMP,
                            .precision = fraction > precision ? (int32_t)fraction : precision};
    } else if (would_be_nested(record, field) ||
               (field->family >= FAMILY_UNION && has_inner_field(record, field))) {
        adjusted.family = FAMILY_MIXED;
        draft_add(drawing_note(drawing),
                  "field $ is kept as JSON text, as ClickHouse gives the dots in these names a "
                  "meaning; flatten with delimiter = \"_\" to avoid them",
                  millrace_text_excerpt(field->name).text);
    } else {
        suggest_unit(drawing, field);
    }
    sketch_write_type(type, &adjusted, nullable, &typing);

    struct draft empty = {0};
    if (nullable && sketch_write_empty(&empty, &adjusted, &typing))
        draft_add(type, " DEFAULT $", draft_string(&empty));
    type->failed = type->failed || empty.failed;
    draft_release(&empty);
}

static bool
is_added(const struct drawing *drawing, const struct sketch *field)
{
    return drawing->versioned &&
           (strcmp(field->name.data, drawing->options->debezium_version_column) == 0 ||
            strcmp(field->name.data, drawing->options->debezium_deleted_column) == 0);
}

static void
add_version_columns(struct drawing *drawing)
{
    const uint32_t bits = drawing->outline->version_bits;
    const char *const wide = bits <= 128 ? "UInt128" : "UInt256";

    draft_add(&drawing->sql, ",\n    # $,\n    # UInt8", drawing->options->debezium_version_column,
              bits <= 64 ? "UInt64" : wide, drawing->options->debezium_deleted_column);
}

bool
drawing_add_columns(struct drawing *drawing)
{
    const struct sketch *const record = drawing->outline->record;
    const char *separator = "";

    drawing->versioned = drawing->options->debezium || brings_versions(drawing->options, record);
    for (const struct sketch *field = record->fields; field != NULL; field = field->next) {
        char name[LONGEST_NAME + 1];
        struct draft type = {0};

        if (is_added(drawing, field) || !choose_name(drawing, field, name))
            continue;
        write_type(drawing, field, name, &type);
        draft_add(&drawing->sql, "$    # $", separator, name, draft_string(&type));
        note_uses(drawing, field, name, draft_string(&type));
        drawing->sql.failed = drawing->sql.failed || type.failed;
        draft_release(&type);
        separator = ",\n";
    }
    if (record->overflowed)
        draft_add(drawing_note(drawing),
                  "the records have more fields than a table should have columns, and the rest are "
                  "left out; gather them in one column with the hoist-field transform");
    if (drawing->versioned)
        add_version_columns(drawing);
    return separator[0] != '\0';
}
