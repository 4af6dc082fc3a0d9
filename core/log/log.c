/* Choosing what is logged, and writing it.
 *
 * Each line is built on the stack and goes out in one write, so logging works when memory has run
 * out, and lines stay whole beside other writers.
 * SPDX-License-Identifier: Apache-2.0 */
#include "log/log.h"

#include "log/line.h"
#include "log/repeats.h"

#include <millrace/clock.h>

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Texts that log_once remembers. The table is kept half empty. */
#define MOST_REMEMBERED 4096
#define ONCE_SLOTS (2 * MOST_REMEMBERED)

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
        line_put(&line, erase_line);
    if (chosen_format == LOG_JSON) {
        line_put_json(&line, level, pipeline, message);
    } else {
        if (headed)
            line_put_heading(&line, level, pipeline);
        line_put_message(&line, message);
    }
    line_put(&line, "\n");
    line_put(&line, progress);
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
        line_put(&line, erase_line);
        line_put(&line, progress);
        send_line(&line);
    }
    pthread_mutex_unlock(&output_lock);
}
