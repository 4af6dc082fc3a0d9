/* URIs (RFC 3986), JSON pointers (RFC 6901) and anchors, as far as $ref needs them.
 * SPDX-License-Identifier: Apache-2.0 */
#include "resources.h"

#include <millrace/json.h>

#include <ctype.h>
#include <stdlib.h>

/* A document, a schema with an $id, or an anchor. */
struct resource {
    const char *name; /* a document's, in the registry; else NULL */
    const char *uri;  /* without a fragment */
    struct millrace_text anchor;
    struct place place;
    struct resource *next;
};

/* The length of "scheme:" and "//authority", where the URI has them. */
static size_t
origin_length(const char *uri)
{
    size_t length = strcspn(uri, ":/");

    length = uri[length] == ':' ? length + 1 : 0;
    if (uri[length] == '/' && uri[length + 1] == '/')
        length += 2 + strcspn(uri + length + 2, "/");
    return length;
}

static void
remove_dot_segments(char *path)
{
    char *const start = path + (*path == '/');
    char *end = start;

    for (const char *at = start; *at != '\0';) {
        const size_t length = strcspn(at, "/");
        const size_t whole = length + (at[length] == '/');
        const bool up = length == 2 && memcmp(at, "..", 2) == 0;

        if (up && end > start) {
            for (end--; end > start && end[-1] != '/';)
                end--;
        } else if (!up && (length != 1 || *at != '.')) {
            end = (char *)memmove(end, at, whole) + whole;
        }
        at += whole;
    }
    *end = '\0';
}

/* `relative` has no fragment. NULL if memory has run out. */
static const char *
join(struct millrace_arena *arena, const char *base, struct millrace_text relative)
{
    const char *const given = millrace_arena_copy(arena, relative);

    if (given == NULL || given[0] == '\0')
        return given == NULL ? NULL : base;

    const size_t origin = origin_length(base);
    const char *const slash = strrchr(base + origin, '/');
    size_t kept = slash == NULL || given[0] == '/' ? origin : (size_t)(slash + 1 - base);
    if (origin_length(given) > 0)
        kept = 0;

    char *const uri = millrace_arena_alloc(arena, kept + relative.length + 2);
    if (uri == NULL)
        return NULL;
    memcpy(uri, base, kept);
    if (kept > 0 && kept == origin && given[0] != '/' && memchr(base, '/', kept) != NULL)
        uri[kept++] = '/';
    memcpy(uri + kept, given, relative.length + 1);
    remove_dot_segments(uri + origin_length(uri));
    return uri;
}

/* Cuts `text` short at the first `mark`, and returns what follows that. */
static struct millrace_text
cut(struct millrace_text *text, char mark)
{
    const char *const found = memchr(text->data, mark, text->length);
    const char *const end = text->data + text->length;

    if (found == NULL)
        return (struct millrace_text){end, 0};
    text->length = (size_t)(found - text->data);
    return (struct millrace_text){found + 1, (size_t)(end - found - 1)};
}

/* Draft 4 has "id". */
static struct millrace_text
id_of(const struct millrace_value *node)
{
    const struct millrace_value *id = object_at(node, "$id");

    if (id == NULL)
        id = object_at(node, "id");
    return value_is(id, MILLRACE_TYPE_STRING) ? millrace_value_text(id) : millrace_text_of("");
}

static struct resource *
add(struct resources *resources, const char *uri, struct millrace_text anchor, struct place place)
{
    struct resource *const resource = millrace_arena_alloc(resources->arena, sizeof *resource);

    if (resource == NULL || uri == NULL)
        return NULL;
    if (anchor.length == 0)
        place.resource = resource;
    *resource =
        (struct resource){.uri = uri, .anchor = anchor, .place = place, .next = resources->first};
    resources->first = resource;
    return resource;
}

/* Notes the node's own $id and anchor. */
static bool
add_names(struct resources *resources, struct place *place)
{
    const struct millrace_value *const named = object_at(place->node, "$anchor");
    struct millrace_text id = id_of(place->node);
    struct millrace_text anchor = cut(&id, '#');

    if (id.length > 0) {
        place->resource = add(resources, join(resources->arena, place->resource->uri, id),
                              millrace_text_of(""), *place);
        if (place->resource == NULL)
            return false;
    }
    if (value_is(named, MILLRACE_TYPE_STRING))
        anchor = millrace_value_text(named);
    return anchor.length == 0 || anchor.data[0] == '/' ||
           add(resources, place->resource->uri, anchor, *place) != NULL;
}

