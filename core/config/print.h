/* Writing a translated tree of settings as a native file.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_PRINT_H
#define CORE_CONFIG_PRINT_H

#include "config/tree.h"

#include <stdio.h>

/* Prints the settings of `group`, each text in its portable form. */
void tree_print(FILE *output, const struct node *group);

#endif
