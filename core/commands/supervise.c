/* One loop, which never waits for a pipeline or a request, so that it can feed the watchdog.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/supervise.h"

#include "commands/signals.h"
#include "control/notify.h"
#include "log/log.h"

#include <millrace/clock.h>

/* The states are looked at often while someone is waiting for them, and seldom otherwise. */
#define EAGER_TICK_MS 5
#define CHANGING_TICK_MS 20
#define IDLE_TICK_MS 200
#define REDRAW_MS 100

struct supervisor {
    struct roster *roster;
    struct fleet *fleet;
    struct notifier notifier;
    bool until_end;
    bool listening;
    bool stopping;
    bool reload_due;
    bool ready; /* the service manager has been told so */
    int64_t started_ms;
    int64_t drawn_ms;
};

/* A listener keeps the process up, to tell of a failure and to take new connectors, unless all
 * that there was to do has been done. */
static bool
is_over(const struct supervisor *supervisor, const struct fleet_summary *summary)
{
    if (summary->active > 0)
        return false;
    return supervisor->stopping || supervisor->until_end || !supervisor->listening ||
           (summary->total > 0 && summary->states[PIPELINE_FINISHED] == summary->total);
}

/* A request may have the turn for some time, and then the reload waits for a later tick. */
static void
reload(struct supervisor *supervisor)
{
    if (supervisor->until_end || supervisor->stopping) {
        log_write(MILLRACE_WARNING, NULL, "SIGHUP is ignored, as the process is on its way out");
        supervisor->reload_due = false;
        return;
    }
    if (!roster_try_turn(supervisor->roster))
        return;
    supervisor->reload_due = false;
    supervisor->ready = false;
    notify_reloading(&supervisor->notifier);
    log_write(MILLRACE_INFO, NULL, "SIGHUP: reading the configuration again");
    roster_reload(supervisor->roster);
    roster_end_turn(supervisor->roster);
}

static void
heed_signals(struct supervisor *supervisor)
{
    if (!supervisor->stopping && signals_ask_to_stop()) {
        supervisor->stopping = true;
        notify_stopping(&supervisor->notifier);
        log_write(MILLRACE_INFO, NULL,
                  "stopping once what is held is stored; a second signal exits at once");
        fleet_close(supervisor->fleet);
    }
    supervisor->reload_due = signals_take_hangup() || supervisor->reload_due;
    if (supervisor->reload_due)
        reload(supervisor);
}

static void
draw(struct supervisor *supervisor)
{
    const int64_t now_ms = millrace_steady_ms();
    struct census census;

    if (now_ms - supervisor->drawn_ms < REDRAW_MS)
        return;
    supervisor->drawn_ms = now_ms;
    if (census_take(supervisor->fleet, NULL, &census))
        progress_draw(&census, now_ms - supervisor->started_ms);
    census_release(&census);
}

static void
report(struct supervisor *supervisor, const struct fleet_summary *summary)
{
    if (!supervisor->ready && !supervisor->stopping) {
        supervisor->ready = true;
        notify_ready(&supervisor->notifier);
    }
    notify_progress(&supervisor->notifier, summary);
    log_sum_up(false);
    if (supervisor->until_end && log_is_interactive())
        draw(supervisor);
}

static int
tick_ms(const struct supervisor *supervisor, const struct fleet_summary *summary)
{
    if (supervisor->until_end || supervisor->stopping)
        return EAGER_TICK_MS;
    return summary->changing || supervisor->reload_due ? CHANGING_TICK_MS : IDLE_TICK_MS;
}

struct run_outcome
supervise(struct roster *roster, bool until_end, bool listening)
{
    struct supervisor supervisor = {.roster = roster,
                                    .fleet = roster_fleet(roster),
                                    .until_end = until_end,
                                    .listening = listening,
                                    .started_ms = millrace_steady_ms()};
    struct fleet_summary summary = fleet_tend(supervisor.fleet);

    notifier_open(&supervisor.notifier);
    supervisor.drawn_ms = supervisor.started_ms;
    signals_accept();
    while (!is_over(&supervisor, &summary)) {
        report(&supervisor, &summary);
        signals_wait(fleet_bell(supervisor.fleet), tick_ms(&supervisor, &summary));
        heed_signals(&supervisor);

        signals_hold();
        summary = fleet_tend(supervisor.fleet);
        signals_accept();
    }
    if (!supervisor.stopping)
        notify_stopping(&supervisor.notifier);
    fleet_close(supervisor.fleet);
    notifier_close(&supervisor.notifier);
    log_show_progress("");
    return (struct run_outcome){.elapsed_ms = millrace_steady_ms() - supervisor.started_ms,
                                .interrupted = supervisor.stopping,
                                .failed = summary.states[PIPELINE_FAILED] > 0};
}
