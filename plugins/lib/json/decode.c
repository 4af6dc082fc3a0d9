/* The JSON decoder: one pass of recursive descent, straight into values.
 *
 * What most records consist of (expected keys, plain strings, short numbers) is read inline. The
 * position stays in a register, and each value is written once, in its final place.
 * SPDX-License-Identifier: Apache-2.0 */
#include "decoder.h"
#include "outline.h"
#include "scalars.h"

#include <stdlib.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
/* Lengths are 32 bits, and a key is stored with three bytes more. */
#define LONGEST_TEXT (UINT32_MAX - 3)

#define FIRST_ITEMS 4
#define MOST_FIELDS_GUESSED 256

static const char *read_object(struct millrace_json_decoder *decoder, const char *at,
                               struct key_node *holder, struct millrace_value *value);
static const char *read_array(struct millrace_json_decoder *decoder, const char *at,
                              struct key_node *holder, struct millrace_value *value);

static ALWAYS_INLINE const char *
skip_space(const char *at, const char *end)
{
    while (at < end && UNLIKELY((unsigned char)*at <= ' ') &&
           (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

/* After a value. `more` says whether there was a comma. */
static ALWAYS_INLINE const char *
skip_separator(const char *at, const char *end, bool *more)
{
    *more = true;
    if (LIKELY(at < end && *at == ','))
        return at + 1;
    at = skip_space(at, end);
    *more = peek(at, end) == ',';
    if (*more)
        return at + 1;
    return at;
}

/* A growing run of values in the scratch arena. */
struct run {
    struct millrace_value *values;
    uint32_t count;
    uint32_t capacity;
};

static NEVER_INLINE struct millrace_value *
copy_values(struct millrace_arena *arena, const struct millrace_value *values, uint32_t count,
            uint32_t capacity)
{
    size_t size;

    if (__builtin_mul_overflow(capacity, sizeof *values, &size))
        return NULL;

    struct millrace_value *const copy = millrace_arena_alloc(arena, size);
    return copy == NULL ? NULL : memcpy(copy, values, count * sizeof *values);
}

static ALWAYS_INLINE struct run
start_run(struct millrace_arena *arena, uint32_t capacity)
{
    return (struct run){millrace_arena_alloc(arena, capacity * sizeof(struct millrace_value)), 0,
                        capacity};
}

/* The place for one more value, or NULL if memory has run out. */
static ALWAYS_INLINE struct millrace_value *
extend_run(struct millrace_arena *arena, struct run *run)
{
    if (UNLIKELY(run->count == run->capacity)) {
        run->capacity += run->capacity + FIRST_ITEMS;
        run->values = copy_values(arena, run->values, run->count, run->capacity);
        if (run->values == NULL)
            return NULL;
    }
    return &run->values[run->count++];
}

static inline struct millrace_value
array_of(struct run run)
{
    return (struct millrace_value){
        .type = MILLRACE_TYPE_ARRAY, .length = run.count, .as.items = run.values};
}

/* `holder` is the nearest key around the value. */
static ALWAYS_INLINE const char *
read_value(struct millrace_json_decoder *decoder, const char *at, const char *end,
           struct key_node *holder, struct millrace_value *value)
{
    if (at < end && *at == '"')
        return read_string(decoder, at + 1, end, value);
    at = skip_space(at, end);

    const char first = peek(at, end);
    if (is_digit(first))
        return read_unsigned(decoder, at, end, value);
    if (first == '"')
        return read_string(decoder, at + 1, end, value);
    if (first == '{')
        return read_object(decoder, at, holder, value);
    if (first == '[')
        return read_array(decoder, at, holder, value);
    if (first == '-')
        return json_read_number(decoder, at, value);
    return read_word(decoder, at, end, value);
}

static const char *
read_array(struct millrace_json_decoder *decoder, const char *at, struct key_node *holder,
           struct millrace_value *value)
{
    const char *const end = decoder->end;

    if (UNLIKELY(++decoder->depth > decoder->limits.max_depth))
        return json_fail_depth(decoder, at);
    at = skip_space(at + 1, end);

    bool more = peek(at, end) != ']';
    struct run items = start_run(decoder->scratch, more ? FIRST_ITEMS : 0);
    if (UNLIKELY(items.values == NULL))
        return json_fail_memory(decoder);
    while (more) {
        struct millrace_value *const item = extend_run(decoder->scratch, &items);

        if (UNLIKELY(item == NULL))
            return json_fail_memory(decoder);
        at = read_value(decoder, at, end, holder, item);
        if (UNLIKELY(at == NULL))
            return json_failed_in_item(decoder, items.count - 1);
        at = skip_separator(at, end, &more);
    }
    if (UNLIKELY(peek(at, end) != ']'))
        return json_fail_expected(decoder, at, "',' or ']'");
    decoder->depth--;
    *value = array_of(items);
    return at + 1;
}

/* A key, and the position after its colon. */
struct step {
    struct key_node *key;
    const char *at;
};

static NEVER_INLINE struct step
read_unexpected_key(struct millrace_json_decoder *decoder, const char *at, struct key_node *before)
{
    const char *const end = decoder->end;
    struct millrace_text name;

    for (size_t rank = 1; rank < KEY_GUESSES && before->guesses[rank] != NULL; rank++) {
        struct key_node *const guess = before->guesses[rank];

        if (key_is_at(guess, at, end))
            return (struct step){key_promote(before, rank, guess), at + guess->literal_length};
    }

    if (peek(at, end) != '"')
        return (struct step){.at = json_fail_expected(decoder, at, "a key in double quotes")};
    at = json_read_string(decoder, at + 1, at + 1, &name);
    if (at == NULL)
        return (struct step){0};
    at = skip_space(at, end);
    if (peek(at, end) != ':')
        return (struct step){.at = json_fail_expected(decoder, at, "':'")};

    struct key_node *const key = key_tree_child(&decoder->keys, before, name);
    return (struct step){key, key == NULL ? json_fail_memory(decoder) : at + 1};
}

static ALWAYS_INLINE struct step
read_key(struct millrace_json_decoder *decoder, const char *at, const char *end,
         struct key_node *before)
{
    struct key_node *const guess = before->guesses[0];

    if (LIKELY(guess != NULL && key_is_at(guess, at, end)))
        return (struct step){guess, at + guess->literal_length};
    at = skip_space(at, end);
    if (guess != NULL && key_is_at(guess, at, end))
        return (struct step){guess, at + guess->literal_length};
    return read_unexpected_key(decoder, at, before);
}

/* An object, as far as it has been read. */
struct members {
    struct key_node *root;
    struct key_node *last;
    struct run fields;
};

static ALWAYS_INLINE const struct millrace_shape *
settle_shape(struct millrace_json_decoder *decoder, struct members members)
{
    struct key_node *const last = members.last;
    const struct run fields = members.fields;

    if (UNLIKELY(last->shape == NULL) &&
        !key_tree_make_shape(&decoder->keys, members.root, last, fields.count))
        return NULL;
    if (UNLIKELY(last->places != NULL)) {
        for (uint32_t i = 0; i < fields.count; i++)
            fields.values[last->places[i]] = fields.values[i];
    }
    members.root->last_count =
        fields.count < MOST_FIELDS_GUESSED ? fields.count : MOST_FIELDS_GUESSED;
    return last->shape;
}

/* Reads the closing brace. A NULL shape means that memory has run out. */
static ALWAYS_INLINE const char *
close_object(struct millrace_json_decoder *decoder, const char *at, struct millrace_struct contents,
             struct millrace_value *value)
{
    struct millrace_struct *const structure =
        millrace_arena_alloc(decoder->scratch, sizeof *structure);

    if (UNLIKELY(structure == NULL || contents.shape == NULL))
        return json_fail_memory(decoder);
    if (UNLIKELY(peek(at, decoder->end) != '}'))
        return json_fail_expected(decoder, at, "',' or '}'");
    decoder->depth--;
    *structure = contents;
    *value = (struct millrace_value){.type = MILLRACE_TYPE_STRUCT, .as.structure = structure};
    return at + 1;
}

/* Reads the rest of an object by the tree of keys. `more` says whether a member is due. */
static ALWAYS_INLINE const char *
read_members(struct millrace_json_decoder *decoder, const char *at, bool more,
             struct members members, struct millrace_value *value)
{
    const char *const end = decoder->end;

    while (more) {
        if (UNLIKELY(members.fields.count == decoder->limits.max_fields))
            return json_fail_fields(decoder, at);

        const struct step step = read_key(decoder, at, end, members.last);
        if (UNLIKELY(step.key == NULL))
            return NULL;
        members.last = step.key;

        struct millrace_value *const field = extend_run(decoder->scratch, &members.fields);
        if (UNLIKELY(field == NULL))
            return json_fail_memory(decoder);
        at = read_value(decoder, step.at, end, step.key, field);
        if (UNLIKELY(at == NULL))
            return json_failed_in_field(decoder, step.key);
        at = skip_separator(at, end, &more);
    }
    return close_object(
        decoder, at,
        (struct millrace_struct){settle_shape(decoder, members), members.fields.values}, value);
}

/* Goes on by the tree with an object that has a key out of its outline, and learns from it. */
static NEVER_INLINE const char *
leave_outline(struct millrace_json_decoder *decoder, const char *at, struct key_node *root,
              struct millrace_struct so_far, struct millrace_value *value)
{
    struct members members = {root, root, {so_far.fields, 0, so_far.shape->count}};

    for (uint32_t i = 0; i < so_far.shape->count; i++) {
        if (so_far.fields[i].type == MILLRACE_TYPE_ABSENT)
            continue;
        members.last = key_tree_child(&decoder->keys, members.last, so_far.shape->fields[i].name);
        if (members.last == NULL)
            return json_fail_memory(decoder);
        members.fields.values[members.fields.count++] = so_far.fields[i];
    }
    at = read_members(decoder, at, true, members, value);
    if (at != NULL && decoder->may_widen && root->outline != NULL) {
        root->outline = outline_widen(&decoder->keys, root, value->as.structure->shape);
        decoder->may_widen = false;
    }
    return at;
}

/* This and the next stop at the first key that they cannot place, and leave `more` set. */
static ALWAYS_INLINE const char *
read_in_order(struct millrace_json_decoder *decoder, const char *at, const struct outline *outline,
              struct millrace_value *fields, bool *more)
{
    const char *const end = decoder->end;

    for (uint32_t i = 0; *more && i < outline->count; i++) {
        struct key_node *const key = outline->keys[i];

        if (!key_is_at(key, at, end))
            continue;
        at = read_value(decoder, at + key->literal_length, end, key, &fields[i]);
        if (at == NULL)
            return json_failed_in_field(decoder, key);
        at = skip_space(skip_separator(at, end, more), end);
    }
    return at;
}

static ALWAYS_INLINE const char *
read_in_any_order(struct millrace_json_decoder *decoder, const char *at,
                  const struct outline *outline, struct millrace_value *fields, bool *more)
{
    const char *const end = decoder->end;

    while (*more && peek(at, end) == '"') {
        const char *const quote = find_special(at + 1, end);
        if (peek(quote, end) != '"')
            break;

        const char *const colon = skip_space(quote + 1, end);
        const uint16_t place =
            outline_find(outline, (struct millrace_text){at + 1, (size_t)(quote - at - 1)});
        if (place == OUTLINE_NO_KEY || peek(colon, end) != ':' ||
            fields[place].type != MILLRACE_TYPE_ABSENT)
            break;
        at = read_value(decoder, colon + 1, end, outline->keys[place], &fields[place]);
        if (at == NULL)
            return json_failed_in_field(decoder, outline->keys[place]);
        at = skip_space(skip_separator(at, end, more), end);
    }
    return at;
}

static NEVER_INLINE const char *
read_by_outline(struct millrace_json_decoder *decoder, const char *at, struct key_node *root,
                struct millrace_value *value)
{
    const struct outline *const outline = root->outline;
    const struct millrace_struct contents = {
        outline->shape,
        millrace_arena_array(decoder->scratch, outline->count, sizeof *contents.fields),
    };
    bool more = peek(at, decoder->end) != '}';

    if (contents.fields == NULL)
        return json_fail_memory(decoder);
    decoder->outline_fields_left -= outline->count;
    at = outline->index == NULL ? read_in_order(decoder, at, outline, contents.fields, &more)
                                : read_in_any_order(decoder, at, outline, contents.fields, &more);
    if (at == NULL)
        return NULL;
    return more ? leave_outline(decoder, at, root, contents, value)
                : close_object(decoder, at, contents, value);
}

static const char *
read_object(struct millrace_json_decoder *decoder, const char *at, struct key_node *holder,
            struct millrace_value *value)
{
    if (UNLIKELY(++decoder->depth > decoder->limits.max_depth))
        return json_fail_depth(decoder, at);
    at = skip_space(at + 1, decoder->end);

    struct key_node *const root =
        LIKELY(holder->inner != NULL) ? holder->inner : key_tree_inner(&decoder->keys, holder);
    if (UNLIKELY(root == NULL))
        return json_fail_memory(decoder);
    if (UNLIKELY(root->outline != NULL) && root->outline->count <= decoder->outline_fields_left &&
        root->outline->count <= decoder->limits.max_fields)
        return read_by_outline(decoder, at, root, value);

    const struct members members = {root, root, start_run(decoder->scratch, root->last_count)};
    if (UNLIKELY(members.fields.values == NULL))
        return json_fail_memory(decoder);
    return read_members(decoder, at, peek(at, decoder->end) != '}', members, value);
}

/* Takes up a new text, and reads its first value and the space after it. */
static const char *
read_first(struct millrace_json_decoder *decoder, struct millrace_text text,
           struct millrace_value *value, struct millrace_error *error)
{
    const char *at = text.length == 0 ? "" : text.data;
    const char *const end = at + text.length;

    decoder->start = at;
    decoder->end = end;
    decoder->depth = 0;
    decoder->outline_fields_left = text.length + MOST_FIELDS_GUESSED;
    decoder->may_widen = true;
    decoder->status = MILLRACE_OK;
    decoder->error = error;
    if (UNLIKELY(text.length > LONGEST_TEXT)) {
        decoder->status = millrace_fail(error, MILLRACE_BAD_RECORD,
                                        "a JSON text must be shorter than 4 GiB; split it up");
        return NULL;
    }
    if (UNLIKELY(decoder->keys.generation != decoder->keys.workspace->generation) &&
        !key_tree_begin(&decoder->keys))
        return json_fail_memory(decoder);

    if (UNLIKELY(word_is_at(BYTE_ORDER_MARK, at, end)))
        at += strlen(BYTE_ORDER_MARK);
    at = read_value(decoder, at, end, decoder->keys.top, value);
    return at == NULL ? NULL : skip_space(at, end);
}

enum millrace_status
millrace_json_decode(struct millrace_json_decoder *decoder, struct millrace_text text,
                     struct millrace_value *value, struct millrace_error *error)
{
    const char *const at = read_first(decoder, text, value, error);

    if (at != NULL && at != decoder->end)
        json_fail_expected(decoder, at, "the end");
    return decoder->status;
}

static bool
holds_only_objects(const struct millrace_value *array)
{
    for (uint32_t i = 0; i < array->length; i++) {
        if (array->as.items[i].type != MILLRACE_TYPE_STRUCT)
            return false;
    }
    return true;
}

static const char *
read_further_objects(struct millrace_json_decoder *decoder, const char *at, struct run *records)
{
    if (records->values[0].type != MILLRACE_TYPE_STRUCT)
        return json_fail_expected(decoder, at, "the end");
    while (at != decoder->end) {
        if (*at != '{')
            return json_fail_expected(decoder, at, "another object or the end");

        struct millrace_value *const record = extend_run(decoder->scratch, records);
        if (record == NULL)
            return json_fail_memory(decoder);
        at = read_object(decoder, at, decoder->keys.top, record);
        if (at == NULL)
            return json_failed_in_item(decoder, records->count - 1);
        at = skip_space(at, decoder->end);
    }
    return at;
}

enum millrace_status
millrace_json_decode_records(struct millrace_json_decoder *decoder, struct millrace_text text,
                             struct millrace_value *records, struct millrace_error *error)
{
    struct run run = start_run(decoder->scratch, 1);

    if (run.values == NULL)
        return millrace_fail_memory(error);
    run.count = 1;

    const char *at = read_first(decoder, text, run.values, error);
    if (at != NULL && at != decoder->end)
        at = read_further_objects(decoder, at, &run);
    if (at == NULL)
        return decoder->status;

    if (run.values[0].type == MILLRACE_TYPE_ARRAY && holds_only_objects(run.values))
        *records = run.values[0];
    else
        *records = array_of(run);
    return MILLRACE_OK;
}

static uint32_t
settle_limit(uint32_t asked, uint32_t fallback, uint32_t greatest)
{
    if (asked == 0)
        return fallback;
    return asked < greatest ? asked : greatest;
}

struct millrace_json_decoder *
millrace_json_decoder_new(struct millrace_workspace *workspace, struct millrace_json_limits limits)
{
    struct millrace_json_decoder *const decoder = calloc(1, sizeof *decoder);

    if (decoder == NULL)
        return NULL;
    decoder->limits.max_depth =
        settle_limit(limits.max_depth, MILLRACE_JSON_DEFAULT_DEPTH, MILLRACE_JSON_GREATEST_DEPTH);
    decoder->limits.max_fields = settle_limit(limits.max_fields, MILLRACE_JSON_DEFAULT_FIELDS,
                                              MILLRACE_JSON_GREATEST_FIELDS);
    decoder->scratch = &workspace->scratch;
    decoder->keys.workspace = workspace;
    return decoder;
}

void
millrace_json_decoder_allow_any_order(struct millrace_json_decoder *decoder)
{
    decoder->keys.any_order = true;
}

void
millrace_json_decoder_free(struct millrace_json_decoder *decoder)
{
    free(decoder);
}
