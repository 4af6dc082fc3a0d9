/* Taking an envelope off. The message may have had such headers of its own, if it came from another
 * dead-letter topic, so only the last of each name belongs to the envelope.
 * SPDX-License-Identifier: Apache-2.0 */
#include "letters/envelope.h"

#include <inttypes.h>
#include <stdio.h>

#define REPLAYS_HEADER "__millrace.replays"

enum field {
    FIELD_TOPIC,
    FIELD_PARTITION,
    FIELD_OFFSET,
    FIELD_PIPELINE,
    FIELD_TASK,
    FIELD_STAGE,
    FIELD_PLUGIN,
    FIELD_EXCEPTION,
    FIELD_MESSAGE,
    FIELD_TRACE,
    FIELD_KINDS
};

static const char *const field_names[FIELD_KINDS] = {
    [FIELD_TOPIC] = "__connect.errors.topic",
    [FIELD_PARTITION] = "__connect.errors.partition",
    [FIELD_OFFSET] = "__connect.errors.offset",
    [FIELD_PIPELINE] = "__connect.errors.connector.name",
    [FIELD_TASK] = "__connect.errors.task.id",
    [FIELD_STAGE] = "__connect.errors.stage",
    [FIELD_PLUGIN] = "__connect.errors.class.name",
    [FIELD_EXCEPTION] = "__connect.errors.exception.class.name",
    [FIELD_MESSAGE] = "__connect.errors.exception.message",
    [FIELD_TRACE] = "__connect.errors.exception.stacktrace",
};

/* FIELD_KINDS for any other header. */
static size_t
field_of(const struct millrace_header *header)
{
    size_t field = 0;

    while (field < FIELD_KINDS &&
           !millrace_text_equal(header->name, millrace_text_of(field_names[field])))
        field++;
    return field;
}

/* Negative unless it is digits alone, up to `highest`. */
static int64_t
number_in(struct millrace_text text, int64_t highest)
{
    int64_t number = text.length > 0 ? 0 : -1;

    for (size_t i = 0; i < text.length && number >= 0; i++) {
        const int digit = text.data[i] - '0';
        const bool fits = digit >= 0 && digit <= 9 && number <= (highest - digit) / 10;

        number = fits ? number * 10 + digit : -1;
    }
    return number;
}

static bool
read_origin(const struct millrace_text values[static FIELD_KINDS], struct millrace_arena *arena,
            struct millrace_origin *origin)
{
    const struct millrace_text topic = values[FIELD_TOPIC];

    origin->partition = (int32_t)number_in(values[FIELD_PARTITION], INT32_MAX);
    origin->offset = number_in(values[FIELD_OFFSET], INT64_MAX);
    if (origin->partition < 0 || origin->offset < 0 || topic.length == 0 ||
        memchr(topic.data, '\0', topic.length) != NULL)
        return true;
    origin->topic = millrace_arena_copy(arena, topic);
    return origin->topic != NULL;
}

/* Java's outermost exception says little, and need not have a message. The root cause is the last
 * in its stack trace. */
static struct millrace_text
read_reason(const struct millrace_text values[static FIELD_KINDS])
{
    static const char lead[] = "\nCaused by: ";
    struct millrace_text reason =
        values[values[FIELD_MESSAGE].length > 0 ? FIELD_MESSAGE : FIELD_EXCEPTION];
    struct millrace_text rest = values[FIELD_TRACE];

    while (rest.length > 0) {
        const char *const found = memmem(rest.data, rest.length, lead, strlen(lead));

        if (found == NULL)
            break;
        rest.length -= (size_t)(found - rest.data) + strlen(lead);
        rest.data = found + strlen(lead);
        reason = rest;
    }
    return reason;
}

/* The count of replays is the very last header, if it is there. Returns the rest. */
static struct millrace_headers
read_replays(struct millrace_headers headers, uint32_t *replays)
{
    if (headers.count == 0)
        return headers;

    const struct millrace_header *const last = &headers.items[headers.count - 1];
    const int64_t number = number_in(last->value, INT32_MAX);
    if (number < 0 || !millrace_text_equal(last->name, millrace_text_of(REPLAYS_HEADER)))
        return headers;
    *replays = (uint32_t)number;
    return (struct millrace_headers){headers.items, headers.count - 1};
}

