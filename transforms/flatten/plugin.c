/* flatten: lift the fields of nested structs to the top, joining their names.
 *
 * The new shape depends on every struct in the tree, not on the outer one alone. So the walk that
 * gathers the leaves also follows a trail, with a turn for each struct that it enters, and the
 * plan is kept where the trail ends.
 * SPDX-License-Identifier: Apache-2.0 */
#include "tree.h"

#define MOST_FIELDS 100000
#define DEEPEST 1024
#define BUCKETS 1024

_Static_assert(MILLRACE_TYPE_UNION < 32, "types are kept as a set of bits");

struct turn {
    const struct turn *from;
    const struct millrace_shape *shape;
    size_t leaves_before;
    struct turn *likely_next; /* the one taken last time */
    struct turn *in_bucket;
    const struct flat_plan *plan; /* NULL until a record has ended here */
};

struct trails {
    struct turn start;
    struct turn *buckets[BUCKETS];
};

struct flatten {
    int part;
    const char *delimiter;
    bool keep_maps;
    bool replace_null_with_default;

    struct trails *trails;
    uint64_t generation; /* of `trails` */
};

struct walk {
    struct flatten_options options;
    struct millrace_workspace *workspace;
    struct trails *trails;
    struct turn *turn;
    struct millrace_value *leaves; /* in the scratch arena */
    size_t count;
    size_t capacity;
    size_t fields_seen;
    struct millrace_error *error;
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(struct flatten, delimiter, .fallback = ".",
                           .help = "What joins the names."),
    MILLRACE_OPTION_BOOL(struct flatten, keep_maps,
                         .help = "Leave a schema's maps whole, instead of refusing the record."),
    MILLRACE_OPTION_PART(struct flatten),
    MILLRACE_OPTION_NULL_DEFAULT(struct flatten),
    MILLRACE_OPTION_END,
};

/* False if memory has run out. */
static inline bool
take_turn(struct walk *walk, const struct millrace_shape *shape)
{
    const size_t leaves = walk->count;
    struct turn *const from = walk->turn;
    struct turn *turn = from->likely_next;

    if (turn == NULL || turn->shape != shape || turn->leaves_before != leaves) {
        const size_t hash = (uintptr_t)from / sizeof *from + (size_t)shape->index * 31 + leaves;
        struct turn **const bucket = &walk->trails->buckets[hash % BUCKETS];

        turn = *bucket;
        while (turn != NULL &&
               (turn->from != from || turn->shape != shape || turn->leaves_before != leaves))
            turn = turn->in_bucket;
        if (turn == NULL) {
            turn = millrace_arena_alloc(&walk->workspace->lasting, sizeof *turn);
            if (turn == NULL)
                return false;
            *turn = (struct turn){from, shape, leaves, .in_bucket = *bucket};
            *bucket = turn;
        }
        from->likely_next = turn;
    }
    walk->turn = turn;
    return true;
}

static inline bool
grow_leaves(struct walk *walk, size_t capacity)
{
    struct millrace_value *const leaves =
        millrace_arena_alloc(&walk->workspace->scratch, capacity * sizeof *leaves);

    if (leaves == NULL)
        return false;
    if (walk->count > 0)
        memcpy(leaves, walk->leaves, walk->count * sizeof *leaves);
    walk->leaves = leaves;
    walk->capacity = capacity;
    return true;
}

/* Takes the fields from `index` on that need only copying, and returns the first that needs more.
 */
static inline uint32_t
copy_plain(struct walk *walk, const struct level *level, uint32_t index)
{
    const uint32_t unset = 1U << MILLRACE_TYPE_ABSENT | 1U << MILLRACE_TYPE_NULL;
    const uint32_t not_plain =
        1U << MILLRACE_TYPE_STRUCT | (level->shape->name != NULL ? unset : 0);
    const struct millrace_value *const end = level->fields + level->shape->count;
    const struct millrace_value *field = level->fields + index;
    struct millrace_value *leaf = walk->leaves + walk->count;

    while (field < end && (not_plain >> field->type & 1) == 0)
        *leaf++ = *field++;
    walk->count = (size_t)(leaf - walk->leaves);
    return (uint32_t)(field - level->fields);
}

static enum millrace_status gather(struct walk *walk, const struct level *level);

static enum millrace_status
gather_field(struct walk *walk, const struct level *level, uint32_t index)
{
    struct millrace_value value = level_value(level, index, &walk->options);
    const bool fills = walk->options.replace_null_with_default && level->fields != NULL;
    struct level inner;

    if (level_enter(level, index, &value, &inner))
        return gather(walk, &inner);
    if (fills &&
        !millrace_value_fill(&value, &level->shape->fields[index], &walk->workspace->scratch))
        return millrace_fail_memory(walk->error);
    walk->leaves[walk->count++] = value;
    return MILLRACE_OK;
}

