/* One block as one INSERT request.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_INSERT_H
#define CLICKHOUSE_INSERT_H

#include "batch.h"

/* All zeros, to begin with. */
struct insert {
    struct draft parameters; /* the caller may add its own before insert_prepare() */
    struct draft statement;
    struct http_request request;
    size_t size;          /* of the rows, before compression */
    uint64_t adaptations; /* the server's, when this was prepared */
};

/* `target` is the table's name, quoted. The insert and the block must then stay where they are
 * until the request has been run. Needs a survey. */
enum millrace_status insert_prepare(struct insert *insert, const struct server *server,
                                    const struct draft *target, struct block *block, bool async,
                                    struct millrace_error *error);

/* After the request has been run: OK if it is known to have succeeded. */
enum millrace_status insert_outcome(const struct insert *insert, const struct server *server,
                                    const struct block *block, struct millrace_error *error);

/* Likewise: whether it was refused over settings that a new insert would have otherwise. */
bool insert_needs_other_settings(const struct insert *insert, struct server *server);

void insert_release(struct insert *insert);

#endif
