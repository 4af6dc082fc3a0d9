/* Hashing parsed options. Marks store the result, so what is hashed here must never change.
 *
 * Options and pairs are added up, which makes their order count for nothing. An option that has
 * its default adds nothing, so a later release may bring new ones.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/routing.h"

#include "config/predicate.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t
hash_string(const char *string, uint64_t seed)
{
    return millrace_text_hash(millrace_text_of(string), seed);
}

static uint64_t
hash_number(int64_t number, uint64_t seed)
{
    char digits[sizeof "-9223372036854775808"];

    (void)snprintf(digits, sizeof digits, "%" PRId64, number);
    return hash_string(digits, seed);
}

static uint64_t
hash_list(const struct millrace_list *list, uint64_t hash)
{
    for (size_t i = 0; i < list->count; i++)
        hash = hash_string(list->items[i], hash);
    return hash;
}

static uint64_t
hash_pairs(const struct millrace_pairs *pairs, uint64_t seed)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < pairs->count; i++)
        sum += hash_string(pairs->items[i].value, hash_string(pairs->items[i].key, seed));
    return sum;
}

static uint64_t
hash_option(const struct millrace_option *option, const void *instance)
{
    const void *const member = (const char *)instance + option->offset;
    const uint64_t seed = hash_string(millrace_option_key(option), 0);

    switch (option->type) {
    case MILLRACE_OPTION_TYPE_STRING: {
        const char *const string = *(const char *const *)member;

        return string != NULL ? hash_string(string, seed) : 0;
    }
    case MILLRACE_OPTION_TYPE_BOOL:
        return hash_number(*(const bool *)member, seed);
    case MILLRACE_OPTION_TYPE_INTEGER:
    case MILLRACE_OPTION_TYPE_SIZE:
    case MILLRACE_OPTION_TYPE_DURATION:
        return hash_number(*(const int64_t *)member, seed);
    case MILLRACE_OPTION_TYPE_CHOICE:
        return hash_string(option->choices[*(const int *)member], seed);
    case MILLRACE_OPTION_TYPE_LIST:
        return hash_list(member, seed);
    case MILLRACE_OPTION_TYPE_PAIRS:
        return hash_pairs(member, seed);
    default:
        return 0;
    }
}

static uint64_t
hash_predicate(const struct predicate *when)
{
    const struct predicate defaults = {0};
    uint64_t sum = when->asks_tombstone ? 1 : 0;

    for (const struct millrace_option *row = predicate_options; row->member != NULL; row++) {
        if (hash_option(row, when) != hash_option(row, &defaults))
            sum += hash_option(row, when);
    }
    return hash_string("when", sum);
}

static bool
add_stage(const struct plugin_config *stage, struct millrace_arena *arena, uint64_t *hash)
{
    const struct millrace_plugin *const plugin = stage->plugin;
    void *const defaults = millrace_arena_array(arena, 1, plugin->instance_size);
    struct millrace_error error;

    if (defaults == NULL ||
        millrace_option_set_defaults(plugin->options, defaults, arena, &error) != MILLRACE_OK)
        return false;
    for (const struct millrace_option *row = plugin->options; row->member != NULL; row++) {
        const bool counts = row->routes || plugin->kind == MILLRACE_KIND_TRANSFORM;
        const uint64_t option = hash_option(row, stage->prototype);

        if (counts && !row->secret && option != hash_option(row, defaults))
            *hash += option;
    }
    if (stage->when != NULL)
        *hash += hash_predicate(stage->when);
    *hash = hash_string(plugin->name, *hash);
    return true;
}

bool
routing_hash_set(struct pipeline_config *pipeline, struct millrace_arena *arena)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < pipeline->transform_count; i++) {
        if (!add_stage(&pipeline->transforms[i], arena, &hash))
            return false;
    }
    if (!add_stage(&pipeline->sink, arena, &hash))
        return false;
    pipeline->routing_hash = hash | 1; /* in a mark, zero stands for none */
    return true;
}
