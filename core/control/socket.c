/* Unix sockets whose every wait is bounded.
 * SPDX-License-Identifier: Apache-2.0 */
#include "control/socket.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#define PATIENCE_SECONDS 5

bool
socket_address(const char *path, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address->sun_path) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(address->sun_path, path, strlen(path) + 1);
    return true;
}

void
socket_bound_waits(int descriptor)
{
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};

    (void)setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    (void)setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

int
socket_connect(int type, const struct sockaddr_un *address, socklen_t length)
{
    const int descriptor = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);

    if (descriptor < 0)
        return -1;
    socket_bound_waits(descriptor);
    if (connect(descriptor, (const struct sockaddr *)address, length) == 0)
        return descriptor;

    const int cause = errno;
    (void)close(descriptor);
    errno = cause;
    return -1;
}

bool
socket_is_abandoned(const char *path)
{
    struct sockaddr_un address;
    struct stat facts;

    if (lstat(path, &facts) != 0 || !S_ISSOCK(facts.st_mode) || !socket_address(path, &address))
        return false;

    const int descriptor = socket_connect(SOCK_STREAM, &address, sizeof address);
    if (descriptor < 0)
        return errno == ECONNREFUSED;
    (void)close(descriptor);
    return false;
}
