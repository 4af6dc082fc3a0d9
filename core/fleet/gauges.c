/* Setting gauges from a census.
 * SPDX-License-Identifier: Apache-2.0 */
#include "fleet/gauges.h"

#include "fleet/census.h"

#include <millrace/memory.h>

static const struct millrace_metric_family build_family = {
    "millrace_build_info", "Always 1; the label gives the release.", MILLRACE_GAUGE, {"version"}};
static const struct millrace_metric_family memory_family = {
    "millrace_memory_bytes", "Memory held in batches, buffers and caches.", MILLRACE_GAUGE, {NULL}};
static const struct millrace_metric_family ceiling_family = {
    "millrace_memory_limit_bytes", "The memory setting.", MILLRACE_GAUGE, {NULL}};
static const struct millrace_metric_family state_family = {
    "millrace_pipeline_state",
    "1 for the state that the pipeline is in, and 0 for the others.",
    MILLRACE_GAUGE,
    {"state"}};
static const struct millrace_metric_family workers_family = {
    "millrace_workers", "Workers in each state.", MILLRACE_GAUGE, {"state"}};

static void
set_gauge(struct millrace_registry *registry, const char *pipeline,
          const struct millrace_metric_family *family, const char *label, int64_t value)
{
    const struct millrace_host host = {.pipeline = pipeline, .registry = registry};

    millrace_metric_set(millrace_metric(&host, family, label != NULL ? &label : NULL), value);
}

static void
set_states(struct millrace_registry *registry, const char *pipeline,
           const struct pipeline_status *status)
{
    for (enum pipeline_state state = 0; state < PIPELINE_STATES; state++)
        set_gauge(registry, pipeline, &state_family, pipeline_state_name(state),
                  status->state == state);
    for (enum worker_state state = 0; state < WORKER_STATES; state++)
        set_gauge(registry, pipeline, &workers_family, worker_state_name(state),
                  status->workers[state]);
}

bool
gauges_render(struct fleet *fleet, struct millrace_buffer *text)
{
    struct census census;
    const bool taken = census_take(fleet, NULL, &census);
    struct millrace_registry *const registry = census.registry;

    set_gauge(registry, NULL, &build_family, PACKAGE_VERSION, 1);
    set_gauge(registry, NULL, &memory_family, NULL, (int64_t)millrace_memory_in_use());
    set_gauge(registry, NULL, &ceiling_family, NULL, census.memory);
    for (size_t i = 0; i < census.count; i++)
        set_states(registry, census.entries[i].definition->name, &census.entries[i].status);
    census_release(&census);
    return taken && millrace_registry_render(registry, text);
}

void
gauges_forget(struct millrace_registry *registry, const char *pipeline)
{
    set_states(registry, pipeline, &(struct pipeline_status){.state = PIPELINE_STATES});
}
