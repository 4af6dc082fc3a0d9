/* A server's URL, split so that its login cannot end up in a message.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_ADDRESS_H
#define CLICKHOUSE_ADDRESS_H

#include <millrace/arena.h>
#include <millrace/error.h>

struct address {
    const char *url;   /* without the login */
    const char *label; /* scheme, host and port: all that is ever shown */
    const char *user;  /* NULL if the URL has none */
    const char *password;
    struct curl_slist *detour; /* for CURLOPT_CONNECT_TO, if `url` names another host */
    struct millrace_arena arena;
};

/* An INVALID answer does not quote `text`. Release the address whatever the answer. */
enum millrace_status address_parse(const char *text, struct address *address,
                                   struct millrace_error *error);

/* Makes `name` the host for TLS and HTTP, while connections still go to the URL's own. */
enum millrace_status address_rename(struct address *address, const char *name,
                                    struct millrace_error *error);

void address_release(struct address *address);

#endif
