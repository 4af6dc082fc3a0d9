/* Reading Java properties: comments, three kinds of separator, escapes and continued lines.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/properties.h"

#include <millrace/utf8.h>

#include <stdlib.h>

#define BLANKS " \t\f"
#define ESCAPE_LENGTH (sizeof "\\u0000" - 1)

/* A backslash at the end of a line joins it to the next, whose indent is dropped. */
static const char *
skip_continuations(const char *text)
{
    while (text[0] == '\\' && (text[1] == '\n' || text[1] == '\0'))
        text += text[1] == '\0' ? 1 : 2 + strspn(text + 2, BLANKS);
    return text;
}

static const char *
skip_blanks(const char *text)
{
    return skip_continuations(text + strspn(text, BLANKS));
}

static const char *
skip_comments(const char *text)
{
    for (;;) {
        text += strspn(text, BLANKS "\n");
        if (*text != '#' && *text != '!')
            return text;
        text += strcspn(text, "\n");
    }
}

/* The code unit of \uXXXX, or zero. */
static uint32_t
code_unit(const char *text)
{
    char digits[5] = {0};

    if (text[0] != '\\' || text[1] != 'u')
        return 0;
    memcpy(digits, text + 2, strnlen(text + 2, 4));
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? (uint32_t)strtoul(digits, NULL, 16) : 0;
}

/* Decodes the escape at `*text` and moves past it. Returns its length in UTF-8; zero if it is bad.
 */
static size_t
take_escape(const char **text, char bytes[static MILLRACE_UTF8_LONGEST])
{
    static const char letters[] = "tnrf";
    static const char controls[] = "\t\n\r\f";

    if ((*text)[1] != 'u') {
        const char *const letter = strchr(letters, (*text)[1]);

        bytes[0] = *(letter != NULL ? &controls[letter - letters] : *text + 1);
        *text += 2;
        return 1;
    }

    uint32_t code = code_unit(*text);
    if (code == 0)
        return 0;
    *text += ESCAPE_LENGTH;

    const uint32_t low = code_unit(*text);
    if ((code & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        *text += ESCAPE_LENGTH;
    }
    return millrace_utf8_encode(code, bytes);
}

static enum millrace_status
take_until(const char **text, const char *stops, struct millrace_buffer *output,
           struct millrace_error *error)
{
    output->length = 0;
    for (*text = skip_continuations(*text); strchr(stops, **text) == NULL;
         *text = skip_continuations(*text)) {
        char bytes[MILLRACE_UTF8_LONGEST] = {**text};
        size_t length = 1;

        if (**text == '\\')
            length = take_escape(text, bytes);
        else
            ++*text;
        if (length == 0)
            return millrace_fail(error, MILLRACE_INVALID,
                                 "a \\u is not followed by the four hexadecimal digits of a "
                                 "character; write a backslash as \\\\");
        if (!millrace_buffer_append(output, bytes, length))
            return millrace_fail_memory(error);
    }
    return millrace_buffer_append_string(output, "") ? MILLRACE_OK : millrace_fail_memory(error);
}

enum millrace_status
properties_next(struct properties *properties, bool *found, struct millrace_error *error)
{
    properties->next = skip_comments(properties->next);
    properties->start = properties->next;
    *found = *properties->next != '\0';
    if (!*found)
        return MILLRACE_OK;

    const enum millrace_status status =
        take_until(&properties->next, BLANKS "=:\n", &properties->key, error);
    if (status != MILLRACE_OK)
        return status;
    properties->next = skip_blanks(properties->next);
    if (*properties->next == '=' || *properties->next == ':')
        properties->next = skip_blanks(properties->next + 1);
    return take_until(&properties->next, "\n", &properties->value, error);
}

void
properties_release(struct properties *properties)
{
    millrace_buffer_release(&properties->key);
    millrace_buffer_release(&properties->value);
}
