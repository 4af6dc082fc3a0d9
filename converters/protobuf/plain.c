/* Reading fields by their shortcuts. Each reader returns where it stopped, or NULL to leave the
 * field to the long way, which will meet the same fault if there is one.
 * SPDX-License-Identifier: Apache-2.0 */
#include "plain.h"

#include "../words.h"
#include "wire.h"

#define KEY_TAG 0x0A
#define VALUE_TAG 0x12

/* A slot that has a shortcut is never given a unit or flags, nor a number a length. So these set
 * only what changes. */

static PB_INLINE const char *
read_bytes(const char *at, const char *end, struct millrace_value *slot)
{
    struct millrace_text text;

    at = pb_read_bytes(at, end, &text);
    if (at == NULL)
        return NULL;
    slot->type = MILLRACE_TYPE_BYTES;
    slot->length = (uint32_t)text.length;
    slot->as.text = text.data;
    return at;
}

static PB_INLINE const char *
read_ascii(const char *start, const char *at, const char *end, struct millrace_value *slot)
{
    struct millrace_text text;

    at = pb_read_bytes(at, end, &text);
    if (at == NULL || !words_are_ascii(start, text))
        return NULL;
    slot->type = MILLRACE_TYPE_STRING;
    slot->length = (uint32_t)text.length;
    slot->as.text = text.data;
    return at;
}

/* Takes up to eight bytes at once where the payload has that many. */
static PB_INLINE const char *
read_number(const struct pb_decoding *decoding, struct pb_shortcut shortcut, const char *at,
            const char *end, struct millrace_value *slot)
{
    uint64_t bits = 0;
    const size_t length = (size_t)(decoding->end - at) >= sizeof bits && (uint8_t)*at >= 0x80
                              ? words_read_varint(words_load(at), &bits)
                              : 0;

    at = length > 0 ? at + length : pb_read_varint(at, end, &bits);
    if (at == NULL || at > end || bits >> shortcut.width != 0)
        return NULL;
    slot->type = shortcut.type;
    slot->as.natural = bits;
    return at;
}

static PB_INLINE const char *
read_item(struct pb_decoding *decoding, const char *at, const char *end,
          struct millrace_value *list)
{
    struct millrace_value *const item = pb_reserve(decoding, list, list->length, 1);

    if (item == NULL)
        return NULL;
    memset(item, 0, sizeof *item);
    at = read_ascii(decoding->start, at, end, item);
    list->length += at != NULL ? 1 : 0;
    return at;
}

/* Only an entry that has its key and then its value, and nothing else. */
static PB_INLINE const char *
read_entry(struct pb_decoding *decoding, const char *at, const char *end,
           struct millrace_value *map)
{
    struct millrace_value *const pair = pb_reserve(decoding, map, 2 * (size_t)map->length, 2);
    struct millrace_text entry;

    end = pb_read_bytes(at, end, &entry);
    if (pair == NULL || end == NULL || entry.length == 0 || *entry.data != KEY_TAG)
        return NULL;
    memset(pair, 0, 2 * sizeof *pair);
    at = read_ascii(decoding->start, entry.data + 1, end, &pair[0]);
    if (at == NULL || at == end || *at != VALUE_TAG ||
        read_ascii(decoding->start, at + 1, end, &pair[1]) != end)
        return NULL;
    map->length++;
    return end;
}

const char *
pb_read_plain_fields(struct pb_decoding *decoding, const struct pb_plan *plan,
                     struct millrace_value *slots, const char *at, const char *end)
{
    const struct pb_shortcut *const shortcuts = plan->shortcuts;
    const size_t shortcut_count = plan->shortcut_count;

    while (at < end) {
        uint64_t tag;
        const char *next = pb_read_varint(at, end, &tag);

        if (next == NULL || tag >= shortcut_count)
            break;

        const struct pb_shortcut shortcut = shortcuts[tag];
        struct millrace_value *const slot = &slots[shortcut.slot];
        if (shortcut.type == MILLRACE_TYPE_STRING)
            next = read_ascii(decoding->start, next, end, slot);
        else if (shortcut.width > 0)
            next = read_number(decoding, shortcut, next, end, slot);
        else if (shortcut.type == MILLRACE_TYPE_ABSENT)
            break;
        else if (shortcut.type == MILLRACE_TYPE_MAP)
            next = read_entry(decoding, next, end, slot);
        else if (shortcut.type == MILLRACE_TYPE_ARRAY)
            next = read_item(decoding, next, end, slot);
        else
            next = read_bytes(next, end, slot);
        if (next == NULL)
            break;
        at = next;
    }
    return at;
}
