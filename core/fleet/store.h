/* The state directory, where connectors that came through the REST API outlast the process.
 * One thread at a time.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_FLEET_STORE_H
#define CORE_FLEET_STORE_H

#include "fleet/fleet.h"

#include <limits.h>

struct store {
    char path[PATH_MAX]; /* empty if there is nowhere to keep anything */
    int directory;       /* locked; -1 until it exists */
    json_t *connectors;  /* {NAME: {"state": TARGET, "config": {...}}}; NULL for none */
};

/* Reads what is kept. `configured` is NULL for the default, which depends on the port and is made
 * only once it is needed. Close it either way. */
enum millrace_status store_open(struct store *store, const char *configured, const char *port,
                                struct millrace_error *error);

/* Keeps a connector, or with NULL `settings` drops it. It is on disk before this returns, and after
 * a failure or a crash the former contents are whole. */
enum millrace_status store_write(struct store *store, const char *name, json_t *settings,
                                 enum target target, struct millrace_error *error);

void store_close(struct store *store);

#endif
