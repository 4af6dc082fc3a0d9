/* The statements that a KeeperMap table of state is used through.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_STATE_TABLE_H
#define CLICKHOUSE_STATE_TABLE_H

#include "../server.h"

struct state_values {
    int64_t minimum;
    int64_t maximum;
    const char *state; /* NULL if there is no such row */
};

struct state_row {
    const char *key;
    struct state_values now;
    struct state_values wanted;
};

/* Looks for the table, and with `create` makes it if it is missing. BLOCKED if it is not a
 * KeeperMap. */
enum millrace_status state_table_find(struct server *server, bool create, bool *exists,
                                      struct millrace_error *error);

/* Each of these is one statement, or none for no rows. The two that write change all or nothing. */

/* Sets `now` of the rows that exist, with their text in `arena`. */
enum millrace_status state_table_select(struct server *server, struct state_row *rows, size_t count,
                                        struct millrace_arena *arena, struct millrace_error *error);

/* Creates the rows as `wanted`. TRANSIENT if one exists. */
enum millrace_status state_table_insert(struct server *server, const struct state_row *rows,
                                        size_t count, struct millrace_error *error);

/* Sets the rows as `wanted`. TRANSIENT if one is not as `now` says, though the server takes no
 * notice of a row that has been deleted. */
enum millrace_status state_table_update(struct server *server, const struct state_row *rows,
                                        size_t count, struct millrace_error *error);

#endif
