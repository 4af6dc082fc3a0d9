/* Giving the keepermap ledger its sink, and the keys of its partitions.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/keeper.h"

/* All of the source's topics, since another worker may hold the one that clashes. */
static enum millrace_status
learn_aliases(struct keeper *keeper, struct millrace_error *error)
{
    const struct offsets_ledger *const source = keeper->state.setup.offsets;
    struct millrace_arena arena = {0};
    struct millrace_list topics = {0};
    enum millrace_status status = source->marks->topics(source->self, &arena, &topics, error);

    if (status == MILLRACE_OK)
        status = aliases_learn(&keeper->aliases, keeper->config, &keeper->host, &keeper->sink,
                               topics, error);
    if (status == MILLRACE_OK && !keeper->state.setup.observes)
        status = aliases_claim(&keeper->aliases, error);
    millrace_arena_release(&arena);
    return status;
}

static enum millrace_status
find_keys(void *context, const struct millrace_origin *partitions,
          struct millrace_state_record *records, size_t count, struct millrace_error *error)
{
    struct keeper *const keeper = context;
    const enum millrace_status status = learn_aliases(keeper, error);

    for (size_t i = 0; status == MILLRACE_OK && i < count; i++) {
        const struct alias *const alias = aliases_find(&keeper->aliases, partitions[i].topic);

        if (alias == NULL)
            return millrace_fail(error, MILLRACE_TRANSIENT,
                                 "topic %s was assigned, but is not listed yet",
                                 partitions[i].topic);
        records[i].key = alias->names.key;
    }
    return status;
}

enum millrace_status
keeper_open(struct keeper *keeper, const struct pipeline_config *config,
            const struct millrace_host *host, struct offsets_ledger *offsets,
            const struct run_options *options, struct millrace_error *error)
{
    const bool observes = options == NULL;

    keeper->config = config;
    keeper->host = *host;
    keeper->host.cancelled = NULL; /* that speaks of the courier's job */
    if (!observes)
        refusal_suggest_reset(keeper->reset_command, config->name, options);

    const enum millrace_status status =
        instance_open(&keeper->sink, &config->sink, &keeper->host, error);
    keeper->state.setup = (struct state_ledger_setup){
        .offsets = offsets,
        .store = plugin_config_extension(&config->sink, MILLRACE_EXTENSION_STATE),
        .sink = keeper->sink.self,
        .find_keys = find_keys,
        .context = keeper,
        .host = &keeper->host,
        .reset_command = keeper->reset_command,
        .skips_mismatch = observes || config->state_mismatch == STATE_MISMATCH_SKIP,
        .observes = observes,
    };
    return status;
}

void
keeper_close(struct keeper *keeper)
{
    state_ledger_end(&keeper->state);
    aliases_release(&keeper->aliases);
    instance_close(&keeper->sink);
}
