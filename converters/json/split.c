/* Skipping over JSON values by their brackets and quotes.
 * SPDX-License-Identifier: Apache-2.0 */
#include "split.h"

struct cursor {
    const char *at;
    const char *end;
};

static void
skip_space(struct cursor *cursor)
{
    while (cursor->at < cursor->end && (*cursor->at == ' ' || *cursor->at == '\n' ||
                                        *cursor->at == '\r' || *cursor->at == '\t'))
        cursor->at++;
}

static bool
take(struct cursor *cursor, const char *token)
{
    const size_t length = strlen(token);

    skip_space(cursor);
    if ((size_t)(cursor->end - cursor->at) < length || memcmp(cursor->at, token, length) != 0)
        return false;
    cursor->at += length;
    return true;
}

/* The closing quote of the string that opens at `at`, or else the last byte. */
static const char *
find_quote(const char *at, const char *end)
{
    while (++at < end && *at != '"') {
        if (*at == '\\' && at + 1 < end)
            at++;
    }
    return at < end ? at : end - 1;
}

/* Up to the next comma or closing bracket that is not inside something. */
static struct millrace_text
take_value(struct cursor *cursor)
{
    size_t depth = 0;

    skip_space(cursor);

    const char *const start = cursor->at;
    const char *at = start;
    for (; at < cursor->end; at++) {
        const bool closes = *at == '}' || *at == ']';

        if (*at == '"')
            at = find_quote(at, cursor->end);
        else if (*at == '{' || *at == '[')
            depth++;
        else if (depth == 0 && (closes || *at == ','))
            break;
        else if (closes)
            depth--;
    }
    cursor->at = at;
    return (struct millrace_text){start, (size_t)(at - start)};
}

static bool
take_part(struct cursor *cursor, struct envelope_parts *parts)
{
    struct millrace_text *part = NULL;

    if (take(cursor, "\"schema\""))
        part = &parts->schema;
    else if (take(cursor, "\"payload\""))
        part = &parts->payload;
    if (part == NULL || part->data != NULL || !take(cursor, ":"))
        return false;
    *part = take_value(cursor);
    return envelope_may_start_part(*part);
}

bool
envelope_split(struct millrace_text text, struct envelope_parts *parts)
{
    struct cursor cursor = {text.data, text.data + text.length};

    *parts = (struct envelope_parts){0};
    if (!take(&cursor, "{") || !take_part(&cursor, parts) || !take(&cursor, ",") ||
        !take_part(&cursor, parts) || !take(&cursor, "}"))
        return false;
    skip_space(&cursor);
    return cursor.at == cursor.end;
}
