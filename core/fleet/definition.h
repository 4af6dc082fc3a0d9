/* What a pipeline is to be. A definition never changes, and lasts while anyone holds it, so a
 * request can go on reading one that a reload has replaced. Safe on any thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_FLEET_DEFINITION_H
#define CORE_FLEET_DEFINITION_H

#include "config/config.h"

#include <jansson.h>
#include <stdatomic.h>

/* The result of one loading, which the definitions of its pipelines share. */
struct edition {
    atomic_size_t holders;
    struct config config;
};

struct definition {
    atomic_size_t holders;
    struct edition *edition;
    const struct pipeline_config *pipeline; /* NULL if a stored connector is no longer valid */
    char *problem;                          /* and then why */
    json_t *posted;       /* the settings that the REST API was given; NULL if a file defines it */
    uint64_t fingerprint; /* differs if anything that it runs by does */
    char name[];
};

/* Takes the configuration over, also when memory has run out and the result is NULL. */
struct edition *edition_new(struct config *config);

struct edition *edition_hold(struct edition *edition);

/* Accepts NULL. */
void edition_release(struct edition *edition);

/* NULL if it has no pipeline of that name. */
const struct pipeline_config *edition_find(const struct edition *edition, const char *name);

/* Each holds the edition, copies `posted`, and returns NULL if memory has run out. */
struct definition *definition_new(struct edition *edition, size_t index, json_t *posted);
struct definition *definition_new_invalid(const char *name, const char *problem, json_t *posted);

struct definition *definition_hold(struct definition *definition);

/* Accepts NULL. */
void definition_release(struct definition *definition);

size_t definition_workers(const struct definition *definition);

#endif
