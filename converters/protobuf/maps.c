/* The keys of maps. On the wire a key may recur, and then its last entry counts.
 * SPDX-License-Identifier: Apache-2.0 */
#include "decoding.h"

/* Up to this many entries, comparing each with each beats hashing. */
#define FEW_ENTRIES 12

static bool
is_text(const struct millrace_value *key)
{
    return key->type == MILLRACE_TYPE_STRING || key->type == MILLRACE_TYPE_BYTES;
}

static struct millrace_text
bytes_of(const struct millrace_value *key)
{
    if (is_text(key))
        return millrace_value_text(key);
    return (struct millrace_text){(const char *)&key->as, key->type == MILLRACE_TYPE_BOOL
                                                              ? sizeof key->as.boolean
                                                              : sizeof key->as.natural};
}

static PB_INLINE bool
same_key(const struct millrace_value *a, const struct millrace_value *b)
{
    return a->length == b->length && millrace_text_equal(bytes_of(a), bytes_of(b));
}

/* The entries that are kept so far. */
struct kept {
    struct millrace_value *items;
    size_t count;
    uint32_t *table; /* of indexes plus one; NULL for a few entries */
    size_t mask;
};

/* The index of the entry with this key; else the next one, which the caller must then fill. */
static size_t
place_of(const struct kept *kept, const struct millrace_value *key)
{
    if (kept->table == NULL) {
        size_t index = 0;

        while (index < kept->count && !same_key(&kept->items[2 * index], key))
            index++;
        return index;
    }
    /* The address is a seed that no producer can know. */
    for (size_t at = (size_t)millrace_text_hash(bytes_of(key), (uintptr_t)kept->table);; at++) {
        uint32_t *const slot = &kept->table[at & kept->mask];

        if (*slot == 0)
            *slot = (uint32_t)kept->count + 1;
        if (*slot > kept->count || same_key(&kept->items[2 * (size_t)(*slot - 1)], key))
            return *slot - 1;
    }
}

static __attribute__((noinline)) bool
keep_last_entries(struct pb_decoding *decoding, struct millrace_value *map)
{
    struct kept kept = {.items = map->as.items};

    if (map->length > FEW_ENTRIES) {
        size_t capacity = 1;

        while (capacity < 2 * (size_t)map->length)
            capacity *= 2;
        kept.mask = capacity - 1;
        kept.table = pb_claim(decoding, capacity * sizeof *kept.table);
        if (kept.table == NULL)
            return false;
        memset(kept.table, 0, capacity * sizeof *kept.table);
    }
    for (size_t i = 0; i < map->length; i++) {
        const size_t place = place_of(&kept, &kept.items[2 * i]);

        if (place == kept.count)
            kept.count++;
        if (place != i)
            memcpy(&kept.items[2 * place], &kept.items[2 * i], 2 * sizeof *kept.items);
    }
    map->length = (uint32_t)kept.count;
    return true;
}

/* The usual map is small and has no repeats, which can be told without moving anything. */
bool
pb_drop_repeated_keys(struct pb_decoding *decoding, struct millrace_value *map)
{
    const struct millrace_value *const end = map->as.items + 2 * (size_t)map->length;

    if (map->length > FEW_ENTRIES)
        return keep_last_entries(decoding, map);
    for (const struct millrace_value *key = map->as.items; key < end; key += 2) {
        for (const struct millrace_value *later = key + 2; later < end; later += 2) {
            if (same_key(key, later))
                return keep_last_entries(decoding, map);
        }
    }
    return true;
}
