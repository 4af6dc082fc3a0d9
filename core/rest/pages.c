/* /healthz, /readyz and /metrics.
 * SPDX-License-Identifier: Apache-2.0 */
#include "rest/pages.h"

#include "fleet/census.h"
#include "fleet/gauges.h"

#include <stdio.h>

static bool
asks_for(const struct request *request, const char *page)
{
    return request->path.count == 1 && strcmp(request->path.items[0], page) == 0;
}

bool
is_page(const struct request *request)
{
    return asks_for(request, "healthz") || asks_for(request, "readyz") ||
           asks_for(request, "metrics");
}

/* A pipeline that an operator has paused or stopped is as it should be. */
static bool
list_obstacle(const struct entry *entry, struct millrace_buffer *text)
{
    const struct pipeline_status *const status = &entry->status;

    if (status->silent_ms > STUCK_AFTER_MS)
        return millrace_buffer_printf(text, "%s: stuck: a worker has stopped stirring\n",
                                      entry->definition->name);
    if (status->state != PIPELINE_STARTING && status->state != PIPELINE_BLOCKED &&
        status->state != PIPELINE_FAILED)
        return true;
    return millrace_buffer_printf(
        text, "%s: %s: %s\n", entry->definition->name, pipeline_state_name(status->state),
        status->reason[0] != '\0' ? status->reason : "waiting for its partitions");
}

static bool
tell_readiness(struct fleet *fleet, struct reply *reply)
{
    struct millrace_buffer *const body = &reply->body;
    struct census census;
    bool listed = census_take(fleet, NULL, &census) &&
                  (!census.closing || millrace_buffer_append_string(body, "stopping\n"));

    for (size_t i = 0; listed && i < census.count; i++)
        listed = list_obstacle(&census.entries[i], body);
    census_release(&census);
    if (body->length == 0)
        return listed && millrace_buffer_append_string(body, "ready\n");
    reply->status = HTTP_UNAVAILABLE;
    return listed;
}

bool
page_answer(struct fleet *fleet, const struct request *request, struct reply *reply)
{
    reply->status = HTTP_OK;
    reply->type = "text/plain; charset=utf-8";
    if (strcmp(request->method, "GET") != 0) {
        reply->status = HTTP_METHOD_NOT_ALLOWED;
        (void)snprintf(reply->allow, sizeof reply->allow, "GET, HEAD");
        return millrace_buffer_append_string(&reply->body, "this page can only be read; use GET\n");
    }
    if (asks_for(request, "healthz"))
        return millrace_buffer_append_string(&reply->body, "alive\n");
    if (asks_for(request, "readyz"))
        return tell_readiness(fleet, reply);
    reply->type = "text/plain; version=0.0.4; charset=utf-8";
    return gauges_render(fleet, &reply->body);
}
