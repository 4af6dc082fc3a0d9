/* Memory that is handed out piece by piece and taken back all at once.
 * All zeros is an empty arena. One thread at a time.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_ARENA_H
#define MILLRACE_ARENA_H

#include <millrace/export.h>
#include <millrace/text.h>

#define MILLRACE_ARENA_ALIGNMENT ((size_t)16)

struct millrace_arena {
    char *next;
    size_t room; /* at `next`; a multiple of the alignment */
    size_t size; /* of all chunks together */
    struct millrace_arena_chunk *chunks;
};

/* The slow half of millrace_arena_alloc. */
MILLRACE_API void *millrace_arena_grow(struct millrace_arena *arena, size_t size);

/* Uninitialised memory, valid until the arena is reset. Here and below, NULL means that memory
 * has run out; asking for nothing succeeds. */
static inline void *
millrace_arena_alloc(struct millrace_arena *arena, size_t size)
{
    char *const start = arena->next;
    const size_t padded = (size + MILLRACE_ARENA_ALIGNMENT - 1) & ~(MILLRACE_ARENA_ALIGNMENT - 1);

    if (size >= arena->room)
        return millrace_arena_grow(arena, size);
    arena->next += padded;
    arena->room -= padded;
    return start;
}

/* A zeroed array. */
MILLRACE_API void *millrace_arena_array(struct millrace_arena *arena, size_t count, size_t size);

/* A terminated copy. */
MILLRACE_API char *millrace_arena_copy(struct millrace_arena *arena, struct millrace_text text);

/* Takes everything back, but keeps a modest amount for reuse, so that a steady load stops
 * allocating. */
MILLRACE_API void millrace_arena_reset(struct millrace_arena *arena);

/* Frees the memory and leaves an empty arena. */
MILLRACE_API void millrace_arena_release(struct millrace_arena *arena);

#endif
