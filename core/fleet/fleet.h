/* All the pipelines of a process.
 *
 * Any thread may say what should run, and that returns at once. One thread calls fleet_tend() over
 * and over, and it alone starts and frees pipelines, until what runs is what should. So a slow stop
 * holds up no request, and a pipeline never runs beside the one that it replaces.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_FLEET_FLEET_H
#define CORE_FLEET_FLEET_H

#include "fleet/definition.h"
#include "pipeline/pipeline.h"

enum target {
    TARGET_RUNNING,
    TARGET_PAUSED,
    TARGET_STOPPED
};

/* As Kafka Connect spells them, in the order of the enumeration, and ending with NULL. */
extern const char *const target_names[];

/* False if `name` is none of them, in any letter case, or is NULL. */
bool target_parse(const char *name, enum target *target);

struct fleet;

/* Every pipeline gets `options`, with its own share of the memory. NULL if resources have run
 * out. */
struct fleet *fleet_new(struct run_options options);

/* Stops what still runs, and waits for it. Accepts NULL. */
void fleet_free(struct fleet *fleet);

void fleet_set_memory(struct fleet *fleet, int64_t memory);

/* Adds a pipeline with the target `initial`. If the name is known, that one keeps its target, and
 * restarts if it has changed or failed. False if memory has run out. */
bool fleet_put(struct fleet *fleet, struct definition *definition, enum target initial);

/* These do nothing for an unknown name. A pipeline stores what it holds before it goes. */
void fleet_aim(struct fleet *fleet, const char *name, enum target target);
void fleet_restart(struct fleet *fleet, struct definition *definition); /* as this one */
void fleet_remove(struct fleet *fleet, const char *name);
void fleet_forget_topics(struct fleet *fleet, const char *name);

/* Stops every pipeline for good. */
void fleet_close(struct fleet *fleet);

/* Waits until the pipeline is as it should be, but no longer than the time. Not for the thread that
 * tends. */
void fleet_await(struct fleet *fleet, const char *name, int timeout_ms);

struct fleet_summary {
    size_t total;
    size_t states[PIPELINE_STATES];
    size_t active;     /* have threads, or are about to */
    bool changing;     /* more tending is due soon */
    int64_t silent_ms; /* the longest that any worker has not stirred */
};

/* Never waits for a pipeline. Workers inherit the caller's signal mask. */
struct fleet_summary fleet_tend(struct fleet *fleet);

/* Becomes readable when there is something new to tend. */
int fleet_bell(const struct fleet *fleet);

#endif
