/* A source that can keep refused messages, in the host's `dead_letter_topic`.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_DEAD_LETTERS_H
#define MILLRACE_EXTENSION_DEAD_LETTERS_H

#include <millrace/source.h>

#define MILLRACE_EXTENSION_DEAD_LETTERS "millrace.dead-letters/1"

struct millrace_letter {
    struct millrace_origin origin;
    int64_t timestamp_ms;
    struct millrace_text key;
    struct millrace_text value;
    struct millrace_headers headers; /* the message's own, then those that say why */
    bool posted;                     /* set by the source, once the letter is acknowledged */
    struct millrace_letter *next;
};

struct millrace_dead_letters {
    /* [background thread] Writes the letters that are not posted yet, making the topic if need be.
     * OK only once every one is. Never BAD_RECORD. */
    enum millrace_status (*post)(void *self, struct millrace_letter *letters,
                                 struct millrace_error *error);
};

#endif
