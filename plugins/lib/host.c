/* The calls that plugins make on their host.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/host.h>

#include <stdarg.h>
#include <stdio.h>

#define LONGEST_LINE 4096

MILLRACE_PRINTF(4, 0)
static void
log_line(const struct millrace_host *host, enum millrace_level level, bool once, const char *format,
         va_list arguments)
{
    char text[LONGEST_LINE];

    if (host->log == NULL)
        return;
    (void)vsnprintf(text, sizeof text, format, arguments);
    host->log(host, level, once, text);
}

void
millrace_log(const struct millrace_host *host, enum millrace_level level, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_line(host, level, false, format, arguments);
    va_end(arguments);
}

void
millrace_log_once(const struct millrace_host *host, enum millrace_level level, const char *format,
                  ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_line(host, level, true, format, arguments);
    va_end(arguments);
}

bool
millrace_cancelled(const struct millrace_host *host)
{
    return host->cancelled != NULL && host->cancelled(host);
}

size_t
millrace_prefetch_limit(const struct millrace_host *host)
{
    return host->current_prefetch_limit != NULL ? host->current_prefetch_limit(host)
                                                : host->prefetch_limit;
}
