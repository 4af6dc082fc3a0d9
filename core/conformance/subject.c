/* Loading the plugin under test, and the calls that every kind of plugin has.
 * SPDX-License-Identifier: Apache-2.0 */
#include "conformance/subject.h"

#include "conformance/allocations.h"
#include "conformance/watch.h"
#include "loader/loader.h"

#include <stdlib.h>

#define ROOMY ((size_t)8 << 20)

/* What follows "key=", or NULL if the setting is for another key. */
static const char *
value_for(const char *setting, const char *key)
{
    const size_t length = strlen(key);

    return strncmp(setting, key, length) == 0 && setting[length] == '=' ? setting + length + 1
                                                                        : NULL;
}

static enum millrace_status
check_setting(const struct millrace_plugin *plugin, const char *setting,
              struct millrace_error *error)
{
    for (const struct millrace_option *row = plugin->options; row->member != NULL; row++) {
        if (value_for(setting, millrace_option_key(row)) != NULL)
            return MILLRACE_OK;
    }
    return millrace_fail(error, MILLRACE_INVALID,
                         "\"%.*s\" sets none of the plugin's options; write OPTION=VALUE, "
                         "with one that `millrace plugins --plugin-path DIRECTORY %s` lists",
                         (int)strcspn(setting, "="), setting, plugin->name);
}

static enum millrace_status
set_option(const struct millrace_option *row, void *instance, struct millrace_list settings,
           struct millrace_arena *arena, struct millrace_error *error)
{
    const char *const key = millrace_option_key(row);
    const char **const values = millrace_arena_array(arena, settings.count, sizeof *values);
    size_t count = 0;

    if (values == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < settings.count; i++) {
        const char *const value = value_for(settings.items[i], key);

        if (value != NULL)
            values[count++] = value;
    }
    if (count == 0 && row->required)
        return millrace_fail(error, MILLRACE_INVALID,
                             "the plugin needs its option %s; add %s=VALUE to the command", key,
                             key);
    return count == 0 ? MILLRACE_OK
                      : millrace_option_set(row, instance, (struct millrace_list){values, count},
                                            arena, error);
}

static enum millrace_status
set_options(struct subject *subject, struct millrace_list settings, struct millrace_arena *arena,
            struct millrace_error *error)
{
    const struct millrace_plugin *const plugin = subject->plugin;
    void *const instance = millrace_arena_array(arena, 1, plugin->instance_size);
    const char **const words = millrace_arena_array(arena, settings.count, sizeof *words);

    if (instance == NULL || words == NULL)
        return millrace_fail_memory(error);

    enum millrace_status status =
        millrace_option_set_defaults(plugin->options, instance, arena, error);
    for (size_t i = 0; status == MILLRACE_OK && i < settings.count; i++) {
        status = check_setting(plugin, settings.items[i], error);
        words[i] = status == MILLRACE_OK ? strchr(settings.items[i], '=') + 1 : "";
    }
    for (const struct millrace_option *row = plugin->options;
         status == MILLRACE_OK && row->member != NULL; row++)
        status = set_option(row, instance, settings, arena, error);
    subject->prototype = instance;
    subject->words = (struct millrace_list){words, settings.count};
    return status;
}

enum millrace_status
subject_load(struct subject *subject, const char *path, struct millrace_list settings,
             struct millrace_arena *arena, struct millrace_error *error)
{
    struct loaded_plugin loaded;
    const enum millrace_status status = loader_load_file(path, arena, &loaded, error);

    if (status != MILLRACE_OK)
        return status;
    *subject = (struct subject){.plugin = loaded.plugin, .declared = loaded.declared};
    return set_options(subject, settings, arena, error);
}

void
trial_begin(struct trial *trial, const struct subject *subject)
{
    const size_t size = subject->plugin->instance_size;

    *trial = (struct trial){
        .plugin = subject->plugin,
        .self = malloc(size + 1),
        .host = {.pipeline = "test-plugin", .workers = 1, .prefetch_limit = ROOMY},
    };
    watch_require_memory(trial->self != NULL);
    memcpy(trial->self, subject->prototype, size);
    watch_describe_input("%s", "");
}

struct millrace_error *
trial_enter(struct trial *trial, const char *callback)
{
    trial->error.field[0] = '\0';
    trial->error.message[0] = '\0';
    if (trial->host.workspace != NULL) {
        allocations_exhaust(&trial->host.workspace->scratch);
        allocations_exhaust(&trial->host.workspace->lasting);
    }
    watch_enter(callback);
    return &trial->error;
}

enum millrace_status
trial_check(struct trial *trial)
{
    if (trial->plugin->check == NULL)
        return MILLRACE_OK;

    struct millrace_error *const error = trial_enter(trial, "check");
    return watch_judge(trial->plugin->check(trial->self, &trial->host, error), ALLOW(INVALID),
                       error);
}

enum millrace_status
trial_open(struct trial *trial, bool forgetful)
{
    if (trial->plugin->kind != MILLRACE_KIND_SOURCE) {
        trial->host.workspace = millrace_workspace_new(forgetful ? 0 : ROOMY);
        watch_require_memory(trial->host.workspace != NULL);
    }
    trial->opened = true;
    if (trial->plugin->open == NULL)
        return MILLRACE_OK;

    struct millrace_error *const error = trial_enter(trial, "open");
    return watch_judge(trial->plugin->open(trial->self, &trial->host, error),
                       ALLOW(INVALID) | ALLOW(TRANSIENT) | ALLOW(BLOCKED), error);
}

enum millrace_status
trial_resolve(struct trial *trial)
{
    if (trial->plugin->resolve == NULL)
        watch_blame("answered PENDING, but the plugin has no `resolve`");

    struct millrace_error *const error = trial_enter(trial, "resolve");
    return watch_judge(trial->plugin->resolve(trial->self, error),
                       ALLOW(TRANSIENT) | ALLOW(BLOCKED) | ALLOW(INVALID), error);
}

void
trial_end(struct trial *trial)
{
    watch_describe_input("%s", "");
    watch_enter("close");
    if (trial->opened && trial->plugin->close != NULL)
        trial->plugin->close(trial->self);
    watch_leave();
    millrace_workspace_free(trial->host.workspace);
    free(trial->self);
}
