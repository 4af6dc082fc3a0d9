/* Waiting for a cluster's hosts, and reading their verdict.
 * SPDX-License-Identifier: Apache-2.0 */
#include "ddl.h"

#define CODE_TIMEOUT_EXCEEDED 159

void
ddl_add_cluster(struct draft *sql, const char *cluster)
{
    if (cluster != NULL)
        draft_add(sql, " ON CLUSTER ?", cluster);
}

/* Left to itself the server waits 180 s, in silence, for a host that is down. We would have hung up
 * long before it said why. With 0 it would not wait at all. */
static int64_t
patience_seconds(const struct options *options)
{
    const int64_t half = options->lookup_timeout / 2000;

    return half > 0 ? half : 1;
}

enum millrace_status
ddl_run(struct server *server, struct query *query, const char *option,
        struct millrace_error *error)
{
    struct rows none = {0};

    /* In this mode there is no row for each host, and the first that fails raises an exception. */
    draft_add(&query->parameters, "&distributed_ddl_output_mode=none&data_type_default_nullable=0");
    draft_number_parameter(&query->parameters, "distributed_ddl_task_timeout",
                           patience_seconds(server->options));
    query->width = 0;

    const enum millrace_status status = server_query(server, query, &none, error);
    rows_release(&none);
    if (status == MILLRACE_BLOCKED && strstr(error->message, "ON CLUSTER is not allowed") != NULL)
        return millrace_fail(error, status,
                             "cannot %s ON CLUSTER in a database that passes statements on to its "
                             "replicas by itself; remove %s, or set it to the database's name",
                             query->action, option);
    return status;
}

bool
ddl_is_queued(const struct server *server, const struct millrace_error *error)
{
    return server->last_code == CODE_TIMEOUT_EXCEEDED &&
           strstr(error->message, "in background") != NULL;
}
