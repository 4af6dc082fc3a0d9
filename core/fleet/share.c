/* Every worker of the process gets the same.
 * SPDX-License-Identifier: Apache-2.0 */
#include "fleet/share.h"

#include "config/ceiling.h"

enum millrace_status
share_memory(int64_t memory, struct claim *claims, size_t count, struct millrace_error *error)
{
    int64_t workers = 0;

    for (size_t i = 0; i < count; i++)
        workers += claims[i].pipeline->workers;
    for (size_t i = 0; i < count; i++) {
        const int64_t share = ceiling_share(memory, workers) * claims[i].pipeline->workers;

        claims[i].share = (uint64_t)share < SIZE_MAX ? (size_t)share : SIZE_MAX;
    }
    return ceiling_check(memory, workers, error);
}
