/* From files of any format, or from posted settings, to a configuration.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/assemble.h"
#include "config/native.h"
#include "config/print.h"
#include "config/textfile.h"
#include "connect/providers.h"
#include "connect/translation.h"
#include "loader/loader.h"

#include <fnmatch.h>

struct session {
    struct loading loading;
    struct draft draft;
    const struct connect_worker *worker;
    bool unresolved; /* some placeholder is */
};

static void
note_unresolved(struct session *session, struct settings settings)
{
    for (size_t i = 0; i < settings.count; i++)
        session->unresolved = session->unresolved || settings.items[i].unresolved;
}

/* Transforms are loaded as they are translated, from the worker's directories and the usual ones.
 */
static bool
find_plugins(struct session *session, const struct node *process)
{
    size_t count = 0;
    const struct node *const items = node_items(node_find(process, "plugin_path"), &count);
    struct loading *const loading = &session->loading;
    const char **const paths = millrace_arena_array(loading->arena, count, sizeof *paths);
    size_t used = 0;

    for (size_t i = 0; paths != NULL && i < count; i++) {
        if (items[i].kind == NODE_TEXT)
            paths[used++] = items[i].text;
    }
    return (paths != NULL && loader_search_path((struct millrace_list){paths, used}, loading->arena,
                                                &loading->plugin_directories)) ||
           complain_of_memory(loading, session->draft.place);
}

/* The connector's pipeline, as a list of one. */
static struct node
translate(struct session *session, const char *path, const struct flatfile *file, bool posted)
{
    struct loading *const loading = &session->loading;
    const size_t problems_before = loading->problems;
    struct settings settings;

    session->draft.place = (struct place){.path = path};

    struct node pipelines = draft_list(&session->draft);
    if (!settings_make(loading, path, file, &settings))
        return pipelines;
    for (size_t i = 0; i < settings.count; i++)
        settings.items[i].posted = posted;
    providers_resolve(loading, session->worker, settings, session->draft.importing);
    note_unresolved(session, settings);
    if (loading->problems == problems_before)
        draft_append(&session->draft, &pipelines,
                     translate_connector(&session->draft, session->worker, settings));
    return pipelines;
}

static bool
is_named(const char *path, const char *pattern)
{
    return fnmatch(pattern, path, FNM_CASEFOLD) == 0;
}

/* A pipe has no name to go by. */
static bool
is_connector_file(const char *path, const char *text)
{
    const char *const class = strstr(text, "\nconnector.class");

    return is_named(path, "*.json") || is_named(path, "*.properties") || flatfile_is_json(text) ||
           (!is_named(path, "*.conf") &&
            (class != NULL || after_prefix(text, "connector.class") != NULL));
}

static void
parse_file(struct session *session, const char *path, char *text, struct node *root)
{
    struct loading *const loading = &session->loading;
    const struct place whole_file = {.path = path};
    struct millrace_error error;
    struct flatfile file;

    if (is_named(path, "*.yaml") || is_named(path, "*.yml")) {
        complain(loading, whole_file,
                 "YAML is not read; for a KafkaConnector, save what `kubectl get kafkaconnector "
                 "NAME -o json` prints");
    } else if (is_connector_file(path, text)) {
        if (flatfile_parse(text, is_named(path, "*.json") || flatfile_is_json(text), loading->arena,
                           &file, &error) != MILLRACE_OK) {
            complain(loading, (struct place){.path = path, .line = file.fault_line}, "%s",
                     error.message);
            return;
        }

        const struct node pipelines = translate(session, path, &file, false);
        *root = draft_group(&session->draft);
        draft_set(&session->draft, root, "pipelines", pipelines);
    } else if (session->draft.importing) {
        complain(loading, whole_file,
                 "this is not a connector's file; name a .json or .properties file");
    } else {
        native_parse(loading, path, text, root);
    }
}

static void
read_file(struct session *session, const char *path, struct node *root)
{
    struct millrace_buffer text = {0};
    struct millrace_error error;

    path = draft_printf(&session->draft, "%s", path);
    if (textfile_read(path, &text, &error) == MILLRACE_OK)
        parse_file(session, path, text.data, root);
    else
        complain(&session->loading, (struct place){.path = path}, "%s", error.message);
    millrace_buffer_release(&text);
}

