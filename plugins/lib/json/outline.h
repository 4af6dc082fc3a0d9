/* One shape for all the objects of a place, whichever of its keys each one has.
 *
 * Where they agree on the order of their keys, reading one is a single pass along the outline.
 * Where they do not, and order is of no account, the outline becomes loose: keys are looked up.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_LIB_JSON_OUTLINE_H
#define MILLRACE_LIB_JSON_OUTLINE_H

#include "keys.h"

#define OUTLINE_NO_KEY UINT16_MAX

/* Enough of a name to tell most from all others without a look at their keys, which for a wide
 * record are not in cache. */
struct name_ends {
    uint64_t first;
    uint64_t last;
    size_t length;
};

/* Immutable. */
struct outline {
    const struct millrace_shape *shape;
    uint32_t effort;       /* the keys of all its revisions together */
    uint32_t conflicts;    /* revisions that had to change the order */
    const uint16_t *index; /* of a loose one: places in `keys`, by open addressing; else NULL */
    const struct name_ends *ends; /* beside `index`, for each key */
    uint32_t count;
    struct key_node *keys[];
};

#define OUTLINE_INDEX_BITS 13

/* For `root`, an outline that suits `shape` and has the keys of the one before. NULL if memory has
 * run out, or it is better to do without. */
const struct outline *outline_widen(struct key_tree *tree, const struct key_node *root,
                                    const struct millrace_shape *shape);

static ALWAYS_INLINE struct name_ends
ends_of_name(struct millrace_text name)
{
    struct name_ends ends = {.length = name.length};

    if (name.length >= sizeof ends.first) {
        ends.first = load_word(name.data);
        ends.last = load_word(name.data + name.length - sizeof ends.last);
    } else {
        for (size_t i = 0; i < name.length; i++)
            ends.last = ends.last << 8 | (unsigned char)name.data[i];
    }
    return ends;
}

/* A weak hash will do: names that collide cost no more than a pass along the outline. */
static ALWAYS_INLINE uint32_t
outline_first_slot(struct name_ends ends)
{
    uint64_t mixed = ends.length + ends.first * 31 + ends.last;

    mixed ^= mixed >> 32;
    return (uint32_t)(mixed * UINT64_C(0x9E3779B97F4A7C15) >> (64 - OUTLINE_INDEX_BITS));
}

static ALWAYS_INLINE uint32_t
outline_next_slot(uint32_t slot)
{
    return (slot + 1) & ((UINT32_C(1) << OUTLINE_INDEX_BITS) - 1);
}

/* The place of a name in a loose outline, or OUTLINE_NO_KEY. */
static ALWAYS_INLINE uint16_t
outline_find(const struct outline *outline, struct millrace_text name)
{
    const struct name_ends ends = ends_of_name(name);

    for (uint32_t slot = outline_first_slot(ends);; slot = outline_next_slot(slot)) {
        const uint16_t place = outline->index[slot];

        if (place == OUTLINE_NO_KEY)
            return place;

        const struct name_ends *const known = &outline->ends[place];
        if (known->last == ends.last && known->first == ends.first &&
            known->length == ends.length &&
            (name.length <= sizeof ends.first + sizeof ends.last ||
             millrace_text_equal(key_name(outline->keys[place]), name)))
            return place;
    }
}

#endif
