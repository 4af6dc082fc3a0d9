/* The text that `millrace status` shows.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_COMMANDS_SCREEN_H
#define CORE_COMMANDS_SCREEN_H

#include <jansson.h>
#include <stdbool.h>

/* Prints an array of snapshots on standard output. False if memory has run out. */
bool screen_print(const json_t *snapshots);

#endif
