/* Looking over the servers, the login, the settings and the grants.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect.h"

#include <stdlib.h>

/* Someone is waiting for the answer. */
#define LONGEST_WAIT_MS 10000

struct greeting {
    enum millrace_status status;
    struct millrace_error error; /* its message also tells of success */
};

static enum millrace_status
greet(struct server *server, struct millrace_error *error)
{
    struct query query = {.action = "log in to ClickHouse", .width = 3};
    struct rows rows = {0};

    draft_add(&query.sql, "SELECT version(), currentUser(), toString(getSetting('readonly'))");

    enum millrace_status status = server_query(server, &query, &rows, error);
    if (status == MILLRACE_TRANSIENT && server->last_code == 0)
        return millrace_fail(error, status,
                             "%s; check that ClickHouse is running, and that url names its HTTP "
                             "interface",
                             error->message);
    if (status == MILLRACE_TRANSIENT)
        return millrace_fail(error, status, "%s; mend this on the server, or use another user",
                             error->message);
    if (status != MILLRACE_OK)
        return status;

    const char *const label = server_endpoint(server)->address.label;
    if (rows.count != 1)
        status = millrace_fail(error, MILLRACE_BLOCKED,
                               "%s answers a query with nothing; check that url names ClickHouse's "
                               "HTTP interface",
                               label);
    else if (rows_integer(rows.cells[2]) != 0)
        status = millrace_fail(error, MILLRACE_BLOCKED,
                               "user %s is read-only at %s; give it a profile with readonly = 0",
                               rows.cells[1].data, label);
    else
        (void)millrace_fail(error, MILLRACE_OK, "ClickHouse %s at %s accepts user %s",
                            rows.cells[0].data, label, rows.cells[1].data);
    rows_release(&rows);
    return status;
}

/* A profile may forbid a setting that inserts carry, and the user may have misspelt one. */
static void
examine_settings(struct server *server, const struct millrace_findings *findings)
{
    struct query query = {.action = "use the settings of an insert", .width = 1};
    struct millrace_error error;
    struct rows rows = {0};
    enum millrace_status status = server_survey(server, &error);

    if (status == MILLRACE_OK) {
        settings_for_insert(&query.parameters, server->options->settings,
                            server_settings(server) & ~settings_only_for_text(), false);
        draft_add(&query.sql, "SELECT 1");
        status = server_query(server, &query, &rows, &error);
    }
    rows_release(&rows);
    if (status != MILLRACE_OK)
        findings->add(findings, MILLRACE_VERDICT_FAULT, "settings", "%s", error.message);
}

/* Leaves the sink at the first URL that works. */
static bool
examine(void *self, const struct millrace_findings *findings)
{
    struct sink *const sink = self;
    const size_t count = sink->options.url.count;
    const int64_t lookup_timeout = sink->options.lookup_timeout;
    struct greeting *const greetings = calloc(count, sizeof *greetings);
    size_t working = count;

    if (greetings == NULL) {
        findings->add(findings, MILLRACE_VERDICT_FAULT, "login", "out of memory; allow more");
        return false;
    }
    if (lookup_timeout > LONGEST_WAIT_MS)
        sink->options.lookup_timeout = LONGEST_WAIT_MS;
    for (size_t i = 0; i < count; i++) {
        sink->server.current = i;
        greetings[i].status = greet(&sink->server, &greetings[i].error);
        if (greetings[i].status == MILLRACE_OK && working == count)
            working = i;
    }
    sink->options.lookup_timeout = lookup_timeout;

    const bool usable = working < count;
    const enum millrace_verdict failure =
        usable ? MILLRACE_VERDICT_WARNING : MILLRACE_VERDICT_FAULT;
    for (size_t i = 0; i < count; i++)
        findings->add(findings, greetings[i].status == MILLRACE_OK ? MILLRACE_VERDICT_OK : failure,
                      "login", "%s", greetings[i].error.message);
    free(greetings);
    sink->server.current = usable ? working : 0;
    if (usable)
        examine_settings(&sink->server, findings);
    return usable;
}

