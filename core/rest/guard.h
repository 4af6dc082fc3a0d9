/* Deciding from its head whether a request may use the REST API.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_REST_GUARD_H
#define CORE_REST_GUARD_H

#include "listener/listener.h"

struct guard {
    const struct rest_settings *settings;
    const struct endpoint *endpoint;
    const char *listen_host;
};

struct verdict {
    enum http_status status; /* HTTP_OK lets it pass */
    const char *reason;
};

struct verdict guard_judge(struct guard guard, const struct request *request);

#endif