bool
envelope_open(struct millrace_headers headers, struct millrace_arena *arena,
              struct envelope *envelope)
{
    struct millrace_header *const own = millrace_arena_array(arena, headers.count, sizeof *own);
    struct millrace_text values[FIELD_KINDS] = {0};
    bool found[FIELD_KINDS] = {0};

    *envelope = (struct envelope){0};
    if (own == NULL)
        return false;
    headers = read_replays(headers, &envelope->replays);

    size_t first_own = headers.count;
    for (size_t i = headers.count; i-- > 0;) {
        const size_t field = field_of(&headers.items[i]);

        if (field == FIELD_KINDS || found[field]) {
            own[--first_own] = headers.items[i];
        } else {
            found[field] = true;
            values[field] = headers.items[i].value;
        }
    }
    envelope->own = (struct millrace_headers){own + first_own, headers.count - first_own};
    envelope->pipeline = values[FIELD_PIPELINE];
    envelope->stage = values[FIELD_STAGE];
    envelope->reason = read_reason(values);
    return read_origin(values, arena, &envelope->origin);
}

bool
envelope_of(const struct millrace_message *letter, struct millrace_arena *arena,
            struct envelope *envelope)
{
    struct millrace_headers headers;

    return millrace_message_headers(letter, arena, &headers) &&
           envelope_open(headers, arena, envelope);
}

static bool
read_own_headers(const struct millrace_message *original, struct millrace_arena *arena,
                 struct millrace_headers *headers)
{
    const struct envelope *const envelope = original->handle;

    (void)arena;
    *headers = envelope->own;
    return true;
}

bool
envelope_unwrap(const struct millrace_message *letter, struct millrace_arena *arena,
                struct millrace_message *original)
{
    struct envelope *const envelope = millrace_arena_alloc(arena, sizeof *envelope);

    if (envelope == NULL || !envelope_of(letter, arena, envelope))
        return false;
    *original = *letter;
    original->origin = envelope->origin;
    original->read_headers = read_own_headers;
    original->handle = envelope;
    return true;
}

static bool
spell(int64_t number, struct millrace_arena *arena, struct millrace_text *text)
{
    char digits[sizeof "-9223372036854775808"];

    text->length = (size_t)snprintf(digits, sizeof digits, "%" PRId64, number);
    text->data = millrace_arena_copy(arena, millrace_text_of(digits));
    return text->data != NULL;
}

bool
envelope_renew(struct millrace_letter *letter, struct millrace_arena *arena)
{
    /* The core has just added its envelope, whole and in the order of the fields. */
    const struct millrace_headers refused = {letter->headers.items,
                                             letter->headers.count - FIELD_KINDS};
    struct envelope old;

    if (!envelope_open(refused, arena, &old) || old.origin.topic == NULL)
        return false;

    const size_t count = old.own.count + FIELD_KINDS + 1;
    struct millrace_header *const headers = millrace_arena_array(arena, count, sizeof *headers);
    if (headers == NULL)
        return false;

    struct millrace_header *const fields = headers + old.own.count;
    memcpy(headers, old.own.items, old.own.count * sizeof *headers);
    memcpy(fields, refused.items + refused.count, FIELD_KINDS * sizeof *headers);
    fields[FIELD_TOPIC].value = millrace_text_of(old.origin.topic);
    fields[FIELD_KINDS].name = millrace_text_of(REPLAYS_HEADER);
    letter->origin = old.origin;
    letter->headers = (struct millrace_headers){headers, count};
    return spell(old.origin.partition, arena, &fields[FIELD_PARTITION].value) &&
           spell(old.origin.offset, arena, &fields[FIELD_OFFSET].value) &&
           spell((int64_t)old.replays + 1, arena, &fields[FIELD_KINDS].value);
}
