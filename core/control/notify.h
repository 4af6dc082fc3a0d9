/* Telling a service manager how the process stands, as sd_notify(3) describes. All of it does
 * nothing unless NOTIFY_SOCKET is set. For one thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONTROL_NOTIFY_H
#define CORE_CONTROL_NOTIFY_H

#include "fleet/fleet.h"

struct notifier {
    int socket;          /* -1 if nobody listens */
    int64_t watchdog_ms; /* zero if there is no watchdog */
    int64_t fed_ms;
    bool starving;
    char status[160];
};

void notifier_open(struct notifier *notifier);

/* Also ends a reload. */
void notify_ready(const struct notifier *notifier);
void notify_reloading(const struct notifier *notifier);
void notify_stopping(const struct notifier *notifier);

/* To be called several times a second. Keeps the status line true, and feeds the watchdog unless a
 * worker has been stuck for a whole period of it. */
void notify_progress(struct notifier *notifier, const struct fleet_summary *summary);

void notifier_close(struct notifier *notifier);

#endif
