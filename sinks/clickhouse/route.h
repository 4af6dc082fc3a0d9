/* Which table a record's destination means.
 *
 * Throughout the sink a table is known by one terminated text. For a table in the sink's own
 * database that is its name. For any other, a zero byte and the database follow, so that `data`
 * is still the table's name as a string, and no two tables are known alike.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_ROUTE_H
#define CLICKHOUSE_ROUTE_H

#include "draft.h"
#include "index.h"
#include "options.h"

/* Immutable once open. All zeros may be closed. */
struct routes {
    const struct options *options;
    struct millrace_arena arena;
    struct index map;
};

/* False if memory has run out. */
bool routes_open(struct routes *routes, const struct options *options) MILLRACE_CHECK_RESULT;
void routes_close(struct routes *routes);

/* All zeros to begin with; the caller releases `name`. */
struct destination {
    struct millrace_buffer name;
    bool configured; /* the options name this very table, so its absence is no record's fault */
};

/* OK, BAD_RECORD if the text cannot name a table, or FAILED. */
enum millrace_status routes_follow(const struct routes *routes, struct millrace_text text,
                                   struct destination *destination, struct millrace_error *error);

/* Changes neither unless the separator cuts `table` into exactly two parts, both with text. */
void route_split(struct millrace_text separator, struct millrace_text *database,
                 struct millrace_text *table);

static inline bool
is_in_other_database(struct millrace_text table)
{
    return strlen(table.data) < table.length;
}

static inline const char *
database_of(const struct options *options, struct millrace_text table)
{
    return is_in_other_database(table) ? table.data + strlen(table.data) + 1 : options->database;
}

/* Appends "table", or for another database "database.table": how tokens and metrics name it. */
void route_add_label(struct draft *draft, const struct options *options,
                     struct millrace_text table);

/* Appends SQL for the text by which a table is known, given the column that has its name. */
void route_add_expression(struct draft *sql, const struct options *options, const char *column);

#endif
