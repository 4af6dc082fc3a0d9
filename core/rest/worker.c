/* What the process is, what it can run, and how much it logs.
 * SPDX-License-Identifier: Apache-2.0 */
#include "rest/worker.h"

#include "config/tree.h"
#include "connect/connect.h"
#include "log/log.h"
#include "report/report.h"
#include "rest/settings.h"

static const char only_group[] = "Common";

/* Log4j's names, in the order of enum millrace_level. */
static const char *const level_names[] = {"DEBUG", "INFO", "WARN", "ERROR"};

bool
worker_show(struct call *call)
{
    struct census census;
    const bool taken = census_take(roster_fleet(call->rest->roster), NULL, &census);
    const char *cluster = NULL;

    for (size_t i = 0; cluster == NULL && i < census.count; i++) {
        if (census.entries[i].status.cluster[0] != '\0')
            cluster = census.entries[i].status.cluster;
    }

    json_t *const body = json_pack("{ss ss so}", "version", PACKAGE_VERSION, "commit", "millrace",
                                   "kafka_cluster_id", report_text(cluster));
    census_release(&census);
    return reply_json(call->reply, HTTP_OK, body) && taken;
}

static json_t *
describe_logger(void)
{
    return json_pack("{ss}", "level", level_names[log_level()]);
}

bool
loggers_list(struct call *call)
{
    return reply_json(call->reply, HTTP_OK, json_pack("{so}", "root", describe_logger()));
}

bool
logger_show(struct call *call)
{
    return reply_json(call->reply, HTTP_OK, describe_logger());
}

bool
logger_set(struct call *call)
{
    const char *const name = report_string(call->body, "level");

    for (enum millrace_level level = MILLRACE_DEBUG; level <= MILLRACE_ERROR; level++) {
        if (key_equal(name, level_names[level]) || key_equal(name, log_level_names[level])) {
            log_set_level(level);
            return reply_json(call->reply, HTTP_OK, json_pack("[s]", "root"));
        }
    }
    return reply_error(call->reply, HTTP_BAD_REQUEST,
                       "that is no level; send {\"level\": \"DEBUG\"}, or INFO, WARN or ERROR");
}

bool
plugins_list(struct call *call)
{
    const bool all = query_has(call->request, "connectorsOnly", "false");
    json_t *rows = json_array();

    for (const struct connect_class *known = connect_classes; known->name != NULL; known++) {
        if (all || strcmp(known->type, "sink") == 0)
            rows = with_item(rows, json_pack("{ss ss ss}", "class", known->name, "type",
                                             known->type, "version", PACKAGE_VERSION));
    }
    return reply_json(call->reply, HTTP_OK, rows);
}

/* Connect also knows a class by its last part, with or without "Connector". */
static bool
is_sink_class(const char *name)
{
    return strcmp(name, CONNECT_SINK_CLASS) == 0 || strcmp(name, "ClickHouseSinkConnector") == 0 ||
           strcmp(name, "ClickHouseSink") == 0;
}

static bool
refuse_class(const struct call *call, enum http_status status)
{
    return reply_error(call->reply, status,
                       "there is no connector class %s; the only one is " CONNECT_SINK_CLASS,
                       call->name);
}

static bool
is_offered(const struct connect_key *key)
{
    return key->treatment != CONNECT_REFUSED && strchr(key->name, '*') == NULL;
}

static json_t *
describe_key(const struct connect_key *key, size_t order)
{
    const char *const importance = key->treatment == CONNECT_WORKS ? "MEDIUM" : "LOW";

    return json_pack("{ss ss sb ss? ss ss ss ss ss s[] sI}", "name", key->name, "type",
                     key->type != NULL ? key->type : "STRING", "required", key->required,
                     "default_value", key->fallback, "importance",
                     key->required ? "HIGH" : importance, "documentation",
                     key->help != NULL ? key->help : "", "group", only_group, "width", "MEDIUM",
                     "display_name", key->name, "dependents", "order", (json_int_t)order);
}

