/* Searching directories for plugins.
 *
 * What a user wrote is only ever compared with the names of files that are there, so a name cannot
 * lead out of the search path.
 * SPDX-License-Identifier: Apache-2.0 */
#include "loader/loader.h"

#include "loader/module.h"

#include <millrace/buffer.h>

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char suffix[] = ".so";

bool
loader_search_path(struct millrace_list first, struct millrace_arena *arena,
                   struct millrace_list *directories)
{
    const char *const variable = getenv("MILLRACE_PLUGIN_PATH");
    char *const words =
        millrace_arena_copy(arena, millrace_text_of(variable != NULL ? variable : ""));

    if (words == NULL)
        return false;

    const size_t most = first.count + strlen(words) + 1;
    const char **const items = millrace_arena_array(arena, most, sizeof *items);
    size_t count = 0;
    char *rest = NULL;

    if (items == NULL)
        return false;
    for (; count < first.count; count++)
        items[count] = first.items[count];
    /* An empty entry is skipped: it must not stand for the working directory. */
    for (char *word = strtok_r(words, ":", &rest); word != NULL; word = strtok_r(NULL, ":", &rest))
        items[count++] = word;
    items[count++] = PLUGIN_DIRECTORY;
    *directories = (struct millrace_list){items, count};
    return true;
}

/* The NAME of KIND-NAME.so; empty for any other file. */
static struct millrace_text
name_in(const char *file, enum millrace_kind kind)
{
    const size_t start = strlen(kind_name(kind)) + 1;
    const size_t length = strlen(file);

    if (length <= start + strlen(suffix) || strncmp(file, kind_name(kind), start - 1) != 0 ||
        file[start - 1] != '-' || strcmp(file + length - strlen(suffix), suffix) != 0)
        return (struct millrace_text){0};
    return (struct millrace_text){file + start, length - start - strlen(suffix)};
}

/* Appends a pointer for each name to `found`. */
static bool
scan_directory(const char *path, enum millrace_kind kind, struct millrace_arena *arena,
               struct millrace_buffer *found)
{
    DIR *const directory = opendir(path);
    bool kept = true;

    if (directory == NULL)
        return true;
    for (const struct dirent *entry; kept && (entry = readdir(directory)) != NULL;) {
        const struct millrace_text name = name_in(entry->d_name, kind);

        if (name.length > 0) {
            const char *const copy = millrace_arena_copy(arena, name);

            kept = copy != NULL && millrace_buffer_append(found, &copy, sizeof copy);
        }
    }
    (void)closedir(directory);
    return kept;
}

static int
compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool
loader_names(struct millrace_list directories, enum millrace_kind kind,
             struct millrace_arena *arena, struct millrace_list *names)
{
    struct millrace_buffer found = {0};
    bool kept = true;

    for (size_t i = 0; kept && i < directories.count; i++)
        kept = scan_directory(directories.items[i], kind, arena, &found);

    const char **const items = kept ? millrace_arena_alloc(arena, found.length) : NULL;
    const size_t total = found.length / sizeof *items;
    if (items != NULL && total > 0)
        memcpy(items, found.data, found.length);
    millrace_buffer_release(&found);
    if (items == NULL)
        return false;

    size_t count = 0;
    qsort(items, total, sizeof *items, compare_names);
    for (size_t i = 0; i < total; i++) {
        if (count == 0 || strcmp(items[count - 1], items[i]) != 0)
            items[count++] = items[i];
    }
    *names = (struct millrace_list){items, count};
    return true;
}

static void
join(struct millrace_list words, char *text, size_t size)
{
    text[0] = '\0';
    for (size_t i = 0; i < words.count; i++) {
        const size_t used = strlen(text);

        (void)snprintf(text + used, size - used, "%s%s", i > 0 ? ", " : "", words.items[i]);
    }
}

static enum millrace_status
refuse_unknown(struct millrace_list directories, enum millrace_kind kind, const char *name,
               struct millrace_list names, struct millrace_error *error)
{
    const char *const nearest = millrace_text_nearest(name, names.items, names.count);
    char choices[sizeof error->message];

