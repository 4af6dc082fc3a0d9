/* Whether a table stores a retried insert once, and what to change if it does not.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_ASSESS_H
#define CLICKHOUSE_ASSESS_H

#include "../catalog.h"
#include "window.h"

#include <millrace/extension/deduplication.h>

struct replica_set;

struct assessment {
    struct millrace_text name; /* the table's */
    struct millrace_assessment answer;
    struct window *windows;           /* of every table that an insert reaches */
    uint64_t version;                 /* of the table's definition */
    struct replica_set *replica_sets; /* see replicas.h */
    int64_t expiry_ms;
    struct millrace_arena arena;
};

/* Those made lately. All zeros is empty. */
struct assessments {
    struct index index;
};

/* The result lasts until the next call that takes `assessments`. */
enum millrace_status assessments_get(struct assessments *assessments, struct server *server,
                                     struct millrace_text table, struct assessment **assessment,
                                     struct millrace_error *error);

/* Forgets the table's assessment if it was made of another definition. */
void assessments_notice(struct assessments *assessments, const struct definition *definition);

void assessments_release(struct assessments *assessments);

#endif
