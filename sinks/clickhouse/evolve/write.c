/* A guess as the name of a ClickHouse type.
 * SPDX-License-Identifier: Apache-2.0 */
#include "guess.h"

static void write_nullable(struct draft *sql, const struct guess *guess,
                           const struct options *options);

static bool
is_text(const struct guess *guess, const struct options *options)
{
    return guess->kind == GUESS_NOTHING || guess->kind == GUESS_STRING ||
           (guess->kind == GUESS_OBJECT && options->evolve_objects == OBJECTS_STRING);
}

static void
write_numbered(struct draft *sql, const char *before, int32_t number, const char *after)
{
    draft_add(sql, "$", before);
    draft_add_number(sql, number);
    draft_add(sql, "$", after);
}

static void
write_whole(struct draft *sql, const struct guess *guess, const struct options *options)
{
    /* JSON writers drop the fraction of 10.0, so the next value may have one. This type holds that,
     * and every 64-bit integer as well, which a float would not. */
    if (options->evolve_schemaless == SCHEMALESS_WIDE)
        draft_add(sql, "Decimal(38, 18)");
    else
        draft_add(sql, guess->size < 64 ? "Int64" : "Int128");
}

void
guess_write_bare(struct draft *sql, const struct guess *guess, const struct options *options)
{
    switch (is_text(guess, options) ? GUESS_STRING : guess->kind) {
    case GUESS_NOTHING:
    case GUESS_STRING:
        draft_add(sql, "String");
        break;
    case GUESS_BOOL:
        draft_add(sql, "Bool");
        break;
    case GUESS_INT:
        write_numbered(sql, "Int", guess->size, "");
        break;
    case GUESS_UINT:
        write_numbered(sql, "UInt", guess->size, "");
        break;
    case GUESS_FLOAT:
        write_numbered(sql, "Float", guess->size, "");
        break;
    case GUESS_DECIMAL:
        write_numbered(sql, "Decimal(", guess->size, ", ");
        write_numbered(sql, "", guess->scale, ")");
        break;
    case GUESS_WHOLE:
        write_whole(sql, guess, options);
        break;
    case GUESS_UUID:
        draft_add(sql, "UUID");
        break;
    case GUESS_DATE:
        draft_add(sql, "Date32");
        break;
    case GUESS_TIMESTAMP:
        write_numbered(sql, "DateTime64(", guess->scale, ")");
        break;
    case GUESS_OBJECT:
        draft_add(sql, "JSON");
        break;
    case GUESS_ARRAY:
        draft_add(sql, "Array(");
        write_nullable(sql, &guess->members[0], options);
        draft_add(sql, ")");
        break;
    case GUESS_MAP:
        draft_add(sql, "Map(");
        guess_write_bare(sql, &guess->members[0], options);
        draft_add(sql, ", ");
        write_nullable(sql, &guess->members[1], options);
        draft_add(sql, ")");
        break;
    case GUESS_VARIANT:
        /* The server takes a branch that is named twice for one. */
        for (uint32_t i = 0; i < guess->member_count; i++) {
            draft_add(sql, i == 0 ? "Variant(" : ", ");
            guess_write_bare(sql, &guess->members[i], options);
        }
        draft_add(sql, ")");
        break;
    }
}

static void
write_nullable(struct draft *sql, const struct guess *guess, const struct options *options)
{
    const bool nullable = guess->member_count == 0;

    draft_add(sql, nullable ? "Nullable(" : "");
    guess_write_bare(sql, guess, options);
    draft_add(sql, nullable ? ")" : "");
}

void
guess_write(struct draft *sql, const struct guess *guess, const struct options *options)
{
    write_nullable(sql, guess, options);
    if (guess->kind == GUESS_ARRAY)
        draft_add(sql, " DEFAULT []");
    else if (guess->kind == GUESS_MAP)
        draft_add(sql, " DEFAULT map()");
}
