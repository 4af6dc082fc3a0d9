/* A sketch as the name of a ClickHouse type: the most telling one that holds every value unaltered.
 * String holds anything, as its text, so that is where each choice ends.
 * SPDX-License-Identifier: Apache-2.0 */
#include "sketch.h"

#include <millrace/utf8.h>

#include <stdio.h>

#define USUAL_PRECISION 38
#define GREATEST_PRECISION 76
/* A decimal cuts further digits, so one that no schema vouches for gets room to spare. */
#define SPARE_SCALE 18
/* An object with more keys, of which each value has few, is taken for a map. */
#define MOST_SPARSE_ELEMENTS 32
#define MOST_ELEMENTS 500
#define YEAR_0 INT64_C(-62167219200)
#define YEAR_10000 INT64_C(253402300800)

static const struct options no_options;

struct type_name {
    char text[sizeof "DateTime64(9, 'UTC')" + 16];
};

static struct type_name
named(const char *text)
{
    struct type_name name;

    (void)snprintf(name.text, sizeof name.text, "%s", text);
    return name;
}

static struct type_name
decimal(int64_t precision, int64_t scale)
{
    struct type_name name = {"String"};

    if (precision <= GREATEST_PRECISION)
        (void)snprintf(name.text, sizeof name.text, "Decimal(%d, %d)",
                       precision > 0 ? (int)precision : 1, (int)scale);
    return name;
}

static struct type_name
roomy_decimal(struct digits digits)
{
    const int64_t scale = digits.fraction > SPARE_SCALE ? digits.fraction : SPARE_SCALE;

    if (digits.whole + scale <= USUAL_PRECISION)
        return decimal(USUAL_PRECISION, scale);
    if (digits.whole + scale <= GREATEST_PRECISION)
        return decimal(GREATEST_PRECISION, scale);
    return decimal(digits.whole + digits.fraction, digits.fraction);
}

static struct type_name
undeclared_number(const struct numbers *numbers)
{
    if (numbers->binary || (numbers->fractional && !numbers->beyond_float))
        return named(numbers->beyond_float ? "String" : "Float64");
    if (numbers->fractional || numbers->decimal)
        return roomy_decimal(numbers->digits);
    if (!numbers->beyond_64 && !(numbers->unsigned_64 && numbers->negative))
        return named(numbers->unsigned_64 ? "UInt64" : "Int64");
    if (numbers->digits.whole <= USUAL_PRECISION)
        return named("Int128");
    return named(numbers->digits.whole <= GREATEST_PRECISION ? "Int256" : "String");
}

/* A JSON Schema's integer has no width, though it is declared as one of 64 bits. */
static bool
keeps_to_declaration(const struct sketch *sketch)
{
    const struct numbers *const numbers = &sketch->numbers;

    return sketch->declared.kind != GUESS_NOTHING && !numbers->undeclared &&
           (sketch->declared.kind != GUESS_INT || !(numbers->beyond_64 || numbers->unsigned_64));
}

static void
write_number(struct draft *sql, const struct sketch *sketch)
{
    const struct digits digits = sketch->numbers.digits;

    if (!keeps_to_declaration(sketch))
        draft_add(sql, "$", undeclared_number(&sketch->numbers).text);
    else if (sketch->declared.kind == GUESS_DECIMAL)
        draft_add(sql, "$", decimal(digits.whole + digits.fraction, digits.fraction).text);
    else
        guess_write_bare(sql, &sketch->declared, &no_options);
}

static struct type_name
timestamp(int32_t precision)
{
    if (precision <= MILLRACE_MILLISECONDS)
        return named("DateTime64(3, 'UTC')");
    return named(precision <= MILLRACE_MICROSECONDS ? "DateTime64(6, 'UTC')"
                                                    : "DateTime64(9, 'UTC')");
}

static struct type_name
text_type(const struct sketch *sketch, const struct typing *typing)
{
    switch (typing->plain_text ? 0 : sketch->meanings) {
    case 1U << MEANS_UUID:
        return named("UUID");
    case 1U << MEANS_DATE:
        return named("Date32");
    case 1U << MEANS_TIMESTAMP:
        return timestamp(sketch->precision);
    default:
        return named("String");
    }
}

static struct type_name
time_type(const struct sketch *sketch, const struct typing *typing)
{
    const bool usual = spelling_in_usual_years(sketch->earliest, sketch->precision) &&
                       spelling_in_usual_years(sketch->latest, sketch->precision);
    const bool within_reach = typing->far_timestamps &&
                              sketch->precision <= MILLRACE_MICROSECONDS &&
                              sketch->earliest >= YEAR_0 && sketch->latest < YEAR_10000;

    if (sketch->family == FAMILY_DATE)
        return named(usual ? "Date32" : "String");
    return usual || within_reach ? timestamp(sketch->precision) : named("String");
}

/* Only if each branch has a member that takes all of its values. */
static bool
is_variant(const struct sketch *sketch)
{
    const struct guess *const guess = &sketch->declared;

    if (sketch->family != FAMILY_UNION || guess->kind != GUESS_VARIANT)
        return false;
    for (uint32_t i = 0; i < guess->member_count; i++) {
        if (guess->members[i].kind == GUESS_DECIMAL || guess->members[i].kind > GUESS_UUID)
            return false;
    }
    return true;
}

