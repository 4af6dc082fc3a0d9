/* Making a plugin's allocations fail, and noticing those that it never frees.
 *
 * The kit is a program of its own so that it can stand in for malloc. Only calls from the plugin
 * and from millrace's libraries count: other libraries, librdkafka for one, abort when memory runs
 * out. SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFORMANCE_ALLOCATIONS_H
#define CORE_CONFORMANCE_ALLOCATIONS_H

#include <millrace/arena.h>

/* `plugin` is any address in it. False in a build with a sanitizer, which has malloc to itself. */
bool allocations_follow(const void *plugin);

/* Allocations count only on this thread, while it is inside the plugin. */
void allocations_set_inside(bool inside);

/* Once allocations are followed, makes the next one from this arena reach malloc, and so able to
 * fail. */
void allocations_exhaust(struct millrace_arena *arena);

/* Starts counting afresh. The allocation with this number, from 1, will fail; zero for none. */
void allocations_doom(size_t number);

size_t allocations_made(void);

/* Those not freed yet, since the start of the process. */
size_t allocations_held(void);

#endif
