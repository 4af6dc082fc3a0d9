/* One file, replaced whole at each change. It holds passwords, so only its owner may read it.
 * SPDX-License-Identifier: Apache-2.0 */
#include "fleet/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_VERSION 1

static const char file_name[] = "connectors.json";
static const char draft_name[] = "connectors.json.new";

static enum millrace_status
fail_at(const struct store *store, const char *doing, struct millrace_error *error)
{
    return millrace_fail(error, MILLRACE_FAILED,
                         "cannot %s the state directory %s: %s; mend that, or set "
                         "rest.state_directory to another",
                         doing, store->path, strerror(errno));
}

static bool
is_absolute(const char *path)
{
    return path != NULL && path[0] == '/';
}

/* The port tells one worker of a user from another. */
static void
choose_default(struct store *store, const char *port)
{
    const char *const of_service = getenv("STATE_DIRECTORY");
    const char *const of_user = getenv("XDG_STATE_HOME");
    const char *const home = getenv("HOME");
    const long number = strtol(port, NULL, 10);

    if (is_absolute(of_service))
        (void)snprintf(store->path, PATH_MAX, "%.*s", (int)strcspn(of_service, ":"), of_service);
    else if (number != 0 && is_absolute(of_user))
        (void)snprintf(store->path, PATH_MAX, "%s/millrace/%ld", of_user, number);
    else if (number != 0 && is_absolute(home))
        (void)snprintf(store->path, PATH_MAX, "%s/.local/state/millrace/%ld", home, number);
}

static bool
make_directories(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, S_IRWXU);
        *slash = '/';
    }
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST;
}

static bool
is_sound(json_t *connectors)
{
    for (void *at = json_object_iter(connectors); at != NULL;
         at = json_object_iter_next(connectors, at)) {
        const json_t *const kept = json_object_iter_value(at);
        json_t *const settings = json_object_get(kept, "config");
        const char *const name = json_string_value(json_object_get(settings, "name"));
        enum target target;

        if (name == NULL || strcmp(name, json_object_iter_key(at)) != 0 ||
            !target_parse(json_string_value(json_object_get(kept, "state")), &target))
            return false;
        for (void *in = json_object_iter(settings); in != NULL;
             in = json_object_iter_next(settings, in)) {
            if (!json_is_string(json_object_iter_value(in)))
                return false;
        }
    }
    return json_is_object(connectors);
}

static enum millrace_status
read_connectors(struct store *store, int directory, struct millrace_error *error)
{
    const int descriptor = openat(directory, file_name, O_RDONLY | O_CLOEXEC);
    FILE *const file = descriptor >= 0 ? fdopen(descriptor, "r") : NULL;

    if (file == NULL) {
        const enum millrace_status status =
            errno == ENOENT ? MILLRACE_OK : fail_at(store, "read", error);

        if (descriptor >= 0)
            (void)close(descriptor);
        return status;
    }

    json_t *const document = json_loadf(file, 0, NULL);
    json_t *const connectors = json_object_get(document, "connectors");
    (void)fclose(file);
    if (json_integer_value(json_object_get(document, "version")) == FORMAT_VERSION &&
        is_sound(connectors))
        store->connectors = json_incref(connectors);
    json_decref(document);
    if (store->connectors != NULL)
        return MILLRACE_OK;
    return millrace_fail(error, MILLRACE_FAILED,
                         "%s/%s is damaged, or from a later release; restore it, or move it away "
                         "and create its connectors again",
                         store->path, file_name);
}

static enum millrace_status
take_directory(struct store *store, struct millrace_error *error)
{
    if (!make_directories(store->path))
        return fail_at(store, "make", error);

    const int directory = open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return fail_at(store, "open", error);

    /* Some network file systems cannot lock a directory, which is no reason to refuse them. */
    const enum millrace_status status =
        flock(directory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK
            ? millrace_fail(error, MILLRACE_FAILED,
                            "another process is using the state directory %s; give each its own "
                            "rest.state_directory",
                            store->path)
            : read_connectors(store, directory, error);
    if (status == MILLRACE_OK)
        store->directory = directory;
    else
        (void)close(directory);
    return status;
}

enum millrace_status
store_open(struct store *store, const char *configured, const char *port,
           struct millrace_error *error)
{
    *store = (struct store){.directory = -1};
    if (configured != NULL)
        (void)snprintf(store->path, PATH_MAX, "%s", configured);
    else
        choose_default(store, port);
    if (configured == NULL && access(store->path, F_OK) != 0)
        return MILLRACE_OK;
    return take_directory(store, error);
}

static bool
write_all(int descriptor, const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        const ssize_t count = write(descriptor, text, left);

        if (count < 0)
            return false;
        text += count;
        left -= (size_t)count;
    }
    return fsync(descriptor) == 0;
}

static enum millrace_status
replace_file(const struct store *store, const char *text, struct millrace_error *error)
{
    const int directory = store->directory;

    (void)unlinkat(directory, draft_name, 0);
    const int draft =
        openat(directory, draft_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (draft < 0)
        return fail_at(store, "write to", error);

    const bool replaced =
        write_all(draft, text) && renameat(directory, draft_name, directory, file_name) == 0;
    const enum millrace_status status = replaced ? MILLRACE_OK : fail_at(store, "write to", error);
    (void)close(draft);
    if (replaced)
        (void)fsync(directory);
    else
        (void)unlinkat(directory, draft_name, 0);
    return status;
}

/* NULL if memory has run out. */
static json_t *
changed_copy(json_t *connectors, const char *name, json_t *settings, enum target target)
{
    json_t *const copy = connectors != NULL ? json_copy(connectors) : json_object();

    if (settings == NULL) {
        (void)json_object_del(copy, name);
        return copy;
    }
    if (json_object_set_new(copy, name,
                            json_pack("{ss so}", "state", target_names[target], "config",
                                      json_deep_copy(settings))) == 0)
        return copy;
    json_decref(copy);
    return NULL;
}

enum millrace_status
store_write(struct store *store, const char *name, json_t *settings, enum target target,
            struct millrace_error *error)
{
    if (store->path[0] == '\0')
        return millrace_fail(error, MILLRACE_FAILED,
                             "there is nowhere to keep a connector; set rest.state_directory, or "
                             "millrace.rest.state_directory in the worker's properties");
    if (store->directory < 0 && take_directory(store, error) != MILLRACE_OK)
        return MILLRACE_FAILED;

    json_t *const connectors = changed_copy(store->connectors, name, settings, target);
    json_t *const document =
        json_pack("{si sO}", "version", FORMAT_VERSION, "connectors", connectors);
    char *const text = json_dumps(document, JSON_INDENT(2));
    const enum millrace_status status =
        text != NULL ? replace_file(store, text, error) : millrace_fail_memory(error);

    free(text);
    json_decref(document);
    json_decref(status == MILLRACE_OK ? store->connectors : connectors);
    if (status == MILLRACE_OK)
        store->connectors = connectors;
    return status;
}

void
store_close(struct store *store)
{
    if (store->directory >= 0)
        (void)close(store->directory);
    json_decref(store->connectors);
    *store = (struct store){.directory = -1};
}
