/* Settings as they were written, in no file format's terms. A reader builds the tree, and
 * validation knows nothing else, so another format needs only another reader.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_TREE_H
#define CORE_CONFIG_TREE_H

#include "config/config.h"

struct place {
    const char *path;
    unsigned line;   /* zero for the file as a whole */
    const char *key; /* the original setting, if it was translated from another format */
};

enum node_kind {
    NODE_TEXT, /* numbers and booleans too: an option's row says what the text means */
    NODE_LIST,
    NODE_GROUP
};

struct node {
    enum node_kind kind;
    struct place place;
    const char *key;  /* an item of a list has the list's */
    const char *text; /* NODE_TEXT, before substitution */
    const struct node *children;
    size_t count;

    /* For what was translated from another format. */
    bool resolved;        /* `text` is final, and holds no references */
    bool secret;          /* no message may show it */
    const char *portable; /* `text` for a native file, with references; NULL if there is none */
    struct millrace_pairs original; /* of a pipeline's group */
};

/* One attempt to load a configuration. It goes on past a problem where it can, so that a user sees
 * several at once. */
struct loading {
    struct millrace_arena *arena;
    struct complaints complaints;
    size_t problems;
    struct millrace_list plugin_directories;
    bool may_be_empty; /* pipelines can be added later */
};

/* Keys match in any letter case. */
bool key_equal(const char *a, const char *b);

/* The setting of this group with that key, or NULL. `group` may be NULL. */
const struct node *node_find(const struct node *group, const char *key);

/* Where `key` is set, or else where the group begins. */
struct place node_place(const struct node *group, const char *key);

/* The items of a list. Anything else is a list of one, and NULL a list of none. */
const struct node *node_items(const struct node *node, size_t *count);

/* Both return false. */
bool complain(struct loading *loading, struct place place, const char *format, ...)
    MILLRACE_PRINTF(3, 4);
bool complain_of_memory(struct loading *loading, struct place place);

#endif
