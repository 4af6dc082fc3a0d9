/* Formatting and writing the log.
 *
 * Each line is built on the stack and goes out in one write, so logging works when memory has run
 * out, and lines stay whole beside other writers. Whatever the text holds, an event is one line of
 * valid UTF-8 that cannot steer a terminal.
 * SPDX-License-Identifier: Apache-2.0 */
#include "log/log.h"

#include "log/repeats.h"

#include <millrace/clock.h>
#include <millrace/utf8.h>

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define LONGEST_MESSAGE 4096
#define LONGEST_NAME 256
#define LONGEST_PROGRESS 512
#define LONGEST_ESCAPE (sizeof "\\u0000" - 1)
#define LONGEST_FRAME 256 /* time, level and punctuation */

/* Texts that log_once remembers. The table is kept half empty. */
#define MOST_REMEMBERED 4096
#define ONCE_SLOTS (2 * MOST_REMEMBERED)

struct line {
    char data[(LONGEST_MESSAGE + LONGEST_NAME) * LONGEST_ESCAPE + LONGEST_FRAME + LONGEST_PROGRESS];
    size_t length;
};

const char *const log_format_names[] = {"text", "json", NULL};
const char *const log_level_names[] = {"debug", "info", "warning", "error", NULL};

static const char erase_line[] = "\r\033[K";

static enum log_format chosen_format = LOG_TEXT;
static _Atomic enum millrace_level lowest_level = MILLRACE_INFO;

static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;
static char progress[LONGEST_PROGRESS];

static pthread_mutex_t once_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t once_hashes[ONCE_SLOTS]; /* zero is an empty slot */
static size_t once_count;

static pthread_mutex_t repeats_lock = PTHREAD_MUTEX_INITIALIZER;
static struct repeats repeats;

static void
put_bytes(struct line *line, const char *bytes, size_t length)
{
    memcpy(line->data + line->length, bytes, length);
    line->length += length;
}

static void
put(struct line *line, const char *string)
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
put_character(struct line *line, struct millrace_text rest)
{
    const bool json = chosen_format == LOG_JSON;
    const size_t length = millrace_utf8_character_length(rest);
    char escape[16];

    if (length == 0) {
        (void)snprintf(escape, sizeof escape, "%s\\x%02x", json ? "\\" : "",
                       (unsigned char)*rest.data);
        put(line, escape);
        return 1;
    }

    const int control = control_code(rest.data, length);
    if (control == '\n') {
        put(line, "\\n");
    } else if (control >= 0) {
        (void)snprintf(escape, sizeof escape, json ? "\\u%04x" : "\\x%02x", (unsigned)control);
        put(line, escape);
    } else {
        if (json && (*rest.data == '"' || *rest.data == '\\'))
            put(line, "\\");
        put_bytes(line, rest.data, length);
    }
    return length;
}

static void
put_escaped(struct line *line, const char *string, size_t longest)
{
    const size_t length = strnlen(string, longest);

    for (size_t at = 0; at < length;)
        at += put_character(line, (struct millrace_text){string + at, length - at});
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
    put(line, text);
}

static void
put_json(struct line *line, enum millrace_level level, const char *pipeline, const char *message)
{
    put(line, "{\"time\":\"");
    put_time(line);
    put(line, "\",\"level\":\"");
    put(line, log_level_names[level]);
    if (pipeline != NULL) {
        put(line, "\",\"pipeline\":\"");
        put_escaped(line, pipeline, LONGEST_NAME);
    }
    put(line, "\",\"message\":\"");
    put_escaped(line, message, LONGEST_MESSAGE);
    put(line, "\"}");
}

static void
put_heading(struct line *line, enum millrace_level level, const char *pipeline)
{
    put_time(line);
    put(line, " ");
    put(line, log_level_names[level]);
    put(line, " ");
    if (pipeline != NULL) {
        put(line, "[");
        put_escaped(line, pipeline, LONGEST_NAME);
        put(line, "] ");
    }
}

/* A log that cannot be written has nowhere to say so. */
static void
send_line(const struct line *line)
{
    for (size_t sent = 0; sent < line->length;) {
        const ssize_t count = write(STDERR_FILENO, line->data + sent, line->length - sent);

        if (count > 0)
            sent += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return;
    }
}

static void
emit(enum millrace_level level, const char *pipeline, bool headed, const char *message)
{
    const int caller_errno = errno;
    struct line line;

    line.length = 0;
    pthread_mutex_lock(&output_lock);
    if (progress[0] != '\0')
        put(&line, erase_line);
    if (chosen_format == LOG_JSON) {
        put_json(&line, level, pipeline, message);
    } else {
        if (headed)
            put_heading(&line, level, pipeline);
        put_escaped(&line, message, LONGEST_MESSAGE);
    }
    put(&line, "\n");
    put(&line, progress);
    send_line(&line);
    pthread_mutex_unlock(&output_lock);
    errno = caller_errno;
}

