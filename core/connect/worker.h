/* The inside of a worker.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONNECT_WORKER_H
#define CORE_CONNECT_WORKER_H

#include "connect/connect.h"
#include "connect/draft.h"

struct connect_worker {
    const char *path; /* NULL if there is no file */
    struct settings settings;
    struct millrace_arena arena;
};

/* Reads the file, if there is one, into the loading's arena. With `lenient`, a placeholder that
 * cannot be resolved is no fault. False after a complaint. */
bool worker_read(struct loading *loading, const char *path, bool lenient,
                 struct connect_worker *worker);

/* Makes the group of the process's settings. With `alone`, there are no connector files. */
struct node translate_worker(struct draft *draft, const struct connect_worker *worker, bool alone);

#endif
