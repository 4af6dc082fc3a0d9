/* A sink that can write the statements which create tables to fit some records, for `millrace ddl`.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_DESIGN_H
#define MILLRACE_EXTENSION_DESIGN_H

#include <millrace/option.h>
#include <millrace/sink.h>

#define MILLRACE_EXTENSION_DESIGN "millrace.design/1"

/* What the user has chosen, in the sink's own language. Each is NULL if left to the sink. */
struct millrace_table_choices {
    const char *engine;
    const char *order_by;
};

struct millrace_blueprint {
    const char *table;
    const char *statement;
    struct millrace_list notes; /* on what the user may want to change */
    struct millrace_blueprint *next;
};

/* All on one thread, which may wait. */
struct millrace_design {
    /* A draft of no tables, or NULL if memory has run out. */
    void *(*new_draft)(void *self);

    /* Widens the table of the record's destination to hold it. A record that is `declared` stands
     * for its schema alone, and its fields are absent. BAD_RECORD if no table could hold it. */
    enum millrace_status (*observe)(void *draft, const struct millrace_record *record,
                                    bool declared, struct millrace_error *error);

    /* One blueprint for each table, in `arena`. INVALID if the user has to make a choice. */
    enum millrace_status (*write)(void *draft, const struct millrace_table_choices *choices,
                                  struct millrace_arena *arena,
                                  struct millrace_blueprint **blueprints,
                                  struct millrace_error *error);

    void (*free_draft)(void *draft);
};

#endif