/* One table's grants. */
struct audit {
    struct server *server;
    const struct millrace_findings *findings;
    const char *database;
    const char *table;
    bool complete; /* nothing has been found lacking */
    bool answered; /* the server has CHECK GRANT */
};

/* `asked` is what to check for, and `privilege` what to grant if that is lacking. */
static void
require(struct audit *audit, const char *asked, const char *privilege, const char *trouble)
{
    struct query query = {.action = "check grants", .width = 1};
    struct millrace_error error;
    struct rows rows = {0};

    draft_add(&query.sql, "CHECK GRANT $ ON #.#", asked, audit->database, audit->table);
    if (server_query(audit->server, &query, &rows, &error) != MILLRACE_OK || rows.count != 1) {
        audit->answered = false;
    } else if (rows_integer(rows.cells[0]) != 1) {
        struct draft grant = {0};

        draft_add(&grant, "$ ON #.#", privilege, audit->database, audit->table);
        (void)server_demand_grant(audit->server, &grant, trouble, &error);
        audit->findings->add(audit->findings, MILLRACE_VERDICT_FAULT, "grants", "%s",
                             error.message);
        audit->complete = false;
    }
    rows_release(&rows);
}

static void
examine_grants(struct sink *sink, const struct definition *definition,
               const struct millrace_findings *findings)
{
    struct audit audit = {
        &sink->server,         findings, database_of(&sink->options, definition->name),
        definition->name.data, true,     true};
    struct draft insert = {0};

    /* A grant of each column by name is as good as one of the table. */
    for (size_t i = 0; i < definition->column_count; i++) {
        const char *const kind = definition->columns[i].default_kind.data;

        if (strcmp(kind, "MATERIALIZED") != 0 && strcmp(kind, "ALIAS") != 0)
            draft_add(&insert, insert.text.length == 0 ? "INSERT(#" : ", #",
                      definition->columns[i].name.data);
    }
    draft_add(&insert, ")");
    require(&audit, draft_string(&insert), "INSERT", "the user may not insert into the table");
    draft_release(&insert);
    if (sink->options.evolve)
        require(&audit, "ALTER ADD COLUMN", "ALTER ADD COLUMN",
                "evolve is set, but the user may not add columns");
    if (definition->has_views)
        require(&audit, "SELECT", "SELECT",
                "the table has materialized views, which read it as the user who inserts");

    if (!audit.answered)
        findings->add(findings, MILLRACE_VERDICT_WARNING, "grants",
                      "this server does not answer CHECK GRANT; see in SHOW GRANTS that the user "
                      "may insert into %s.%s",
                      audit.database, audit.table);
    else if (audit.complete)
        findings->add(findings, MILLRACE_VERDICT_OK, "grants", "the user may insert into %s.%s%s",
                      audit.database, audit.table, sink->options.evolve ? ", and add columns" : "");
}

static void
examine_destination(void *self, const char *destination, const struct millrace_findings *findings)
{
    struct sink *const sink = self;
    struct destination table = {0};
    struct catalog catalog = {0};
    const struct definition *definition = NULL;
    struct millrace_error error;
    enum millrace_status status =
        routes_follow(&sink->tables.routes, millrace_text_of(destination), &table, &error);

    if (status == MILLRACE_OK)
        status = catalog_read_one(&catalog, &sink->server, millrace_buffer_text(&table.name),
                                  &definition, &error);
    if (status == MILLRACE_OK)
        examine_grants(sink, definition, findings);
    else
        findings->add(findings, MILLRACE_VERDICT_FAULT, "grants", "%s", error.message);
    catalog_release(&catalog);
    millrace_buffer_release(&table.name);
}

const struct millrace_checkup sink_checkup = {examine, examine_destination};