bool
plugin_show_keys(struct call *call)
{
    if (!is_sink_class(call->name))
        return refuse_class(call, HTTP_NOT_FOUND);

    json_t *rows = json_array();
    for (const struct connect_key *key = connect_connector_keys; key->name != NULL; key++) {
        if (is_offered(key))
            rows = with_item(rows, describe_key(key, json_array_size(rows) + 1));
    }
    return reply_json(call->reply, HTTP_OK, rows);
}

struct validation {
    json_t *settings;
    json_t *errors; /* a list for each key; NULL once memory has run out */
    size_t error_count;
};

/* Every error has to hang on some key. */
static void
note_error(void *context, const char *key, const char *problem)
{
    struct validation *const validation = context;
    const char *const owner = key != NULL ? key : "connector.class";
    json_t *const earlier = json_object_get(validation->errors, owner);
    json_t *const list = earlier != NULL ? json_incref(earlier) : json_array();

    validation->errors =
        with_member(validation->errors, owner, with_item(list, report_text(problem)));
    validation->error_count++;
}

/* Takes the key's errors out of the validation. */
static json_t *
with_verdict(json_t *rows, struct validation *validation, const struct connect_key *key)
{
    const json_t *const value = json_object_get(validation->settings, key->name);
    json_t *const errors = json_object_get(validation->errors, key->name);
    json_t *const row =
        json_pack("{so s{ss so s[] so sb}}", "definition",
                  describe_key(key, json_array_size(rows) + 1), "value", "name", key->name, "value",
                  value != NULL ? setting_show(key->name, value) : report_text(key->fallback),
                  "recommended_values", "errors",
                  errors != NULL ? json_incref(errors) : json_array(), "visible", true);

    (void)json_object_del(validation->errors, key->name);
    return with_item(rows, row);
}

static json_t *
describe_validation(struct validation *validation)
{
    json_t *rows = validation->errors != NULL ? json_array() : NULL;

    for (const struct connect_key *key = connect_connector_keys; key->name != NULL; key++) {
        if (is_offered(key))
            rows = with_verdict(rows, validation, key);
    }
    while (json_object_size(validation->errors) > 0) {
        const struct connect_key other = {
            .name = json_object_iter_key(json_object_iter(validation->errors))};

        rows = with_verdict(rows, validation, &other);
    }
    return json_pack("{ss sI s[s] so}", "name", CONNECT_SINK_CLASS, "error_count",
                     (json_int_t)validation->error_count, "groups", only_group, "configs", rows);
}

/* A console validates what it has read back, masks and all. */
static enum millrace_status
read_settings(const struct call *call, json_t *settings, struct millrace_error *error)
{
    struct census census;
    const bool taken =
        census_take(roster_fleet(call->rest->roster), report_string(call->body, "name"), &census);
    const json_t *const present = census.count > 0 ? census.entries->definition->posted : NULL;
    const enum millrace_status status =
        taken ? settings_merge(settings, call->body, present, error) : millrace_fail_memory(error);

    census_release(&census);
    return status;
}

/* Without a fit name, the rest is judged under a stand-in. */
static bool
validate(const struct call *call, struct validation *validation)
{
    const struct complaints complaints = {.receive_by_key = note_error, .context = validation};
    json_t *judged = json_copy(validation->settings);
    struct millrace_error error;

    if (settings_name(judged, report_string(validation->settings, "name"), &error) != MILLRACE_OK) {
        note_error(validation, "name", error.message);
        judged = with_member(judged, "name", json_string("unnamed"));
    }
    if (judged == NULL)
        return false;
    definition_release(roster_translate(call->rest->roster, judged, complaints));
    json_decref(judged);
    return reply_json(call->reply, HTTP_OK, describe_validation(validation));
}

bool
plugin_validate(struct call *call)
{
    if (!is_sink_class(call->name))
        return refuse_class(call, HTTP_BAD_REQUEST);

    struct validation validation = {.settings =
                                        json_pack("{ss}", "connector.class", CONNECT_SINK_CLASS),
                                    .errors = json_object()};
    struct millrace_error error;
    const enum millrace_status status = read_settings(call, validation.settings, &error);
    const bool answered = status == MILLRACE_OK ? validate(call, &validation)
                                                : reply_failure(call->reply, status, &error);

    json_decref(validation.settings);
    json_decref(validation.errors);
    return answered;
}