static enum millrace_status
gather(struct walk *walk, const struct level *level)
{
    enum millrace_status status = MILLRACE_OK;

    walk->fields_seen += level->shape->count;
    if (walk->fields_seen > MOST_FIELDS || level->depth > DEEPEST)
        return millrace_fail(
            walk->error, MILLRACE_BAD_RECORD,
            "flatten takes up to %d fields, nested %d deep; drop some with replace-field first",
            MOST_FIELDS, DEEPEST);
    /* There are never more leaves than fields. */
    if ((walk->fields_seen > walk->capacity && !grow_leaves(walk, 2 * walk->fields_seen)) ||
        !take_turn(walk, level->shape))
        return millrace_fail_memory(walk->error);

    for (uint32_t i = 0; status == MILLRACE_OK && i < level->shape->count; i++) {
        if (level->fields != NULL)
            i = copy_plain(walk, level, i);
        if (i < level->shape->count)
            status = gather_field(walk, level, i);
    }
    return status;
}

static enum millrace_status
merge_leaves(const struct walk *walk, const struct flat_plan *plan, struct millrace_value *fields)
{
    const struct millrace_value *const leaves = walk->leaves;

    for (size_t i = 0; i < walk->count; i++) {
        struct millrace_value *const target = &fields[plan->targets[i]];

        if (millrace_value_is_set(&leaves[i]) && millrace_value_is_set(target))
            return millrace_fail(
                walk->error, MILLRACE_BAD_RECORD,
                "two fields would both be called %s, and one value would be lost; choose another "
                "delimiter",
                millrace_text_excerpt(plan->shape->fields[plan->targets[i]].name).text);
        if (millrace_value_is_set(&leaves[i]) || target->type == MILLRACE_TYPE_ABSENT)
            *target = leaves[i];
    }
    return MILLRACE_OK;
}

static enum millrace_status
build(const struct walk *walk, const struct flat_plan *plan, struct millrace_value *value)
{
    struct millrace_arena *const scratch = &walk->workspace->scratch;
    struct millrace_struct *const flat = millrace_arena_alloc(scratch, sizeof *flat);
    struct millrace_value *const fields =
        plan->targets == NULL ? walk->leaves
                              : millrace_arena_array(scratch, plan->shape->count, sizeof *fields);

    if (flat == NULL || fields == NULL)
        return millrace_fail_memory(walk->error);
    *flat = (struct millrace_struct){plan->shape, fields};
    value->as.structure = flat;
    return plan->targets == NULL ? MILLRACE_OK : merge_leaves(walk, plan, fields);
}

static enum millrace_status
flatten_apply(void *self, struct millrace_record *record, struct millrace_error *error)
{
    struct flatten *const flatten = self;
    struct millrace_workspace *const workspace = record->workspace;
    struct millrace_value *const value = millrace_record_part(record, flatten->part);

    if (value->type == MILLRACE_TYPE_NULL)
        return MILLRACE_OK;
    if (value->type != MILLRACE_TYPE_STRUCT && millrace_require_struct(value, error) != MILLRACE_OK)
        return MILLRACE_BAD_RECORD;
    if (flatten->generation != workspace->generation) {
        flatten->trails = millrace_arena_array(&workspace->lasting, 1, sizeof *flatten->trails);
        if (flatten->trails == NULL)
            return millrace_fail_memory(error);
        flatten->generation = workspace->generation;
    }

    const struct level root = {.shape = value->as.structure->shape,
                               .fields = value->as.structure->fields};
    struct walk walk = {
        .options = {flatten->delimiter, flatten->keep_maps, flatten->replace_null_with_default},
        .workspace = workspace,
        .trails = flatten->trails,
        .turn = &flatten->trails->start,
        .leaves = value, /* even a struct without fields points somewhere */
        .error = error,
    };

    enum millrace_status status = gather(&walk, &root);
    if (status == MILLRACE_OK && walk.turn->plan == NULL)
        status = flat_plan_make(&root, &walk.options, workspace, &walk.turn->plan, error);
    return status == MILLRACE_OK ? build(&walk, walk.turn->plan, value) : status;
}

MILLRACE_TRANSFORM(.name = "flatten",
                   .summary = "Lift nested fields to the top, joining their names",
                   .instance_size = sizeof(struct flatten), .options = options,
                   .apply = flatten_apply);
