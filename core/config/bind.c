/* Matching settings with option rows.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/bind.h"

#include <stdio.h>

static bool
takes_several(const struct millrace_option *option)
{
    return option->type == MILLRACE_OPTION_TYPE_LIST || option->type == MILLRACE_OPTION_TYPE_PAIRS;
}

static bool
refuse_structure(struct loading *loading, const struct node *node,
                 const struct millrace_option *option)
{
    const char *const key = millrace_option_key(option);
    const char *remedy = "write one value";

    if (takes_several(option))
        remedy = option->type == MILLRACE_OPTION_TYPE_LIST ? "write a list such as [\"a\", \"b\"]"
                                                           : "write a list of \"key=value\"";
    return complain(loading, node->place, "%s cannot hold a %s; %s", key,
                    node->kind == NODE_GROUP ? "group" : "list", remedy);
}

static bool
resolve_item(struct loading *loading, const struct node *item, const struct millrace_option *option,
             struct binding *binding, const char **text)
{
    struct millrace_error error;

    if (item->kind != NODE_TEXT)
        return refuse_structure(loading, item, option);
    if (item->resolved)
        *text = item->text;
    else if (substitute(item->text, loading->arena, &binding->secrets, text, &error) != MILLRACE_OK)
        return complain(loading, item->place, "%s: %s", millrace_option_key(option), error.message);
    return !(option->secret || item->secret) ||
           secrets_add(&binding->secrets, millrace_text_of(*text), loading->arena) ||
           complain_of_memory(loading, item->place);
}

bool
bind_option(struct loading *loading, const struct node *node, const struct millrace_option *option,
            struct binding *binding)
{
    const struct secret *const secrets_before = binding->secrets;
    size_t count = 0;
    const struct node *const items = node_items(node, &count);
    const char **const texts = millrace_arena_array(loading->arena, count, sizeof *texts);
    struct millrace_error error;

    if (texts == NULL)
        return complain_of_memory(loading, node->place);
    for (size_t i = 0; i < count; i++) {
        if (!resolve_item(loading, &items[i], option, binding, &texts[i]))
            return false;
    }
    if (option->required && !option->secret && (count == 0 || (count == 1 && *texts[0] == '\0')))
        return complain(loading, node->place, "%s is empty; give it a value",
                        millrace_option_key(option));

    struct millrace_option row = *option;
    row.secret = row.secret || binding->secrets != secrets_before;
    return millrace_option_set(&row, binding->instance, (struct millrace_list){texts, count},
                               loading->arena, &error) == MILLRACE_OK ||
           complain(loading, node->place, "%s", error.message);
}

/* The options' keys, and then the other ones. */
static bool
list_keys(const struct binding *binding, struct millrace_arena *arena, struct millrace_list *keys,
          size_t *option_count)
{
    size_t options = 0;
    size_t others = 0;

    while (binding->options[options].member != NULL)
        options++;
    while (binding->other_keys != NULL && binding->other_keys[others] != NULL)
        others++;

    const char **const items = millrace_arena_array(arena, options + others, sizeof *items);
    if (items == NULL)
        return false;
    for (size_t i = 0; i < options; i++)
        items[i] = millrace_option_key(&binding->options[i]);
    for (size_t i = 0; i < others; i++)
        items[options + i] = binding->other_keys[i];
    *keys = (struct millrace_list){items, options + others};
    *option_count = options;
    return true;
}

static void
refuse_unknown(struct loading *loading, const struct node *node, const char *owner,
               struct millrace_list keys)
{
    const char *const nearest = millrace_text_nearest(node->key, keys.items, keys.count);
    char known[1024] = "";

    if (nearest != NULL) {
        complain(loading, node->place, "%s has no setting \"%.80s\"; did you mean \"%s\"?", owner,
                 node->key, nearest);
        return;
    }
    for (size_t i = 0; i < keys.count; i++) {
        const size_t used = strlen(known);

        (void)snprintf(known + used, sizeof known - used, "%s%s", i > 0 ? ", " : "", keys.items[i]);
    }
    complain(loading, node->place, "%s has no setting \"%.80s\"; remove it, or use one of: %s",
             owner, node->key, known);
}

static size_t
index_of(struct millrace_list keys, const char *key)
{
    size_t index = 0;

    while (index < keys.count && !key_equal(keys.items[index], key))
        index++;
    return index;
}

/* Returns whether every key was known. */
static bool
bind_settings(struct loading *loading, const struct node *group, struct binding *binding)
{
    struct millrace_list keys;
    size_t option_count = 0;
    bool known = true;

    if (!list_keys(binding, loading->arena, &keys, &option_count))
        return complain_of_memory(loading, group->place);
    for (size_t i = 0; i < group->count; i++) {
        const struct node *const node = &group->children[i];
        const size_t index = index_of(keys, node->key);

        if (index == keys.count) {
            refuse_unknown(loading, node, binding->owner, keys);
            known = false;
        } else if (node_find(group, node->key) != node) {
            complain(loading, node->place, "%s is already set on line %u; keep one of the two",
                     keys.items[index], node_place(group, node->key).line);
        } else if (index < option_count) {
            bind_option(loading, node, &binding->options[index], binding);
        }
    }
    return known;
}

bool
bind_group(struct loading *loading, const struct node *group, struct binding *binding)
{
    const size_t problems_before = loading->problems;
    struct millrace_error error;

    if (group->kind != NODE_GROUP)
        return complain(loading, group->place,
                        "%s must be a group of settings; write { name = value; }", binding->owner);
    if (millrace_option_set_defaults(binding->options, binding->instance, loading->arena, &error) !=
        MILLRACE_OK)
        return complain(loading, group->place, "%s has a faulty default: %s", binding->owner,
                        error.message);

    /* A key that seems to be missing is most likely the one that was misspelt. */
    if (!bind_settings(loading, group, binding))
        return false;
    for (const struct millrace_option *row = binding->options; row->member != NULL; row++) {
        const char *const key = millrace_option_key(row);

        if (row->required && node_find(group, key) == NULL)
            complain(loading, group->place, "%s needs %s; add %s = %s%s%s", binding->owner, key,
                     key, takes_several(row) ? "[\"...\"];" : "\"...\";",
                     row->help != NULL ? " # " : "", row->help != NULL ? row->help : "");
    }
    return loading->problems == problems_before;
}
