/* The reader of native configuration files.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_NATIVE_H
#define CORE_CONFIG_NATIVE_H

#include "config/tree.h"

/* Makes `root` the group of the file's settings. False after a complaint. */
bool native_read(struct loading *loading, const char *path, struct node *root);

/* The same for a text from textfile_read(). */
bool native_parse(struct loading *loading, const char *path, const char *text, struct node *root);

#endif
