/* A plugin of any kind that can look its servers over, for `millrace check --online`.
 *
 * The instance is open under a host that is `read_only`, and a source is never polled. Nothing may
 * be created, written or joined, and a server that is down should be given up within seconds.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_CHECKUP_H
#define MILLRACE_EXTENSION_CHECKUP_H

#include <millrace/error.h>

#define MILLRACE_EXTENSION_CHECKUP "millrace.checkup/1"

enum millrace_verdict {
    MILLRACE_VERDICT_OK,
    MILLRACE_VERDICT_WARNING, /* the pipeline would run, but perhaps not as its author meant */
    MILLRACE_VERDICT_FAULT    /* it would block, stop, or store the wrong thing */
};

/* Owned by the core. */
struct millrace_findings {
    /* `subject` is a word or two, such as "brokers". Unless the verdict is OK, the text reads like
     * an error's message: "what is wrong; what to do". */
    void (*add)(const struct millrace_findings *findings, enum millrace_verdict verdict,
                const char *subject, const char *format, ...) MILLRACE_PRINTF(4, 5);
    void *context;
};

/* Both on the [background thread]. */
struct millrace_checkup {
    /* False, after a fault that says why, if there is no use in asking the instance for more. */
    bool (*examine)(void *self, const struct millrace_findings *findings);

    /* [sinks; optional] Whether records may be stored in a destination that is known to exist. */
    void (*examine_destination)(void *self, const char *destination,
                                const struct millrace_findings *findings);
};

#endif
