/* The table of routes, and all that their handlers have in common.
 * SPDX-License-Identifier: Apache-2.0 */
#include "rest/routes.h"

#include "config/natural.h"
#include "rest/connectors.h"
#include "rest/describe.h"
#include "rest/offsets.h"
#include "rest/worker.h"

#include <stdio.h>

/* Longer than a worker may take to stop. */
#define AWAIT_MS 30000

enum subject {
    OF_WORKER,
    OF_ANY_NAME, /* a connector that need not exist yet */
    OF_CONNECTOR,
    OF_TASK
};

struct route {
    const char *method;
    const char *pattern; /* a * stands for one segment */
    handler *handle;
    enum subject subject;
    bool takes_body;
};

static const struct route routes[] = {
    {"GET", "", worker_show, OF_WORKER, false},
    {"GET", "admin/loggers", loggers_list, OF_WORKER, false},
    {"GET", "admin/loggers/root", logger_show, OF_WORKER, false},
    {"PUT", "admin/loggers/root", logger_set, OF_WORKER, true},
    {"GET", "connector-plugins", plugins_list, OF_WORKER, false},
    {"GET", "connector-plugins/*/config", plugin_show_keys, OF_WORKER, false},
    {"PUT", "connector-plugins/*/config/validate", plugin_validate, OF_WORKER, true},
    {"GET", "connectors", connectors_list, OF_WORKER, false},
    {"POST", "connectors", connector_create, OF_WORKER, true},
    {"GET", "connectors/*", connector_show, OF_CONNECTOR, false},
    {"DELETE", "connectors/*", connector_delete, OF_CONNECTOR, false},
    {"GET", "connectors/*/config", connector_show_config, OF_CONNECTOR, false},
    {"PUT", "connectors/*/config", connector_put_config, OF_ANY_NAME, true},
    {"PATCH", "connectors/*/config", connector_patch_config, OF_CONNECTOR, true},
    {"GET", "connectors/*/status", connector_show_status, OF_CONNECTOR, false},
    {"PUT", "connectors/*/pause", connector_pause, OF_CONNECTOR, false},
    {"PUT", "connectors/*/resume", connector_resume, OF_CONNECTOR, false},
    {"PUT", "connectors/*/stop", connector_stop, OF_CONNECTOR, false},
    {"POST", "connectors/*/restart", connector_restart, OF_CONNECTOR, false},
    {"GET", "connectors/*/tasks", tasks_list, OF_CONNECTOR, false},
    {"GET", "connectors/*/tasks/*/status", task_show_status, OF_TASK, false},
    {"POST", "connectors/*/tasks/*/restart", task_restart, OF_TASK, false},
    {"GET", "connectors/*/topics", topics_list, OF_CONNECTOR, false},
    {"PUT", "connectors/*/topics/reset", topics_reset, OF_CONNECTOR, false},
    {"GET", "connectors/*/offsets", offsets_show, OF_CONNECTOR, false},
    {"PATCH", "connectors/*/offsets", offsets_alter, OF_CONNECTOR, true},
    {"DELETE", "connectors/*/offsets", offsets_reset, OF_CONNECTOR, false},
};

static bool
matches(const char *pattern, struct millrace_list path)
{
    for (size_t i = 0; i < path.count; i++) {
        const struct millrace_text part = {pattern, strcspn(pattern, "/")};

        if (*pattern != '*' && !millrace_text_equal(part, millrace_text_of(path.items[i])))
            return false;
        pattern += part.length + (pattern[part.length] == '/' ? 1 : 0);
    }
    return *pattern == '\0';
}

static bool
find_task(struct call *call)
{
    int64_t task = 0;

    if (!parse_natural(millrace_text_of(call->request->path.items[3]), INT32_MAX, &task))
        return false;
    call->task = (size_t)task;
    return call->task < count_tasks(call->entry);
}

static bool
call_handler(const struct route *route, struct call *call, const struct census *census)
{
    if (census->closing && strcmp(route->method, "GET") != 0)
        return reply_error(call->reply, HTTP_UNAVAILABLE,
                           "the process is stopping; try again once it has been started");
    call->entry = census->count > 0 ? census->entries : NULL;
    if (call->entry == NULL && route->subject >= OF_CONNECTOR)
        return reply_error(call->reply, HTTP_NOT_FOUND, "Connector %s not found", call->name);
    if (route->subject == OF_TASK && !find_task(call))
        return reply_error(call->reply, HTTP_NOT_FOUND, "Connector %s has no task %s", call->name,
                           call->request->path.items[3]);
    return route->handle(call);
}

/* A change looks and acts within one turn, and waits for the outcome after it. */
static bool
follow(const struct route *route, struct call *call)
{
    struct roster *const roster = call->rest->roster;
    const bool changes = strcmp(route->method, "GET") != 0;
    struct census census;

    if (changes)
        roster_take_turn(roster);
    /* No pipeline has an empty name. */
    const bool answered =
        census_take(roster_fleet(roster), route->subject != OF_WORKER ? call->name : "", &census) &&
        call_handler(route, call, &census);
    if (changes)
        roster_end_turn(roster);
    census_release(&census);

    if (call->awaited != NULL)
        fleet_await(roster_fleet(roster), call->awaited->name, AWAIT_MS);
    definition_release(call->awaited);
    return answered;
}

static bool
take(const struct route *route, struct call *call)
{
    const struct millrace_text text = call->request->body;
    json_error_t fault = {0};

    if (call->rest->read_only && strcmp(route->method, "GET") != 0)
        return reply_error(call->reply, HTTP_CONFLICT,
                           "a run with --until-end cannot be changed; stop it with SIGTERM");
    if (!route->takes_body)
        return follow(route, call);

    /* The parser's own message may quote a password. */
    call->body = json_loadb(text.length > 0 ? text.data : "", text.length, JSON_DECODE_ANY, &fault);
    if (call->body == NULL)
        return reply_error(call->reply, HTTP_BAD_REQUEST,
                           "the body is not JSON at line %d, column %d; send one object",
                           fault.line, fault.column);

    const bool answered =
        json_is_object(call->body)
            ? follow(route, call)
            : reply_error(call->reply, HTTP_BAD_REQUEST, "the body must be a JSON object");
    json_decref(call->body);
    return answered;
}

bool
routes_answer(const struct rest *rest, const struct request *request, struct reply *reply)
{
    struct call call = {.rest = rest,
                        .request = request,
                        .reply = reply,
                        .name = request->path.count > 1 ? request->path.items[1] : NULL};

    for (const struct route *route = routes; route < routes + MILLRACE_COUNT(routes); route++) {
        const size_t used = strlen(reply->allow);

        if (!matches(route->pattern, request->path))
            continue;
        if (strcmp(route->method, request->method) == 0)
            return take(route, &call);
        (void)snprintf(reply->allow + used, sizeof reply->allow - used, "%s%s",
                       used > 0 ? ", " : "", route->method);
    }
    if (reply->allow[0] != '\0')
        return reply_error(reply, HTTP_METHOD_NOT_ALLOWED, "this path takes only %s", reply->allow);
    return reply_error(reply, HTTP_NOT_FOUND,
                       "no such path; try /connectors, /healthz, /readyz or /metrics");
}
