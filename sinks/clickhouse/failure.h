/* What a reply means: success, or one of the classes of failure, with its remedy.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_FAILURE_H
#define CLICKHOUSE_FAILURE_H

#include "http/http.h"

enum {
    CODE_NO_SUCH_COLUMN = 16,
    CODE_ILLEGAL_COLUMN = 44,
    CODE_NOT_IMPLEMENTED = 48,
    CODE_UNKNOWN_TABLE = 60,
    CODE_UNKNOWN_DATABASE = 81,
    CODE_UNKNOWN_SETTING = 115,
    CODE_SESSION_NOT_FOUND = 372,
    CODE_SESSION_IS_LOCKED = 373,
    CODE_SUSPICIOUS_TYPE = 455,
    CODE_ACCESS_DENIED = 497
};

/* Whether the reply is whole, and of status 200 with no exception header. Its text is the caller's
 * to judge. */
bool failure_absent(const struct http_reply *reply);

/* The code of the server's exception, from header or text; 0 if there is none. */
int failure_code(const struct http_reply *reply);

/* For a request that did not succeed: TRANSIENT, BLOCKED, FAILED, or BAD_RECORD if a row could
 * have caused it. `action` follows "cannot ". */
enum millrace_status failure_explain(const struct http_request *request, const char *action,
                                     struct millrace_error *error);

#endif
