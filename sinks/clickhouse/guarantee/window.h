/* Deduplication windows: how much a table remembers, and how fast that is used up.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_WINDOW_H
#define CLICKHOUSE_WINDOW_H

#include "../cluster/place.h"

#define RECOMMENDED_WINDOW 10000

/* A table that keeps rows, and tokens with them. */
struct window {
    struct place place;
    bool replicated;
    int64_t parts;
    int64_t seconds; /* if replicated */
    struct window *next;
};

/* Sets `parts` and `seconds` from the table's engine clause, or else the server's defaults.
 * `guessed` says that those may not be read, so that ClickHouse's own are assumed. */
enum millrace_status window_read(struct window *window, struct server *server,
                                 struct millrace_text engine_full, bool *guessed,
                                 struct millrace_error *error);

/* How many parts, at most, have been inserted in the last `seconds`. BLOCKED if it cannot be told.
 */
enum millrace_status window_count_parts(const struct window *window, struct server *server,
                                        int64_t seconds, int64_t *parts,
                                        struct millrace_error *error);

#endif
