/* The memory that one chain of converters, transforms and sink works in.
 * It belongs to the chain's record thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_WORKSPACE_H
#define MILLRACE_WORKSPACE_H

#include <millrace/arena.h>

struct millrace_workspace {
    /* For the values of the message in hand. Reset between messages. */
    struct millrace_arena scratch;
    /* For shapes, schemas and plans. Some topics use ids as keys, so this is bounded: once it has
     * outgrown `lasting_limit` it is reset, between two messages, and a new generation begins. As
     * everything in it goes at once, its contents may point at each other freely. */
    struct millrace_arena lasting;
    /* Never zero, and never repeated in the process. A plugin that keeps a pointer into `lasting`
     * keeps this number beside it, and compares before each message. */
    uint64_t generation;
    size_t lasting_limit;
    struct millrace_shape_table *shapes; /* the library's own */
};

/* The rest is for hosts and tests. NULL if memory has run out. */
MILLRACE_API struct millrace_workspace *millrace_workspace_new(size_t lasting_limit);

/* Ends the message in hand, and the generation if it has grown too large. */
MILLRACE_API void millrace_workspace_recycle(struct millrace_workspace *workspace);

/* Accepts NULL. */
MILLRACE_API void millrace_workspace_free(struct millrace_workspace *workspace);

#endif
