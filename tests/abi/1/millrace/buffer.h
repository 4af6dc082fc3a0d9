/* A growing run of bytes. All zeros is an empty buffer. One thread at a time.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_BUFFER_H
#define MILLRACE_BUFFER_H

#include <millrace/export.h>
#include <millrace/text.h>

#include <stdarg.h>

/* Lowering `length` drops the tail and keeps the memory. Every function that returns false has
 * run out of memory and left the contents as they were. */
struct millrace_buffer {
    char *data;
    size_t length;
    size_t capacity;
};

/* The slow half of millrace_buffer_reserve. */
MILLRACE_API bool millrace_buffer_grow(struct millrace_buffer *buffer,
                                       size_t extra) MILLRACE_CHECK_RESULT;

/* Makes room for `extra` bytes at data + length. May move `data`, which is then not NULL. */
static inline MILLRACE_CHECK_RESULT bool
millrace_buffer_reserve(struct millrace_buffer *buffer, size_t extra)
{
    return extra < buffer->capacity - buffer->length || millrace_buffer_grow(buffer, extra);
}

static inline MILLRACE_CHECK_RESULT bool
millrace_buffer_append(struct millrace_buffer *buffer, const void *bytes, size_t length)
{
    if (!millrace_buffer_reserve(buffer, length))
        return false;
    if (length > 0)
        memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    return true;
}

/* These three also leave a terminator after the contents, outside `length`. */
MILLRACE_API bool millrace_buffer_append_string(struct millrace_buffer *buffer,
                                                const char *string) MILLRACE_CHECK_RESULT;
MILLRACE_API bool millrace_buffer_printf(struct millrace_buffer *buffer, const char *format, ...)
    MILLRACE_PRINTF(2, 3) MILLRACE_CHECK_RESULT;
MILLRACE_API bool millrace_buffer_vprintf(struct millrace_buffer *buffer, const char *format,
                                          va_list arguments)
    MILLRACE_PRINTF(2, 0) MILLRACE_CHECK_RESULT;

static inline struct millrace_text
millrace_buffer_text(const struct millrace_buffer *buffer)
{
    const struct millrace_text text = {buffer->data, buffer->length};

    return text;
}

/* Frees the memory and leaves an empty buffer. */
MILLRACE_API void millrace_buffer_release(struct millrace_buffer *buffer);

#endif
