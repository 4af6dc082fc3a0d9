/* Showing, configuring and steering connectors.
 * SPDX-License-Identifier: Apache-2.0 */
#include "rest/connectors.h"

#include "report/report.h"
#include "rest/describe.h"
#include "rest/settings.h"

static json_t *
with_expansion(json_t *all, const struct call *call, const struct entry *entry)
{
    json_t *const name = report_text(entry->definition->name);
    json_t *parts = json_object();

    if (query_has(call->request, "expand", "status"))
        parts = with_member(parts, "status", describe_status(call->rest, entry));
    if (query_has(call->request, "expand", "info"))
        parts = with_member(parts, "info", describe_info(entry));
    all = with_member(all, json_string_value(name), parts);
    json_decref(name);
    return all;
}

bool
connectors_list(struct call *call)
{
    const bool expands = millrace_pairs_find(call->request->query, "expand") != NULL;
    struct census census;
    json_t *all = NULL;

    if (census_take(roster_fleet(call->rest->roster), NULL, &census))
        all = expands ? json_object() : json_array();
    for (size_t i = 0; i < census.count; i++) {
        const struct entry *const entry = &census.entries[i];

        all = expands ? with_expansion(all, call, entry)
                      : with_item(all, report_text(entry->definition->name));
    }
    census_release(&census);
    return reply_json(call->reply, HTTP_OK, all);
}

bool
connector_show(struct call *call)
{
    return reply_json(call->reply, HTTP_OK, describe_info(call->entry));
}

bool
connector_show_config(struct call *call)
{
    return reply_json(call->reply, HTTP_OK, settings_show(call->entry->definition));
}

bool
connector_show_status(struct call *call)
{
    return reply_json(call->reply, HTTP_OK, describe_status(call->rest, call->entry));
}

bool
tasks_list(struct call *call)
{
    return reply_json(call->reply, HTTP_OK, describe_tasks(call->entry));
}

bool
task_show_status(struct call *call)
{
    return reply_json(call->reply, HTTP_OK,
                      describe_task_status(call->rest, call->entry, call->task));
}

struct problems {
    struct millrace_buffer text;
    size_t count;
    bool incomplete;
};

static void
note_problem(void *context, const char *key, const char *problem)
{
    struct problems *const problems = context;
    const bool needs_key = key != NULL && strstr(problem, key) == NULL;

    if (!millrace_buffer_printf(&problems->text, " (%zu) %s%s%s", ++problems->count,
                                needs_key ? key : "", needs_key ? ": " : "", problem))
        problems->incomplete = true;
}

static bool
install(struct call *call, struct definition *definition, enum target target)
{
    const struct entry to_be = {.definition = definition,
                                .status.state = target == TARGET_STOPPED ? PIPELINE_STOPPED
                                                                         : PIPELINE_STARTING};
    struct millrace_error error;
    const enum millrace_status status = roster_post(call->rest->roster, definition, target, &error);

    if (status != MILLRACE_OK)
        return reply_failure(call->reply, status, &error);
    call->awaited = definition_hold(definition);
    return reply_json(call->reply, call->entry != NULL ? HTTP_OK : HTTP_CREATED,
                      describe_info(&to_be));
}

static bool
translate(struct call *call, json_t *settings, enum target target)
{
    struct problems problems = {0};
    struct definition *const definition =
        roster_translate(call->rest->roster, settings,
                         (struct complaints){.receive_by_key = note_problem, .context = &problems});
    const bool answered =
        definition != NULL
            ? install(call, definition, target)
            : !problems.incomplete &&
                  reply_error(call->reply, HTTP_BAD_REQUEST,
                              "Connector configuration is invalid and contains the following %zu "
                              "error(s):%s",
                              problems.count, problems.text.data);

    definition_release(definition);
    millrace_buffer_release(&problems.text);
    return answered;
}

/* Takes `settings`, and merges `sent` into them. */
static bool
configure(struct call *call, json_t *settings, json_t *sent, enum target target)
{
    const json_t *const present = call->entry != NULL ? call->entry->definition->posted : NULL;
    struct millrace_error error;
    enum millrace_status status = settings_merge(settings, sent, present, &error);

    if (status == MILLRACE_OK)
        status = settings_name(settings, call->name, &error);

    const bool answered = status == MILLRACE_OK ? translate(call, settings, target)
                                                : reply_failure(call->reply, status, &error);
    json_decref(settings);
    return answered;
}

