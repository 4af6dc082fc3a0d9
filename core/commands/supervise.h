/* The main thread of `run`: it tends the fleet and answers signals until it is time to exit.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_COMMANDS_SUPERVISE_H
#define CORE_COMMANDS_SUPERVISE_H

#include "commands/progress.h"
#include "fleet/roster.h"

/* Call it with the signals held. */
struct run_outcome supervise(struct roster *roster, bool until_end, bool listening);

#endif
