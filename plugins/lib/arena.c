/* Arenas: a list of chunks, newest first.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/arena.h>
#include <millrace/memory.h>

#include <stdalign.h>
#include <stdlib.h>

#define SMALLEST_CHUNK ((size_t)4 << 10)
/* Chunks double up to this size, which is also the most that a reset keeps. */
#define LARGEST_USUAL_CHUNK ((size_t)1 << 20)

struct millrace_arena_chunk {
    struct millrace_arena_chunk *older;
    size_t size;
    alignas(MILLRACE_ARENA_ALIGNMENT) char data[];
};

static __attribute__((noinline)) void
free_chunks(struct millrace_arena *arena, struct millrace_arena_chunk *chunk)
{
    while (chunk != NULL) {
        struct millrace_arena_chunk *const older = chunk->older;

        arena->size -= chunk->size;
        millrace_memory_refund(chunk->size);
        free(chunk);
        chunk = older;
    }
}

void *
millrace_arena_grow(struct millrace_arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;

    const size_t padded = (size + MILLRACE_ARENA_ALIGNMENT - 1) & ~(MILLRACE_ARENA_ALIGNMENT - 1);
    size_t chunk_size = arena->chunks == NULL ? SMALLEST_CHUNK : 2 * arena->chunks->size;
    if (chunk_size > LARGEST_USUAL_CHUNK)
        chunk_size = LARGEST_USUAL_CHUNK;
    if (chunk_size < padded)
        chunk_size = padded;

    struct millrace_arena_chunk *const chunk =
        aligned_alloc(MILLRACE_ARENA_ALIGNMENT, sizeof *chunk + chunk_size);
    if (chunk == NULL)
        return NULL;
    millrace_memory_charge(chunk_size);
    chunk->older = arena->chunks;
    chunk->size = chunk_size;
    arena->chunks = chunk;
    arena->size += chunk_size;
    arena->next = chunk->data + padded;
    arena->room = chunk_size - padded;
    return chunk->data;
}

void *
millrace_arena_array(struct millrace_arena *arena, size_t count, size_t size)
{
    if (size != 0 && count > SIZE_MAX / size)
        return NULL;

    void *const array = millrace_arena_alloc(arena, count * size);
    if (array != NULL)
        memset(array, 0, count * size);
    return array;
}

char *
millrace_arena_copy(struct millrace_arena *arena, struct millrace_text text)
{
    char *const copy = millrace_arena_alloc(arena, text.length + 1);

    if (copy == NULL)
        return NULL;
    if (text.length > 0)
        memcpy(copy, text.data, text.length);
    copy[text.length] = '\0';
    return copy;
}

void
millrace_arena_reset(struct millrace_arena *arena)
{
    struct millrace_arena_chunk *const newest = arena->chunks;

    if (newest == NULL || newest->size > LARGEST_USUAL_CHUNK) {
        millrace_arena_release(arena);
        return;
    }
    struct millrace_arena_chunk *const older = newest->older;

    newest->older = NULL;
    arena->next = newest->data;
    arena->room = newest->size;
    if (older != NULL)
        free_chunks(arena, older);
}

void
millrace_arena_release(struct millrace_arena *arena)
{
    free_chunks(arena, arena->chunks);
    *arena = (struct millrace_arena){0};
}
