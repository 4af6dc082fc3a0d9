/* The Native format of each type. A column is the prefixes of its whole tree, then its data.
 * SPDX-License-Identifier: Apache-2.0 */
#include "wire.h"

#include "pack.h"

#include <stdlib.h>

/* The forms that every server reads. */
#define DICTIONARY_VERSION 1
#define VARIANT_PLAIN_DISCRIMINATORS 0
#define DYNAMIC_VERSION 1
#define JSON_AS_TEXT 1

#define DICTIONARY_INDEXES_UINT32 2
#define DICTIONARY_HAS_OWN_KEYS (1 << 9)

void
wire_bytes(struct wire *wire, struct millrace_text bytes)
{
    if (bytes.length == 0)
        return;
    wire->failed |= !millrace_buffer_append(wire->pieces, &bytes, sizeof bytes);
    wire->size += bytes.length;
}

static void
wire_packs(struct wire *wire, const struct pack *pack)
{
    for (; pack != NULL; pack = pack->next) {
        const size_t index = wire->pieces->length / sizeof(struct millrace_text);

        wire->failed |= !millrace_buffer_append(wire->packs, &index, sizeof index);
        wire_bytes(wire, (struct millrace_text){pack->bytes, pack->size});
        wire->size = wire->size - pack->size + pack->plain_size;
    }
}

/* Adds a piece for the caller to fill. NULL if memory has run out. */
static char *
wire_room(struct wire *wire, size_t size)
{
    char *const room = millrace_arena_alloc(wire->arena, size);

    wire->failed |= room == NULL;
    wire_bytes(wire, (struct millrace_text){room, size});
    return room;
}

static void
wire_copy(struct wire *wire, const void *bytes, size_t size)
{
    char *const room = wire_room(wire, size);

    if (room != NULL && size > 0)
        memcpy(room, bytes, size);
}

static void
wire_word(struct wire *wire, uint64_t word)
{
    const uint64_t little = htole64(word);

    wire_copy(wire, &little, sizeof little);
}

void
wire_varint(struct wire *wire, uint64_t number)
{
    char bytes[LONGEST_VARINT];

    wire_copy(wire, bytes, (size_t)(write_varint(bytes, number) - bytes));
}

void
wire_string(struct wire *wire, struct millrace_text text)
{
    wire_varint(wire, text.length);
    wire_copy(wire, text.data, text.length);
}

/* Names. */

/* Whether LowCardinality inside it can still be sent as plain values. */
static bool
keeps_plain(const struct type *type)
{
    return type->kind == KIND_ARRAY || type->kind == KIND_TUPLE;
}

static bool
is_renamed(const struct type *type)
{
    for (uint32_t i = 0; keeps_plain(type) && i < type->count; i++) {
        if (is_renamed(type->members[i].type))
            return true;
    }
    return type->kind == KIND_LOW_CARDINALITY;
}

bool
append_wire_type(struct millrace_buffer *name, const struct type *type)
{
    type = type_without_low_cardinality(type);
    if (!is_renamed(type))
        return millrace_buffer_append(name, type->name.data, type->name.length);

    bool written =
        millrace_buffer_append_string(name, type->kind == KIND_ARRAY ? "Array(" : "Tuple(");
    for (uint32_t i = 0; written && i < type->count; i++) {
        const struct member *const member = &type->members[i];

        written = (i == 0 || millrace_buffer_append_string(name, ", ")) &&
                  (member->name.data == NULL || (native_quote_identifier(name, member->name) &&
                                                 millrace_buffer_append_string(name, " "))) &&
                  append_wire_type(name, member->type);
    }
    return written && millrace_buffer_append_string(name, ")");
}

/* Dynamic is sent as a Variant of the types that it has met and the shared one, sorted by name. */

struct choice {
    struct millrace_text name;
    const struct column *column;
    uint8_t discriminator; /* as the column has it */
};

static int
compare_choices(const void *left, const void *right)
{
    return text_compare(((const struct choice *)left)->name, ((const struct choice *)right)->name);
}

/* NULL if memory has run out. */
static const struct choice *
sort_choices(struct wire *wire, const struct column *column, uint32_t *count)
{
    const uint32_t kept =
        column->child_count < column->type->count ? column->child_count : column->type->count;
    struct choice *const choices = millrace_arena_array(wire->arena, kept + 1, sizeof *choices);

    wire->failed |= choices == NULL;
    if (choices == NULL)
        return NULL;
    for (uint32_t i = 0; i < kept; i++)
        choices[i] =
            (struct choice){column->children[i].type->name, &column->children[i], (uint8_t)i};
    choices[kept] =
        (struct choice){millrace_text_of("SharedVariant"), column->shared, SHARED_DISCRIMINATOR};
    *count = kept + 1;
    qsort(choices, *count, sizeof *choices, compare_choices);
    return choices;
}

