/* Comparing sources by the options that any reader of a consumer group has: `brokers`, `group`, and
 * `topics` or `topics_regex`.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/overlap.h"

#include <millrace/pattern.h>

static const void *
member(const struct pipeline_config *pipeline, const char *key, enum millrace_option_type type)
{
    const struct millrace_option *const option =
        millrace_option_find(pipeline->source.plugin->options, key);

    return option != NULL && option->type == type
               ? (const char *)pipeline->source.prototype + option->offset
               : NULL;
}

static const char *
text_of(const struct pipeline_config *pipeline, const char *key)
{
    const char *const *const text = member(pipeline, key, MILLRACE_OPTION_TYPE_STRING);

    return text != NULL ? *text : NULL;
}

static struct millrace_list
list_of(const struct pipeline_config *pipeline, const char *key)
{
    const struct millrace_list *const list = member(pipeline, key, MILLRACE_OPTION_TYPE_LIST);

    return list != NULL ? *list : (struct millrace_list){0};
}

static bool
same_text(const char *a, const char *b)
{
    return a != NULL && b != NULL && strcmp(a, b) == 0;
}

static bool
share_an_item(struct millrace_list a, struct millrace_list b)
{
    for (size_t i = 0; i < a.count; i++) {
        for (size_t j = 0; j < b.count; j++) {
            if (strcmp(a.items[i], b.items[j]) == 0)
                return true;
        }
    }
    return false;
}

/* Takes the next HOST:PORT off a text that has several, without any scheme before it. */
static bool
next_address(const char **text, struct millrace_text *address)
{
    *text += strspn(*text, ", ");

    const size_t length = strcspn(*text, ", ");
    const char *const slash = memrchr(*text, '/', length);
    const char *const start = slash != NULL ? slash + 1 : *text;

    *text += length;
    *address = (struct millrace_text){start, (size_t)(*text - start)};
    return length > 0;
}

static bool
names_address(struct millrace_list brokers, struct millrace_text wanted)
{
    struct millrace_text address;

    for (size_t i = 0; i < brokers.count; i++) {
        for (const char *rest = brokers.items[i]; next_address(&rest, &address);) {
            if (millrace_text_equal_fold(address, wanted))
                return true;
        }
    }
    return false;
}

static bool
share_a_broker(struct millrace_list a, struct millrace_list b)
{
    struct millrace_text address;

    for (size_t i = 0; i < a.count; i++) {
        for (const char *rest = a.items[i]; next_address(&rest, &address);) {
            if (names_address(b, address))
                return true;
        }
    }
    return false;
}

/* Whether `a` names the group that `b` is in, by its setting or by default. */
static bool
names_group_of(const struct pipeline_config *a, const struct pipeline_config *b)
{
    static const char prefix[] = "millrace-";
    const char *const named = text_of(a, "group");

    if (named == NULL || text_of(b, "group") != NULL)
        return same_text(named, text_of(b, "group"));
    return strncmp(named, prefix, strlen(prefix)) == 0 &&
           same_text(named + strlen(prefix), b->name);
}

static bool
matches_a_topic(const struct pipeline_config *with_pattern, struct millrace_list topics)
{
    const char *const source = text_of(with_pattern, "topics_regex");
    struct millrace_pattern *pattern = NULL;
    struct millrace_error error;
    bool matches = false;

    if (source == NULL || millrace_pattern_compile(source, "", &pattern, &error) != MILLRACE_OK)
        return false;
    for (size_t i = 0; i < topics.count && !matches; i++) {
        if (millrace_pattern_match(pattern, millrace_text_of(topics.items[i]), &matches, &error) !=
                MILLRACE_OK ||
            same_text(topics.items[i], with_pattern->dead_letter_topic))
            matches = false;
    }
    millrace_pattern_free(pattern);
    return matches;
}

enum reading
pipeline_reads(const struct pipeline_config *pipeline, const char *topic)
{
    const struct millrace_list topics = list_of(pipeline, "topics");
    const struct millrace_list asked = {&topic, 1};
    const char *const only = text_of(pipeline, "topic");

    if (same_text(only, topic) || share_an_item(topics, asked) || matches_a_topic(pipeline, asked))
        return READS_IT;
    return only != NULL || topics.count > 0 || text_of(pipeline, "topics_regex") != NULL
               ? READS_OTHERS
               : READS_UNKNOWN;
}

bool
pipelines_overlap(const struct pipeline_config *a, const struct pipeline_config *b)
{
    return same_text(a->source.plugin->name, b->source.plugin->name) &&
           (names_group_of(a, b) || names_group_of(b, a)) &&
           share_a_broker(list_of(a, "brokers"), list_of(b, "brokers")) &&
           (share_an_item(list_of(a, "topics"), list_of(b, "topics")) ||
            same_text(text_of(a, "topics_regex"), text_of(b, "topics_regex")) ||
            matches_a_topic(a, list_of(b, "topics")) || matches_a_topic(b, list_of(a, "topics")));
}

void
overlaps_refuse(struct loading *loading, const struct pipeline_config *pipelines, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        size_t earlier = 0;

        while (earlier < i && !pipelines_overlap(&pipelines[earlier], &pipelines[i]))
            earlier++;
        if (earlier < i)
            complain(loading, node_place(node_find(pipelines[i].written, "source"), "group"),
                     "pipeline %zu, in %s, reads a topic of this one in the same group, so each "
                     "would get only a part of it; give each its own group",
                     earlier + 1, pipelines[earlier].path);
    }
}
