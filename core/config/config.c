/* Putting files together into one configuration, and the settings of the whole process.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/config.h"

#include "config/assemble.h"
#include "config/bind.h"
#include "config/ceiling.h"
#include "config/cgroup.h"
#include "config/natural.h"
#include "config/overlap.h"
#include "config/pipeline.h"
#include "config/rest.h"
#include "loader/loader.h"

#include <stdlib.h>

#define LEAST_MEMORY (INT64_C(16) << 20)
#define MOST_PIPELINES 1000
#define HIGHEST_PORT 65535

struct file {
    struct node root;
    int64_t memory;
    const char *listen;
    struct millrace_list plugin_path;
};

struct files {
    struct file *items;
    size_t count;
};

static const struct millrace_option process_options[] = {
    MILLRACE_OPTION_SIZE(struct file, memory, .minimum = LEAST_MEMORY),
    MILLRACE_OPTION_STRING(struct file, listen, .required = false),
    MILLRACE_OPTION_LIST(struct file, plugin_path, .required = false),
    MILLRACE_OPTION_END,
};

/* A wrong setting need not keep the file's pipelines unchecked. */
static void
bind_file(struct loading *loading, const struct node *root, struct file *file)
{
    static const char *const other_keys[] = {"pipelines", "rest", NULL};
    struct binding binding = {"the top level", process_options, other_keys, file, NULL};

    file->root = *root;
    bind_group(loading, root, &binding);
}

static bool
is_port(const char *text)
{
    int64_t port = 0;

    return parse_natural(millrace_text_of(text), HIGHEST_PORT, &port);
}

static bool
parse_listen(struct loading *loading, const struct file *file, struct listen_address *address)
{
    const struct place place = node_place(&file->root, "listen");
    const char *const colon = strrchr(file->listen, ':');
    struct millrace_text host = {file->listen, colon != NULL ? (size_t)(colon - file->listen) : 0};
    const bool bracketed = host.length > 2 && host.data[0] == '[' && colon[-1] == ']';

    if (bracketed)
        host = (struct millrace_text){host.data + 1, host.length - 2};
    if (colon == NULL || !is_port(colon + 1) ||
        strcspn(host.data, bracketed ? "[]/ " : "[]/ :") < host.length)
        return complain(loading, place,
                        "listen is not HOST:PORT; write \"127.0.0.1:8083\", \"[::1]:8083\", or "
                        "\":8083\" for every interface");
    *address = (struct listen_address){millrace_arena_copy(loading->arena, host), colon + 1};
    return address->host != NULL || complain_of_memory(loading, place);
}

static void
refuse_conflict(struct loading *loading, const char *key, const struct file *file,
                const struct file *earlier)
{
    const struct place first = node_place(&earlier->root, key);

    complain(loading, node_place(&file->root, key),
             "%s applies to the whole process, and %s:%u sets it otherwise; keep one of the two",
             key, first.path, first.line);
}

static void
merge_process_settings(struct loading *loading, struct files files, struct config *config)
{
    const struct file *sets_memory = NULL;
    const struct file *sets_listen = NULL;

    for (const struct file *file = files.items; file < files.items + files.count; file++) {
        if (node_find(&file->root, "memory") != NULL) {
            if (sets_memory != NULL && sets_memory->memory != file->memory)
                refuse_conflict(loading, "memory", file, sets_memory);
            sets_memory = file;
        }
        if (file->listen != NULL) {
            if (sets_listen != NULL && strcmp(sets_listen->listen, file->listen) != 0)
                refuse_conflict(loading, "listen", file, sets_listen);
            sets_listen = file;
        }
    }
    config->memory = sets_memory != NULL ? sets_memory->memory : 0;
    if (sets_listen != NULL)
        parse_listen(loading, sets_listen, &config->listen);
}

static void
merge_rest(struct loading *loading, struct files files, struct config *config)
{
    const struct file *sets_rest = NULL;

    for (const struct file *file = files.items; file < files.items + files.count; file++) {
        const struct node *const group = node_find(&file->root, "rest");

        if (group != NULL && sets_rest != NULL) {
            refuse_conflict(loading, "rest", file, sets_rest);
        } else if (group != NULL) {
            sets_rest = file;
            rest_settings_build(loading, group, &config->rest);
        }
    }
}

