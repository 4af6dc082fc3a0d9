/* Stand-ins for malloc and its kin.
 * SPDX-License-Identifier: Apache-2.0 */
#include "conformance/allocations.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif

#define MOST_SEGMENTS 32

struct segment {
    uintptr_t start;
    size_t size;
};

static _Thread_local bool inside;
static struct segment segments[MOST_SEGMENTS]; /* of the code whose calls count */
static size_t segment_count;
static size_t doomed;
static size_t made;
static atomic_size_t held;

/* The program itself, which has no name, is among them: a callback that ends in `return
 * calloc(...)` jumps there, and so seems to be its own caller. */
static int
note_segments(struct dl_phdr_info *object, size_t size, void *plugin_path)
{
    const char *const name = object->dlpi_name;

    (void)size;
    if (name[0] != '\0' && strcmp(name, plugin_path) != 0 && strstr(name, "/libmillrace") == NULL)
        return 0;
    for (size_t i = 0; i < object->dlpi_phnum && segment_count < MOST_SEGMENTS; i++) {
        const ElfW(Phdr) *const header = &object->dlpi_phdr[i];

        if (header->p_type == PT_LOAD && (header->p_flags & PF_X) != 0)
            segments[segment_count++] =
                (struct segment){object->dlpi_addr + header->p_vaddr, header->p_memsz};
    }
    return 0;
}

bool
allocations_follow(const void *plugin)
{
    char path[PATH_MAX];
    Dl_info object;

    (void)snprintf(path, sizeof path, "%s", dladdr(plugin, &object) != 0 ? object.dli_fname : "");
    (void)dl_iterate_phdr(note_segments, path);
#ifdef SANITIZED
    return false;
#else
    return true;
#endif
}

void
allocations_set_inside(bool is_inside)
{
    inside = is_inside;
}

void
allocations_exhaust(struct millrace_arena *arena)
{
    if (segment_count > 0)
        arena->room = 0;
}

void
allocations_doom(size_t number)
{
    doomed = number;
    made = 0;
}

size_t
allocations_made(void)
{
    return made;
}

size_t
allocations_held(void)
{
    return held;
}

#ifndef SANITIZED

#define STAND_IN __attribute__((visibility("default")))
#define CALLER __builtin_return_address(0)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks;               /* a tree of those that are held */
static _Thread_local bool in_tree; /* whose own nodes are allocated here too */

static void *
system_realloc(void *block, size_t size)
{
    static void *(*function)(void *, size_t);

    if (function == NULL)
        *(void **)&function = dlsym(RTLD_NEXT, "realloc");
    return function(block, size);
}

static void
system_free(void *block)
{
    static void (*function)(void *);

    if (function == NULL)
        *(void **)&function = dlsym(RTLD_NEXT, "free");
    function(block);
}

static int
compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void
lock_tree(void)
{
    (void)pthread_mutex_lock(&lock);
    in_tree = true;
}

static void
unlock_tree(void)
{
    in_tree = false;
    (void)pthread_mutex_unlock(&lock);
}

static void
remember(const void *block)
{
    lock_tree();
    if (tsearch(block, &blocks, compare_addresses) != NULL)
        held++;
    unlock_tree();
}

/* Returns whether it was held. */
static bool
forget(const void *block)
{
    if (block == NULL || in_tree || held == 0)
        return false;
    lock_tree();

    const bool known = tdelete(block, &blocks, compare_addresses) != NULL;
    held -= known ? 1 : 0;
    unlock_tree();
    return known;
}

static bool
counts(const void *caller)
{
    for (size_t i = 0; inside && !in_tree && i < segment_count; i++) {
        if ((uintptr_t)caller - segments[i].start < segments[i].size)
            return true;
    }
    return false;
}

static void *
resize(void *old, size_t count, size_t each, const void *caller)
{
    const bool counted = counts(caller);
    size_t size = 0;

    if (__builtin_mul_overflow(count, each, &size) || (counted && ++made == doomed)) {
        errno = ENOMEM;
        return NULL;
    }

    const bool was_held = forget(old);
    void *const block = system_realloc(old, size);
    if (block != NULL && (counted || was_held))
        remember(block);
    return block;
}

static char *
copy(const char *text, size_t length, const void *caller)
{
    char *const block = resize(NULL, length + 1, 1, caller);

    if (block != NULL) {
        memcpy(block, text, length);
        block[length] = '\0';
    }
    return block;
}

/* An arena that has grown would otherwise serve the next hundreds of requests unseen. */
void *
millrace_arena_grow(struct millrace_arena *arena, size_t size)
{
    static void *(*function)(struct millrace_arena *, size_t);

    if (function == NULL)
        *(void **)&function = dlsym(RTLD_NEXT, "millrace_arena_grow");

    void *const block = function(arena, size);
    if (inside)
        allocations_exhaust(arena);
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */

STAND_IN void *
malloc(size_t size)
{
    return resize(NULL, 1, size, CALLER);
}

STAND_IN void *
calloc(size_t count, size_t each)
{
    void *const block = resize(NULL, count, each, CALLER);

    return block != NULL ? memset(block, 0, count * each) : NULL;
}

STAND_IN void *
realloc(void *old, size_t size)
{
    return resize(old, 1, size, CALLER);
}

STAND_IN void *
reallocarray(void *old, size_t count, size_t each)
{
    return resize(old, count, each, CALLER);
}

STAND_IN void *
aligned_alloc(size_t alignment, size_t size)
{
    void *block = NULL;

    if (alignment <= _Alignof(max_align_t))
        return resize(NULL, 1, size, CALLER);
    return posix_memalign(&block, alignment, size) == 0 ? block : NULL;
}

STAND_IN char *
strdup(const char *text)
{
    return copy(text, strlen(text), CALLER);
}

STAND_IN char *
strndup(const char *text, size_t most)
{
    return copy(text, strnlen(text, most), CALLER);
}

STAND_IN void
free(void *block)
{
    (void)forget(block);
    system_free(block);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#endif
