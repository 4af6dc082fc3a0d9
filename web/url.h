/* A server's URL, split so that its login cannot end up in a message.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef WEB_URL_H
#define WEB_URL_H

#include <millrace/arena.h>
#include <millrace/error.h>

struct web_url {
    char *url;         /* without the login */
    const char *label; /* scheme, host and port: all of it that may be shown */
    const char *user;  /* NULL if the URL has no login */
    const char *password;
};

/* Whether the text starts as an http or https URL does. */
bool web_url_has_scheme(const char *text);

/* Reads the value of the option `key`, into `arena`. An error offers `example`, and never quotes
 * `text`. */
enum millrace_status web_url_parse(const char *text, const char *key, const char *example,
                                   struct millrace_arena *arena, struct web_url *url,
                                   struct millrace_error *error);

#endif
