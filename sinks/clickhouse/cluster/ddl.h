/* Statements that a cluster's queue may run on every host: ON CLUSTER, or in a Replicated database.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_DDL_H
#define CLICKHOUSE_DDL_H

#include "../server.h"

/* Appends " ON CLUSTER 'cluster'", unless that is NULL. */
void ddl_add_cluster(struct draft *sql, const char *cluster);

/* As server_query(). OK once every host has run the statement. After a failure some may have, and
 * others may yet. `option` is the one that names the cluster. */
enum millrace_status ddl_run(struct server *server, struct query *query, const char *option,
                             struct millrace_error *error);

/* Whether ddl_run() has just failed only because a host did not finish in time. The statement stays
 * in the queue, and that host runs it when it can. */
bool ddl_is_queued(const struct server *server, const struct millrace_error *error);

#endif
