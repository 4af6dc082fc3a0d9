/* Finding the process's groups in /proc/self/cgroup, and their files through the mount table.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/cgroup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_LINE (3 * PATH_MAX)
/* Version 1 writes "no limit" as a number just below 2^63. */
#define BEYOND_ANY_MACHINE (INT64_C(1) << 60)

struct hierarchy {
    const char *filesystem;
    const char *controller; /* "" where there is one hierarchy for all */
    const char *files[2];
};

static const struct hierarchy hierarchies[] = {
    {"cgroup", "memory", {"memory.limit_in_bytes", NULL}},
    /* Above memory.high a process is not killed, but slowed to a crawl. */
    {"cgroup2", "", {"memory.max", "memory.high"}},
};

static int64_t
lower(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static FILE *
open_in(const char *directory, const char *name)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", directory, name);

    return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

static int64_t
read_limit(const char *directory, const char *name)
{
    FILE *const file = name == NULL ? NULL : open_in(directory, name);
    char text[32];

    if (file == NULL)
        return CGROUP_NO_LIMIT;

    const int64_t limit = fgets(text, sizeof text, file) == NULL ? 0 : strtoll(text, NULL, 10);
    (void)fclose(file);
    return limit > 0 && limit < BEYOND_ANY_MACHINE ? limit : CGROUP_NO_LIMIT;
}

/* Takes the list apart. */
static bool
lists(char *list, const char *word)
{
    while (list != NULL) {
        if (strcmp(strsep(&list, ","), word) == 0)
            return true;
    }
    return false;
}

/* The lines are ID:CONTROLLERS:PATH. */
static bool
find_group(const char *root, const struct hierarchy *hierarchy, char group[static PATH_MAX])
{
    FILE *const file = open_in(root, "proc/self/cgroup");
    char line[LONGEST_LINE];
    bool found = false;

    if (file == NULL)
        return false;
    while (!found && fgets(line, sizeof line, file) != NULL) {
        char *rest = line;

        (void)strsep(&rest, ":");
        found = lists(strsep(&rest, ":"), hierarchy->controller) && rest != NULL;
        if (found)
            (void)snprintf(group, PATH_MAX, "%s", strsep(&rest, "\n"));
    }
    (void)fclose(file);
    return found;
}

static int64_t
lowest_on_path(const char *root, const struct hierarchy *hierarchy, const char *mount_point,
               const char *path)
{
    const size_t top = strlen(root) + strlen(mount_point);
    int64_t limit = CGROUP_NO_LIMIT;
    char directory[PATH_MAX];

    if (snprintf(directory, sizeof directory, "%s%s%s", root, mount_point, path) >= PATH_MAX)
        return limit;
    for (;;) {
        limit = lower(limit, lower(read_limit(directory, hierarchy->files[0]),
                                   read_limit(directory, hierarchy->files[1])));

        char *const slash = strrchr(directory + top, '/');
        if (slash == NULL)
            return limit;
        *slash = '\0';
    }
}

/* The line is ID PARENT DEVICE SUBTREE MOUNT-POINT ... - FILESYSTEM SOURCE OPTIONS. A container
 * sees only a subtree. */
static int64_t
limit_under_mount(const char *root, const struct hierarchy *hierarchy, const char *group,
                  char *line)
{
    char *tail = strstr(line, " - ");

    if (tail == NULL)
        return CGROUP_NO_LIMIT;
    *tail = '\0';
    tail += strlen(" - ");
    for (int i = 0; i < 3; i++)
        (void)strsep(&line, " ");

    const char *const subtree = strsep(&line, " ");
    const char *const mount_point = strsep(&line, " ");
    const char *const filesystem = strsep(&tail, " ");
    (void)strsep(&tail, " ");
    if (mount_point == NULL || strcmp(filesystem, hierarchy->filesystem) != 0 ||
        (hierarchy->controller[0] != '\0' && !lists(strsep(&tail, "\n"), hierarchy->controller)))
        return CGROUP_NO_LIMIT;

    const size_t hidden = strcmp(subtree, "/") == 0 ? 0 : strlen(subtree);
    if (strncmp(group, subtree, hidden) != 0 || (group[hidden] != '/' && group[hidden] != '\0'))
        return CGROUP_NO_LIMIT;
    return lowest_on_path(root, hierarchy, mount_point, group + hidden);
}

static int64_t
limit_in(const char *root, const struct hierarchy *hierarchy)
{
    int64_t limit = CGROUP_NO_LIMIT;
    char group[PATH_MAX];
    char line[LONGEST_LINE];
    FILE *const mounts =
        find_group(root, hierarchy, group) ? open_in(root, "proc/self/mountinfo") : NULL;

    if (mounts == NULL)
        return limit;
    while (fgets(line, sizeof line, mounts) != NULL)
        limit = lower(limit, limit_under_mount(root, hierarchy, group, line));
    (void)fclose(mounts);
    return limit;
}

int64_t
cgroup_memory_limit(const char *root)
{
    return lower(limit_in(root, &hierarchies[0]), limit_in(root, &hierarchies[1]));
}
