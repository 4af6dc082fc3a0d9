/* Making packs.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pack.h"

#include "words.h"

#include <lz4.h>

/* The frame's block size. */
#define LARGEST_PACK ((size_t)64 << 10)
/* Short stretches compress less well, but those of all columns together should stay in cache. */
#define HIGHEST_THRESHOLD ((size_t)40 << 10)
#define LOWEST_THRESHOLD ((size_t)2 << 10)
#define ALL_THRESHOLDS ((size_t)1 << 20)
/* A huge value is left alone, as it would be held twice. */
#define MOST_TO_PACK ((size_t)1 << 20)
#define STORED_PLAIN (UINT32_C(1) << 31)
/* LZ4 is at its slowest where it saves least. After a pack of which it saved under a third, it
 * is not tried on so many more. */
#define PACKS_TO_REST 7

size_t
pack_threshold(size_t columns)
{
    const size_t share = ALL_THRESHOLDS / (columns + 1);

    if (share < LOWEST_THRESHOLD)
        return LOWEST_THRESHOLD;
    return share < HIGHEST_THRESHOLD ? share : HIGHEST_THRESHOLD;
}

static bool
has_offsets(const struct column *column)
{
    return column->type->kind == KIND_ARRAY || column->type->kind == KIND_MAP;
}

/* Zero if it is to be stored as it is. */
static size_t
compress(struct column *column, struct millrace_text plain, char out[static LARGEST_PACK])
{
    const bool of_words = column->type->width == WORD_SIZE || has_offsets(column);
    size_t length = of_words ? words_compress(plain, out) : 0;

    if (length > 0)
        return length;
    if (column->packed.resting > 0) {
        column->packed.resting--;
        return 0;
    }
    length =
        (size_t)LZ4_compress_default(plain.data, out, (int)plain.length, (int)plain.length - 1);
    if (length == 0 || length > plain.length - plain.length / 3)
        column->packed.resting = PACKS_TO_REST;
    return length;
}

static struct pack *
make_pack(struct column *column, struct millrace_text plain, struct millrace_arena *arena)
{
    char compressed[LARGEST_PACK];
    const size_t length = compress(column, plain, compressed);
    const struct millrace_text contents =
        length > 0 ? (struct millrace_text){compressed, length} : plain;
    const uint32_t header = htole32((uint32_t)contents.length | (length > 0 ? 0 : STORED_PLAIN));
    const size_t size = sizeof header + contents.length;
    struct pack *const pack = millrace_arena_alloc(arena, sizeof *pack + size);

    if (pack == NULL)
        return NULL;
    *pack = (struct pack){.plain_size = plain.length, .size = size};
    memcpy(pack->bytes, &header, sizeof header);
    memcpy(pack->bytes + sizeof header, contents.data, contents.length);
    return pack;
}

/* Cuts `left` bytes into even packs, between words. */
static size_t
next_pack_size(size_t left)
{
    const size_t packs = (left + LARGEST_PACK - 1) / LARGEST_PACK;

    return packs == 1 ? left : left / packs / WORD_SIZE * WORD_SIZE;
}

/* Packs all but the last `kept` bytes, which leaves `count` values packed. */
static void
pack_data(struct column *column, size_t count, size_t kept, struct millrace_arena *arena)
{
    const size_t length = column->data.length - kept;
    struct pack *first = NULL;
    struct pack *last = NULL;

    for (size_t done = 0; done < length; done += last->plain_size) {
        const struct millrace_text plain = {column->data.data + done,
                                            next_pack_size(length - done)};
        struct pack *const pack = make_pack(column, plain, arena);

        if (pack == NULL)
            return;
        *(last == NULL ? &first : &last->next) = pack;
        last = pack;
    }
    *(column->packed.last == NULL ? &column->packed.first : &column->packed.last->next) = first;
    column->packed.last = last;
    column->packed.count = count;
    memmove(column->data.data, column->data.data + length, kept);
    column->data.length = kept;
    column->known_index = column->known_offset = 0;
}

void
column_pack(struct column *column, size_t count, size_t threshold, struct millrace_arena *arena)
{
    const enum kind kind = column->type->kind;

    /* Their discriminators are read again, and their children come and go. */
    if (kind == KIND_VARIANT || kind == KIND_DYNAMIC)
        return;
    if (column->data.length >= threshold && column->data.length <= MOST_TO_PACK) {
        /* The next offset follows from the last. */
        if (has_offsets(column))
            pack_data(column, count - 1, sizeof(uint64_t), arena);
        else
            pack_data(column, count, 0, arena);
    }
    for (uint32_t i = 0; kind != KIND_JSON && i < column->child_count; i++) {
        /* It may be sent with a dictionary, which is made from its data. */
        if (column->type->members[i].type->kind != KIND_LOW_CARDINALITY)
            column_pack(&column->children[i],
                        has_offsets(column) ? column_item_count(column) : count, threshold, arena);
    }
}
