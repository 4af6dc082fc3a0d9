/* Passing topics' names through the routers, and keeping the results apart.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/aliases.h"

#include "pipeline/gate.h"

#include <millrace/extension/router.h>

#include <pthread.h>
#include <stdlib.h>

#define WORKSPACE_LIMIT ((size_t)1 << 20)

/* What is in this list changes only after it has left. */
static struct aliases *claimed;
static pthread_mutex_t claimed_lock = PTHREAD_MUTEX_INITIALIZER;

static int
compare_topics(const void *left, const void *right)
{
    return strcmp(((const struct alias *)left)->topic, ((const struct alias *)right)->topic);
}

static int
compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct alias *)left)->names.key,
                  ((const struct alias *)right)->names.key);
}

static enum millrace_status
rename_one(const struct instance *router, const struct gate *gate,
           struct millrace_workspace *workspace, struct millrace_arena *arena, struct alias *alias,
           struct millrace_error *error)
{
    const struct millrace_message message = {.origin.topic = alias->topic};
    struct millrace_record record = {
        .message = &message,
        .workspace = workspace,
        .key = millrace_value_of(MILLRACE_TYPE_NULL),
        .value = millrace_value_of(MILLRACE_TYPE_NULL),
        .destination = alias->destination,
    };
    bool applies = true;
    enum millrace_status status =
        gate->when != NULL ? gate_admits(gate, &record, &applies, error) : MILLRACE_OK;

    if (status == MILLRACE_OK && applies)
        status = router->plugin->apply(router->self, &record, error);
    if (status != MILLRACE_OK)
        return millrace_fail(error, MILLRACE_FAILED, "%s cannot rename topic %s: %s",
                             router->plugin->name, alias->topic, error->message);
    alias->destination.data = millrace_arena_copy(arena, record.destination);
    alias->destination.length = record.destination.length;
    millrace_workspace_recycle(workspace);
    return alias->destination.data != NULL ? MILLRACE_OK : millrace_fail_memory(error);
}

static enum millrace_status
rename_all(struct aliases *aliases, const struct plugin_config *transform,
           struct millrace_host host, struct millrace_error *error)
{
    struct instance router = {0};
    struct gate gate = {0};

    host.workspace = millrace_workspace_new(WORKSPACE_LIMIT);
    if (host.workspace == NULL)
        return millrace_fail_memory(error);

    enum millrace_status status = instance_open(&router, transform, &host, error);
    if (status == MILLRACE_OK)
        status = gate_open(&gate, transform->when, error);
    for (size_t i = 0; status == MILLRACE_OK && i < aliases->count; i++)
        status =
            rename_one(&router, &gate, host.workspace, &aliases->arena, &aliases->items[i], error);
    gate_close(&gate);
    instance_close(&router);
    millrace_workspace_free(host.workspace);
    return status;
}

static enum millrace_status
check_distinct(struct aliases *aliases, struct millrace_error *error)
{
    struct alias *const items = aliases->items;

    qsort(items, aliases->count, sizeof *items, compare_keys);
    for (size_t i = 1; i < aliases->count; i++) {
        if (compare_keys(&items[i - 1], &items[i]) == 0 &&
            compare_topics(&items[i - 1], &items[i]) != 0)
            return millrace_fail(error, MILLRACE_FAILED,
                                 "topics %s and %s are both renamed to %s, but the keepermap "
                                 "ledger keeps one state for each name; send them to one table "
                                 "with the sink's tables (topic2TableMap) instead, or set ledger = "
                                 "\"offsets\" (exactlyOnce=false)",
                                 items[i - 1].topic, items[i].topic, items[i].names.key);
    }
    qsort(items, aliases->count, sizeof *items, compare_topics);
    return MILLRACE_OK;
}

static enum millrace_status
list_topics(struct aliases *aliases, struct millrace_list topics, struct millrace_error *error)
{
    aliases->items = millrace_arena_array(&aliases->arena, topics.count, sizeof aliases->items[0]);
    if (aliases->items == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < topics.count; i++) {
        const char *const topic =
            millrace_arena_copy(&aliases->arena, millrace_text_of(topics.items[i]));

        if (topic == NULL)
            return millrace_fail_memory(error);
        aliases->items[aliases->count++] =
            (struct alias){.topic = topic, .destination = millrace_text_of(topic)};
    }
    return MILLRACE_OK;
}

enum millrace_status
aliases_learn(struct aliases *aliases, const struct pipeline_config *config,
              const struct millrace_host *host, const struct instance *sink,
              struct millrace_list topics, struct millrace_error *error)
{
    const struct millrace_state_store *const store =
        plugin_config_extension(&config->sink, MILLRACE_EXTENSION_STATE);

    aliases_release(aliases);
    aliases->pipeline = config->name;

    enum millrace_status status = list_topics(aliases, topics, error);
    for (size_t i = 0; status == MILLRACE_OK && i < config->transform_count; i++) {
        if (plugin_config_extension(&config->transforms[i], MILLRACE_EXTENSION_ROUTER) != NULL)
            status = rename_all(aliases, &config->transforms[i], *host, error);
    }
    for (size_t i = 0; status == MILLRACE_OK && i < aliases->count; i++) {
        struct alias *const alias = &aliases->items[i];

        status = store->name(sink->self, alias->destination, &aliases->arena, &alias->names, error);
    }
    return status == MILLRACE_OK ? check_distinct(aliases, error) : status;
}

/* One of `ours` whose key `theirs` has too, or NULL. */
static const struct alias *
find_shared(const struct aliases *ours, const struct aliases *theirs)
{
    if (strcmp(ours->pipeline, theirs->pipeline) == 0)
        return NULL;
    for (size_t i = 0; i < ours->count; i++) {
        for (size_t j = 0; j < theirs->count; j++) {
            if (ours->items[i].names.store != theirs->items[j].names.store)
                return NULL;
            if (compare_keys(&ours->items[i], &theirs->items[j]) == 0)
                return &ours->items[i];
        }
    }
    return NULL;
}

enum millrace_status
aliases_claim(struct aliases *aliases, struct millrace_error *error)
{
    enum millrace_status status = MILLRACE_OK;

    (void)pthread_mutex_lock(&claimed_lock);
    for (const struct aliases *other = claimed; other != NULL; other = other->next) {
        const struct alias *const shared = find_shared(aliases, other);

        if (shared != NULL)
            status = millrace_fail(error, MILLRACE_FAILED,
                                   "pipeline %s keeps the state of %s too, and each would pass "
                                   "over what the other has stored; give one a state_table and a "
                                   "state_path (zkDatabase and zkPath) of its own",
                                   other->pipeline, shared->names.key);
    }
    if (status == MILLRACE_OK) {
        aliases->next = claimed;
        claimed = aliases;
    }
    (void)pthread_mutex_unlock(&claimed_lock);
    return status;
}

const struct alias *
aliases_find(const struct aliases *aliases, const char *topic)
{
    const struct alias wanted = {.topic = topic};

    if (aliases->count == 0)
        return NULL;
    return bsearch(&wanted, aliases->items, aliases->count, sizeof wanted, compare_topics);
}

void
aliases_release(struct aliases *aliases)
{
    (void)pthread_mutex_lock(&claimed_lock);
    for (struct aliases **link = &claimed; *link != NULL; link = &(*link)->next) {
        if (*link == aliases) {
            *link = aliases->next;
            break;
        }
    }
    (void)pthread_mutex_unlock(&claimed_lock);
    millrace_arena_release(&aliases->arena);
    *aliases = (struct aliases){0};
}
