/* What the listener serves: Kafka Connect's REST API, /healthz, /readyz and /metrics.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_REST_REST_H
#define CORE_REST_REST_H

#include "fleet/roster.h"
#include "listener/listener.h"

struct rest {
    struct roster *roster;
    struct endpoint endpoint;
    const char *listen_host; /* as it was configured */
    bool read_only;          /* the run has an end, so its pipelines are fixed */
};

/* Borrows `rest`. */
struct service rest_service(struct rest *rest);

#endif