/* A root for each file, and a last one for the worker. NULL after a complaint. */
static struct node *
read_files(struct session *session, struct millrace_list paths, const char *worker_path)
{
    struct loading *const loading = &session->loading;
    struct node *const roots = millrace_arena_array(loading->arena, paths.count + 1, sizeof *roots);
    struct connect_worker *const worker = millrace_arena_array(loading->arena, 1, sizeof *worker);

    session->draft.loading = loading;
    session->draft.place =
        (struct place){.path = worker_path != NULL ? worker_path : paths.items[0]};
    if (roots == NULL || worker == NULL) {
        complain_of_memory(loading, session->draft.place);
        return NULL;
    }
    if (!worker_read(loading, worker_path, session->draft.importing, worker))
        return NULL;
    session->worker = worker;
    note_unresolved(session, worker->settings);
    roots[paths.count] = translate_worker(&session->draft, worker, paths.count == 0);
    if (!find_plugins(session, &roots[paths.count]))
        return NULL;
    for (size_t i = 0; i < paths.count; i++)
        read_file(session, paths.items[i], &roots[i]);
    return loading->problems == 0 ? roots : NULL;
}

static bool
conclude(const struct session *session, struct config *config)
{
    if (session->loading.problems > 0)
        config_release(config);
    return session->loading.problems == 0;
}

bool
connect_load_files(struct millrace_list paths, const char *worker_path,
                   struct complaints complaints, struct config *config)
{
    struct session session = {.loading = {.arena = &config->arena,
                                          .complaints = complaints,
                                          .may_be_empty = worker_path != NULL}};

    *config = (struct config){0};

    const struct node *const roots = read_files(&session, paths, worker_path);
    if (roots != NULL)
        config_assemble(&session.loading, roots, paths.count + 1, config);
    return conclude(&session, config);
}

bool
connect_import(struct millrace_list paths, const char *worker_path, bool with_secrets,
               struct complaints complaints, FILE *output)
{
    struct config config = {0};
    struct session session = {
        .loading = {.arena = &config.arena, .complaints = complaints},
        .draft = {.importing = true, .with_secrets = with_secrets},
    };
    struct node *const roots = read_files(&session, paths, worker_path);

    /* What lacks a placeholder's value cannot be judged here. */
    if (roots != NULL && !session.unresolved)
        config_assemble(&session.loading, roots, paths.count + 1, &config);
    if (roots != NULL && session.loading.problems == 0) {
        struct node pipelines = draft_list(&session.draft);

        for (size_t i = 0; i < paths.count; i++)
            draft_append(&session.draft, &pipelines,
                         node_find(&roots[i], "pipelines")->children[0]);
        draft_set(&session.draft, &roots[paths.count], "pipelines", pipelines);
        if (session.loading.problems == 0)
            tree_print(output, &roots[paths.count]);
    }
    config_release(&config);
    return session.loading.problems == 0;
}

static bool
copy_posted(struct session *session, struct millrace_pairs settings, struct flatfile *file)
{
    struct draft *const draft = &session->draft;

    if (settings.count > FLATFILE_MOST_ENTRIES)
        return complain(&session->loading, draft->place,
                        "there are more than %d settings; post fewer", FLATFILE_MOST_ENTRIES);
    *file = (struct flatfile){.entries = millrace_arena_array(
                                  session->loading.arena, settings.count, sizeof *file->entries)};
    if (file->entries == NULL)
        return complain_of_memory(&session->loading, draft->place);
    for (size_t i = 0; i < settings.count; i++) {
        file->entries[file->count++] = (struct flat_entry){
            .key = draft_printf(draft, "%s", settings.items[i].key),
            .value = draft_printf(draft, "%s", settings.items[i].value),
        };
    }
    return true;
}

bool
connect_load_posted(const struct connect_worker *worker, const char *source,
                    struct millrace_pairs settings, struct complaints complaints,
                    struct config *config)
{
    struct session session = {.loading = {.arena = &config->arena, .complaints = complaints},
                              .worker = worker};
    struct flatfile file = {0};

    *config = (struct config){0};
    session.draft = (struct draft){.loading = &session.loading, .place = {.path = source}};
    source = draft_printf(&session.draft, "%s", source);

    const struct node process = translate_worker(&session.draft, worker, false);
    const struct node *const plugin_path = node_find(&process, "plugin_path");
    if (find_plugins(&session, &process) && copy_posted(&session, settings, &file)) {
        const struct node pipelines = translate(&session, source, &file, true);
        struct node root = draft_group(&session.draft);

        draft_set(&session.draft, &root, "pipelines", pipelines);
        if (plugin_path != NULL)
            draft_set(&session.draft, &root, "plugin_path", *plugin_path);
        if (session.loading.problems == 0)
            config_assemble(&session.loading, &root, 1, config);
    }
    return conclude(&session, config);
}
