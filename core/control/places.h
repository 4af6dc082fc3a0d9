/* Where status sockets are, so that `status` finds what `run` made with no argument to either.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONTROL_PLACES_H
#define CORE_CONTROL_PLACES_H

#include <millrace/option.h>

/* The path for this process. Makes its directory, and clears it of what killed processes left. */
enum millrace_status places_choose(struct millrace_arena *arena, const char **path,
                                   struct millrace_error *error);

/* The sockets in every directory that a process may have chosen. False if memory has run out. */
bool places_search(struct millrace_arena *arena, struct millrace_list *paths);

#endif
