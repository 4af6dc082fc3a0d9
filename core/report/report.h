/* Results. A command builds its result once, as JSON, and prints that or a table of it.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_REPORT_REPORT_H
#define CORE_REPORT_REPORT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* A string with U+FFFD for each control character or stray byte, so that it is safe to print; null
 * for NULL. NULL if memory has run out, which json_pack() and json_array_append_new() pass on. */
json_t *report_text(const char *string);

/* Each takes the item. If that is NULL or memory runs out, it frees the container and returns NULL,
 * as it does when given NULL, so that a loop needs no checks. */
json_t *with_item(json_t *array, json_t *item);
json_t *with_member(json_t *object, const char *key, json_t *item);

/* What is under `key`, or else "" and zero. */
const char *report_string(const json_t *object, const char *key);
json_int_t report_number(const json_t *object, const char *key);

void report_json(FILE *stream, const json_t *result);

/* Prints an array of objects on standard output, with a column for each key. `keys` ends with
 * NULL. A cell is a string or an integer; anything else shows as a dash. */
void report_table(const json_t *rows, const char *const *keys);

#endif
