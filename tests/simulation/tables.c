/* The sink's tables, which drop an insert whose token they remember.
 * SPDX-License-Identifier: Apache-2.0 */
#include "world.h"

#include <inttypes.h>

struct token *
find_token(struct world *world, const char *topic, const struct batch_id *id)
{
    for (int i = world->token_count - 1; i >= 0; i--) {
        const struct token *const token = &world->tokens[i];

        if (strcmp(token->id.text, id->text) == 0 && strcmp(token->topic, topic) == 0)
            return token->original;
    }
    return NULL;
}

struct token *
new_token(struct world *world, const char *topic, const struct batch_id *id)
{
    struct token *const original = find_token(world, topic, id);
    struct token *const token = &world->tokens[world->token_count++];

    *token = (struct token){.id = *id, .topic = topic, .original = original};
    if (original == NULL)
        token->original = token;
    return token;
}

/* What a table takes the token for. */
static struct token *
as_sent(struct world *world, const struct token *token)
{
    struct batch_id id = token->id;

    if (world->trial.sabotage != SABOTAGE_NO_GENERATIONS || strchr(id.text, 'g') == NULL)
        return token->original;
    strchr(id.text, 'g')[-1] = '\0';

    struct token *const former = find_token(world, token->topic, &id);
    return former != NULL ? former : token->original;
}

static bool
means(const struct token *shown, const struct token *original)
{
    return shown != NULL && shown->original == original;
}

/* Past its window, a table forgets a token at the first moment that the protocol's stated limits
 * allow: no mark shows it, and a lease and then a stalled request have had time to run out. */
static bool
remembered(const struct world *world, const struct token *token, int table)
{
    if (token->landed_as[table] == 0 || world->trial.sabotage == SABOTAGE_NO_DEDUPLICATION)
        return false;
    if (world->inserts[table] - token->landed_as[table] < world->scenario.window)
        return true;
    for (int i = 0; i < world->scenario.partition_count; i++) {
        const struct partition *const partition = &world->partitions[i];

        if (means(partition->committed.token, token) || means(partition->begun, token))
            return true;
    }
    return world->now_ms < token->shown_ms + MARK_LEASE_MS + LATEST_INSERT_MS;
}

static void
store(struct world *world, struct record *record)
{
    const struct scenario *const scenario = &world->scenario;

    sight(world, SIGHT_STORED);
    if (++record->stored > 1 && !scenario->at_least_once && !scenario->drops_notes)
        condemn(world, VERDICT_REPEATED, "p%d offset %" PRId64 " was stored twice",
                record->partition->index, record->offset);
}

void
land(struct world *world, const struct insert *insert)
{
    struct token *const token = as_sent(world, insert->token);
    const bool dropped = remembered(world, token, insert->table);

    trace(world, "table %d %s %.12s", insert->table, dropped ? "drops" : "stores", token->id.text);
    if (world->scenario.drops_notes && world->scenario.insists)
        condemn(world, VERDICT_BREACH, "a batch was sent although its marks were not kept");
    if (dropped) {
        sight(world, SIGHT_DEDUPLICATED);
        return;
    }
    token->landed_as[insert->table] = ++world->inserts[insert->table];
    for (int i = 0; i < insert->rows.count; i++) {
        struct record *const record = insert->rows.items[i];

        if (record->table == insert->table && insert->token - world->tokens >= record->first_token)
            store(world, record);
    }
}
