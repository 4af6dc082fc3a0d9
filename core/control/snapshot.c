/* Describing the process and each of its pipelines.
 * SPDX-License-Identifier: Apache-2.0 */
#include "control/snapshot.h"

#include "control/remedy.h"
#include "fleet/census.h"
#include "report/report.h"

#include <millrace/buffer.h>
#include <millrace/clock.h>
#include <millrace/memory.h>

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static json_t *
describe_reason(const struct entry *entry)
{
    const struct pipeline_status *const status = &entry->status;

    if (status->silent_ms > STUCK_AFTER_MS)
        return json_sprintf("a worker has been stuck for %" PRId64 " s", status->silent_ms / 1000);
    if (status->reason[0] != '\0')
        return report_text(status->reason);
    return report_text(status->state == PIPELINE_STARTING ? "waiting for its partitions" : NULL);
}

static json_t *
describe_workers(const struct pipeline_status *status)
{
    json_t *const workers = json_object();

    for (enum worker_state state = 0; state < WORKER_STATES; state++) {
        if (json_object_set_new(workers, worker_state_name(state),
                                json_integer(status->workers[state])) != 0) {
            json_decref(workers);
            return NULL;
        }
    }
    return workers;
}

static const char *
state_of(const struct entry *entry)
{
    if (entry->status.silent_ms > STUCK_AFTER_MS)
        return "stuck";
    return entry->restarting ? "restarting" : pipeline_state_name(entry->status.state);
}

static json_t *
describe_pipeline(const struct roster_facts *facts, const struct entry *entry)
{
    const struct definition *const definition = entry->definition;
    const struct pipeline_status *const status = &entry->status;
    const int64_t troubled_ms = millrace_steady_ms() - status->since_ms;
    char *const path =
        definition->posted == NULL ? realpath(definition->pipeline->path, NULL) : NULL;
    struct millrace_buffer advice = {0};
    json_t *row = NULL;

    if (remedy_append(&advice, facts, entry))
        row = json_pack("{so so ss so so so ss so sI so sI sI sI sI sI sI}", "pipeline",
                        report_text(definition->name), "file", report_text(path), "state",
                        state_of(entry), "reason", describe_reason(entry), "reason_seconds",
                        status->reason[0] != '\0' ? json_integer(troubled_ms / 1000) : json_null(),
                        "advice", report_text(advice.data), "delivery",
                        status->exactly_once ? "exactly-once" : "at-least-once", "workers",
                        describe_workers(status), "partitions", (json_int_t)status->partitions,
                        "lag", status->lag != LAG_UNKNOWN ? json_integer(status->lag) : json_null(),
                        "records_per_second", (json_int_t)entry->records_per_second,
                        "messages_read", (json_int_t)status->messages_read, "records_stored",
                        (json_int_t)status->records_stored, "messages_skipped",
                        (json_int_t)status->messages_skipped, "messages_dead_lettered",
                        (json_int_t)status->messages_dead_lettered, "memory_share_bytes",
                        (json_int_t)entry->share);
    millrace_buffer_release(&advice);
    free(path);
    return row;
}

static json_t *
describe_process(const struct roster_facts *facts, const struct census *census, int64_t started_ms)
{
    return json_pack(
        "{sI ss sI sb sI sI so so}", "pid", (json_int_t)getpid(), "version", PACKAGE_VERSION,
        "seconds", (json_int_t)((millrace_steady_ms() - started_ms) / 1000), "stopping",
        census->closing, "memory_bytes", (json_int_t)millrace_memory_in_use(), "memory_limit_bytes",
        (json_int_t)census->memory, "url", report_text(facts->url), "reload_problem",
        report_text(facts->refusal[0] != '\0' ? facts->refusal : NULL));
}

json_t *
snapshot_take(struct roster *roster, int64_t started_ms)
{
    json_t *const rows = json_array();
    json_t *snapshot = NULL;
    struct roster_facts facts;
    struct census census;
    bool built = census_take(roster_fleet(roster), NULL, &census);

    roster_facts(roster, &facts);
    for (size_t i = 0; built && i < census.count; i++)
        built = json_array_append_new(rows, describe_pipeline(&facts, &census.entries[i])) == 0;
    if (built)
        snapshot = json_pack("{so sO}", "process", describe_process(&facts, &census, started_ms),
                             "pipelines", rows);
    json_decref(rows);
    edition_release(facts.edition);
    census_release(&census);
    return snapshot;
}
