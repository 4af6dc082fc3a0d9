/* From trees of settings, whatever files they came from, to a configuration.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_ASSEMBLE_H
#define CORE_CONFIG_ASSEMBLE_H

#include "config/tree.h"

/* Each root is the top level of one file, and there is at least one. The loading's arena must be
 * the configuration's, and its count of problems tells the outcome. */
void config_assemble(struct loading *loading, const struct node *roots, size_t count,
                     struct config *config);

#endif
