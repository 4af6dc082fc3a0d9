/* A source that can read its own dead letters, for `millrace dead-letters`. It must also have the
 * extensions `dead-letters`, `marks` and `reread`.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_LETTER_READER_H
#define MILLRACE_EXTENSION_LETTER_READER_H

#include <millrace/error.h>
#include <millrace/host.h>

#define MILLRACE_EXTENSION_LETTER_READER "millrace.letter-reader/1"

struct millrace_letter_reader {
    /* [any thread] Changes the options of an instance that is not open yet, so that it reads the
     * host's `dead_letter_topic` alone, from its start, and commits apart from the pipeline and
     * from every other. Of such instances, the one that was first polled last is given every
     * partition, and the others FAIL. New options go into `arena`. False if memory has run out. */
    bool (*redirect)(void *self, const struct millrace_host *host, struct millrace_arena *arena);

    /* [record thread; once redirected and open] Whether the topic is there. */
    enum millrace_status (*exists)(void *self, bool *exists, struct millrace_error *error);
};

#endif
