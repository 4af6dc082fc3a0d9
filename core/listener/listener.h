/* The HTTP listener. What it serves is for its service to say.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_LISTENER_LISTENER_H
#define CORE_LISTENER_LISTENER_H

#include "config/config.h"
#include "listener/exchange.h"

/* Called on each connection's own thread, so they may wait. False if memory has run out. */
struct service {
    /* Sees a request before its body. If it answers, the body is not kept. */
    bool (*screen)(void *context, const struct request *request, struct reply *reply);
    bool (*answer)(void *context, const struct request *request, struct reply *reply);
    void *context;
};

/* Where a listener is, in fact. */
struct endpoint {
    char url[128];       /* by which this machine reaches it */
    char authority[320]; /* HOST:PORT, by which others may */
    bool loopback;       /* only this machine can */
};

struct listener;

/* Takes the port, but answers nothing yet. NULL, with the error filled, if it cannot. */
struct listener *listener_open(struct listen_address address, struct millrace_error *error);

const struct endpoint *listener_endpoint(const struct listener *listener);

/* Starts a thread, which inherits the caller's signal mask. */
enum millrace_status listener_serve(struct listener *listener, struct service service,
                                    struct millrace_error *error);

/* The service is not called once this returns. Accepts NULL. */
void listener_free(struct listener *listener);

#endif
