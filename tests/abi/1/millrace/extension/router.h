/* A transform that may change a record's destination.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_ROUTER_H
#define MILLRACE_EXTENSION_ROUTER_H

#include <millrace/record.h>

#define MILLRACE_EXTENSION_ROUTER "millrace.router/1"

struct millrace_router {
    /* The new destination follows from the old one alone. The core may then learn what becomes of a
     * topic by applying the transform to a record that holds nothing else. */
    bool by_name;
};

/* What a transform's `extension` returns, if it offers nothing else. */
static inline const void *
millrace_offer_router(const char *id, bool by_name)
{
    static const struct millrace_router routers[] = {{false}, {true}};

    return strcmp(id, MILLRACE_EXTENSION_ROUTER) == 0 ? &routers[by_name ? 1 : 0] : NULL;
}

#endif
