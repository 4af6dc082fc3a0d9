/* Spelling out one line of the log, with no allocation. Longer texts than these are cut.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_LOG_LINE_H
#define CORE_LOG_LINE_H

#include <millrace/host.h>

#define LONGEST_MESSAGE 4096
#define LONGEST_NAME 256
#define LONGEST_PROGRESS 512
#define LONGEST_ESCAPE (sizeof "\\u0000" - 1)
#define LONGEST_FRAME 256 /* time, level and punctuation */

/* Has room for one event and the progress line. */
struct line {
    char data[(LONGEST_MESSAGE + LONGEST_NAME) * LONGEST_ESCAPE + LONGEST_FRAME + LONGEST_PROGRESS];
    size_t length;
};

/* As it is. */
void line_put(struct line *line, const char *string);

/* `pipeline` may be NULL. */
void line_put_json(struct line *line, enum millrace_level level, const char *pipeline,
                   const char *message);
void line_put_heading(struct line *line, enum millrace_level level, const char *pipeline);
void line_put_message(struct line *line, const char *message);

#endif
