/* Reading configuration and properties files. Pipes work too.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/textfile.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

#define LARGEST_FILE_MIB 4
#define CHUNK ((size_t)16384)

static bool
starts_with(const struct millrace_buffer *text, const char *prefix)
{
    return millrace_text_starts_with(millrace_buffer_text(text), millrace_text_of(prefix));
}

static bool
is_utf16(const struct millrace_buffer *text)
{
    return starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff");
}

static enum millrace_status
refuse_unreadable(int cause, struct millrace_error *error)
{
    if (cause == EISDIR)
        return millrace_fail(error, MILLRACE_INVALID, "this is a directory; name the files in it");
    return millrace_fail(error, MILLRACE_INVALID,
                         "cannot read the file: %s; check its path and permissions",
                         strerror(cause));
}

static enum millrace_status
read_all(FILE *file, struct millrace_buffer *text, struct millrace_error *error)
{
    for (size_t count = CHUNK; count == CHUNK;) {
        if (!millrace_buffer_reserve(text, CHUNK))
            return millrace_fail_memory(error);
        count = fread(text->data + text->length, 1, CHUNK, file);
        if (ferror(file))
            return refuse_unreadable(errno, error);
        text->length += count;

        if (!is_utf16(text) && memchr(text->data + text->length - count, '\0', count) != NULL)
            break; /* it is refused below, however long it is */
        if (text->length > (size_t)LARGEST_FILE_MIB << 20)
            return millrace_fail(error, MILLRACE_INVALID,
                                 "the file is larger than %d MiB; check that it is the right one, "
                                 "or split it",
                                 LARGEST_FILE_MIB);
    }
    return MILLRACE_OK;
}

static enum millrace_status
decode_utf16(struct millrace_buffer *text, struct millrace_error *error)
{
    struct millrace_buffer decoded = {0};

    if (!millrace_buffer_reserve(&decoded, 2 * text->length))
        return millrace_fail_memory(error);

    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    const bool opened = (intptr_t)decoder != -1;
    char *from = text->data;
    char *to = decoded.data;
    size_t room = 2 * text->length;
    const bool whole = opened && iconv(decoder, &from, &text->length, &to, &room) != (size_t)-1;

    if (opened)
        (void)iconv_close(decoder);
    decoded.length = (size_t)(to - decoded.data);
    millrace_buffer_release(text);
    *text = decoded;
    return whole ? MILLRACE_OK
                 : millrace_fail(
                       error, MILLRACE_INVALID,
                       "the file begins as UTF-16, but cannot be read so; save it as UTF-8");
}

static void
normalise(struct millrace_buffer *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *from = text->data;
    char *to = text->data;

    text->data[text->length] = '\0';
    if (starts_with(text, byte_order_mark))
        from += strlen(byte_order_mark);
    for (; *from != '\0'; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    text->length = (size_t)(to - text->data);
}

enum millrace_status
textfile_read(const char *path, struct millrace_buffer *text, struct millrace_error *error)
{
    FILE *const file = fopen(path, "re");

    if (file == NULL)
        return refuse_unreadable(errno, error);

    enum millrace_status status = read_all(file, text, error);
    (void)fclose(file);
    if (status == MILLRACE_OK && is_utf16(text))
        status = decode_utf16(text, error);
    if (status != MILLRACE_OK)
        return status;
    if (memchr(text->data, '\0', text->length) != NULL)
        return millrace_fail(error, MILLRACE_INVALID,
                             "the file holds binary data; name a text file, saved as UTF-8");
    normalise(text);
    return MILLRACE_OK;
}
