/* The `rest` group of the process's settings.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_REST_H
#define CORE_CONFIG_REST_H

#include "config/tree.h"

/* False after a complaint. */
bool rest_settings_build(struct loading *loading, const struct node *group,
                         struct rest_settings *settings);

#endif