bool
connector_create(struct call *call)
{
    json_t *const sent = json_object_get(call->body, "config");
    const json_t *const initial = json_object_get(call->body, "initial_state");
    enum target target = TARGET_RUNNING;
    struct census census;

    call->name = json_string_value(json_object_get(call->body, "name"));
    if (call->name == NULL)
        call->name = json_string_value(json_object_get(sent, "name"));
    if (call->name == NULL || !json_is_object(sent))
        return reply_error(call->reply, HTTP_BAD_REQUEST,
                           "a name or the settings are missing; send {\"name\": \"...\", "
                           "\"config\": {...}}");
    if (initial != NULL && !json_is_null(initial) &&
        !target_parse(json_string_value(initial), &target))
        return reply_error(call->reply, HTTP_BAD_REQUEST,
                           "initial_state must be RUNNING, PAUSED or STOPPED");

    const bool taken = census_take(roster_fleet(call->rest->roster), call->name, &census);
    const bool exists = census.count > 0;
    census_release(&census);
    if (exists)
        return reply_error(call->reply, HTTP_CONFLICT, "Connector %s already exists", call->name);
    return taken && configure(call, json_object(), sent, target);
}

/* The file would undo the change at the next reload, and its secrets are not the client's to send
 * elsewhere. */
static bool
refuse_for_file(const struct call *call)
{
    return reply_error(call->reply, HTTP_CONFLICT,
                       "Connector %s is defined by %s; change that file, and send the process "
                       "SIGHUP",
                       call->name, call->entry->definition->pipeline->path);
}

bool
connector_put_config(struct call *call)
{
    const struct entry *const entry = call->entry;

    if (entry == NULL || entry->definition->posted != NULL)
        return configure(call, json_object(), call->body,
                         entry != NULL ? entry->target : TARGET_RUNNING);

    json_t *const shown = settings_show(entry->definition);
    const bool unchanged = json_equal(shown, call->body) != 0;
    json_decref(shown);
    return unchanged ? connector_show(call) : refuse_for_file(call);
}

bool
connector_patch_config(struct call *call)
{
    json_t *const present = call->entry->definition->posted;

    if (present == NULL)
        return refuse_for_file(call);
    return configure(call, json_copy(present), call->body, call->entry->target);
}

static bool
reply_once_done(struct call *call, enum http_status status)
{
    call->awaited = definition_hold(call->entry->definition);
    return reply_empty(call->reply, status);
}

bool
connector_delete(struct call *call)
{
    struct millrace_error error;

    if (call->entry->definition->posted == NULL)
        return refuse_for_file(call);
    if (roster_delete(call->rest->roster, call->name, &error) != MILLRACE_OK)
        return reply_failure(call->reply, MILLRACE_FAILED, &error);
    return reply_once_done(call, HTTP_NO_CONTENT);
}

static bool
aim(struct call *call, enum target target, enum http_status success)
{
    struct millrace_error error;

    if (target != call->entry->target &&
        roster_aim(call->rest->roster, call->entry->definition, target, &error) != MILLRACE_OK)
        return reply_failure(call->reply, MILLRACE_FAILED, &error);
    return reply_once_done(call, success);
}

bool
connector_pause(struct call *call)
{
    return aim(call, TARGET_PAUSED, HTTP_ACCEPTED);
}

bool
connector_resume(struct call *call)
{
    return aim(call, TARGET_RUNNING, HTTP_ACCEPTED);
}

bool
connector_stop(struct call *call)
{
    return aim(call, TARGET_STOPPED, HTTP_NO_CONTENT);
}

bool
connector_restart(struct call *call)
{
    const bool only_failed = query_has(call->request, "onlyFailed", "true");
    struct entry entry = *call->entry;

    if (entry.target != TARGET_STOPPED && (!only_failed || entry.status.state == PIPELINE_FAILED)) {
        roster_restart(call->rest->roster, entry.definition);
        entry.restarting = true;
    }
    if (!only_failed && !query_has(call->request, "includeTasks", "true"))
        return reply_once_done(call, HTTP_NO_CONTENT);
    call->awaited = definition_hold(entry.definition);
    return reply_json(call->reply, HTTP_ACCEPTED, describe_status(call->rest, &entry));
}

bool
task_restart(struct call *call)
{
    roster_restart(call->rest->roster, call->entry->definition);
    return reply_once_done(call, HTTP_NO_CONTENT);
}

bool
topics_list(struct call *call)
{
    const struct millrace_list topics = call->entry->topics;
    json_t *const name = report_text(call->name);
    json_t *names = json_array();

    for (size_t i = 0; i < topics.count; i++)
        names = with_item(names, report_text(topics.items[i]));

    json_t *const body =
        with_member(json_object(), json_string_value(name), json_pack("{so}", "topics", names));
    json_decref(name);
    return reply_json(call->reply, HTTP_OK, body);
}

bool
topics_reset(struct call *call)
{
    fleet_forget_topics(roster_fleet(call->rest->roster), call->name);
    return reply_empty(call->reply, HTTP_ACCEPTED);
}