/* Remembers the text, and says whether it was new. Once the table is full, nothing is. */
static bool
is_news(const char *pipeline, const char *message)
{
    const uint64_t seed = millrace_text_hash(millrace_text_of(pipeline != NULL ? pipeline : ""), 0);
    const uint64_t hash = millrace_text_hash(millrace_text_of(message), seed) | UINT64_C(1) << 63;
    size_t slot = hash % ONCE_SLOTS;

    pthread_mutex_lock(&once_lock);
    while (once_hashes[slot] != 0 && once_hashes[slot] != hash)
        slot = (slot + 1) % ONCE_SLOTS;
    const bool news = once_hashes[slot] == 0 && once_count < MOST_REMEMBERED;
    if (news) {
        once_hashes[slot] = hash;
        once_count++;
    }
    const bool filled = news && once_count == MOST_REMEMBERED;
    pthread_mutex_unlock(&once_lock);

    if (filled)
        log_write(MILLRACE_WARNING, NULL,
                  "%d one-time notices have been logged; further ones are dropped",
                  MOST_REMEMBERED);
    return news;
}

static void
tell_of_repeats(const struct repeat *repeat)
{
    char message[sizeof repeat->beginning + LONGEST_FRAME];

    (void)snprintf(message, sizeof message, "repeated %" PRId64 " more times: %s",
                   repeat->count - REPEATS_SHOWN, repeat->beginning);
    emit(repeat->level, repeat->pipeline[0] != '\0' ? repeat->pipeline : NULL, true, message);
}

static bool
is_within_limit(enum millrace_level level, const char *pipeline, const char *message)
{
    pthread_mutex_lock(&repeats_lock);
    const bool admitted = repeats_admit(&repeats, (struct event){level, pipeline, message},
                                        millrace_steady_ms(), tell_of_repeats);
    pthread_mutex_unlock(&repeats_lock);
    return admitted;
}

void
log_sum_up(bool everything)
{
    pthread_mutex_lock(&repeats_lock);
    repeats_expire(&repeats, everything ? INT64_MAX : millrace_steady_ms(), tell_of_repeats);
    pthread_mutex_unlock(&repeats_lock);
}

static void
log_event(enum millrace_level level, const char *pipeline, bool once, const char *message)
{
    if (level > MILLRACE_ERROR)
        level = MILLRACE_ERROR;
    if (level < lowest_level)
        return;
    if (once ? is_news(pipeline, message)
             : level == MILLRACE_DEBUG || is_within_limit(level, pipeline, message))
        emit(level, pipeline, true, message);
}

MILLRACE_PRINTF(4, 0)
static void
log_formatted(enum millrace_level level, const char *pipeline, bool once, const char *format,
              va_list arguments)
{
    char message[LONGEST_MESSAGE];

    if (level < lowest_level)
        return;
    (void)vsnprintf(message, sizeof message, format, arguments);
    log_event(level, pipeline, once, message);
}

void
log_write(enum millrace_level level, const char *pipeline, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_formatted(level, pipeline, false, format, arguments);
    va_end(arguments);
}

void
log_once(enum millrace_level level, const char *pipeline, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_formatted(level, pipeline, true, format, arguments);
    va_end(arguments);
}

void
log_complain(const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    emit(MILLRACE_ERROR, NULL, false, message);
}

void
log_for_host(const struct millrace_host *host, enum millrace_level level, bool once,
             const char *text)
{
    log_event(level, host->pipeline, once, text);
}

void
log_setup(enum log_format format, enum millrace_level lowest)
{
    chosen_format = format;
    lowest_level = lowest;
}

enum millrace_level
log_level(void)
{
    return lowest_level;
}

void
log_set_level(enum millrace_level lowest)
{
    lowest_level = lowest;
}

bool
log_is_interactive(void)
{
    const char *const terminal = getenv("TERM");

    return chosen_format == LOG_TEXT && isatty(STDERR_FILENO) == 1 &&
           (terminal == NULL || strcmp(terminal, "dumb") != 0);
}

void
log_show_progress(const char *text)
{
    struct line line;

    line.length = 0;
    pthread_mutex_lock(&output_lock);
    if (strcmp(progress, text) != 0) {
        (void)snprintf(progress, sizeof progress, "%s", text);
        put(&line, erase_line);
        put(&line, progress);
        send_line(&line);
    }
    pthread_mutex_unlock(&output_lock);
}