static bool
add_all_within(struct resources *resources, struct place place)
{
    const struct millrace_value *const node = place.node;
    const struct millrace_value *inner = NULL;
    uint32_t count = 0;

    if (node->type == MILLRACE_TYPE_STRUCT) {
        inner = node->as.structure->fields;
        count = node->as.structure->shape->count;
    } else if (node->type == MILLRACE_TYPE_ARRAY) {
        inner = node->as.items;
        count = node->length;
    }
    if (!add_names(resources, &place))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!add_all_within(resources, (struct place){&inner[i], place.resource}))
            return false;
    }
    return true;
}

bool
resources_add(struct resources *resources, const char *name, const struct millrace_value *root,
              struct place *place)
{
    struct resource *const document =
        add(resources, join(resources->arena, "", millrace_text_of(name)), millrace_text_of(""),
            (struct place){root, NULL});

    if (document == NULL || !add_all_within(resources, document->place))
        return false;
    document->name = name;
    *place = resources_enter(resources, document->place, root);
    document->place = *place;
    return true;
}

struct place
resources_enter(const struct resources *resources, struct place outer,
                const struct millrace_value *node)
{
    const struct resource *resource = id_of(node).length > 0 ? resources->first : NULL;

    for (; resource != NULL; resource = resource->next) {
        if (resource->place.node == node)
            return resource->place;
    }
    return (struct place){node, outer.resource};
}

/* The registry's name for a document counts as written, before any URI does. */
static const struct resource *
find_resource(const struct resources *resources, struct millrace_text written, const char *uri)
{
    const struct resource *by_uri = NULL;

    for (const struct resource *one = resources->first; one != NULL; one = one->next) {
        if (one->name != NULL && millrace_text_equal(millrace_text_of(one->name), written))
            return one->place.resource;
        if (by_uri == NULL && one->anchor.length == 0 && strcmp(one->uri, uri) == 0)
            by_uri = one->place.resource;
    }
    return by_uri;
}

static struct place
find_anchor(const struct resources *resources, const struct resource *within,
            struct millrace_text anchor)
{
    for (const struct resource *one = resources->first; one != NULL; one = one->next) {
        if (one->place.resource == within && millrace_text_equal(one->anchor, anchor))
            return one->place;
    }
    return (struct place){0};
}

/* Undoes %XX, ~0 and ~1. `room` is as long as the token, with a terminator. */
static struct millrace_text
unescape(struct millrace_text token, char *room)
{
    size_t length = 0;

    for (size_t i = 0; i < token.length; i++) {
        const char *const at = token.data + i;
        const size_t left = token.length - i - 1;

        if (*at == '%' && left >= 2 && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
            room[length++] = (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
            i += 2;
        } else if (*at == '~' && left >= 1) {
            room[length++] = at[1] == '1' ? '/' : '~';
            i++;
        } else {
            room[length++] = *at;
        }
    }
    room[length] = '\0';
    return (struct millrace_text){room, length};
}

static const struct millrace_value *
step_into(const struct millrace_value *node, struct millrace_text token)
{
    char *end = NULL;

    if (node->type != MILLRACE_TYPE_ARRAY)
        return object_get(node, token);

    const unsigned long index = strtoul(token.data, &end, 10);
    return token.length > 0 && *end == '\0' && index < node->length ? &node->as.items[index] : NULL;
}

static struct place
follow_pointer(const struct resources *resources, struct place place, struct millrace_text pointer,
               char *room)
{
    for (struct millrace_text rest = cut(&pointer, '/'); rest.length > 0 && place.node != NULL;) {
        struct millrace_text token = rest;

        rest = cut(&token, '/');
        place = resources_enter(resources, place, step_into(place.node, unescape(token, room)));
    }
    return place;
}

enum millrace_status
resources_follow(const struct resources *resources, struct place from,
                 const struct millrace_value *reference, struct place *to,
                 struct millrace_error *error)
{
    struct millrace_text target = millrace_value_text(reference);
    const struct millrace_text fragment = cut(&target, '#');
    const char *const uri = join(resources->arena, from.resource->uri, target);
    char *const room = millrace_arena_alloc(resources->arena, fragment.length + 1);

    if (uri == NULL || room == NULL)
        return millrace_fail_memory(error);

    const struct resource *const resource =
        target.length == 0 ? from.resource : find_resource(resources, target, uri);
    if (resource == NULL)
        *to = (struct place){0};
    else if (fragment.length > 0 && fragment.data[0] != '/')
        *to = find_anchor(resources, resource, fragment);
    else
        *to = follow_pointer(resources, resource->place, fragment, room);
    if (to->node != NULL)
        return MILLRACE_OK;
    return millrace_fail(error, MILLRACE_BLOCKED,
                         "the $ref %s leads to nothing in the schema or its references; register "
                         "its target as a reference of that name",
                         millrace_value_excerpt(reference).text);
}
