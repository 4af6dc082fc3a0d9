/* A sink that can try a batch without storing it. The core uses this to find, by bisection, the
 * rows that only the server refuses.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_DRY_RUN_H
#define MILLRACE_EXTENSION_DRY_RUN_H

#include <millrace/sink.h>

#define MILLRACE_EXTENSION_DRY_RUN "millrace.dry-run/1"

struct millrace_dry_run {
    /* [background thread] OK if every row would be taken. BAD_RECORD only if the contents of some
     * row were refused; a trial that could not be made is TRANSIENT, BLOCKED or STALE. */
    enum millrace_status (*try_batch)(void *self, void *batch, struct millrace_error *error);
};

#endif
