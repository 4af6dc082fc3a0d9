/* What a reference stands for. Between its ${ and }, it is one of:
 *
 *     env:NAME   file:PATH:KEY   directory:PATH:FILE
 *     user:REFERENCE   password:REFERENCE   jaas:OPTION:REFERENCE
 *
 * The last three take a part of what one of the first three gives.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_REFERENCE_H
#define CORE_CONFIG_REFERENCE_H

#include <millrace/arena.h>
#include <millrace/buffer.h>
#include <millrace/error.h>

/* Whether `text` begins with "${provider:", rather than, say, a router's "${topic}". */
bool reference_begins(struct millrace_text text);

/* OK, INVALID if there is no such variable or key, BLOCKED if a file cannot be read, or FAILED. */
enum millrace_status reference_resolve(const char *reference, struct millrace_arena *arena,
                                       const char **value, struct millrace_error *error);

/* Appends `text` so that no part of it is taken for a reference. False if memory has run out. */
bool reference_escape(struct millrace_buffer *output, struct millrace_text text);

#endif
