/* Recognising the placeholder in each type that it can stand in.
 * SPDX-License-Identifier: Apache-2.0 */
#include "placeholder.h"

#include "../options.h"

#include <millrace/json.h>
#include <millrace/transform.h>
#include <millrace/uuid.h>

#include <stdio.h>

/* In an array of UUIDs stands the one that Java derives from the placeholder's MD5. */
#define DEFAULT_AS_UUID "b68a35a7-17ad-35b3-af2a-ae46edb4545a"

/* As JSON has bytes, less the quotes. Its data is NULL if memory has run out. */
static struct millrace_text
spell_base64(struct millrace_text plain, struct millrace_arena *arena)
{
    const struct millrace_value bytes = millrace_value_borrow(MILLRACE_TYPE_BYTES, plain);
    struct millrace_buffer json = {0};
    struct millrace_text base64 = {0};

    if (millrace_json_write(&json, &bytes)) {
        base64 = (struct millrace_text){json.data + 1, json.length - 2};
        base64.data = millrace_arena_copy(arena, base64);
    }
    millrace_buffer_release(&json);
    return base64;
}

bool
placeholder_init(struct placeholder *placeholder, const char *text, struct millrace_arena *arena)
{
    const struct millrace_text plain = millrace_text_of(text);
    const size_t room = 2 * plain.length + sizeof "{\"\":\"\"}";
    const struct millrace_text base64 = spell_base64(plain, arena);
    char *const hex = millrace_arena_alloc(arena, room);
    char *const hstore = millrace_arena_alloc(arena, room);

    if (base64.data == NULL || hex == NULL || hstore == NULL)
        return false;
    for (size_t i = 0; i < plain.length; i++)
        (void)snprintf(hex + 2 * i, 3, "%02x", (unsigned)(uint8_t)text[i]);
    (void)snprintf(hstore, room, "{\"%s\":\"%s\"}", text, text);

    placeholder->spellings[SPELLING_PLAIN] = plain;
    placeholder->spellings[SPELLING_BASE64] = base64;
    placeholder->spellings[SPELLING_HEX] = (struct millrace_text){hex, 2 * plain.length};
    placeholder->spellings[SPELLING_HSTORE] = millrace_text_of(hstore);
    placeholder->is_default = strcmp(text, DEBEZIUM_PLACEHOLDER) == 0;
    return true;
}

static bool
is_spelling(const struct placeholder *placeholder, struct millrace_value value)
{
    value = millrace_value_plain(value);
    if (value.type != MILLRACE_TYPE_STRING && value.type != MILLRACE_TYPE_BYTES)
        return false;
    for (size_t i = 0; i < SPELLING_COUNT; i++) {
        if (millrace_text_equal(millrace_value_text(&value), placeholder->spellings[i]))
            return true;
    }
    return false;
}

static bool
is_derived_uuid(struct millrace_value value)
{
    char spelt[MILLRACE_UUID_TEXT_LENGTH];
    struct millrace_text text = {spelt, sizeof spelt};

    value = millrace_value_plain(value);
    if (value.type == MILLRACE_TYPE_UUID)
        millrace_uuid_format((const uint8_t *)value.as.text, spelt);
    else if (value.type == MILLRACE_TYPE_STRING)
        text = millrace_value_text(&value);
    else
        return false;
    return millrace_text_equal(text, millrace_text_of(DEFAULT_AS_UUID));
}

/* An array of integers has one of the placeholder's bytes in each item, signed as in Java. */
static bool
lists_bytes(struct millrace_text plain, const struct millrace_value *array)
{
    if (array->length != plain.length)
        return false;
    for (size_t i = 0; i < plain.length; i++) {
        const struct millrace_value item = millrace_value_plain(array->as.items[i]);

        if (item.type != MILLRACE_TYPE_INT || item.as.integer != (int8_t)plain.data[i])
            return false;
    }
    return true;
}

/* An hstore, as JSON without a schema has it. */
static bool
has_entry(const struct placeholder *placeholder, const struct millrace_struct *object)
{
    for (uint32_t i = 0; i < object->shape->count; i++) {
        if (is_spelling(placeholder, object->fields[i]))
            return true;
    }
    return false;
}

bool
placeholder_matches(const struct placeholder *placeholder, const struct millrace_value *value)
{
    const struct millrace_text plain = placeholder->spellings[SPELLING_PLAIN];

    if (plain.length == 0)
        return false;
    switch (value->type) {
    case MILLRACE_TYPE_STRING:
    case MILLRACE_TYPE_BYTES:
        return value->length >= plain.length && is_spelling(placeholder, *value);
    case MILLRACE_TYPE_ARRAY:
        if (value->length == 1 &&
            (is_spelling(placeholder, value->as.items[0]) ||
             (placeholder->is_default && is_derived_uuid(value->as.items[0]))))
            return true;
        return lists_bytes(plain, value);
    case MILLRACE_TYPE_MAP:
        return value->length == 1 && is_spelling(placeholder, value->as.items[0]);
    case MILLRACE_TYPE_STRUCT:
        return has_entry(placeholder, value->as.structure);
    default:
        return false;
    }
}
