/* Finding plugins by kind and name. One thread at a time. Results are put in `arena`.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_LOADER_LOADER_H
#define CORE_LOADER_LOADER_H

#include "loader/descriptor.h"

struct loaded_plugin {
    const struct millrace_plugin *plugin;
    const void *declared; /* the descriptor as it lies in the file */
    const char *path;
};

/* The directories to search, in order: `first`, those of $MILLRACE_PLUGIN_PATH, and the one that
 * millrace's own plugins are installed in. False if memory has run out. */
bool loader_search_path(struct millrace_list first, struct millrace_arena *arena,
                        struct millrace_list *directories);

/* The names of the plugins of one kind, sorted, each once. False if memory has run out. */
bool loader_names(struct millrace_list directories, enum millrace_kind kind,
                  struct millrace_arena *arena, struct millrace_list *names);

/* Loads KIND-NAME.so from the first directory that has it. `name` may be in any letter case. */
enum millrace_status loader_load(struct millrace_list directories, enum millrace_kind kind,
                                 const char *name, struct millrace_arena *arena,
                                 struct loaded_plugin *loaded, struct millrace_error *error);

/* Loads one file, which must be named as the search would want it. */
enum millrace_status loader_load_file(const char *path, struct millrace_arena *arena,
                                      struct loaded_plugin *loaded, struct millrace_error *error);

#endif
