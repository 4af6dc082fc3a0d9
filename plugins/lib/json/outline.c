/* Widening an outline until it covers the objects of one place.
 * SPDX-License-Identifier: Apache-2.0 */
#include "outline.h"

/* Beyond these, the keys are ids or their order will never settle, and an outline is no help. */
#define MOST_KEYS 256
#define MOST_LOOSE_KEYS 4096
#define MOST_EFFORT 256000

#define CONFLICTS_BEFORE_LOOSENING 16
#define INDEX_SIZE ((size_t)1 << OUTLINE_INDEX_BITS)

_Static_assert(INDEX_SIZE > MOST_LOOSE_KEYS, "a search of the index ends at an empty slot");

struct key_list {
    struct key_node *keys[2 * MOST_LOOSE_KEYS];
    uint32_t count;
};

/* `count` if it is not there. */
static uint32_t
position_of(const struct key_node *key, struct key_node *const *keys, uint32_t count)
{
    uint32_t at = 0;

    while (at < count && keys[at] != key)
        at++;
    return at;
}

/* Adds the old keys from `at` up to `until` that the object lacks. Returns where it stopped. */
static uint32_t
add_lacking(struct key_list *merged, const struct outline *old, uint32_t at, uint32_t until,
            const struct key_list *object)
{
    for (; at < until; at++) {
        if (position_of(old->keys[at], object->keys, object->count) == object->count)
            merged->keys[merged->count++] = old->keys[at];
    }
    return at;
}

/* Keeps the object's order, and as much of the old order as agrees with it. Returns whether all of
 * it does. */
static bool
merge(const struct outline *old, const struct key_list *object, struct key_list *merged)
{
    uint32_t at = 0;
    bool agrees = true;

    merged->count = 0;
    for (uint32_t i = 0; i < object->count; i++) {
        const uint32_t position = position_of(object->keys[i], old->keys, old->count);

        agrees = agrees && position >= at;
        if (position < old->count)
            at = add_lacking(merged, old, at, position, object);
        merged->keys[merged->count++] = object->keys[i];
    }
    add_lacking(merged, old, at, old->count, object);
    return agrees;
}

static void
add_new_keys(const struct outline *loose, const struct key_list *object, struct key_list *merged)
{
    memcpy(merged->keys, loose->keys, loose->count * sizeof loose->keys[0]);
    merged->count = loose->count;
    for (uint32_t i = 0; i < object->count; i++) {
        if (outline_find(loose, key_name(object->keys[i])) == OUTLINE_NO_KEY)
            merged->keys[merged->count++] = object->keys[i];
    }
}

/* Where names are matched in any letter case, an absent one could hide one that is present. Those
 * before `first` are known to differ. */
static bool
has_lookalikes(const struct key_list *list, uint32_t first)
{
    for (uint32_t i = first; i < list->count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            if (list->keys[i]->literal_length == list->keys[j]->literal_length &&
                millrace_text_equal_fold(key_name(list->keys[i]), key_name(list->keys[j])))
                return true;
        }
    }
    return false;
}

/* False if memory has run out. */
static bool
add_index(struct outline *outline, struct millrace_arena *arena)
{
    struct name_ends *const ends = millrace_arena_alloc(arena, outline->count * sizeof *ends);
    uint16_t *const index = millrace_arena_alloc(arena, INDEX_SIZE * sizeof *index);

    if (ends == NULL || index == NULL)
        return false;
    for (size_t slot = 0; slot < INDEX_SIZE; slot++)
        index[slot] = OUTLINE_NO_KEY;
    for (uint32_t place = 0; place < outline->count; place++) {
        ends[place] = ends_of_name(key_name(outline->keys[place]));

        uint32_t slot = outline_first_slot(ends[place]);
        while (index[slot] != OUTLINE_NO_KEY)
            slot = outline_next_slot(slot);
        index[slot] = (uint16_t)place;
    }
    outline->ends = ends;
    outline->index = index;
    return true;
}

static struct outline *
new_outline(struct millrace_workspace *workspace, const struct key_list *list)
{
    struct outline *const outline = millrace_arena_alloc(
        &workspace->lasting, sizeof *outline + list->count * sizeof outline->keys[0]);
    struct millrace_field *const fields =
        millrace_arena_array(&workspace->scratch, list->count, sizeof *fields);

    if (outline == NULL || fields == NULL)
        return NULL;
    *outline = (struct outline){.effort = list->count, .count = list->count};
    for (uint32_t i = 0; i < list->count; i++) {
        outline->keys[i] = list->keys[i];
        fields[i].name = key_name(list->keys[i]);
    }
    outline->shape = millrace_shape_intern(workspace, NULL, fields, list->count);
    return outline->shape == NULL ? NULL : outline;
}

/* As children of one node, keys are equal just when their addresses are. */
static bool
list_keys(struct key_tree *tree, const struct millrace_shape *shape, struct key_list *list)
{
    for (list->count = 0; list->count < shape->count; list->count++) {
        list->keys[list->count] = key_tree_child(tree, tree->top, shape->fields[list->count].name);
        if (list->keys[list->count] == NULL)
            return false;
    }
    return true;
}

const struct outline *
outline_widen(struct key_tree *tree, const struct key_node *root,
              const struct millrace_shape *shape)
{
    static const struct outline empty;
    const struct outline *const old = root->outline != NULL ? root->outline : &empty;
    const bool may_loosen = tree->any_order && root == tree->top->inner;
    struct key_list object;
    struct key_list merged;

    if (shape->count > MOST_LOOSE_KEYS || old->effort > MOST_EFFORT ||
        !list_keys(tree, shape, &object))
        return NULL;

    const bool was_loose = old->index != NULL;
    uint32_t conflicts = old->conflicts;
    if (was_loose)
        add_new_keys(old, &object, &merged);
    else if (!merge(old, &object, &merged))
        conflicts++;
    if (was_loose && merged.count == old->count)
        return old;

    /* Many keys are no sign of ids if their order varies, or one object has that many. */
    const bool crowded = (conflicts > 0 || object.count > MOST_KEYS) && merged.count > MOST_KEYS;
    const bool loose =
        was_loose || (may_loosen && (crowded || conflicts >= CONFLICTS_BEFORE_LOOSENING));
    if (merged.count > (loose ? MOST_LOOSE_KEYS : MOST_KEYS) ||
        has_lookalikes(&merged, was_loose ? old->count : 0))
        return NULL;

    struct outline *const outline = new_outline(tree->workspace, &merged);
    if (outline == NULL)
        return NULL;
    outline->effort += old->effort;
    outline->conflicts = conflicts;
    return !loose || add_index(outline, &tree->workspace->lasting) ? outline : NULL;
}
