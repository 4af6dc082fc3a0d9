/* The URLs among the options, with their logins taken out.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_REGISTRY_ENDPOINT_H
#define CONVERTERS_REGISTRY_ENDPOINT_H

#include "registry.h"
#include "web/url.h"

#define MOST_ENDPOINTS 16

struct endpoints {
    struct web_url registries[MOST_ENDPOINTS]; /* without final slashes */
    size_t count;
    struct web_url issuer; /* of OAuth tokens; its URL is NULL if there is none */
    struct millrace_arena arena;
};

extern const struct web_keys registry_web_keys;

/* Release the arena afterwards, whatever the status. */
enum millrace_status endpoints_parse(const struct registry_options *options,
                                     struct endpoints *endpoints, struct millrace_error *error);

#endif
