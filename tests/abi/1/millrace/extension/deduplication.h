/* A sink that stores a token's batch once, however often and by whomever it is sent, even if a
 * later attempt holds only some of the records. Together with a source that keeps marks and can
 * read again, this is all that exactly-once delivery takes.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_DEDUPLICATION_H
#define MILLRACE_EXTENSION_DEDUPLICATION_H

#include <millrace/sink.h>

#define MILLRACE_EXTENSION_DEDUPLICATION "millrace.deduplication/1"

struct millrace_assessment {
    bool deduplicates;
    char remedy[2048]; /* if it does not: why, and the statements to run */
};

struct millrace_deduplication {
    /* [background thread; optional, if every destination qualifies] Whether this destination
     * honours tokens. Asked at start, and after each `verify` for every destination of the batch,
     * so keep a good answer until `verify` sees a change. */
    enum millrace_status (*assess)(void *self, const char *destination,
                                   struct millrace_assessment *assessment,
                                   struct millrace_error *error);
};

#endif
