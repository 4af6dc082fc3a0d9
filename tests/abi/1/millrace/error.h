/* How a plugin says what happened, and why.
 *
 * A plugin never retries, sleeps, commits or decides a bad record's fate. It returns a status and
 * fills the caller's error; the core does the rest.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_ERROR_H
#define MILLRACE_ERROR_H

#include <millrace/export.h>
#include <millrace/text.h>

enum millrace_status {
    MILLRACE_OK = 0,
    /* Something must be fetched first. The core calls the plugin's `resolve` in the background,
     * then offers the same message again. The error need not be filled. */
    MILLRACE_PENDING,
    /* Will pass by itself: a timeout, a busy server. Retried without limit. */
    MILLRACE_TRANSIENT,
    /* Needs an operator: a missing table, a refused login, anything unrecognised. Retried without
     * limit and logged as an error, so the message should give the remedy. */
    MILLRACE_BLOCKED,
    /* The fault of the record itself. Nothing else can lead to a dead letter. */
    MILLRACE_BAD_RECORD,
    /* A batch was built on facts that no longer hold, such as a table's old columns. The core
     * reads its messages again and builds it anew, under the same token. */
    MILLRACE_STALE,
    /* A setting is wrong. */
    MILLRACE_INVALID,
    /* The plugin cannot go on. Its pipeline stops; nothing uncommitted is lost. */
    MILLRACE_FAILED
};

/* Owned by the caller, and meaningful only after a status other than OK or PENDING. Text that
 * does not fit is cut. It may be logged or stored, so it must never hold a secret. */
struct millrace_error {
    char field[256];    /* path of the field, or key of the option, at fault; may be empty */
    char message[1024]; /* the cause, then the remedy: "what is wrong; what to do" */
};

/* Fills the message, empties the field and returns `status`. An argument may be the error's own
 * message. */
MILLRACE_API enum millrace_status millrace_fail(struct millrace_error *error,
                                                enum millrace_status status, const char *format,
                                                ...) MILLRACE_PRINTF(3, 4);

/* Returns MILLRACE_INVALID. The core adds the file and line where the option `key` was set. */
MILLRACE_API enum millrace_status millrace_fail_option(struct millrace_error *error,
                                                       const char *key, const char *format, ...)
    MILLRACE_PRINTF(3, 4);

/* Returns MILLRACE_FAILED, for an allocation that did not succeed. */
MILLRACE_API enum millrace_status millrace_fail_memory(struct millrace_error *error);

/* Replaces the message, and keeps the field. An argument may be the old message. */
MILLRACE_API void millrace_error_reword(struct millrace_error *error, const char *format, ...)
    MILLRACE_PRINTF(2, 3);

/* Put a step in front of the field's path, as an error travels outward: "price", then
 * "[2].price", then "items[2].price". */
MILLRACE_API void millrace_error_in_field(struct millrace_error *error, struct millrace_text name);
MILLRACE_API void millrace_error_in_item(struct millrace_error *error, size_t index);

#endif
