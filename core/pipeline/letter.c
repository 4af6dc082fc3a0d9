/* Copying a message, and adding the headers that say why it was refused.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/letter.h"

#include "pipeline/copy.h"
#include "pipeline/refusal.h"

#include <inttypes.h>
#include <stdio.h>

#define CONTEXT_HEADERS 10
#define NUMBER_SIZE sizeof "-9223372036854775808"

static bool
add_context(struct millrace_arena *arena, const struct millrace_host *host,
            const struct millrace_origin *origin, const struct objection *objection,
            struct millrace_header headers[static CONTEXT_HEADERS])
{
    static const char *const stages[] = {
        [STAGE_KEY] = "KEY_CONVERTER",
        [STAGE_VALUE] = "VALUE_CONVERTER",
        [STAGE_TRANSFORM] = "TRANSFORMATION",
        [STAGE_SINK] = "TASK_PUT",
    };
    char partition[NUMBER_SIZE];
    char offset[NUMBER_SIZE];
    char task[NUMBER_SIZE];
    char reason[REFUSAL_TEXT_SIZE];

    (void)snprintf(partition, sizeof partition, "%" PRId32, origin->partition);
    (void)snprintf(offset, sizeof offset, "%" PRId64, origin->offset);
    (void)snprintf(task, sizeof task, "%" PRIu32, host->worker);
    refusal_reason(reason, sizeof reason, objection);

    const struct millrace_pair context[CONTEXT_HEADERS] = {
        {"__connect.errors.topic", origin->topic},
        {"__connect.errors.partition", partition},
        {"__connect.errors.offset", offset},
        {"__connect.errors.connector.name", host->pipeline},
        {"__connect.errors.task.id", task},
        {"__connect.errors.stage", stages[objection->stage]},
        {"__connect.errors.class.name", objection->instance->plugin->name},
        {"__connect.errors.exception.class.name", "org.apache.kafka.connect.errors.DataException"},
        {"__connect.errors.exception.message", reason},
        {"__connect.errors.exception.stacktrace", reason},
    };
    for (size_t i = 0; i < CONTEXT_HEADERS; i++) {
        headers[i].name = millrace_text_of(context[i].key);
        headers[i].value = millrace_text_of(context[i].value);
        if (!copy_text(arena, &headers[i].value))
            return false;
    }
    return true;
}

struct millrace_letter *
letter_new(struct millrace_arena *arena, const struct millrace_host *host,
           const struct millrace_message *message, const struct objection *objection)
{
    struct millrace_headers own;

    if (!millrace_message_headers(message, arena, &own))
        return NULL;

    const size_t count = own.count + (objection == NULL ? 0 : CONTEXT_HEADERS);
    struct millrace_letter *const letter = millrace_arena_alloc(arena, sizeof *letter);
    struct millrace_header *const headers = millrace_arena_array(arena, count, sizeof *headers);
    if (letter == NULL || headers == NULL)
        return NULL;
    *letter = (struct millrace_letter){
        .origin = message->origin,
        .timestamp_ms = message->timestamp_ms,
        .key = message->key,
        .value = message->value,
        .headers = {headers, count},
    };
    letter->origin.topic = millrace_arena_copy(arena, millrace_text_of(message->origin.topic));

    bool copied = letter->origin.topic != NULL && copy_text(arena, &letter->key) &&
                  copy_text(arena, &letter->value);
    for (size_t i = 0; copied && i < own.count; i++) {
        headers[i] = own.items[i];
        copied = copy_text(arena, &headers[i].name) && copy_text(arena, &headers[i].value);
    }
    if (copied && objection != NULL)
        copied = add_context(arena, host, &message->origin, objection, headers + own.count);
    return copied ? letter : NULL;
}

const char *
letter_reason(const struct millrace_letter *letter)
{
    return letter->headers.items[letter->headers.count - 1].value.data;
}

size_t
letter_size(const struct millrace_letter *letter)
{
    size_t size = sizeof *letter + letter->key.length + letter->value.length;

    for (size_t i = 0; i < letter->headers.count; i++) {
        const struct millrace_header *const header = &letter->headers.items[i];

        size += sizeof *header + header->name.length + header->value.length;
    }
    return size;
}
