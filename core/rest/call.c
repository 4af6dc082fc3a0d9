/* Replies in Kafka Connect's forms.
 * SPDX-License-Identifier: Apache-2.0 */
#include "rest/call.h"

#include "report/report.h"

static int
append_piece(const char *piece, size_t size, void *buffer)
{
    return millrace_buffer_append(buffer, piece, size) ? 0 : -1;
}

bool
reply_json(struct reply *reply, enum http_status status, json_t *body)
{
    const bool written =
        body != NULL && json_dump_callback(body, append_piece, &reply->body, JSON_COMPACT) == 0;

    json_decref(body);
    reply->status = status;
    reply->type = "application/json";
    return written;
}

bool
reply_empty(struct reply *reply, enum http_status status)
{
    reply->status = status;
    return true;
}

bool
reply_error(struct reply *reply, enum http_status status, const char *format, ...)
{
    struct millrace_buffer message = {0};
    va_list arguments;

    va_start(arguments, format);
    const bool formatted = millrace_buffer_vprintf(&message, format, arguments);
    va_end(arguments);

    json_t *const body = formatted ? json_pack("{si so}", "error_code", (int)status, "message",
                                               report_text(message.data))
                                   : NULL;
    millrace_buffer_release(&message);
    return reply_json(reply, status, body);
}

bool
reply_failure(struct reply *reply, enum millrace_status status, const struct millrace_error *error)
{
    return reply_error(reply, status == MILLRACE_INVALID ? HTTP_BAD_REQUEST : HTTP_SERVER_ERROR,
                       "%s", error->message);
}

bool
query_has(const struct request *request, const char *key, const char *value)
{
    for (size_t i = 0; i < request->query.count; i++) {
        const struct millrace_pair *const pair = &request->query.items[i];

        if (strcmp(pair->key, key) == 0 &&
            millrace_text_equal_fold(millrace_text_of(pair->value), millrace_text_of(value)))
            return true;
    }
    return false;
}
