/* Listening, with libmicrohttpd and a thread for each connection.
 *
 * The socket is made here, since the library would not say why it could not have the port.
 * SPDX-License-Identifier: Apache-2.0 */
#include "listener/listener.h"

#include "listener/connection.h"
#include "log/log.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define MOST_CONNECTIONS 256U
#define IDLE_SECONDS 30U
#define HOST_SIZE 64 /* for a number */
#define NAME_SIZE 256

struct listener {
    int socket; /* until the daemon takes it over */
    struct endpoint endpoint;
    struct MHD_Daemon *daemon;
    struct service service;
};

/* The socket, or -1 with errno set. */
static int
listen_at(const struct addrinfo *address)
{
    const int yes = 1;
    const int no = 0;
    const int descriptor =
        socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (descriptor < 0)
        return -1;
    (void)setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    if (address->ai_family == AF_INET6)
        (void)setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
    if (bind(descriptor, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(descriptor, SOMAXCONN) == 0)
        return descriptor;

    const int cause = errno;
    (void)close(descriptor);
    errno = cause;
    return -1;
}

/* A port that is in use ends the search: answering on another address would hide the clash. */
static int
listen_on_host(const char *host, const char *port, struct millrace_error *error)
{
    const struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *addresses = NULL;
    const int lookup = getaddrinfo(host, port, &hints, &addresses);
    int descriptor = -1;
    int cause = 0;

    if (lookup != 0) {
        millrace_fail(error, MILLRACE_FAILED, "cannot listen on %s: %s; correct the host in listen",
                      host, gai_strerror(lookup));
        return -1;
    }
    for (const struct addrinfo *address = addresses;
         address != NULL && descriptor < 0 && cause != EADDRINUSE; address = address->ai_next) {
        descriptor = listen_at(address);
        cause = errno;
    }
    freeaddrinfo(addresses);
    if (descriptor < 0)
        millrace_fail(error, MILLRACE_FAILED, "cannot listen on %s port %s: %s; %s", host, port,
                      strerror(cause),
                      cause == EADDRINUSE ? "stop the program that has it, or change listen"
                                          : "set listen to an address and port that this user has "
                                            "on this machine");
    return descriptor;
}

static const char *
every_interface(void)
{
    const int probe = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (probe < 0)
        return "0.0.0.0";
    (void)close(probe);
    return "::";
}

static bool
begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static enum millrace_status
find_endpoint(int descriptor, struct endpoint *endpoint, struct millrace_error *error)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    char host[HOST_SIZE];
    char port[sizeof "65535"];
    char machine[NAME_SIZE] = "";

    if (getsockname(descriptor, (struct sockaddr *)&address, &length) != 0 ||
        getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return millrace_fail(error, MILLRACE_FAILED, "cannot learn the listener's address");

    const bool everywhere = strcmp(host, "::") == 0 || strcmp(host, "0.0.0.0") == 0;
    const bool bracketed = !everywhere && strchr(host, ':') != NULL;
    endpoint->loopback =
        begins_with(host, "127.") || begins_with(host, "::ffff:127.") || strcmp(host, "::1") == 0;
    (void)snprintf(endpoint->url, sizeof endpoint->url, "http://%s%s%s:%s", bracketed ? "[" : "",
                   everywhere ? "127.0.0.1" : host, bracketed ? "]" : "", port);
    if (everywhere && gethostname(machine, sizeof machine - 1) == 0)
        (void)snprintf(endpoint->authority, sizeof endpoint->authority, "%s:%s", machine, port);
    else
        (void)snprintf(endpoint->authority, sizeof endpoint->authority, "%s",
                       endpoint->url + strlen("http://"));
    return MILLRACE_OK;
}

struct listener *
listener_open(struct listen_address address, struct millrace_error *error)
{
    struct listener *const listener = calloc(1, sizeof *listener);

    if (listener == NULL) {
        millrace_fail_memory(error);
        return NULL;
    }
    listener->socket = listen_on_host(address.host[0] != '\0' ? address.host : every_interface(),
                                      address.port, error);
    if (listener->socket >= 0 &&
        find_endpoint(listener->socket, &listener->endpoint, error) == MILLRACE_OK)
        return listener;
    listener_free(listener);
    return NULL;
}

const struct endpoint *
listener_endpoint(const struct listener *listener)
{
    return &listener->endpoint;
}

enum millrace_status
listener_serve(struct listener *listener, struct service service, struct millrace_error *error)
{
    const int descriptor = listener->socket;

    listener->service = service;
    listener->socket = -1;
    listener->daemon = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
        connection_advance, &listener->service, MHD_OPTION_LISTEN_SOCKET, descriptor,
        MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, connection_complete, NULL, MHD_OPTION_UNESCAPE_CALLBACK,
        connection_keep_escapes, NULL, MHD_OPTION_END);
    if (listener->daemon == NULL)
        return millrace_fail(error, MILLRACE_FAILED,
                             "cannot start the listener; allow the process more threads and files");
    log_write(MILLRACE_INFO, NULL, "listening on %s%s", listener->endpoint.url,
              listener->endpoint.loopback ? "" : " and open to other machines");
    return MILLRACE_OK;
}

void
listener_free(struct listener *listener)
{
    if (listener == NULL)
        return;
    if (listener->daemon != NULL)
        MHD_stop_daemon(listener->daemon);
    if (listener->socket >= 0)
        (void)close(listener->socket);
    free(listener);
}
