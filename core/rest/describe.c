/* Connect has no state for a task that waits for a repair, so that one is RUNNING, with a trace.
 * SPDX-License-Identifier: Apache-2.0 */
#include "rest/describe.h"

#include "report/report.h"
#include "rest/call.h"
#include "rest/settings.h"

size_t
count_tasks(const struct entry *entry)
{
    return entry->status.state == PIPELINE_STOPPED ? 0 : definition_workers(entry->definition);
}

static json_t *
describe_task_id(const struct entry *entry, size_t task)
{
    return json_pack("{so sI}", "connector", report_text(entry->definition->name), "task",
                     (json_int_t)task);
}

json_t *
describe_info(const struct entry *entry)
{
    json_t *tasks = json_array();

    for (size_t i = 0; i < count_tasks(entry); i++)
        tasks = with_item(tasks, describe_task_id(entry, i));
    return json_pack("{so so so ss}", "name", report_text(entry->definition->name), "config",
                     settings_show(entry->definition), "tasks", tasks, "type", "sink");
}

json_t *
describe_tasks(const struct entry *entry)
{
    json_t *const settings = settings_show(entry->definition);
    json_t *tasks = json_array();

    for (size_t i = 0; i < count_tasks(entry); i++)
        tasks = with_item(
            tasks, json_pack("{so sO}", "id", describe_task_id(entry, i), "config", settings));
    json_decref(settings);
    return tasks;
}

static const char *
connector_state(const struct entry *entry)
{
    const enum pipeline_state state = entry->status.state;

    if (entry->restarting)
        return "RESTARTING";
    if (state == PIPELINE_FAILED)
        return "FAILED";
    if (state == PIPELINE_STOPPED || state == PIPELINE_FINISHED)
        return "STOPPED";
    if (entry->task_count == 0)
        return "UNASSIGNED";
    return entry->target == TARGET_PAUSED && entry->status.at_rest ? "PAUSED" : "RUNNING";
}

static json_t *
describe_state(const struct rest *rest, const char *state, const char *trace)
{
    json_t *const described =
        json_pack("{ss so}", "state", state, "worker_id", report_text(rest->endpoint.authority));

    return trace[0] != '\0' ? with_member(described, "trace", report_text(trace)) : described;
}

/* Workers start, fail and end together. */
json_t *
describe_task_status(const struct rest *rest, const struct entry *entry, size_t task)
{
    const char *state = "UNASSIGNED";
    const char *trace = "";

    if (entry->restarting) {
        state = "RESTARTING";
    } else if (entry->status.state == PIPELINE_FAILED) {
        state = "FAILED";
        trace = entry->status.reason;
    } else if (task < entry->task_count && entry->tasks[task].state != WORKER_DESTROYED) {
        state = entry->tasks[task].at_rest ? "PAUSED" : "RUNNING";
        trace = entry->tasks[task].reason;
    }
    return with_member(describe_state(rest, state, trace), "id", json_integer((json_int_t)task));
}

json_t *
describe_status(const struct rest *rest, const struct entry *entry)
{
    const bool failed = entry->status.state == PIPELINE_FAILED && !entry->restarting;
    json_t *tasks = json_array();

    for (size_t i = 0; i < count_tasks(entry); i++)
        tasks = with_item(tasks, describe_task_status(rest, entry, i));
    return json_pack(
        "{so so so ss}", "name", report_text(entry->definition->name), "connector",
        describe_state(rest, connector_state(entry), failed ? entry->status.reason : ""), "tasks",
        tasks, "type", "sink");
}
