/* Filling in errors.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/error.h>

#include <stdarg.h>
#include <stdio.h>

/* Formats into a copy first, since an argument may be the message that is being replaced. */
MILLRACE_PRINTF(2, 0)
static void
set_message(struct millrace_error *error, const char *format, va_list arguments)
{
    char message[sizeof error->message];

    (void)vsnprintf(message, sizeof message, format, arguments);
    memcpy(error->message, message, strlen(message) + 1);
}

enum millrace_status
millrace_fail(struct millrace_error *error, enum millrace_status status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    set_message(error, format, arguments);
    va_end(arguments);
    error->field[0] = '\0';
    return status;
}

enum millrace_status
millrace_fail_option(struct millrace_error *error, const char *key, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    set_message(error, format, arguments);
    va_end(arguments);
    (void)snprintf(error->field, sizeof error->field, "%s", key);
    return MILLRACE_INVALID;
}

enum millrace_status
millrace_fail_memory(struct millrace_error *error)
{
    return millrace_fail(error, MILLRACE_FAILED,
                         "out of memory; lower buffer.size or workers, or allow the process more");
}

void
millrace_error_reword(struct millrace_error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    set_message(error, format, arguments);
    va_end(arguments);
}

/* A path that grows too long loses its inner end. */
static void
prepend_step(struct millrace_error *error, struct millrace_text step)
{
    const size_t room = sizeof error->field - 1;
    const bool dotted = error->field[0] != '\0' && error->field[0] != '[';
    const size_t length = step.length < room / 2 ? step.length : room / 2;
    const size_t shift = length + (dotted ? 1 : 0);
    const size_t kept = strnlen(error->field, room - shift);

    memmove(error->field + shift, error->field, kept);
    error->field[shift + kept] = '\0';
    memset(error->field, '?', length); /* stays where the name has a zero byte */
    for (size_t i = 0; i < length; i++) {
        if (step.data[i] != '\0')
            error->field[i] = step.data[i];
    }
    if (dotted)
        error->field[length] = '.';
}

void
millrace_error_in_field(struct millrace_error *error, struct millrace_text name)
{
    prepend_step(error, name);
}

void
millrace_error_in_item(struct millrace_error *error, size_t index)
{
    char step[sizeof "[18446744073709551615]"];

    (void)snprintf(step, sizeof step, "[%zu]", index);
    prepend_step(error, millrace_text_of(step));
}
