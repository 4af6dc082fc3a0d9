/* Whatever a text holds, it becomes one line of valid UTF-8 that cannot steer a terminal.
 * SPDX-License-Identifier: Apache-2.0 */
#include "log/line.h"

#include "log/log.h"

#include <millrace/utf8.h>

#include <stdio.h>
#include <time.h>

static void
put_bytes(struct line *line, const char *bytes, size_t length)
{
    memcpy(line->data + line->length, bytes, length);
    line->length += length;
}

void
line_put(struct line *line, const char *string)
{
    put_bytes(line, string, strlen(string));
}

/* The code of a C0 or C1 control character, or -1. */
static int
control_code(const char *character, size_t length)
{
    const unsigned char last = (unsigned char)character[length - 1];

    if (length == 1 && (last < 0x20 || last == 0x7f))
        return last;
    return length == 2 && character[0] == '\xc2' && last < 0xa0 ? last : -1;
}

/* Writes the character that `rest` starts with, and returns how many bytes it had. */
static size_t
put_character(struct line *line, struct millrace_text rest, bool json)
{
    const size_t length = millrace_utf8_character_length(rest);
    char escape[16];

    if (length == 0) {
        (void)snprintf(escape, sizeof escape, "%s\\x%02x", json ? "\\" : "",
                       (unsigned char)*rest.data);
        line_put(line, escape);
        return 1;
    }

    const int control = control_code(rest.data, length);
    if (control == '\n') {
        line_put(line, "\\n");
    } else if (control >= 0) {
        (void)snprintf(escape, sizeof escape, json ? "\\u%04x" : "\\x%02x", (unsigned)control);
        line_put(line, escape);
    } else {
        if (json && (*rest.data == '"' || *rest.data == '\\'))
            line_put(line, "\\");
        put_bytes(line, rest.data, length);
    }
    return length;
}

static void
put_escaped(struct line *line, const char *string, size_t longest, bool json)
{
    const size_t length = strnlen(string, longest);

    for (size_t at = 0; at < length;)
        at += put_character(line, (struct millrace_text){string + at, length - at}, json);
}

static void
put_time(struct line *line)
{
    struct timespec now = {0};
    struct tm parts = {0};
    char text[64];

    (void)clock_gettime(CLOCK_REALTIME, &now);
    (void)gmtime_r(&now.tv_sec, &parts);
    const size_t length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts);
    (void)snprintf(text + length, sizeof text - length, ".%03ldZ", now.tv_nsec / 1000000);
    line_put(line, text);
}

void
line_put_json(struct line *line, enum millrace_level level, const char *pipeline,
              const char *message)
{
    line_put(line, "{\"time\":\"");
    put_time(line);
    line_put(line, "\",\"level\":\"");
    line_put(line, log_level_names[level]);
    if (pipeline != NULL) {
        line_put(line, "\",\"pipeline\":\"");
        put_escaped(line, pipeline, LONGEST_NAME, true);
    }
    line_put(line, "\",\"message\":\"");
    put_escaped(line, message, LONGEST_MESSAGE, true);
    line_put(line, "\"}");
}

void
line_put_heading(struct line *line, enum millrace_level level, const char *pipeline)
{
    put_time(line);
    line_put(line, " ");
    line_put(line, log_level_names[level]);
    line_put(line, " ");
    if (pipeline != NULL) {
        line_put(line, "[");
        put_escaped(line, pipeline, LONGEST_NAME, false);
        line_put(line, "] ");
    }
}

void
line_put_message(struct line *line, const char *message)
{
    put_escaped(line, message, LONGEST_MESSAGE, false);
}
