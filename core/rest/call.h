/* What a route's handler is given, and how it replies.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_REST_CALL_H
#define CORE_REST_CALL_H

#include "rest/rest.h"

struct call {
    const struct rest *rest;
    const struct request *request;
    struct reply *reply;
    json_t *body;              /* an object, on routes that take one */
    const char *name;          /* the path's first variable part, or NULL */
    const struct entry *entry; /* on a connector's routes, the one of that name; NULL if new */
    size_t task;               /* on a task's routes */
    /* Set to this connector's definition, held, to send the reply only once the change has taken
     * effect. */
    struct definition *awaited;
};

/* Like every reply_ function, it returns false if memory has run out. */
typedef bool handler(struct call *call);

/* Takes `body`, which is NULL if memory has run out. */
bool reply_json(struct reply *reply, enum http_status status, json_t *body);

bool reply_empty(struct reply *reply, enum http_status status);

bool reply_error(struct reply *reply, enum http_status status, const char *format, ...)
    MILLRACE_PRINTF(3, 4);

/* The client's fault after INVALID, and ours otherwise. */
bool reply_failure(struct reply *reply, enum millrace_status status,
                   const struct millrace_error *error);

/* Whether the query has KEY=VALUE, the value in any letter case. */
bool query_has(const struct request *request, const char *key, const char *value);

#endif
