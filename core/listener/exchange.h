/* A request and its reply, in no HTTP library's terms.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_LISTENER_EXCHANGE_H
#define CORE_LISTENER_EXCHANGE_H

#include <millrace/buffer.h>
#include <millrace/option.h>

#define LARGEST_BODY (1 << 20)

enum http_status {
    HTTP_OK = 200,
    HTTP_CREATED = 201,
    HTTP_ACCEPTED = 202,
    HTTP_NO_CONTENT = 204,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_CONFLICT = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_UNSUPPORTED_TYPE = 415,
    HTTP_SERVER_ERROR = 500,
    HTTP_UNAVAILABLE = 503
};

/* A header that is absent is NULL. */
struct request {
    const char *method;          /* HEAD has become GET */
    struct millrace_list path;   /* its segments, decoded; none for "/" */
    struct millrace_pairs query; /* a key may occur more than once */
    const char *host;
    const char *origin;
    const char *fetch_site;
    const char *content_type;
    const char *user; /* with the password, from basic authentication */
    const char *password;
    bool has_body;
    bool too_large;
    struct millrace_text body;
};

struct reply {
    enum http_status status; /* zero until there is an answer */
    const char *type;        /* NULL without a body */
    char allow[48];          /* the methods, for HTTP_METHOD_NOT_ALLOWED */
    struct millrace_buffer body;
};

#endif