/* Prefixes. */

static void write_prefix(struct wire *wire, const struct column *column, bool plain);

static void
write_dynamic_prefix(struct wire *wire, const struct column *column)
{
    uint32_t count;
    const struct choice *const choices = sort_choices(wire, column, &count);

    if (choices == NULL)
        return;
    wire_word(wire, DYNAMIC_VERSION);
    wire_varint(wire, column->type->count);
    wire_varint(wire, count - 1);
    for (uint32_t i = 0; i < count; i++) {
        if (choices[i].column != column->shared)
            wire_string(wire, choices[i].name);
    }
    wire_word(wire, VARIANT_PLAIN_DISCRIMINATORS);
    for (uint32_t i = 0; i < count; i++)
        write_prefix(wire, choices[i].column, false);
}

static bool
has_dictionary(const struct column *parent, uint32_t index, bool plain)
{
    return !plain && parent->type->members[index].type->kind == KIND_LOW_CARDINALITY;
}

static void
write_prefix(struct wire *wire, const struct column *column, bool plain)
{
    if (column->type->kind == KIND_JSON) {
        wire_word(wire, JSON_AS_TEXT);
        return;
    }
    if (column->type->kind == KIND_DYNAMIC) {
        write_dynamic_prefix(wire, column);
        return;
    }
    if (column->type->kind == KIND_VARIANT)
        wire_word(wire, VARIANT_PLAIN_DISCRIMINATORS);
    plain = plain && keeps_plain(column->type);
    for (uint32_t i = 0; i < column->child_count; i++) {
        if (has_dictionary(column, i, plain))
            wire_word(wire, DICTIONARY_VERSION);
        write_prefix(wire, &column->children[i], plain);
    }
}

/* Data. */

static void write_data(struct wire *wire, const struct column *column, size_t count, bool plain);

/* Each value is a key of its own, and the server merges those that repeat. Key 0 is the blank,
 * which stands for NULL where there can be one. */
static void
write_dictionary(struct wire *wire, const struct column *column, size_t count)
{
    const bool nullable = column->type->kind == KIND_NULLABLE;
    const struct column *const keys = nullable ? column->children : column;

    if (count == 0)
        return;
    wire_word(wire, DICTIONARY_INDEXES_UINT32 | DICTIONARY_HAS_OWN_KEYS);
    wire_word(wire, count + 1);

    char *const blank = wire_room(wire, keys->type->blank_size);
    if (blank != NULL)
        memset(blank, 0, keys->type->blank_size);
    wire_bytes(wire, millrace_buffer_text(&keys->data));
    wire_word(wire, count);

    char *const indexes = wire_room(wire, count * sizeof(uint32_t));
    for (size_t i = 0; indexes != NULL && i < count; i++) {
        const uint32_t index = htole32(nullable && column->data.data[i] != 0 ? 0 : (uint32_t)i + 1);

        memcpy(indexes + i * sizeof index, &index, sizeof index);
    }
}

static void
write_dynamic_data(struct wire *wire, const struct column *column)
{
    uint8_t renumbered[NULL_DISCRIMINATOR + 1] = {[NULL_DISCRIMINATOR] = NULL_DISCRIMINATOR};
    uint32_t count;
    const struct choice *const choices = sort_choices(wire, column, &count);
    char *const discriminators = wire_room(wire, column->data.length);

    if (choices == NULL || discriminators == NULL)
        return;
    for (uint32_t i = 0; i < count; i++)
        renumbered[choices[i].discriminator] = (uint8_t)i;
    for (size_t i = 0; i < column->data.length; i++)
        discriminators[i] = (char)renumbered[(uint8_t)column->data.data[i]];
    for (uint32_t i = 0; i < count; i++)
        write_data(wire, choices[i].column, choices[i].column->chosen, false);
}

static void
write_data(struct wire *wire, const struct column *column, size_t count, bool plain)
{
    const enum kind kind = column->type->kind;

    if (kind == KIND_DYNAMIC) {
        write_dynamic_data(wire, column);
        return;
    }
    wire_packs(wire, column->packed.first);
    wire_bytes(wire, millrace_buffer_text(&column->data));
    if (kind == KIND_ARRAY || kind == KIND_MAP)
        count = column_item_count(column);
    plain = plain && keeps_plain(column->type);
    for (uint32_t i = 0; kind != KIND_JSON && i < column->child_count; i++) {
        const struct column *const child = &column->children[i];
        const size_t child_count = kind == KIND_VARIANT ? child->chosen : count;

        if (has_dictionary(column, i, plain))
            write_dictionary(wire, child, child_count);
        else
            write_data(wire, child, child_count, plain);
    }
}

void
wire_column(struct wire *wire, const struct column *column, size_t rows)
{
    write_prefix(wire, column, true);
    write_data(wire, column, rows, true);
}
