/* One ALTER that adds columns to one table.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_ALTER_H
#define CLICKHOUSE_ALTER_H

#include "../server.h"

/* Whether a table of this engine can be altered, and keeps or drops its rows itself. Others pass
 * them on to tables that would lack the new columns. */
bool alter_suffices(const char *engine);

/* BLOCKED, for a table of any other engine, with the clauses to run by hand. */
enum millrace_status alter_refuse(const char *database, const char *table, const char *engine,
                                  const struct draft *additions, struct millrace_error *error);

/* Appends a clause to a list of them, as far as the column's type. */
void alter_begin_addition(struct draft *additions, const char *column);

/* Runs them, ON CLUSTER if so configured. OK also if a host has yet to. */
enum millrace_status alter_table(struct server *server, const char *database, const char *table,
                                 const struct draft *additions, struct millrace_error *error);

#endif
