/* Metrics that are read off the fleet and the kernel. They go into a registry that lasts for one
 * scrape, so that none can outlive its pipeline.
 * SPDX-License-Identifier: Apache-2.0 */
#include "fleet/gauges.h"

#include "fleet/census.h"

#include <millrace/memory.h>
#include <millrace/metric.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const struct millrace_metric_family build_family = {
    "millrace_build_info", "Always 1; the label gives the release.", MILLRACE_GAUGE, {"version"}};
static const struct millrace_metric_family memory_family = {
    "millrace_memory_bytes", "Memory held in batches, buffers and caches.", MILLRACE_GAUGE, {NULL}};
static const struct millrace_metric_family ceiling_family = {
    "millrace_memory_limit_bytes", "The memory setting.", MILLRACE_GAUGE, {NULL}};
static const struct millrace_metric_family resident_family = {
    "process_resident_memory_bytes", "Resident memory size in bytes.", MILLRACE_GAUGE, {NULL}};
static const struct millrace_metric_family cpu_family = {
    "process_cpu_seconds_total",
    "Total user and system CPU time spent in seconds.",
    MILLRACE_COUNTER_OF_MILLIONTHS,
    {NULL}};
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

/* Zero if the kernel does not say. */
static int64_t
resident_bytes(void)
{
    FILE *const file = fopen("/proc/self/statm", "re");
    char line[128];

    if (file == NULL)
        return 0;

    const char *const second = fgets(line, sizeof line, file) != NULL ? strchr(line, ' ') : NULL;
    (void)fclose(file);
    return second != NULL ? strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

static void
set_process(struct millrace_registry *registry, int64_t ceiling)
{
    const int64_t resident = resident_bytes();
    struct timespec cpu;

    set_gauge(registry, NULL, &build_family, PACKAGE_VERSION, 1);
    set_gauge(registry, NULL, &memory_family, NULL, (int64_t)millrace_memory_in_use());
    set_gauge(registry, NULL, &ceiling_family, NULL, ceiling);
    if (resident > 0)
        set_gauge(registry, NULL, &resident_family, NULL, resident);
    if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu) == 0)
        set_gauge(registry, NULL, &cpu_family, NULL,
                  (int64_t)cpu.tv_sec * 1000000 + cpu.tv_nsec / 1000);
}

bool
gauges_render(struct fleet *fleet, struct millrace_buffer *text)
{
    struct millrace_registry *const gauges = millrace_registry_new();
    struct census census;
    bool rendered = census_take(fleet, NULL, &census) && gauges != NULL;

    set_process(gauges, census.memory);
    for (size_t i = 0; i < census.count; i++)
        set_states(gauges, census.entries[i].definition->name, &census.entries[i].status);
    rendered = rendered && millrace_registry_render(gauges, text) &&
               millrace_registry_render(census.registry, text);
    census_release(&census);
    millrace_registry_free(gauges);
    return rendered;
}
