/* The log, on standard error. Safe on any thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_LOG_LOG_H
#define CORE_LOG_LOG_H

#include <millrace/host.h>

/* One line. `pipeline` is NULL for what concerns the whole process. Above the debug level, a
 * text that keeps coming is counted instead; see log/repeats.h. */
void log_write(enum millrace_level level, const char *pipeline, const char *format, ...)
    MILLRACE_PRINTF(3, 4);

/* The same, unless this pipeline has logged this very text before. */
void log_once(enum millrace_level level, const char *pipeline, const char *format, ...)
    MILLRACE_PRINTF(3, 4);

/* Why a command cannot go on. As text it has no time or level in front, so that editors can follow
 * a leading FILE:LINE. */
void log_complain(const char *format, ...) MILLRACE_PRINTF(1, 2);

/* For the `log` member of a host. */
void log_for_host(const struct millrace_host *host, enum millrace_level level, bool once,
                  const char *text);

enum log_format {
    LOG_TEXT,
    LOG_JSON
};

/* In the order of their enumerations, and ending with NULL. */
extern const char *const log_format_names[];
extern const char *const log_level_names[];

/* Before any other thread starts. Without it, the log is text from MILLRACE_INFO up. */
void log_setup(enum log_format format, enum millrace_level lowest);

enum millrace_level log_level(void);
void log_set_level(enum millrace_level lowest);

/* Says how often lines were held back: those whose minute is over, or before exit, all. */
void log_sum_up(bool everything);

/* Whether a person is watching: the log is text, on a terminal that can redraw a line. */
bool log_is_interactive(void);

/* Keeps `text`, which must fit the terminal's width, below the log. "" takes it away. */
void log_show_progress(const char *text);

#endif
