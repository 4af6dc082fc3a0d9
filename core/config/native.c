/* From a file in libconfig's syntax to the tree of settings.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/native.h"

#include "config/syntax.h"

#include <libconfig.h>

static bool convert(struct loading *loading, const config_setting_t *setting,
                    const struct node *parent, struct node *node);

static bool
convert_children(struct loading *loading, const config_setting_t *setting, struct node *node)
{
    const unsigned count = (unsigned)config_setting_length(setting);
    struct node *const children = millrace_arena_array(loading->arena, count, sizeof *children);

    if (children == NULL)
        return complain_of_memory(loading, node->place);
    node->children = children;
    for (unsigned i = 0; i < count; i++) {
        if (!convert(loading, config_setting_get_elem(setting, i), node, &children[i]))
            return false;
    }
    node->count = count;
    return true;
}

static bool
convert(struct loading *loading, const config_setting_t *setting, const struct node *parent,
        struct node *node)
{
    const char *const name = config_setting_name(setting);

    node->place =
        (struct place){.path = parent->place.path, .line = config_setting_source_line(setting)};
    node->key =
        name != NULL ? millrace_arena_copy(loading->arena, millrace_text_of(name)) : parent->key;
    if (node->key == NULL)
        return complain_of_memory(loading, node->place);

    /* After syntax_prepare(), every scalar is a string. */
    const char *const text = config_setting_get_string(setting);
    if (text == NULL) {
        node->kind = config_setting_is_group(setting) ? NODE_GROUP : NODE_LIST;
        return convert_children(loading, setting, node);
    }
    node->kind = NODE_TEXT;
    node->text = millrace_arena_copy(loading->arena, millrace_text_of(text));
    return node->text != NULL || complain_of_memory(loading, node->place);
}

static bool
parse(struct loading *loading, const char *text, struct node *root)
{
    config_t parsed;
    bool read = false;

    config_init(&parsed);
    if (config_read_string(&parsed, text) == CONFIG_TRUE) {
        read = convert_children(loading, config_root_setting(&parsed), root);
    } else {
        const struct place place = {.path = root->place.path,
                                    .line = (unsigned)config_error_line(&parsed)};
        const bool repeated = strstr(config_error_text(&parsed), "duplicate") != NULL;

        complain(loading, place, "%s; %s", config_error_text(&parsed),
                 repeated ? "keep one of the two" : "write each setting as name = value;");
    }
    config_destroy(&parsed);
    return read;
}

bool
native_parse(struct loading *loading, const char *path, const char *text, struct node *root)
{
    struct millrace_buffer prepared = {0};

    *root =
        (struct node){.kind = NODE_GROUP, .place = {.path = path, .line = 1}, .key = "the file"};

    const bool read =
        syntax_prepare(loading, path, text, &prepared) && parse(loading, prepared.data, root);
    millrace_buffer_release(&prepared);
    return read;
}
