/* The source "counter" gives the messages {"id":0}, {"id":1} and so on.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/plugin.h>

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

/* One for each worker. The core zeroes it, and sets the members that are options. */
struct instance {
    const char *topic;
    int64_t messages;

    struct millrace_origin next; /* its topic is NULL until the partition has been assigned */
    char text[32];               /* of the last message, which the core borrows */
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(struct instance, topic, .fallback = "numbers",
                           .help = "The topic that the messages claim, and so their table."),
    MILLRACE_OPTION_INTEGER(struct instance, messages, .fallback = "10",
                            .help = "How many to give."),
    MILLRACE_OPTION_END,
};

static enum millrace_status
check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    (void)self;
    if (host->workers > 1)
        return millrace_fail(error, MILLRACE_INVALID,
                             "every worker would give the same messages; set workers = 1");
    return MILLRACE_OK;
}

/* With no event to give, a source waits for `timeout_ms` at most. */
static enum millrace_status
poll_instance(void *self, int timeout_ms, bool accepting, struct millrace_event *event,
              struct millrace_error *error)
{
    struct instance *const instance = self;

    (void)error;
    if (instance->next.topic == NULL) {
        instance->next.topic = instance->topic;
        event->kind = MILLRACE_EVENT_ASSIGNED;
        event->partitions = &instance->next;
        event->partition_count = 1;
    } else if (!accepting) {
        (void)poll(NULL, 0, timeout_ms);
        event->kind = MILLRACE_EVENT_NONE;
    } else if (instance->next.offset < instance->messages) {
        (void)snprintf(instance->text, sizeof instance->text, "{\"id\":%" PRId64 "}",
                       instance->next.offset);
        event->kind = MILLRACE_EVENT_MESSAGE;
        event->slot = 0;
        event->message = (struct millrace_message){.origin = instance->next,
                                                   .timestamp_ms = MILLRACE_NO_TIMESTAMP,
                                                   .value = millrace_text_of(instance->text)};
        instance->next.offset++;
    } else {
        event->kind = MILLRACE_EVENT_EXHAUSTED;
    }
    return MILLRACE_OK;
}

/* To go on after a restart where it left off, a source adds `commit`. */
static const struct millrace_source callbacks = {.size = sizeof callbacks, .poll = poll_instance};

MILLRACE_SOURCE(.name = "counter", .summary = "Count from zero",
                .instance_size = sizeof(struct instance), .options = options, .check = check,
                .source = &callbacks);
