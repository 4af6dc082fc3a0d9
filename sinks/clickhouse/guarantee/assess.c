/* Making assessments, and keeping them for a while.
 * SPDX-License-Identifier: Apache-2.0 */
#include "assess.h"

#include "walk.h"

#include <millrace/clock.h>

#include <stdio.h>
#include <stdlib.h>

/* Older servers number a block's partitions in order of appearance, so a smaller replay repeats. */
#define OLDEST_RELEASE RELEASE(24, 8)

#define ASSESSMENTS_KEPT 4096

/* `verify` sees a change to the table itself at once. Views' targets, shards and the server's
 * defaults are only seen by looking again. */
#define ALONE_LIFETIME_MS (10 * 60 * 1000)
#define CONNECTED_LIFETIME_MS (30 * 1000)
#define AWAITED_LIFETIME_MS 1000 /* while the pipeline waits for a repair */

static void
free_assessment(struct assessment *assessment)
{
    millrace_arena_release(&assessment->arena);
    free(assessment);
}

static void
forget(struct assessments *assessments, struct assessment *assessment)
{
    index_remove(&assessments->index, &assessment->name);
    free_assessment(assessment);
}

static int64_t
lifetime_ms(const struct server *server, const struct definition *definition, bool deduplicates)
{
    const enum engine_kind kind = engine_kind(definition->engine);

    if (!deduplicates && server->host->delivery == MILLRACE_DELIVERY_EXACTLY_ONCE)
        return AWAITED_LIFETIME_MS;
    if (definition->has_views || kind == ENGINE_DISTRIBUTED || kind == ENGINE_VIEW)
        return CONNECTED_LIFETIME_MS;
    return ALONE_LIFETIME_MS;
}

static enum millrace_status
judge(struct assessment *assessment, struct server *server, int release,
      const struct definition *definition, struct millrace_error *error)
{
    struct millrace_assessment *const answer = &assessment->answer;
    enum millrace_status status = MILLRACE_OK;

    if (engine_kind(definition->engine) == ENGINE_NULL && !definition->has_views)
        answer->remedy[0] = '\0';
    else if (release < OLDEST_RELEASE)
        (void)snprintf(
            answer->remedy, sizeof answer->remedy,
            "ClickHouse %d.%d can store a replayed batch twice; upgrade to 24.8 or newer",
            release / 100, release % 100);
    else
        status = walk_tables(assessment, server, error);

    answer->deduplicates = answer->remedy[0] == '\0';
    assessment->version = definition->version;
    assessment->expiry_ms =
        millrace_steady_ms() + lifetime_ms(server, definition, answer->deduplicates);
    return status;
}

static enum millrace_status
fill(struct assessment *assessment, struct server *server, struct millrace_text table,
     struct millrace_error *error)
{
    struct catalog catalog = {0};
    const struct definition *definition = NULL;

    assessment->name = table;
    assessment->name.data = millrace_arena_copy(&assessment->arena, assessment->name);
    if (assessment->name.data == NULL)
        return millrace_fail_memory(error);

    enum millrace_status status = catalog_read_one(&catalog, server, table, &definition, error);
    if (status == MILLRACE_OK)
        status = judge(assessment, server, catalog.release, definition, error);
    catalog_release(&catalog);
    return status;
}

enum millrace_status
assessments_get(struct assessments *assessments, struct server *server, struct millrace_text table,
                struct assessment **assessment, struct millrace_error *error)
{
    struct assessment *const kept = index_find(&assessments->index, table);

    if (kept != NULL && kept->expiry_ms > millrace_steady_ms()) {
        *assessment = kept;
        return MILLRACE_OK;
    }
    if (kept != NULL)
        forget(assessments, kept);
    if (assessments->index.count == ASSESSMENTS_KEPT)
        free_assessment(index_take(&assessments->index));

    struct assessment *const made = calloc(1, sizeof *made);
    if (made == NULL)
        return millrace_fail_memory(error);

    enum millrace_status status = fill(made, server, table, error);
    if (status == MILLRACE_OK && !index_add(&assessments->index, &made->name))
        status = millrace_fail_memory(error);
    if (status == MILLRACE_OK)
        *assessment = made;
    else
        free_assessment(made);
    return status;
}

void
assessments_notice(struct assessments *assessments, const struct definition *definition)
{
    struct assessment *const kept = index_find(&assessments->index, definition->name);

    if (kept != NULL && kept->version != definition->version)
        forget(assessments, kept);
}

void
assessments_release(struct assessments *assessments)
{
    struct assessment *assessment = NULL;

    while ((assessment = index_take(&assessments->index)) != NULL)
        free_assessment(assessment);
}
