/* Running an ALTER, and explaining its failure.
 * SPDX-License-Identifier: Apache-2.0 */
#include "alter.h"

#include "../cluster/ddl.h"
#include "../cluster/place.h"
#include "../failure.h"

bool
alter_suffices(const char *engine)
{
    const enum engine_kind kind = engine_kind(engine);

    return kind == ENGINE_PLAIN || kind == ENGINE_REPLICATED || kind == ENGINE_NULL ||
           strcmp(engine, "Memory") == 0;
}

enum millrace_status
alter_refuse(const char *database, const char *table, const char *engine,
             const struct draft *additions, struct millrace_error *error)
{
    return millrace_fail(error, MILLRACE_BLOCKED,
                         "records have new fields, but evolve does not alter %s.%s, a %s table; "
                         "alter any tables behind it, and then it, with %s",
                         database, table, engine, draft_string(additions));
}

void
alter_begin_addition(struct draft *additions, const char *column)
{
    draft_add(additions, "$ADD COLUMN IF NOT EXISTS # ", additions->text.length > 0 ? ", " : "",
              column);
}

/* Again with each setting that the server asks for before it allows a type. */
static enum millrace_status
run_allowing_types(struct server *server, const char *database, const char *table,
                   const char *additions, struct millrace_error *error)
{
    struct draft allowances = {0};
    enum millrace_status status = MILLRACE_OK;
    int round = 0;

    do {
        struct query query = {.action = "add columns for new fields"};

        draft_add(&query.parameters, "&alter_sync=1$", draft_string(&allowances));
        draft_add(&query.sql, "ALTER TABLE #.#", database, table);
        ddl_add_cluster(&query.sql, server->options->evolve_cluster);
        draft_add(&query.sql, " $", additions);
        status = ddl_run(server, &query, "evolve_cluster", error);
    } while (status == MILLRACE_BLOCKED && ++round < MOST_ADAPTATIONS &&
             settings_allow_type(&allowances, error->message));
    draft_release(&allowances);
    return status;
}

static enum millrace_status
demand_grant(struct server *server, const char *database, const char *table,
             struct millrace_error *error)
{
    struct draft grant = {0};

    if (strstr(error->message, "CLUSTER ON") != NULL)
        draft_add(&grant, "CLUSTER ON *.*");
    else
        draft_add(&grant, "ALTER ADD COLUMN ON #.#", database, table);
    return server_demand_grant(server, &grant,
                               "records have new fields, but the user may not add columns", error);
}

enum millrace_status
alter_table(struct server *server, const char *database, const char *table,
            const struct draft *additions, struct millrace_error *error)
{
    if (additions->failed)
        return millrace_fail_memory(error);

    const enum millrace_status status =
        run_allowing_types(server, database, table, draft_string(additions), error);

    if (server->last_code == CODE_ACCESS_DENIED)
        return demand_grant(server, database, table, error);
    /* Inserts name their columns, so a host that lags refuses them rather than drop values. */
    if (ddl_is_queued(server, error))
        millrace_log(server->host, MILLRACE_WARNING,
                     "some hosts have yet to alter %s.%s, and will when they are back; "
                     "system.distributed_ddl_queue names them",
                     database, table);
    else if (status != MILLRACE_OK)
        return status;
    millrace_log(server->host, MILLRACE_INFO, "altered %s.%s for new fields: %s", database, table,
                 draft_string(additions));
    return MILLRACE_OK;
}
