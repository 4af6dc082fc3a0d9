/* Growing the tree of keys, and making shapes from its paths.
 * SPDX-License-Identifier: Apache-2.0 */
#include "keys.h"

#include "outline.h"

#define FIRST_CAPACITY 64
#define WEIGHT_BEFORE_OUTLINE 128
#define KEYS_PER_WEIGHT 32

static bool
needs_escapes(struct millrace_text name)
{
    for (size_t i = 0; i < name.length; i++) {
        if (name.data[i] == '"' || name.data[i] == '\\' || (unsigned char)name.data[i] < ' ')
            return true;
    }
    return false;
}

static void
set_head(struct key_node *node)
{
    const size_t length =
        node->literal_length < KEY_HEAD_SIZE ? node->literal_length : KEY_HEAD_SIZE;
    char head[KEY_HEAD_SIZE] = {0};
    char mask[KEY_HEAD_SIZE] = {0};

    if (needs_escapes(key_name(node))) {
        node->head[0] = 1; /* which nothing equals under an empty mask */
        return;
    }
    memcpy(head, node->literal, length);
    memset(mask, 0xFF, length);
    for (size_t i = 0; i < MILLRACE_COUNT(node->head); i++) {
        node->head[i] = load_word(head + i * sizeof(uint64_t));
        node->head_mask[i] = load_word(mask + i * sizeof(uint64_t));
    }
}

static struct key_node *
new_node(struct key_tree *tree, const struct key_node *parent, struct millrace_text name)
{
    const size_t length = name.length + strlen("\"\":");
    struct key_node *const node =
        millrace_arena_alloc(&tree->workspace->lasting, sizeof *node + length);

    if (node == NULL)
        return NULL;
    memset(node, 0, sizeof *node);
    node->parent = parent;
    node->literal_length = (uint32_t)length;
    node->literal[0] = '"';
    memcpy(node->literal + 1, name.data, name.length);
    node->literal[length - 2] = '"';
    node->literal[length - 1] = ':';
    set_head(node);
    return node;
}

bool
key_tree_begin(struct key_tree *tree)
{
    const struct millrace_text no_name = millrace_text_of("");

    *tree = (struct key_tree){.workspace = tree->workspace, .any_order = tree->any_order};
    tree->top = new_node(tree, NULL, no_name);
    tree->common = new_node(tree, NULL, no_name);
    if (tree->top == NULL || tree->common == NULL)
        return false;
    tree->top->inner = new_node(tree, NULL, no_name);
    if (tree->top->inner == NULL)
        return false;
    tree->generation = tree->workspace->generation;
    return true;
}

static bool
make_room(struct key_tree *tree)
{
    if (tree->count < tree->capacity / 2)
        return true;

    const size_t capacity = tree->capacity == 0 ? FIRST_CAPACITY : 2 * tree->capacity;
    struct key_node **const table =
        millrace_arena_array(&tree->workspace->lasting, capacity, sizeof *table);
    if (table == NULL)
        return false;
    for (size_t i = 0; i < tree->capacity; i++) {
        if (tree->table[i] == NULL)
            continue;
        size_t at = tree->table[i]->hash & (capacity - 1);
        while (table[at] != NULL)
            at = (at + 1) & (capacity - 1);
        table[at] = tree->table[i];
    }
    tree->table = table;
    tree->capacity = capacity;
    return true;
}

static struct key_node *
find_or_add(struct key_tree *tree, const struct key_node *parent, struct millrace_text name)
{
    if (!make_room(tree))
        return NULL;

    const uint32_t hash = (uint32_t)millrace_text_hash(name, (uintptr_t)parent);
    size_t at = hash & (tree->capacity - 1);
    for (; tree->table[at] != NULL; at = (at + 1) & (tree->capacity - 1)) {
        struct key_node *const node = tree->table[at];

        if (node->hash == hash && node->parent == parent &&
            millrace_text_equal(key_name(node), name))
            return node;
    }

    struct key_node *const node = new_node(tree, parent, name);
    if (node == NULL)
        return NULL;
    node->hash = hash;
    tree->table[at] = node;
    tree->count++;
    return node;
}

struct key_node *
key_tree_child(struct key_tree *tree, struct key_node *parent, struct millrace_text name)
{
    for (size_t rank = 0; rank < KEY_GUESSES && parent->guesses[rank] != NULL; rank++) {
        if (millrace_text_equal(key_name(parent->guesses[rank]), name))
            return key_promote(parent, rank, parent->guesses[rank]);
    }

    struct key_node *const child = find_or_add(tree, parent, name);
    return child == NULL ? NULL : key_promote(parent, KEY_GUESSES - 1, child);
}

/* Keys of one name share a root, whatever came before them. A key gets it only with its second
 * object, so that ids used as keys do not each grow a tree. */
struct key_node *
key_tree_inner(struct key_tree *tree, struct key_node *key)
{
    if (!key->had_object) {
        key->had_object = true;
        return tree->common;
    }
    key->inner = find_or_add(tree, NULL, key_name(key));
    return key->inner;
}

/* Closes up `fields` so that each name stays only where it first stood, and notes in `places` where
 * each went. Updates `count`. */
static bool
drop_repeats(struct millrace_arena *scratch, struct millrace_field *fields, uint32_t *places,
             uint32_t *count)
{
    const size_t capacity = 2 * (size_t)*count;
    const struct millrace_field **const seen =
        millrace_arena_array(scratch, capacity, sizeof *seen);
    uint32_t kept = 0;

    if (seen == NULL)
        return false;
    for (uint32_t i = 0; i < *count; i++) {
        size_t at = (size_t)(millrace_text_hash(fields[i].name, (uintptr_t)seen) % capacity);

        while (seen[at] != NULL && !millrace_text_equal(seen[at]->name, fields[i].name))
            at = at + 1 < capacity ? at + 1 : 0;
        if (seen[at] == NULL) {
            fields[kept] = fields[i];
            seen[at] = &fields[kept++];
        }
        places[i] = (uint32_t)(seen[at] - fields);
    }
    *count = kept;
    return true;
}

bool
key_tree_make_shape(struct key_tree *tree, struct key_node *root, struct key_node *last,
                    uint32_t count)
{
    struct millrace_arena *const scratch = &tree->workspace->scratch;
    struct millrace_field *const fields = millrace_arena_array(scratch, count, sizeof *fields);
    uint32_t *const places = millrace_arena_array(scratch, count, sizeof *places);
    const struct key_node *key = last;
    uint32_t distinct = count;

    if (fields == NULL || places == NULL)
        return false;
    for (uint32_t i = count; i > 0; i--, key = key->parent)
        fields[i - 1].name = key_name(key);
    if (!drop_repeats(scratch, fields, places, &distinct))
        return false;
    if (distinct < count) {
        uint32_t *const kept = millrace_arena_array(&tree->workspace->lasting, count, sizeof *kept);

        if (kept == NULL)
            return false;
        last->places = memcpy(kept, places, count * sizeof *kept);
    }
    last->shape = millrace_shape_intern(tree->workspace, NULL, fields, distinct);
    if (last->shape == NULL)
        return false;

    const bool was_light = root->shape_weight < WEIGHT_BEFORE_OUTLINE;
    root->shape_weight += 1 + distinct / KEYS_PER_WEIGHT;
    if (was_light && root->shape_weight >= WEIGHT_BEFORE_OUTLINE && root != tree->common)
        root->outline = outline_widen(tree, root, last->shape);
    return true;
}
