/* Settings are shown as they were written, so a reference stays a reference.
 * SPDX-License-Identifier: Apache-2.0 */
#include "rest/settings.h"

#include "config/tree.h"
#include "connect/connect.h"
#include "report/report.h"
#include "rest/call.h"

#include <millrace/utf8.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define LONGEST_PATH 256

json_t *
setting_show(const char *key, const json_t *value)
{
    const char *const text = json_string_value(value);

    return json_string(connect_is_secret((struct millrace_pair){key, text}) ? CONFIG_MASK : text);
}

/* For a stored connector that can no longer be translated. */
static json_t *
show_invalid(json_t *posted)
{
    json_t *shown = json_object();

    for (void *at = json_object_iter(posted); at != NULL; at = json_object_iter_next(posted, at)) {
        const char *const key = json_object_iter_key(at);

        shown = with_member(shown, key, setting_show(key, json_object_iter_value(at)));
    }
    return shown;
}

/* Exactly as they came, since a client may send them back. */
static json_t *
show_posted(struct millrace_pairs original)
{
    json_t *shown = json_object();

    for (size_t i = 0; i < original.count; i++)
        shown = with_member(shown, original.items[i].key, json_string(original.items[i].value));
    return shown;
}

/* A file's keys and values need not be UTF-8. */
static json_t *
with_text(json_t *shown, const char *key, const char *value)
{
    json_t *const safe_key = report_text(key);

    shown = with_member(shown, json_string_value(safe_key), report_text(value));
    json_decref(safe_key);
    return shown;
}

static json_t *
show_original(struct millrace_pairs original)
{
    json_t *shown = json_object();

    for (size_t i = 0; i < original.count; i++)
        shown = with_text(shown, original.items[i].key, original.items[i].value);
    return shown;
}

static bool
is_secret_option(const struct plugin_config *stage, const char *key)
{
    if (stage == NULL || stage->plugin == NULL)
        return false;
    for (const struct millrace_option *row = stage->plugin->options; row->member != NULL; row++) {
        if (key_equal(millrace_option_key(row), key))
            return row->secret;
    }
    return false;
}

static bool
is_bare_reference(const char *text)
{
    const char *const end = strchr(text, '}');

    return (strncmp(text, "${env:", strlen("${env:")) == 0 ||
            strncmp(text, "${file:", strlen("${file:")) == 0) &&
           end != NULL && end[1] == '\0';
}

/* A text, or a list of them joined by commas. */
static json_t *
with_texts(json_t *shown, const char *path, const struct node *node, bool secret)
{
    struct millrace_buffer joined = {0};
    size_t count = 0;
    const struct node *const items = node_items(node, &count);
    bool written = millrace_buffer_append_string(&joined, "");

    for (size_t i = 0; written && i < count; i++) {
        const char *const text = items[i].text;
        const bool hidden = text == NULL || (secret && !is_bare_reference(text));

        written =
            millrace_buffer_printf(&joined, "%s%s", i > 0 ? "," : "", hidden ? CONFIG_MASK : text);
    }
    shown = written ? with_text(shown, path, joined.data) : with_member(shown, path, NULL);
    millrace_buffer_release(&joined);
    return shown;
}

static json_t *
with_node(json_t *shown, const char *path, const struct node *node,
          const struct plugin_config *stage)
{
    if (node->kind != NODE_GROUP)
        return with_texts(shown, path, node, is_secret_option(stage, node->key));
    for (size_t i = 0; i < node->count; i++) {
        char inner[LONGEST_PATH];

        (void)snprintf(inner, sizeof inner, "%s.%s", path, node->children[i].key);
        shown = with_node(shown, inner, &node->children[i], stage);
    }
    return shown;
}

static json_t *
with_transforms(json_t *shown, const struct node *list, const struct pipeline_config *pipeline)
{
    size_t count = 0;
    const struct node *const items = node_items(list, &count);

    for (size_t i = 0; i < count; i++) {
        char path[LONGEST_PATH];

        (void)snprintf(path, sizeof path, "transforms.%zu", i);
        shown = with_node(shown, path, &items[i], &pipeline->transforms[i]);
    }
    return shown;
}

static const struct plugin_config *
stage_called(const struct pipeline_config *pipeline, const char *key)
{
    if (key_equal(key, "source"))
        return &pipeline->source;
    if (key_equal(key, "key"))
        return &pipeline->key;
    if (key_equal(key, "value"))
        return &pipeline->value;
    return key_equal(key, "sink") ? &pipeline->sink : NULL;
}

