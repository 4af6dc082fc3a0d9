/* The decoder's fast lane: singular fields that are ASCII, bytes or small unsigned varints.
 *
 * It cannot fail. It stops before any field that needs more thought, which is then read the long
 * way.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_PROTOBUF_PLAIN_H
#define CONVERTERS_PROTOBUF_PLAIN_H

#include "../words.h"
#include "decoding.h"
#include "wire.h"

/* Like pb_read_varint(), but takes up to eight bytes at once where the payload has that many. */
static PB_INLINE const char *
pb_read_varint_at_once(const struct pb_decoding *decoding, const char *at, const char *end,
                       uint64_t *number)
{
    const size_t length = (size_t)(decoding->end - at) >= sizeof *number && (uint8_t)*at >= 0x80
                              ? words_read_varint(words_load(at), number)
                              : 0;

    if (length == 0)
        return pb_read_varint(at, end, number);
    return at + length <= end ? at + length : NULL;
}

/* Returns where it stopped, which is at a tag or at `end`. */
static PB_INLINE const char *
pb_read_plain_fields(const struct pb_decoding *decoding, const struct pb_plan *plan,
                     struct millrace_value *slots, const char *at, const char *end)
{
    const struct pb_shortcut *const shortcuts = plan->shortcuts;
    const size_t shortcut_count = plan->shortcut_count;

    while (at < end) {
        uint64_t tag;
        const char *next = pb_read_varint(at, end, &tag);

        if (next == NULL || tag >= shortcut_count || shortcuts[tag].type == MILLRACE_TYPE_ABSENT)
            break;

        const struct pb_shortcut shortcut = shortcuts[tag];
        struct millrace_value *const slot = &slots[shortcut.slot];
        if (pb_tag_wire(tag) == PB_WIRE_LENGTH) {
            struct millrace_text text;

            next = pb_read_bytes(next, end, &text);
            if (next == NULL ||
                (shortcut.type == MILLRACE_TYPE_STRING && !words_are_ascii(decoding->start, text)))
                break;
            slot->length = (uint32_t)text.length;
            slot->as.text = text.data;
        } else {
            uint64_t bits;

            next = pb_read_varint_at_once(decoding, next, end, &bits);
            if (next == NULL || bits >> shortcut.width != 0)
                break;
            slot->as.natural = bits;
        }
        /* A slot that has a shortcut is never given a unit or flags, nor a number a length. */
        slot->type = shortcut.type;
        at = next;
    }
    return at;
}

#endif
