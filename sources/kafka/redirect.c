/* Pointing an instance at the dead-letter topic, under a group of its own.
 * SPDX-License-Identifier: Apache-2.0 */
#include "redirect.h"

#include <millrace/buffer.h>

/* With one static name, the group never has two members: a later replay fences an earlier one, and
 * does not wait out the session of one that was killed. */
static const struct millrace_pair pins[] = {
    {"group.instance.id", "millrace-replay"},
    {"auto.offset.reset", "earliest"},
};

static bool
pin_properties(struct millrace_pairs *properties, struct millrace_arena *arena)
{
    const struct millrace_pairs pinned = {pins, MILLRACE_COUNT(pins)};
    struct millrace_pair *const items =
        millrace_arena_array(arena, properties->count + pinned.count, sizeof *items);
    size_t count = pinned.count;

    if (items == NULL)
        return false;
    memcpy(items, pins, sizeof pins);
    for (size_t i = 0; i < properties->count; i++) {
        if (millrace_pairs_find(pinned, properties->items[i].key) == NULL)
            items[count++] = properties->items[i];
    }
    *properties = (struct millrace_pairs){items, count};
    return true;
}

/* It begins with the pipeline's group, so that a prefixed ACL covers both. Pipelines that share a
 * group and a topic pass over each other's letters, so each needs its own place. */
static const char *
name_group(const char *group, const char *pipeline, struct millrace_arena *arena)
{
    struct millrace_buffer name = {0};
    const char *copy = NULL;

    if (millrace_buffer_printf(&name, "%s%s.replay.%s", group != NULL ? group : "millrace-",
                               group != NULL ? "" : pipeline, pipeline))
        copy = millrace_arena_copy(arena, millrace_buffer_text(&name));
    millrace_buffer_release(&name);
    return copy;
}

bool
redirect_settings(struct settings *settings, const struct millrace_host *host,
                  struct millrace_arena *arena)
{
    const char **const topic = millrace_arena_alloc(arena, sizeof *topic);

    if (topic == NULL)
        return false;
    *topic = host->dead_letter_topic;
    settings->topics = (struct millrace_list){topic, 1};
    settings->topics_regex = NULL;
    settings->group = name_group(settings->group, host->pipeline, arena);
    return settings->group != NULL && pin_properties(&settings->properties, arena);
}
