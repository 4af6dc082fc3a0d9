/* Every worker of the process gets the same.
 * SPDX-License-Identifier: Apache-2.0 */
#include "fleet/share.h"

#include <inttypes.h>

#define LEAST_PER_WORKER (INT64_C(256) << 10)

enum millrace_status
share_memory(int64_t memory, struct claim *claims, size_t count, struct millrace_error *error)
{
    int64_t workers = 0;

    for (size_t i = 0; i < count; i++)
        workers += claims[i].pipeline->workers;
    if (workers == 0)
        return MILLRACE_OK;
    for (size_t i = 0; i < count; i++) {
        const uint64_t share = (uint64_t)(memory / workers * claims[i].pipeline->workers);

        claims[i].share = share < SIZE_MAX ? (size_t)share : SIZE_MAX;
    }
    if (memory / workers >= LEAST_PER_WORKER)
        return MILLRACE_OK;
    return millrace_fail(error, MILLRACE_INVALID,
                         "memory is too small for %" PRId64 " workers; raise it, or run fewer",
                         workers);
}
