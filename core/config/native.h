/* The reader of native configuration files.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_NATIVE_H
#define CORE_CONFIG_NATIVE_H

#include "config/tree.h"

/* Makes `root` the group of the settings in a text from textfile_read(). False after a complaint.
 */
bool native_parse(struct loading *loading, const char *path, const char *text, struct node *root);

#endif
