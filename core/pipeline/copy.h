/* Keeping parts of a message for longer than its source does.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_COPY_H
#define CORE_PIPELINE_COPY_H

#include <millrace/arena.h>

/* Points `text` at a terminated copy, and keeps the difference between null and empty. False if
 * memory has run out. */
static inline bool
copy_text(struct millrace_arena *arena, struct millrace_text *text)
{
    if (text->data == NULL)
        return true;
    text->data = millrace_arena_copy(arena, *text);
    return text->data != NULL;
}

#endif
