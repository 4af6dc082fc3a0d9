/* millrace check --online.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_INSPECT_ONLINE_H
#define CORE_INSPECT_ONLINE_H

#include "commands/command.h"

enum exit_status check_online(const struct arguments *arguments);

#endif
