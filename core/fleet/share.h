/* How the memory ceiling is divided among pipelines.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_FLEET_SHARE_H
#define CORE_FLEET_SHARE_H

#include "config/config.h"

struct claim {
    const struct pipeline_config *pipeline;
    size_t share;
};

/* Fills in the shares, which add up to no more than `memory`. INVALID if some are too small to work
 * with; a start, a reload or a posted connector is then refused. */
enum millrace_status share_memory(int64_t memory, struct claim *claims, size_t count,
                                  struct millrace_error *error);

#endif
