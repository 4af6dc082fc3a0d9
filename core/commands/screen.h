/* The text that `millrace status` shows of one process.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_COMMANDS_SCREEN_H
#define CORE_COMMANDS_SCREEN_H

#include <jansson.h>
#include <stdbool.h>

/* Prints a snapshot on standard output. False if memory has run out. */
bool screen_print(const json_t *snapshot);

#endif
