/* Interning shapes, and keeping plans by shape.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/shape.h>

#include <assert.h>

static_assert(sizeof(struct millrace_value) == 16, "a value is 16 bytes");

#define FIRST_CAPACITY 16

struct shape_slot {
    uint64_t hash;
    const struct millrace_shape *shape;
};

/* Open addressing, at most half full. It lies in the lasting arena, like its shapes. */
struct millrace_shape_table {
    size_t capacity; /* a power of two */
    uint32_t count;
    struct shape_slot slots[];
};

static uint64_t
hash_shape(const struct millrace_shape *shape)
{
    uint64_t hash = shape->count;

    if (shape->name != NULL)
        hash = millrace_text_hash(millrace_text_of(shape->name), hash);
    for (uint32_t i = 0; i < shape->count; i++)
        hash = millrace_text_hash(shape->fields[i].name, hash ^ (uintptr_t)shape->fields[i].schema);
    return hash;
}

static bool
same_shape(const struct millrace_shape *a, const struct millrace_shape *b)
{
    if (a->count != b->count || (a->name == NULL) != (b->name == NULL))
        return false;
    if (a->name != NULL && strcmp(a->name, b->name) != 0)
        return false;
    for (uint32_t i = 0; i < a->count; i++) {
        const struct millrace_field *const left = &a->fields[i];
        const struct millrace_field *const right = &b->fields[i];

        if (left->schema != right->schema || left->fallback != right->fallback ||
            !millrace_text_equal(left->name, right->name))
            return false;
    }
    return true;
}

/* The slot that holds `shape`, or the empty one where it belongs. */
static struct shape_slot *
find_slot(struct millrace_shape_table *table, const struct millrace_shape *shape, uint64_t hash)
{
    for (size_t at = (size_t)hash;; at++) {
        struct shape_slot *const slot = &table->slots[at & (table->capacity - 1)];

        if (slot->shape == NULL || (slot->hash == hash && same_shape(slot->shape, shape)))
            return slot;
    }
}

static bool
make_room(struct millrace_workspace *workspace)
{
    const struct millrace_shape_table *const old = workspace->shapes;

    if (old != NULL && old->count < old->capacity / 2)
        return true;

    const size_t capacity = old == NULL ? FIRST_CAPACITY : 2 * old->capacity;
    struct millrace_shape_table *const table = millrace_arena_array(
        &workspace->lasting, 1, sizeof *table + capacity * sizeof table->slots[0]);
    if (table == NULL)
        return false;
    table->capacity = capacity;
    for (size_t i = 0; old != NULL && i < old->capacity; i++) {
        if (old->slots[i].shape == NULL)
            continue;
        *find_slot(table, old->slots[i].shape, old->slots[i].hash) = old->slots[i];
        table->count++;
    }
    workspace->shapes = table;
    return true;
}

static struct millrace_shape *
copy_shape(struct millrace_arena *arena, const struct millrace_shape *model)
{
    struct millrace_shape *const shape = millrace_arena_alloc(arena, sizeof *shape);
    struct millrace_field *const fields = millrace_arena_array(arena, model->count, sizeof *fields);

    if (shape == NULL || fields == NULL)
        return NULL;
    *shape = *model;
    shape->fields = fields;
    for (uint32_t i = 0; i < model->count; i++) {
        fields[i] = model->fields[i];
        fields[i].name.data = millrace_arena_copy(arena, fields[i].name);
        if (fields[i].name.data == NULL)
            return NULL;
    }
    if (model->name == NULL)
        return shape;
    shape->name = millrace_arena_copy(arena, millrace_text_of(model->name));
    return shape->name == NULL ? NULL : shape;
}

const struct millrace_shape *
millrace_shape_intern(struct millrace_workspace *workspace, const char *name,
                      const struct millrace_field *fields, uint32_t count)
{
    if (!make_room(workspace))
        return NULL;

    struct millrace_shape_table *const table = workspace->shapes;
    const struct millrace_shape model = {
        .fields = fields,
        .count = count,
        .index = table->count,
        .generation = workspace->generation,
        .name = name,
    };
    const uint64_t hash = hash_shape(&model);
    struct shape_slot *const slot = find_slot(table, &model, hash);

    if (slot->shape == NULL) {
        slot->hash = hash;
        slot->shape = copy_shape(&workspace->lasting, &model);
        if (slot->shape != NULL)
            table->count++;
    }
    return slot->shape;
}

uint32_t
millrace_shape_find(const struct millrace_shape *shape, struct millrace_text name)
{
    for (uint32_t i = 0; i < shape->count; i++) {
        if (millrace_text_equal(shape->fields[i].name, name))
            return i;
    }
    return MILLRACE_NO_FIELD;
}

bool
millrace_struct_make(struct millrace_workspace *workspace, const struct millrace_shape *shape,
                     struct millrace_value *value)
{
    struct millrace_struct *const structure =
        millrace_arena_alloc(&workspace->scratch, sizeof *structure);
    struct millrace_value *const fields =
        millrace_arena_array(&workspace->scratch, shape->count, sizeof *fields);

    if (structure == NULL || fields == NULL)
        return false;
    structure->shape = shape;
    structure->fields = fields;
    *value = millrace_value_of(MILLRACE_TYPE_STRUCT);
    value->as.structure = structure;
    return true;
}

bool
millrace_plans_keep(struct millrace_plans *plans, struct millrace_workspace *workspace,
                    const struct millrace_shape *shape, void *plan)
{
    if (plans->generation != shape->generation)
        *plans = (struct millrace_plans){.generation = shape->generation};
    if (shape->index >= plans->capacity) {
        const size_t capacity = 2 * (size_t)shape->index + FIRST_CAPACITY;
        void **const slots = millrace_arena_array(&workspace->lasting, capacity, sizeof *slots);

        if (slots == NULL)
            return false;
        if (plans->capacity > 0)
            memcpy(slots, plans->slots, plans->capacity * sizeof *slots);
        plans->slots = slots;
        plans->capacity = capacity;
    }
    plans->slots[shape->index] = plan;
    return true;
}

uint32_t
millrace_selector_index(struct millrace_selector *selector, struct millrace_workspace *workspace,
                        const struct millrace_shape *shape)
{
    uint32_t *kept = millrace_plans_find(&selector->plans, shape);

    if (kept != NULL)
        return *kept;

    /* Without the memory to keep it, the answer is still right, only slow. */
    const uint32_t index = millrace_shape_find(shape, millrace_text_of(selector->name));
    kept = millrace_arena_alloc(&workspace->lasting, sizeof *kept);
    if (kept != NULL && millrace_plans_keep(&selector->plans, workspace, shape, kept))
        *kept = index;
    return index;
}

struct millrace_value *
millrace_select(struct millrace_selector *selector, struct millrace_workspace *workspace,
                const struct millrace_value *value)
{
    while (value->type == MILLRACE_TYPE_UNION)
        value = &value->as.choice->value;
    if (value->type != MILLRACE_TYPE_STRUCT)
        return NULL;

    const struct millrace_struct *const structure = value->as.structure;
    const uint32_t index = millrace_selector_index(selector, workspace, structure->shape);
    if (index == MILLRACE_NO_FIELD || structure->fields[index].type == MILLRACE_TYPE_ABSENT)
        return NULL;
    return &structure->fields[index];
}