    if (strchr(name, '/') != NULL)
        return millrace_fail(error, MILLRACE_INVALID,
                             "a plugin is named, not given by its path; put its directory in "
                             "plugin_path, and write the NAME of %s-NAME.so",
                             kind_name(kind));
    if (nearest != NULL)
        return millrace_fail(error, MILLRACE_INVALID,
                             "there is no %s \"%.80s\"; did you mean \"%s\"?", kind_name(kind),
                             name, nearest);
    join(names.count > 0 ? names : directories, choices, sizeof choices);
    return millrace_fail(error, MILLRACE_INVALID,
                         "there is no %s \"%.80s\"; add the directory of %s-%.80s.so to "
                         "plugin_path, or %s %s",
                         kind_name(kind), name, kind_name(kind), name,
                         names.count > 0 ? "choose one of:" : "install it in one of:", choices);
}

static const char *
installed_spelling(struct millrace_list names, const char *name)
{
    const char *spelling = NULL;

    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], name) == 0)
            return names.items[i];
        if (millrace_text_equal_fold(millrace_text_of(names.items[i]), millrace_text_of(name)))
            spelling = names.items[i];
    }
    return spelling;
}

static enum millrace_status
load_file(const char *path, enum millrace_kind kind, const char *name, struct millrace_arena *arena,
          struct loaded_plugin *loaded, struct millrace_error *error)
{
    const void *const declared = module_open(path, error);

    if (declared == NULL)
        return MILLRACE_INVALID;
    loaded->declared = declared;
    loaded->plugin = descriptor_adopt(declared, kind, name, arena, error);
    if (loaded->plugin == NULL)
        return millrace_fail(error, MILLRACE_INVALID, "%s %s", path, error->message);
    loaded->path = millrace_arena_copy(arena, millrace_text_of(path));
    return loaded->path != NULL ? MILLRACE_OK : millrace_fail_memory(error);
}

enum millrace_status
loader_load(struct millrace_list directories, enum millrace_kind kind, const char *name,
            struct millrace_arena *arena, struct loaded_plugin *loaded,
            struct millrace_error *error)
{
    struct millrace_list names;

    if (!loader_names(directories, kind, arena, &names))
        return millrace_fail_memory(error);

    const char *const spelling = installed_spelling(names, name);
    for (size_t i = 0; spelling != NULL && i < directories.count; i++) {
        char path[PATH_MAX];
        struct stat status;

        (void)snprintf(path, sizeof path, "%s/%s-%s%s", directories.items[i], kind_name(kind),
                       spelling, suffix);
        if (lstat(path, &status) == 0)
            return load_file(path, kind, spelling, arena, loaded, error);
    }
    return refuse_unknown(directories, kind, name, names, error);
}

enum millrace_status
loader_load_file(const char *path, struct millrace_arena *arena, struct loaded_plugin *loaded,
                 struct millrace_error *error)
{
    const char *const slash = strrchr(path, '/');
    char full[PATH_MAX];

    /* Without a slash, the system would search its own directories. */
    (void)snprintf(full, sizeof full, "%s%s", slash != NULL ? "" : "./", path);
    for (enum millrace_kind kind = FIRST_KIND; kind <= LAST_KIND; kind++) {
        const struct millrace_text name = name_in(slash != NULL ? slash + 1 : path, kind);

        if (name.length == 0)
            continue;
        if (access(full, R_OK) != 0)
            return millrace_fail(error, MILLRACE_INVALID, "cannot read %s: %s; build it first",
                                 path, strerror(errno));

        const char *const copy = millrace_arena_copy(arena, name);
        return copy != NULL ? load_file(full, kind, copy, arena, loaded, error)
                            : millrace_fail_memory(error);
    }
    return millrace_fail(error, MILLRACE_INVALID,
                         "%s is not named as a plugin must be; call it KIND-NAME.so, such as "
                         "transform-redact.so",
                         path);
}
