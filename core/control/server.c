/* Serving snapshots on a thread of their own, which answers whatever the others wait for.
 * SPDX-License-Identifier: Apache-2.0 */
#include "control/server.h"

#include "control/places.h"
#include "control/snapshot.h"
#include "control/socket.h"
#include "pipeline/thread.h"

#include <millrace/clock.h>

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define BACKLOG 16
#define REST_AFTER_FAULT_MS 100

struct control {
    struct roster *roster;
    int64_t started_ms;
    struct millrace_arena arena;
    const char *path; /* once the socket is bound */
    int socket;
    pthread_t thread;
    bool serving;
    atomic_bool quitting;
};

static void
answer(const struct control *control, int client)
{
    json_t *const snapshot = snapshot_take(control->roster, control->started_ms);
    char *const text = json_dumps(snapshot, JSON_COMPACT);
    const size_t length = text != NULL ? strlen(text) : 0;

    socket_bound_waits(client);
    for (size_t sent = 0; sent < length;) {
        const ssize_t count = send(client, text + sent, length - sent, MSG_NOSIGNAL);

        if (count <= 0)
            break;
        sent += (size_t)count;
    }
    free(text);
    json_decref(snapshot);
}

static void *
serve(void *argument)
{
    struct control *const control = argument;

    while (!atomic_load(&control->quitting)) {
        const int client = accept4(control->socket, NULL, NULL, SOCK_CLOEXEC);

        if (client >= 0) {
            answer(control, client);
            (void)close(client);
        } else if (!atomic_load(&control->quitting)) {
            (void)poll(NULL, 0, REST_AFTER_FAULT_MS);
        }
    }
    return NULL;
}

/* Nobody can connect until it listens, and by then it is private. */
static enum millrace_status
listen_at(struct control *control, const char *path, struct millrace_error *error)
{
    struct sockaddr_un address;

    if (socket_is_abandoned(path))
        (void)unlink(path);
    control->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (control->socket >= 0 && socket_address(path, &address) &&
        bind(control->socket, (const struct sockaddr *)&address, sizeof address) == 0) {
        control->path = path;
        if (chmod(path, S_IRUSR | S_IWUSR) == 0 && listen(control->socket, BACKLOG) == 0)
            return MILLRACE_OK;
    }
    return millrace_fail(error, MILLRACE_FAILED, "cannot listen on %s: %s", path, strerror(errno));
}

struct control *
control_start(const char *path, struct roster *roster, struct millrace_error *error)
{
    struct control *const control = malloc(sizeof *control);

    if (control == NULL) {
        millrace_fail_memory(error);
        return NULL;
    }
    *control = (struct control){.roster = roster, .started_ms = millrace_steady_ms(), .socket = -1};
    control->serving =
        (path != NULL || places_choose(&control->arena, &path, error) == MILLRACE_OK) &&
        listen_at(control, path, error) == MILLRACE_OK &&
        thread_start(&control->thread, "mr:status", serve, control, error) == MILLRACE_OK;
    if (control->serving)
        return control;
    control_free(control);
    return NULL;
}

void
control_free(struct control *control)
{
    if (control == NULL)
        return;
    if (control->path != NULL)
        (void)unlink(control->path);
    if (control->serving) {
        atomic_store(&control->quitting, true);
        (void)shutdown(control->socket, SHUT_RDWR); /* ends the wait in accept4() */
        (void)pthread_join(control->thread, NULL);
    }
    if (control->socket >= 0)
        (void)close(control->socket);
    millrace_arena_release(&control->arena);
    free(control);
}
