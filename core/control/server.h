/* The status socket. Whoever connects is sent one JSON document and is never listened to, so the
 * socket gives no power over the process.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONTROL_SERVER_H
#define CORE_CONTROL_SERVER_H

#include "fleet/roster.h"

struct control;

/* `path` is NULL for the usual place. Starts a thread, which inherits the caller's signal mask.
 * NULL, with the error filled, if it cannot. */
struct control *control_start(const char *path, struct roster *roster,
                              struct millrace_error *error);

/* Removes the socket. Accepts NULL. */
void control_free(struct control *control);

#endif
