/* A socket is DIRECTORY/millrace-PID.sock.
 * SPDX-License-Identifier: Apache-2.0 */
#include "control/places.h"

#include "control/socket.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "millrace-"

static const char *
variable(const char *name)
{
    const char *const value = getenv(name);

    return value != NULL && value[0] != '\0' ? value : NULL;
}

/* Returns whether others could have made it first, and so whether it must be checked. */
static bool
own_directory(char directory[static PATH_MAX])
{
    const char *const chosen = variable("MILLRACE_RUNTIME_DIR");
    const char *const of_service = variable("RUNTIME_DIRECTORY");
    const char *const of_login = variable("XDG_RUNTIME_DIR");

    if (chosen != NULL)
        (void)snprintf(directory, PATH_MAX, "%s", chosen);
    else if (of_service != NULL)
        (void)snprintf(directory, PATH_MAX, "%.*s", (int)strcspn(of_service, ":"), of_service);
    else if (of_login != NULL && access(of_login, W_OK) == 0)
        (void)snprintf(directory, PATH_MAX, "%s/millrace", of_login);
    else
        return snprintf(directory, PATH_MAX, "/tmp/millrace-%u", (unsigned)geteuid()) > 0;
    return false;
}

static bool
is_private(const char *directory)
{
    struct stat facts;

    return lstat(directory, &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == geteuid() &&
           (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/* Adds to `found`, which begins zeroed. False if memory has run out. */
static bool
find_sockets(const char *directories, glob_t *found)
{
    char pattern[PATH_MAX + sizeof "/" PREFIX "*.sock"];

    (void)snprintf(pattern, sizeof pattern, "%s/" PREFIX "*.sock", directories);
    return glob(pattern, found->gl_pathc > 0 ? GLOB_APPEND : 0, NULL, found) != GLOB_NOSPACE;
}

/* The process is asked after first, since one that is starting has a socket that refuses. */
static void
sweep(const char *directory)
{
    glob_t found = {0};

    (void)find_sockets(directory, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *const path = found.gl_pathv[i];
        const long process = strtol(strrchr(path, '-') + 1, NULL, 10);

        if (process > 0 && kill((pid_t)process, 0) != 0 && errno == ESRCH &&
            socket_is_abandoned(path))
            (void)unlink(path);
    }
    globfree(&found);
}

enum millrace_status
places_choose(struct millrace_arena *arena, const char **path, struct millrace_error *error)
{
    char directory[PATH_MAX];
    char chosen[PATH_MAX + 64];
    const bool contested = own_directory(directory);

    if (mkdir(directory, S_IRWXU) != 0 && errno != EEXIST)
        return millrace_fail(error, MILLRACE_FAILED, "cannot make %s: %s", directory,
                             strerror(errno));
    if (contested && !is_private(directory))
        return millrace_fail(error, MILLRACE_FAILED, "%s is not this user's alone", directory);
    sweep(directory);
    (void)snprintf(chosen, sizeof chosen, "%s/" PREFIX "%ld.sock", directory, (long)getpid());
    *path = millrace_arena_copy(arena, millrace_text_of(chosen));
    return *path != NULL ? MILLRACE_OK : millrace_fail_memory(error);
}

/* Services and other logins of this user have other variables than whoever asks. */
static bool
find_everywhere(glob_t *found)
{
    char directory[PATH_MAX];
    char of_login[64];
    char fallback[64];

    if ((!own_directory(directory) || is_private(directory)) && !find_sockets(directory, found))
        return false;
    if (variable("MILLRACE_RUNTIME_DIR") != NULL)
        return true;
    (void)snprintf(of_login, sizeof of_login, "/run/user/%u/millrace*", (unsigned)geteuid());
    (void)snprintf(fallback, sizeof fallback, "/tmp/millrace-%u", (unsigned)geteuid());
    return find_sockets("/run/millrace*", found) && find_sockets("/run/millrace/*", found) &&
           find_sockets(of_login, found) &&
           (!is_private(fallback) || find_sockets(fallback, found));
}

static int
compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool
places_search(struct millrace_arena *arena, struct millrace_list *paths)
{
    glob_t found = {0};
    const bool searched = find_everywhere(&found);
    const char **const items = millrace_arena_array(arena, found.gl_pathc, sizeof *items);
    bool copied = searched && items != NULL;
    size_t count = 0;

    if (found.gl_pathc > 0)
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_paths);
    for (size_t i = 0; copied && i < found.gl_pathc; i++) {
        if (i > 0 && strcmp(found.gl_pathv[i - 1], found.gl_pathv[i]) == 0)
            continue;
        items[count] = millrace_arena_copy(arena, millrace_text_of(found.gl_pathv[i]));
        copied = items[count++] != NULL;
    }
    globfree(&found);
    *paths = (struct millrace_list){items, count};
    return copied;
}
