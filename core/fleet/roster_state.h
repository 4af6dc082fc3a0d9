/* The inside of the roster, for this folder alone.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_FLEET_ROSTER_STATE_H
#define CORE_FLEET_ROSTER_STATE_H

#include "connect/connect.h"
#include "fleet/roster.h"
#include "fleet/store.h"

#include <pthread.h>

struct roster {
    struct roster_setup setup;
    struct fleet *fleet;
    struct edition *first; /* whose listener and state directory are the ones in use */

    pthread_mutex_t turn;
    struct connect_worker *worker;
    struct store store;

    pthread_mutex_t facts_lock; /* these change only under both locks */
    struct edition *edition;
    char refusal[sizeof(struct millrace_error)];
};

/* Logs each problem, and keeps the first in the error, whose message must begin empty. */
struct complaints complaints_into(struct millrace_error *error);

/* As roster_translate(), for a worker that may not be the roster's yet. */
struct definition *translate_posted(const struct connect_worker *worker, json_t *settings,
                                    struct complaints complaints);

/* INVALID if the connector would split a topic with one of the others, which may include it. */
enum millrace_status check_apart(const struct definition *posted, struct definition *const *others,
                                 size_t count, struct millrace_error *error);

/* Whether the process can run all of these at once, stopped ones included. */
enum millrace_status check_room(int64_t memory, struct definition *const *definitions, size_t count,
                                struct millrace_error *error);

#endif
