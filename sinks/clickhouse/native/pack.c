/* Making packs.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pack.h"

#include <lz4.h>

/* The frame's block size. */
#define LARGEST_PACK ((size_t)64 << 10)
/* Shorter stretches compress less well. */
#define LEAST_TO_PACK ((size_t)40 << 10)
/* A huge value is left alone, as it would be held twice. */
#define MOST_TO_PACK ((size_t)1 << 20)
#define STORED_PLAIN (UINT32_C(1) << 31)

static struct pack *
make_pack(struct millrace_text plain, struct millrace_arena *arena)
{
    char compressed[LARGEST_PACK];
    const int length =
        LZ4_compress_default(plain.data, compressed, (int)plain.length, (int)plain.length - 1);
    const struct millrace_text contents =
        length > 0 ? (struct millrace_text){compressed, (size_t)length} : plain;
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

/* Packs all but the last `kept` bytes, which leaves `count` values packed. */
static void
pack_data(struct column *column, size_t count, size_t kept, struct millrace_arena *arena)
{
    const size_t length = column->data.length - kept;
    struct pack *first = NULL;
    struct pack *last = NULL;

    for (size_t done = 0; done < length; done += last->plain_size) {
        const size_t left = length - done;
        const size_t packs_left = (left + LARGEST_PACK - 1) / LARGEST_PACK;
        struct pack *const pack =
            make_pack((struct millrace_text){column->data.data + done, left / packs_left}, arena);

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
column_pack(struct column *column, size_t count, struct millrace_arena *arena)
{
    const enum kind kind = column->type->kind;
    const bool has_offsets = kind == KIND_ARRAY || kind == KIND_MAP;

    /* Their discriminators are read again, and their children come and go. */
    if (kind == KIND_VARIANT || kind == KIND_DYNAMIC)
        return;
    if (column->data.length >= LEAST_TO_PACK && column->data.length <= MOST_TO_PACK) {
        /* The next offset follows from the last. */
        if (has_offsets)
            pack_data(column, count - 1, sizeof(uint64_t), arena);
        else
            pack_data(column, count, 0, arena);
    }
    for (uint32_t i = 0; kind != KIND_JSON && i < column->child_count; i++) {
        /* It may be sent with a dictionary, which is made from its data. */
        if (column->type->members[i].type->kind != KIND_LOW_CARDINALITY)
            column_pack(&column->children[i], has_offsets ? column_item_count(column) : count,
                        arena);
    }
}
