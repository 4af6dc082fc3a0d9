/* Where the fleet's pipelines come from: the files, which a reload reads again, and the REST API,
 * whose connectors are kept in the state directory. A change is judged and stored before the fleet
 * hears of it, so one that is refused leaves everything as it was.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_FLEET_ROSTER_H
#define CORE_FLEET_ROSTER_H

#include "fleet/census.h"

/* All of it is borrowed. */
struct roster_setup {
    /* Reads the files again. On false there is nothing to release. */
    bool (*load)(const void *context, struct complaints complaints, struct config *config);
    const void *context;
    const char *url; /* of the listener, or NULL */
    struct run_options options;
};

struct roster;

/* Holds the edition, and puts its pipelines and the stored ones into a new fleet. INVALID if the
 * configuration is at fault. Free the result either way. */
enum millrace_status roster_open(struct roster_setup setup, struct edition *edition,
                                 struct roster **result, struct millrace_error *error);

/* Accepts NULL. */
void roster_free(struct roster *roster);

struct fleet *roster_fleet(const struct roster *roster);

struct roster_facts {
    struct edition *edition; /* the files' latest, which the caller must release */
    const char *worker;
    const char *url;
    char refusal[sizeof(struct millrace_error)]; /* of the latest reload, or empty */
};

/* [any thread] Never waits for a change. */
void roster_facts(struct roster *roster, struct roster_facts *facts);

/* Changes take turns. The functions below are for whoever has the turn. */
void roster_take_turn(struct roster *roster);
bool roster_try_turn(struct roster *roster);
void roster_end_turn(struct roster *roster);

/* [the thread that tends] Logs what comes of it. */
void roster_reload(struct roster *roster);

/* Makes a definition of posted settings, an object of strings with "name" among them. NULL after a
 * complaint. */
struct definition *roster_translate(const struct roster *roster, json_t *settings,
                                    struct complaints complaints);

/* Adds or replaces a posted connector. INVALID if the process has no room for it. */
enum millrace_status roster_post(struct roster *roster, struct definition *definition,
                                 enum target target, struct millrace_error *error);

/* Only a posted connector's target outlasts the process. */
enum millrace_status roster_aim(struct roster *roster, const struct definition *definition,
                                enum target target, struct millrace_error *error);

/* A posted connector's placeholders are resolved again, if they can be. */
void roster_restart(struct roster *roster, struct definition *definition);

/* For a posted connector. */
enum millrace_status roster_delete(struct roster *roster, const char *name,
                                   struct millrace_error *error);

#endif
