/* Replicated tables share their tokens only if they share a path in Keeper. Namesakes on two shards
 * do not, and a retry that goes from one to the other is stored twice.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_REPLICAS_H
#define CLICKHOUSE_REPLICAS_H

#include "assess.h"

/* Hashes the paths of the Replicated tables that an insert reaches on the server that has the table
 * of this identity; 0 if there are none, or the server will not say. Each server is asked once for
 * each assessment, and a difference between them is warned of. */
enum millrace_status replicas_identify(struct assessment *assessment, struct server *server,
                                       uint64_t identity, uint64_t *paths,
                                       struct millrace_error *error);

static inline bool
replicas_differ(uint64_t paths, uint64_t other_paths)
{
    return paths != 0 && other_paths != 0 && paths != other_paths;
}

#endif
