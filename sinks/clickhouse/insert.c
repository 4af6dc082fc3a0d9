/* Making an INSERT, and reading its reply.
 * SPDX-License-Identifier: Apache-2.0 */
#include "insert.h"

#include "failure.h"
#include "text/dialect.h"

#include <stdio.h>

/* A statement is easier to see in the URL, but proxies allow only some 8 KB there, and encoding
 * can triple it. */
#define LONGEST_STATEMENT_IN_URL 1500

/* A read-only replica holds an insert while it waits for Keeper. By default that outlasts
 * insert_timeout, so the next URL is tried late and the cause is never told. This is some 6 s. */
static void
limit_keeper_retries(struct draft *parameters, const struct server *server)
{
    static const char name[] = "insert_keeper_max_retries";

    if (server_endpoint(server)->release >= RELEASE(24, 8) &&
        millrace_pairs_find(server->options->settings, name) == NULL)
        draft_parameter(parameters, name, "6");
}

enum millrace_status
insert_prepare(struct insert *insert, const struct server *server, const struct draft *target,
               struct block *block, bool async, struct millrace_error *error)
{
    const struct options *const options = server->options;
    struct draft *const parameters = &insert->parameters;
    struct draft *const statement = &insert->statement;
    const settings_set needless = block->text == NULL ? settings_only_for_text() : 0;
    struct native_insert native;
    const enum millrace_status status = block_finish(block, &native, error);

    if (status != MILLRACE_OK)
        return status;
    insert->adaptations = server->adaptations;
    insert->size = native.size;
    insert->request = (struct http_request){
        .address = &server_endpoint(server)->address,
        .source = {.pieces = native.pieces,
                   .piece_count = native.piece_count,
                   .packs = native.packs,
                   .pack_count = native.pack_count,
                   .compression = (enum compression)options->compression},
        .patience_ms = options->insert_timeout,
    };

    draft_add(parameters, "&wait_end_of_query=1$",
              draft_string(&server_endpoint(server)->allowances));
    settings_for_insert(parameters, options->settings, server_settings(server) & ~needless,
                        async && !native.selects);
    limit_keeper_retries(parameters, server);
    dialect_complete(parameters, options);
    draft_add(statement, "INSERT INTO $ $", draft_string(target), native.statement_tail.data);
    if (statement->text.length <= LONGEST_STATEMENT_IN_URL) {
        draft_parameter(parameters, "query", draft_string(statement));
    } else {
        draft_add(statement, "\n");
        server_allow_length(parameters, statement->text.length);
        insert->request.source.head = millrace_buffer_text(&statement->text);
    }
    insert->request.parameters = draft_string(parameters);
    if (target->failed || statement->failed || parameters->failed)
        return millrace_fail_memory(error);
    return MILLRACE_OK;
}

enum millrace_status
insert_outcome(const struct insert *insert, const struct server *server, const struct block *block,
               struct millrace_error *error)
{
    const struct http_reply *const reply = &insert->request.reply;
    char action[256];

    /* An insert has no output, so any text is an exception that came after the status. */
    if (failure_absent(reply) && reply->delivered && reply->text.length == 0)
        return MILLRACE_OK;
    (void)snprintf(action, sizeof action, "insert into %s.%s",
                   database_of(server->options, block->name), block->name.data);
    return failure_explain(&insert->request, action, error);
}

bool
insert_needs_other_settings(const struct insert *insert, struct server *server)
{
    /* An insert beside this one may have made the change already. */
    return server_adapt_settings(server, &insert->request.reply) &&
           server->adaptations != insert->adaptations;
}

void
insert_release(struct insert *insert)
{
    draft_release(&insert->parameters);
    draft_release(&insert->statement);
    millrace_buffer_release(&insert->request.reply.text);
    *insert = (struct insert){0};
}
