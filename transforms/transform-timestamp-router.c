/* timestamp-router: route a record by its message's timestamp.
 * SPDX-License-Identifier: Apache-2.0 */
#include "date-format/date-format.h"

#include <millrace/extension/router.h>
#include <millrace/transform.h>

#define TOPIC "${topic}"
#define TIMESTAMP "${timestamp}"

struct router {
    const char *topic_format;
    const char *timestamp_format;
    struct date_format format;
    struct millrace_buffer name;
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(struct router, topic_format, .fallback = TOPIC "-" TIMESTAMP,
                           .help = "The new name, with ${topic} and ${timestamp} in it."),
    MILLRACE_OPTION_STRING(
        struct router, timestamp_format, .fallback = "yyyyMMdd",
        .help =
            "How to write the timestamp, in UTC and in the letters of Java's SimpleDateFormat."),
    MILLRACE_OPTION_END,
};

static enum millrace_status
router_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct router *const router = self;

    (void)host;
    if (router->topic_format[0] == '\0')
        return millrace_fail_option(
            error, "topic_format",
            "topic_format is empty; write a name such as \"${topic}_${timestamp}\"");
    return date_format_compile(&router->format, router->timestamp_format, "timestamp_format",
                               error);
}

static enum millrace_status
router_check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct router trial = *(const struct router *)self;

    return router_open(&trial, host, error);
}

static void
router_close(void *self)
{
    millrace_buffer_release(&((struct router *)self)->name);
}

static bool
write_name(struct router *router, const struct millrace_record *record)
{
    struct millrace_buffer *const name = &router->name;
    bool written = true;

    name->length = 0;
    for (const char *at = router->topic_format; written && *at != '\0';) {
        if (*at == '$' && strncmp(at, TOPIC, strlen(TOPIC)) == 0) {
            written =
                millrace_buffer_append(name, record->destination.data, record->destination.length);
            at += strlen(TOPIC);
        } else if (*at == '$' && strncmp(at, TIMESTAMP, strlen(TIMESTAMP)) == 0) {
            written = date_format_write(&router->format, record->timestamp_ms, name);
            at += strlen(TIMESTAMP);
        } else {
            written = millrace_buffer_append(name, at++, 1);
        }
    }
    return written;
}

static enum millrace_status
router_apply(void *self, struct millrace_record *record, struct millrace_error *error)
{
    struct router *const router = self;

    if (record->timestamp_ms == MILLRACE_NO_TIMESTAMP)
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "the message has no timestamp to route by; have its producer set one");
    if (!write_name(router, record))
        return millrace_fail_memory(error);

    const char *const copy =
        millrace_arena_copy(&record->workspace->scratch, millrace_buffer_text(&router->name));
    if (copy == NULL)
        return millrace_fail_memory(error);
    return millrace_record_route(record, (struct millrace_text){copy, router->name.length}, error);
}

static const void *
router_extension(const void *self, const char *id)
{
    (void)self;
    return millrace_offer_router(id, false);
}

MILLRACE_TRANSFORM(.name = "timestamp-router",
                   .summary = "Route each record by its message's timestamp",
                   .instance_size = sizeof(struct router), .options = options,
                   .check = router_check, .open = router_open, .close = router_close,
                   .extension = router_extension, .apply = router_apply);
