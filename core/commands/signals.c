/* Signal handlers. The forced exit is in the handler, so it works whatever the process waits for.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/signals.h"

#include "commands/command.h"

#include <millrace/clock.h>

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* timeout(1) and the like signal a child and then its whole group. That is one request. */
#define ECHO_MS 50

static const int handled[] = {SIGTERM, SIGINT, SIGHUP};

static atomic_bool stop_asked;
static atomic_llong stop_asked_ms;
static atomic_bool hangup;

static void
handle(int number)
{
    if (number == SIGHUP)
        atomic_store(&hangup, true);
    else if (!atomic_exchange(&stop_asked, true))
        atomic_store(&stop_asked_ms, millrace_steady_ms());
    else if (millrace_steady_ms() - atomic_load(&stop_asked_ms) > ECHO_MS)
        _exit(EXIT_FAULT);
}

static sigset_t
handled_set(void)
{
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < MILLRACE_COUNT(handled); i++)
        sigaddset(&set, handled[i]);
    return set;
}

void
signals_hold(void)
{
    const struct sigaction action = {
        .sa_handler = handle, .sa_mask = handled_set(), .sa_flags = SA_RESTART};

    pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL);
    for (size_t i = 0; i < MILLRACE_COUNT(handled); i++)
        sigaction(handled[i], &action, NULL);
}

void
signals_accept(void)
{
    const sigset_t set = handled_set();

    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

bool
signals_ask_to_stop(void)
{
    return atomic_load(&stop_asked);
}

bool
signals_take_hangup(void)
{
    return atomic_exchange(&hangup, false);
}

void
signals_wait(int descriptor, int milliseconds)
{
    (void)poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, milliseconds);
}
