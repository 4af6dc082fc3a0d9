/* Making skeletons, and recognising the well-known ones.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect/skeleton.h"

#include <millrace/transform.h>
#include <millrace/utf8.h>

#define DEEPEST 8
#define WIDEST 1000

static bool widen(json_t **skeleton, const struct millrace_value *value,
                  struct millrace_json_decoder *decoder, int depth);

/* Advice is pasted into a file, where these would need escapes that differ by format. */
static bool
can_be_written(struct millrace_text name)
{
    for (size_t i = 0; i < name.length; i++) {
        if ((unsigned char)name.data[i] < ' ' || strchr("\"\\", name.data[i]) != NULL)
            return false;
    }
    return name.length > 0 && millrace_utf8_valid(name);
}

static bool
widen_object(json_t *object, const struct millrace_struct *structure,
             struct millrace_json_decoder *decoder, int depth)
{
    bool widened = object != NULL;

    for (uint32_t i = 0; widened && i < structure->shape->count; i++) {
        const struct millrace_text name = structure->shape->fields[i].name;

        if (structure->fields[i].type == MILLRACE_TYPE_ABSENT || !can_be_written(name))
            continue;

        json_t *inner = json_incref(json_object_get(object, name.data));
        if (inner == NULL && json_object_size(object) >= WIDEST)
            continue;
        widened = widen(&inner, &structure->fields[i], decoder, depth + 1) &&
                  json_object_set(object, name.data, inner) == 0;
        json_decref(inner);
    }
    return widened;
}

static bool
holds_object(const struct millrace_value *value, struct millrace_json_decoder *decoder,
             struct millrace_value *parsed)
{
    struct millrace_error ignored;

    return (value->type == MILLRACE_TYPE_STRING || value->type == MILLRACE_TYPE_BYTES) &&
           value->length > 0 && memchr(value->as.text, '{', value->length) != NULL &&
           millrace_json_decode(decoder, millrace_value_text(value), parsed, &ignored) ==
               MILLRACE_OK &&
           parsed->type == MILLRACE_TYPE_STRUCT;
}

static void
replace(json_t **skeleton, json_t *other)
{
    json_decref(*skeleton);
    *skeleton = other;
}

/* Where values differ in kind, the one with the most structure stands for them all. */
static bool
widen(json_t **skeleton, const struct millrace_value *value, struct millrace_json_decoder *decoder,
      int depth)
{
    const struct millrace_value plain = millrace_value_plain(*value);
    struct millrace_value parsed;

    if (depth < DEEPEST && plain.type == MILLRACE_TYPE_STRUCT) {
        if (!json_is_object(*skeleton))
            replace(skeleton, json_object());
        return widen_object(*skeleton, plain.as.structure, decoder, depth);
    }
    if (depth < DEEPEST && !json_is_object(*skeleton) && holds_object(&plain, decoder, &parsed)) {
        if (!json_is_array(*skeleton))
            replace(skeleton, json_pack("[{}]"));
        return widen_object(json_array_get(*skeleton, 0), parsed.as.structure, decoder, depth);
    }
    if (*skeleton == NULL || (json_is_true(*skeleton) && plain.type == MILLRACE_TYPE_MAP))
        replace(skeleton, json_boolean(plain.type != MILLRACE_TYPE_MAP));
    return true;
}

bool
skeleton_add(json_t **skeleton, const struct millrace_value *value,
             struct millrace_json_decoder *decoder)
{
    return widen(skeleton, value, decoder, 0);
}

json_t *
skeleton_connect_payload(const json_t *skeleton)
{
    return json_object_size(skeleton) == 2 && json_object_get(skeleton, "schema") != NULL
               ? json_object_get(skeleton, "payload")
               : NULL;
}

json_t *
skeleton_debezium_row(const json_t *skeleton)
{
    json_t *const before = json_object_get(skeleton, "before");
    json_t *const after = json_object_get(skeleton, "after");

    if (json_object_get(skeleton, "op") == NULL ||
        (json_object_get(skeleton, "source") == NULL && (before == NULL || after == NULL)))
        return NULL;
    if (json_is_object(after) || json_is_array(after))
        return after;
    return json_is_object(before) ? before : NULL;
}
