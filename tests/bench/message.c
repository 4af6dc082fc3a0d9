/* Builds a JSON message and the checksums of its columns together.
 * SPDX-License-Identifier: Apache-2.0 */
#include "message.h"

#include <err.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <xxhash.h>

void
message_print(struct message *message, const char *format, ...)
{
    const size_t room = sizeof message->bytes - message->size;
    va_list arguments;

    va_start(arguments, format);
    const int length = vsnprintf(message->bytes + message->size, room, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= room)
        errx(1, "message %" PRIu64 " is too long", message->id);
    message->size += (size_t)length;
}

void
message_begin_value(struct message *message, const char *before)
{
    message_print(message, "%s", before);
    message->value_start = message->size;
}

void
message_end_value(struct message *message, size_t column)
{
    const size_t start = message->value_start;
    const uint64_t hash = XXH64(message->bytes + start, message->size - start, 0);

    message->checksums[column] += hash * (2 * message->id + 1);
}

void
message_number(struct message *message, size_t column, const char *before, uint64_t number)
{
    message_begin_value(message, before);
    message_print(message, "%" PRIu64, number);
    message_end_value(message, column);
}

void
message_string(struct message *message, size_t column, const char *before, const char *text)
{
    message_begin_value(message, before);
    message_print(message, "\"%s\"", text);
    message_end_value(message, column);
}