static bool
merge_plugin_paths(struct loading *loading, struct files files)
{
    size_t count = 0;

    for (size_t i = 0; i < files.count; i++)
        count += files.items[i].plugin_path.count;

    const char **const items = millrace_arena_array(loading->arena, count, sizeof *items);
    size_t used = 0;
    for (size_t i = 0; items != NULL && i < files.count; i++) {
        for (size_t j = 0; j < files.items[i].plugin_path.count; j++)
            items[used++] = files.items[i].plugin_path.items[j];
    }
    return (items != NULL && loader_search_path((struct millrace_list){items, count},
                                                loading->arena, &loading->plugin_directories)) ||
           complain_of_memory(loading, files.items->root.place);
}

/* Gathers the groups of all the files' pipelines. Returns how many, or zero after a complaint. */
static size_t
list_pipelines(struct loading *loading, struct files files,
               const struct node *groups[static MOST_PIPELINES])
{
    size_t total = 0;

    for (size_t i = 0; i < files.count; i++) {
        size_t count = 0;
        const struct node *const items =
            node_items(node_find(&files.items[i].root, "pipelines"), &count);

        for (size_t j = 0; j < count; j++) {
            if (total == MOST_PIPELINES) {
                complain(loading, items[j].place,
                         "there are more than %d pipelines; spread them over several processes",
                         MOST_PIPELINES);
                return 0;
            }
            groups[total++] = &items[j];
        }
    }
    if (total == 0 && loading->problems == 0 && !loading->may_be_empty)
        complain(loading, node_place(&files.items->root, "pipelines"),
                 "there is no pipeline; write pipelines = ( { name = \"...\"; source = { ... }; "
                 "value = { ... }; sink = { ... }; } );");
    return total;
}

static void
check_name_is_new(struct loading *loading, const struct node *const *groups,
                  const struct pipeline_config *pipelines, size_t index)
{
    for (size_t i = 0; pipelines[index].name != NULL && i < index; i++) {
        if (pipelines[i].name != NULL && strcmp(pipelines[i].name, pipelines[index].name) == 0) {
            const struct place first = node_place(groups[i], "name");
            size_t count = 0;
            const struct node *const as_written =
                node_items(node_find(groups[index], "name"), &count);

            complain(loading, as_written->place,
                     "the pipeline at %s:%u already has the name \"%.80s\"; give each its own",
                     first.path, first.line, as_written->text);
            return;
        }
    }
}

static void
build_pipelines(struct loading *loading, struct files files, struct config *config)
{
    const struct node *groups[MOST_PIPELINES];
    const size_t count = list_pipelines(loading, files, groups);
    struct pipeline_config *const pipelines =
        millrace_arena_array(loading->arena, count, sizeof *pipelines);

    if (pipelines == NULL) {
        complain_of_memory(loading, files.items->root.place);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        pipeline_config_build(loading, groups[i], &pipelines[i]);
        check_name_is_new(loading, groups, pipelines, i);
    }
    if (loading->problems == 0)
        overlaps_refuse(loading, pipelines, count);
    config->pipelines = pipelines;
    config->pipeline_count = count;
}

void
config_assemble(struct loading *loading, const struct node *roots, size_t count,
                struct config *config)
{
    const struct files files = {millrace_arena_array(loading->arena, count, sizeof *files.items),
                                count};

    if (files.items == NULL) {
        complain_of_memory(loading, roots->place);
        return;
    }
    for (size_t i = 0; i < count; i++)
        bind_file(loading, &roots[i], &files.items[i]);
    if (!merge_plugin_paths(loading, files))
        return;
    merge_process_settings(loading, files, config);
    merge_rest(loading, files, config);
    build_pipelines(loading, files, config);
    if (config->memory == 0 && loading->problems == 0)
        config->memory = ceiling_default(cgroup_memory_limit(""), config_workers(config));
}

int64_t
config_workers(const struct config *config)
{
    int64_t workers = 0;

    for (size_t i = 0; i < config->pipeline_count; i++)
        workers += config->pipelines[i].workers;
    return workers;
}

void
config_release(struct config *config)
{
    millrace_arena_release(&config->arena);
    *config = (struct config){0};
}
