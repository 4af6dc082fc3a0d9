/* The protocol is one datagram of assignments, and stable, so it needs no libsystemd.
 * SPDX-License-Identifier: Apache-2.0 */
#include "control/notify.h"

#include "control/socket.h"
#include "log/log.h"

#include <millrace/clock.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define FEEDS_PER_PERIOD 4

static int64_t
number_in(const char *variable)
{
    const char *const text = getenv(variable);

    return text != NULL ? strtoll(text, NULL, 10) : 0;
}

/* The socket, or -1 with errno set. */
static int
connect_to_manager(const char *path)
{
    struct sockaddr_un address;

    if (!socket_address(path, &address))
        return -1;
    if (path[0] == '@')
        address.sun_path[0] = '\0';

    const socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path));
    return socket_connect(SOCK_DGRAM, &address, length);
}

void
notifier_open(struct notifier *notifier)
{
    const char *const path = getenv("NOTIFY_SOCKET");
    const int64_t watched = number_in("WATCHDOG_PID");

    *notifier = (struct notifier){.socket = -1};
    if (path == NULL || path[0] == '\0')
        return;
    notifier->socket = connect_to_manager(path);
    if (notifier->socket < 0)
        log_write(MILLRACE_WARNING, NULL,
                  "cannot reach the service manager at %s: %s; correct or unset NOTIFY_SOCKET",
                  path, strerror(errno));
    else if (watched == 0 || watched == getpid())
        notifier->watchdog_ms = number_in("WATCHDOG_USEC") / 1000;
}

static void
tell(const struct notifier *notifier, const char *text)
{
    if (notifier->socket >= 0 && send(notifier->socket, text, strlen(text), MSG_NOSIGNAL) < 0)
        log_write(MILLRACE_WARNING, NULL, "cannot notify the service manager: %s", strerror(errno));
}

void
notify_ready(const struct notifier *notifier)
{
    tell(notifier, "READY=1");
}

void
notify_reloading(const struct notifier *notifier)
{
    struct timespec now = {0};
    char text[64];

    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    (void)snprintf(text, sizeof text, "RELOADING=1\nMONOTONIC_USEC=%" PRId64,
                   (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000);
    tell(notifier, text);
}

void
notify_stopping(const struct notifier *notifier)
{
    tell(notifier, "STOPPING=1");
}

static void
update_status(struct notifier *notifier, const struct fleet_summary *summary)
{
    char text[sizeof notifier->status] = "STATUS=no pipelines";
    size_t used = strlen("STATUS=");
    const char *separator = "";

    for (enum pipeline_state state = 0; state < PIPELINE_STATES && used < sizeof text; state++) {
        if (summary->states[state] == 0)
            continue;
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%zu %s", separator,
                                 summary->states[state], pipeline_state_name(state));
        separator = ", ";
    }
    if (strcmp(text, notifier->status) != 0) {
        memcpy(notifier->status, text, sizeof text);
        tell(notifier, text);
    }
}

static void
feed_watchdog(struct notifier *notifier, int64_t silent_ms)
{
    const int64_t now_ms = millrace_steady_ms();
    const bool stuck = silent_ms > notifier->watchdog_ms;

    if (stuck && !notifier->starving)
        log_write(MILLRACE_ERROR, NULL,
                  "a worker has been stuck for %" PRId64 " s, so the watchdog is no longer fed",
                  silent_ms / 1000);
    notifier->starving = stuck;
    if (!stuck && now_ms - notifier->fed_ms >= notifier->watchdog_ms / FEEDS_PER_PERIOD) {
        notifier->fed_ms = now_ms;
        tell(notifier, "WATCHDOG=1");
    }
}

void
notify_progress(struct notifier *notifier, const struct fleet_summary *summary)
{
    if (notifier->socket < 0)
        return;
    update_status(notifier, summary);
    if (notifier->watchdog_ms > 0)
        feed_watchdog(notifier, summary->silent_ms);
}

void
notifier_close(struct notifier *notifier)
{
    if (notifier->socket >= 0)
        (void)close(notifier->socket);
    notifier->socket = -1;
}
