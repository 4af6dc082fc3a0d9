/* The sequences of keys that a decoder has met, kept as a tree so as to predict the next.
 *
 * A path from a root spells the keys of an object in the order written. Reading an object is a walk
 * down the tree, and the node where it ends knows the shape. Each node remembers the children that
 * last followed it, so a key usually costs one comparison with the input, and optional keys or
 * alternating layouts a few more. Only a surprise costs a hash lookup.
 *
 * A dozen optional keys make thousands of paths, though, and each shape costs its users a plan. So
 * a root that has led to many shapes gets an outline of all its keys. Its objects then share the
 * outline's shape, and the fields that they lack are ABSENT.
 *
 * All of it lies in the workspace's lasting arena, and ends with the generation.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_LIB_JSON_KEYS_H
#define MILLRACE_LIB_JSON_KEYS_H

#include <millrace/shape.h>

#include "../encoding/characters.h"

#define KEY_GUESSES 4
#define KEY_HEAD_SIZE 16

struct key_node {
    /* The start of `literal`, and which of its bits count. */
    uint64_t head[2];
    uint64_t head_mask[2];
    struct key_node *guesses[KEY_GUESSES]; /* children; the latest first */
    uint32_t literal_length;
    uint32_t last_count;                /* of a root: how many keys its last object had */
    struct key_node *inner;             /* the root for objects in this key's value, once known */
    const struct millrace_shape *shape; /* of an object that ends here, once one has */
    const uint32_t *places; /* beside a shape, if keys repeat: the field that each key fills */
    const struct outline *outline; /* of a root; usually NULL */
    uint32_t shape_weight; /* of a root: how many shapes it has led to, a wide one as several */
    uint32_t hash;
    const struct key_node *parent;
    bool had_object; /* in its value */
    char literal[];  /* "name": */
};

struct key_tree {
    struct millrace_workspace *workspace;
    bool any_order; /* of the keys of the outermost objects */
    uint64_t generation;
    struct key_node *top;    /* stands for the key of the whole text */
    struct key_node *common; /* the root for objects under a key that is new */
    struct key_node **table; /* by parent and name; open addressing, at most half full */
    size_t capacity;         /* a power of two */
    size_t count;
};

/* Here and below, NULL or false means that memory has run out. */

/* Starts afresh, in the workspace's present generation. */
bool key_tree_begin(struct key_tree *tree);

/* The child with this name, made if it is new. It becomes the parent's first guess. */
struct key_node *key_tree_child(struct key_tree *tree, struct key_node *parent,
                                struct millrace_text name);

/* The root for an object in the value of a key that has no `inner` yet. */
struct key_node *key_tree_inner(struct key_tree *tree, struct key_node *key);

/* Sets `shape` and `places` of a node that lies `count` keys below `root`. */
bool key_tree_make_shape(struct key_tree *tree, struct key_node *root, struct key_node *last,
                         uint32_t count);

static inline struct millrace_text
key_name(const struct key_node *key)
{
    return (struct millrace_text){key->literal + 1, key->literal_length - strlen("\"\":")};
}

/* Whether the input goes on with this key and its colon. Never so for a name that needs escapes. */
static ALWAYS_INLINE bool
key_is_at(const struct key_node *key, const char *at, const char *end)
{
    const size_t left = (size_t)(end - at);

    if (UNLIKELY(left < KEY_HEAD_SIZE))
        return key->head_mask[0] != 0 && key->literal_length <= left &&
               memcmp(at, key->literal, key->literal_length) == 0;
    if ((load_word(at) & key->head_mask[0]) != key->head[0] ||
        (load_word(at + 8) & key->head_mask[1]) != key->head[1])
        return false;
    if (LIKELY(key->literal_length <= KEY_HEAD_SIZE))
        return true;
    return key->literal_length <= left && memcmp(at + KEY_HEAD_SIZE, key->literal + KEY_HEAD_SIZE,
                                                 key->literal_length - KEY_HEAD_SIZE) == 0;
}

/* Makes `child` the first guess, in place of the one at `rank`. */
static inline struct key_node *
key_promote(struct key_node *parent, size_t rank, struct key_node *child)
{
    struct key_node *displaced = child;

    for (size_t i = 0; i <= rank; i++) {
        struct key_node *const next = parent->guesses[i];

        parent->guesses[i] = displaced;
        displaced = next;
    }
    return child;
}

#endif
