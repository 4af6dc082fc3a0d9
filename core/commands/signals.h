/* The signals that `run` answers. They are handled on the main thread alone.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_COMMANDS_SIGNALS_H
#define CORE_COMMANDS_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>

/* Installs the handlers and blocks the signals, so that threads started now never take one. */
void signals_hold(void);

/* Lets this thread take them. From now on, a second SIGTERM or SIGINT ends the process at once. */
void signals_accept(void);

bool signals_ask_to_stop(void);

/* Whether there has been a SIGHUP since the last call. */
bool signals_take_hangup(void);

/* Sleeps that long, or until a signal comes or the descriptor is readable. */
void signals_wait(int descriptor, int milliseconds);

#endif
