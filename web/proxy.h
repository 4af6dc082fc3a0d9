/* Which proxy libcurl will use for a URL, which it does not tell before release 8.7.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef WEB_PROXY_H
#define WEB_PROXY_H

#include "options.h"

struct web_proxy {
    const char *url;      /* NULL for none; it may hold a login */
    const char *variable; /* of the environment, if the proxy comes from there */
};

/* A host that $no_proxy covers only by a network, as in 10.0.0.0/8, is taken to be proxied. */
struct web_proxy web_proxy_for(const struct web_options *options, const char *url);

/* Ends the message of a failed request with the variable, unless that is NULL. Nothing in the
 * configuration would lead an operator to it. */
void web_proxy_mention(const char *variable, struct millrace_error *error);

#endif
