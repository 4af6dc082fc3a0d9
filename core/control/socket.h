/* Unix sockets, for the status socket and the service manager's.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONTROL_SOCKET_H
#define CORE_CONTROL_SOCKET_H

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

/* False, with errno set, if the path is too long. */
bool socket_address(const char *path, struct sockaddr_un *address);

/* A socket whose every wait is bounded, or -1 with errno set. */
int socket_connect(int type, const struct sockaddr_un *address, socklen_t length);

void socket_bound_waits(int descriptor);

/* Whether a socket is there, and nothing listens on it. */
bool socket_is_abandoned(const char *path);

#endif
