/* The layouts of the tables met lately, and which others exist.
 *
 * This belongs to the record thread, and to `resolve`, which keeps that thread out. All that the
 * background thread may do otherwise is route, read a held table's name and set the atomic flags.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_TABLES_H
#define CLICKHOUSE_TABLES_H

#include "catalog.h"
#include "debezium/debezium.h"
#include "directory.h"

#include <stdatomic.h>
#include <sys/queue.h>

/* No more are kept than this, apart from those that batches hold. */
#define TABLES_KEPT 1024

struct table {
    struct millrace_text name; /* as in route.h */
    atomic_bool outdated;
    uint64_t columns_hash;
    bool folds_case; /* its server matches the keys of JSON text in any letter case */
    struct native_layout *layout;
    struct native_writer *writer; /* made on first use, since that takes the record thread */
    struct mirror *mirror;        /* under debezium = true; goes with the layout */
    size_t holders;
    TAILQ_ENTRY(table) idle; /* while it has no holder */
    char storage[];
};

/* All zeros may be closed. */
struct tables {
    const struct options *options;
    const struct millrace_host *host;
    struct debezium *debezium; /* owned; NULL unless that option is set */
    struct millrace_arena arena;
    struct native_options values;
    struct routes routes;
    struct index known;
    TAILQ_HEAD(, table) idle;      /* longest unused first */
    struct millrace_buffer wanted; /* the name that tables_resolve() is to read */
    bool wanted_may_stray;         /* its absence would be the fault of the record */
    struct directory directory;
    atomic_bool directory_current;
};

enum millrace_status tables_open(struct tables *tables, const struct options *options,
                                 struct millrace_error *error);
void tables_close(struct tables *tables);

/* Whether the table was missing when last looked for. */
bool tables_lack(const struct tables *tables, struct millrace_text name);

/* Notes the table that the next tables_resolve() is to read. Returns `status`, memory allowing. */
enum millrace_status tables_want(struct tables *tables, struct millrace_text name, bool may_stray,
                                 enum millrace_status status, struct millrace_error *error);

enum millrace_status tables_resolve(struct tables *tables, struct server *server,
                                    struct millrace_error *error);

/* The half of that which follows the reading. */
enum millrace_status tables_learn(struct tables *tables, const struct catalog *catalog,
                                  const struct definition *definition,
                                  struct millrace_error *error);

/* Keeps a table from being forgotten, and lets it go again. */
void tables_hold(struct tables *tables, struct table *table);
void tables_drop(struct tables *tables, struct table *table);

static inline bool
table_is_outdated(const struct table *table)
{
    return atomic_load_explicit(&table->outdated, memory_order_relaxed);
}

#endif