/* Consoles look for the class, the number of tasks and the topics under Connect's keys. */
static json_t *
show_native(const struct pipeline_config *pipeline)
{
    const struct node *const group = pipeline->written;
    const struct node *const topics = node_find(node_find(group, "source"), "topics");
    json_t *shown = json_pack("{ss so}", "connector.class", CONNECT_SINK_CLASS, "tasks.max",
                              json_sprintf("%" PRId64, pipeline->workers));

    if (topics != NULL)
        shown = with_node(shown, "topics", topics, &pipeline->source);
    for (size_t i = 0; i < group->count; i++) {
        const struct node *const node = &group->children[i];

        shown = key_equal(node->key, "transforms")
                    ? with_transforms(shown, node, pipeline)
                    : with_node(shown, node->key, node, stage_called(pipeline, node->key));
    }
    return shown;
}

json_t *
settings_show(const struct definition *definition)
{
    const struct pipeline_config *const pipeline = definition->pipeline;

    if (pipeline == NULL)
        return show_invalid(definition->posted);
    if (definition->posted != NULL)
        return show_posted(pipeline->original);
    return with_text(pipeline->original.count > 0 ? show_original(pipeline->original)
                                                  : show_native(pipeline),
                     "name", definition->name);
}

/* NULL if memory has run out. */
static json_t *
as_string(json_t *scalar)
{
    if (json_is_string(scalar))
        return json_incref(scalar);

    char *const text = json_dumps(scalar, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_t *const string = json_string(text);
    free(text);
    return string;
}

static enum millrace_status
merge_one(json_t *settings, const char *key, json_t *value, const json_t *present,
          struct millrace_error *error)
{
    if (json_is_null(value)) {
        (void)json_object_del(settings, key);
        return MILLRACE_OK;
    }
    if (json_is_object(value) || json_is_array(value))
        return millrace_fail(error, MILLRACE_INVALID,
                             "%.200s is not a string; send a flat object of settings, with commas "
                             "between the items of a list",
                             key);
    if (json_is_string(value) && strcmp(json_string_value(value), CONFIG_MASK) == 0)
        value = json_object_get(present, key);
    if (value == NULL)
        return millrace_fail(error, MILLRACE_INVALID,
                             "%.200s is " CONFIG_MASK ", but this connector has no such secret "
                             "yet; send the real value",
                             key);
    return json_object_set_new(settings, key, as_string(value)) == 0 ? MILLRACE_OK
                                                                     : millrace_fail_memory(error);
}

enum millrace_status
settings_merge(json_t *settings, json_t *sent, const json_t *present, struct millrace_error *error)
{
    enum millrace_status status = settings != NULL ? MILLRACE_OK : millrace_fail_memory(error);

    for (void *at = json_object_iter(sent); status == MILLRACE_OK && at != NULL;
         at = json_object_iter_next(sent, at))
        status = merge_one(settings, json_object_iter_key(at), json_object_iter_value(at), present,
                           error);
    return status;
}

/* A placeholder would let the pipeline's name differ from the one that it is kept under. */
static bool
is_fit_name(const char *name)
{
    const size_t total = strlen(name);

    for (size_t at = 0, length = 0; at < total; at += length) {
        length = millrace_utf8_character_length((struct millrace_text){name + at, total - at});
        if (length == 0 || (unsigned char)name[at] < ' ' || name[at] == '\x7f')
            return false;
    }
    return total > 0 && name[0] != ' ' && name[total - 1] != ' ' && strstr(name, "${") == NULL;
}

enum millrace_status
settings_name(json_t *settings, const char *name, struct millrace_error *error)
{
    const char *const own = json_string_value(json_object_get(settings, "name"));

    if (name == NULL || !is_fit_name(name))
        return millrace_fail(error, MILLRACE_INVALID,
                             "a connector needs a name, with no control character, placeholder or "
                             "space at either end");
    if (own != NULL && strcmp(own, name) != 0)
        return millrace_fail(error, MILLRACE_INVALID,
                             "the request names the connector \"%.200s\", and its configuration "
                             "\"%.200s\"; make them the same",
                             name, own);
    return json_object_set_new(settings, "name", json_string(name)) == 0
               ? MILLRACE_OK
               : millrace_fail_memory(error);
}