static void
write_scalar(struct draft *sql, const struct sketch *sketch, const struct typing *typing)
{
    switch (sketch->family) {
    case FAMILY_BOOL:
        draft_add(sql, "Bool");
        break;
    case FAMILY_NUMBER:
        write_number(sql, sketch);
        break;
    case FAMILY_TEXT:
        draft_add(sql, "$", text_type(sketch, typing).text);
        break;
    case FAMILY_UUID:
        draft_add(sql, "UUID");
        break;
    case FAMILY_DATE:
    case FAMILY_TIMESTAMP:
        draft_add(sql, "$", time_type(sketch, typing).text);
        break;
    case FAMILY_SPAN:
        guess_write_bare(sql, &sketch->declared, &no_options);
        break;
    default:
        draft_add(sql, "String");
    }
}

bool
is_subcolumn_name(const char *name)
{
    return strcmp(name, "null") == 0 ||
           (strncmp(name, "size", strlen("size")) == 0 &&
            name[strlen("size") + strspn(name + strlen("size"), "0123456789")] == '\0');
}

/* An element `a.b` could not be told from the part `b` of an element `a`. */
static bool
can_name_element(struct millrace_text name)
{
    return name.length > 0 && strcspn(name.data, ".") == name.length && millrace_utf8_valid(name) &&
           (!is_subcolumn_name(name.data) || strcmp(name.data, "size") == 0) &&
           strspn(name.data, "0123456789") < name.length;
}

static bool
suits_tuple(const struct sketch *sketch)
{
    const size_t width = sketch->by_name.count;
    uint64_t values = 0;

    for (const struct sketch *field = sketch->fields; field != NULL; field = field->next) {
        if (!can_name_element(field->name))
            return false;
        values += field->count;
    }
    return width > 0 && width <= MOST_ELEMENTS &&
           (width <= MOST_SPARSE_ELEMENTS || sketch->schema != NULL ||
            4 * values >= width * sketch->count);
}

/* A tuple cannot be NULL, so where it may be missing its elements are. */
static void
write_tuple(struct draft *sql, const struct sketch *sketch, bool nullable,
            const struct typing *typing)
{
    for (const struct sketch *field = sketch->fields; field != NULL; field = field->next) {
        draft_add(sql, field == sketch->fields ? "Tuple(# " : ", # ", field->name.data);
        sketch_write_type(sql, field, nullable || sketch_is_nullable(field, sketch), typing);
    }
    draft_add(sql, ")");
}

/* False, with nothing written, unless all the fields have one type. */
static bool
write_fields_as_map(struct draft *sql, const struct sketch *sketch, const struct typing *typing)
{
    struct draft first = {0};
    bool alike = sketch->fields != NULL && !sketch->overflowed;
    bool nullable = false;

    for (const struct sketch *field = sketch->fields; field != NULL; field = field->next)
        nullable = nullable || field->optional;
    for (const struct sketch *field = sketch->fields; alike && field != NULL; field = field->next) {
        struct draft type = {0};

        sketch_write_type(field == sketch->fields ? &first : &type, field, nullable, typing);
        alike = field == sketch->fields || strcmp(draft_string(&type), draft_string(&first)) == 0;
        sql->failed = sql->failed || first.failed || type.failed;
        draft_release(&type);
    }
    if (alike)
        draft_add(sql, "Map(String, $)", draft_string(&first));
    draft_release(&first);
    return alike;
}

static bool
write_container(struct draft *sql, const struct sketch *sketch, bool nullable,
                const struct typing *typing)
{
    if (sketch->family == FAMILY_STRUCT) {
        if (!suits_tuple(sketch))
            return write_fields_as_map(sql, sketch, typing);
        write_tuple(sql, sketch, nullable, typing);
        return true;
    }
    if (sketch->family == FAMILY_MAP) {
        /* A key cannot be null. */
        if (sketch->key->optional && sketch->key->family != FAMILY_TEXT)
            return false;
        draft_add(sql, "Map(");
        write_scalar(sql, sketch->key, typing);
        draft_add(sql, ", ");
    } else {
        draft_add(sql, "Array(");
    }
    sketch_write_type(sql, sketch->item, sketch->item->optional, typing);
    draft_add(sql, ")");
    return true;
}

void
sketch_write_type(struct draft *sql, const struct sketch *sketch, bool nullable,
                  const struct typing *typing)
{
    const bool is_enum = sketch->family == FAMILY_TEXT && sketch->is_enum;

    if (sketch_is_container(sketch) && !(nullable && typing->exact_nulls) &&
        write_container(sql, sketch, nullable, typing))
        return;
    if (is_variant(sketch)) {
        guess_write_bare(sql, &sketch->declared, &no_options);
        return;
    }
    nullable = nullable || sketch->family == FAMILY_NONE;
    draft_add(sql, "$$", is_enum ? "LowCardinality(" : "", nullable ? "Nullable(" : "");
    write_scalar(sql, sketch, typing);
    draft_add(sql, "$$", nullable ? ")" : "", is_enum ? ")" : "");
}

bool
sketch_write_empty(struct draft *sql, const struct sketch *sketch, const struct typing *typing)
{
    struct draft type = {0};
    const bool is_container = sketch_is_container(sketch) && !typing->exact_nulls &&
                              write_container(&type, sketch, true, typing);

    sql->failed = sql->failed || type.failed;
    draft_release(&type);
    if (!is_container)
        return false;
    if (sketch->family != FAMILY_STRUCT || !suits_tuple(sketch)) {
        draft_add(sql, "$", sketch->family == FAMILY_ARRAY ? "[]" : "map()");
        return true;
    }
    for (const struct sketch *field = sketch->fields; field != NULL; field = field->next) {
        draft_add(sql, "$", field == sketch->fields ? "tuple(" : ", ");
        if (!sketch_write_empty(sql, field, typing))
            draft_add(sql, "NULL");
    }
    draft_add(sql, ")");
    return true;
}
