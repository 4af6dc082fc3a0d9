/* Making nodes, and their portable texts.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/draft.h"

#include "config/reference.h"
#include "connect/connect.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Empties `text`. */
static const char *
keep(struct draft *draft, struct millrace_buffer *text, bool whole)
{
    const char *const kept =
        whole ? millrace_arena_copy(draft->loading->arena, millrace_buffer_text(text)) : NULL;

    millrace_buffer_release(text);
    if (kept == NULL)
        complain_of_memory(draft->loading, draft->place);
    return kept != NULL ? kept : "";
}

const char *
draft_printf(struct draft *draft, const char *format, ...)
{
    struct millrace_buffer text = {0};
    va_list arguments;

    va_start(arguments, format);
    const bool whole = millrace_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    return keep(draft, &text, whole);
}

const char *
draft_copy(struct draft *draft, struct millrace_text text)
{
    return draft_printf(draft, "%.*s", (int)text.length, text.data);
}

struct node
draft_group(const struct draft *draft)
{
    return (struct node){.kind = NODE_GROUP, .place = draft->place, .key = ""};
}

struct node
draft_list(const struct draft *draft)
{
    return (struct node){.kind = NODE_LIST, .place = draft->place, .key = ""};
}

struct node
draft_word(struct draft *draft, const struct setting *cause, const char *text)
{
    struct millrace_buffer escaped = {0};
    const bool whole = reference_escape(&escaped, millrace_text_of(text));

    return (struct node){
        .kind = NODE_TEXT,
        .place = cause != NULL ? cause->place : draft->place,
        .key = "",
        .text = text,
        .resolved = true,
        .portable = keep(draft, &escaped, whole),
    };
}

/* For a secret that no reference can reach. */
static const char *
stand_in(struct draft *draft, const struct setting *setting)
{
    const char *const name = draft_printf(draft, "MILLRACE_VALUE_%u", ++draft->stand_ins);

    if (draft->importing)
        remark(MILLRACE_WARNING, setting,
               "holds a value that is not printed; put it in the environment variable %s", name);
    return draft_printf(draft, "${env:%s}", name);
}

/* The reference to a setting in the file where it is written; NULL if there can be none. */
static const char *
reference_to_source(struct draft *draft, const struct setting *setting)
{
    char path[PATH_MAX];
    struct stat status;

    if (!draft->importing || realpath(setting->place.path, path) == NULL ||
        stat(path, &status) != 0 || !S_ISREG(status.st_mode) || strpbrk(path, ":}") != NULL ||
        strchr(setting->key, '}') != NULL)
        return NULL;
    remark(MILLRACE_WARNING, setting,
           "is a secret, so the output refers to it there; keep the file, refer to another, or "
           "use --with-secrets");
    return draft_printf(draft, "file:%s:%s", path, setting->key);
}

/* A part with references in place of what they stood for. NULL if it has only a piece of one, or if
 * a secret may be written beside them. */
static const char *
with_references(struct draft *draft, const struct setting *setting, struct millrace_text part,
                bool secret)
{
    const size_t start = (size_t)(part.data - setting->value);
    const size_t end = start + part.length;
    struct millrace_buffer text = {0};
    size_t at = start;
    bool whole = true;
    bool possible = true;

    for (size_t i = 0; i <= setting->span_count && possible; i++) {
        const struct span span =
            i < setting->span_count ? setting->spans[i] : (struct span){end, end, NULL};
        const struct millrace_text held =
            trimmed((struct millrace_text){setting->value + span.start, span.end - span.start});
        const size_t first = (size_t)(held.data - setting->value);

        if (span.reference != NULL &&
            (span.end < start || span.start > end ||
             (held.length > 0 && (span.end == start || span.start == end))))
            continue;

        const struct millrace_text plain = {setting->value + at,
                                            span.start > at ? span.start - at : 0};
        possible =
            first >= start && first + held.length <= end &&
            !(secret && plain.length > strspn(plain.data, ":@/")) &&
            !(span.reference != NULL && plain.length > 0 && plain.data[plain.length - 1] == '$');
        whole = whole && reference_escape(&text, plain) &&
                (span.reference == NULL || millrace_buffer_printf(&text, "${%s}", span.reference));
        at = span.end;
    }

    const char *const kept = keep(draft, &text, whole);
    return possible ? kept : NULL;
}

static bool
hides(const struct draft *draft, const struct setting *setting)
{
    return !draft->with_secrets && setting_is_secret(setting);
}

static struct node
node_of(struct draft *draft, const struct setting *setting, const char *text)
{
    struct node node = draft_word(draft, setting, text);

    node.secret = setting->span_count > 0 || setting_is_secret(setting);
    return node;
}

struct node
draft_part(struct draft *draft, const struct setting *setting, struct millrace_text part)
{
    struct node node = node_of(draft, setting, draft_copy(draft, part));

    node.portable = with_references(draft, setting, part, hides(draft, setting));
    if (node.portable != NULL)
        return node;

    const bool as_written = setting->span_count == 0 && strcmp(node.text, setting->written) == 0;
    const char *const source = as_written ? reference_to_source(draft, setting) : NULL;
    node.portable =
        source != NULL ? draft_printf(draft, "${%s}", source) : stand_in(draft, setting);
    return node;
}

struct node
draft_value(struct draft *draft, const struct setting *setting)
{
    return draft_part(draft, setting, setting_text(setting));
}

struct node
draft_items(struct draft *draft, const struct setting *setting)
{
    struct node list = draft_list(draft);
    struct millrace_text rest = setting_text(setting);

    for (struct millrace_text item; next_item(&rest, ',', &item);)
        draft_append(draft, &list, draft_part(draft, setting, item));
    return list;
}

/* A reference that selects a piece of the whole value, if that is written out or one placeholder.
 */
static const char *
selection(struct draft *draft, const struct setting *setting, const char *selector)
{
    const char *source = NULL;

    if (setting->span_count == 0)
        source = reference_to_source(draft, setting);
    else if (setting->span_count == 1 &&
             setting->spans[0].end - setting->spans[0].start >= setting_text(setting).length)
        source = setting->spans[0].reference;
    return source != NULL ? draft_printf(draft, "${%s:%s}", selector, source)
                          : stand_in(draft, setting);
}

struct node
draft_jaas(struct draft *draft, const struct setting *setting, const struct jaas_option *option)
{
    const char *const name = draft_copy(draft, option->name);
    const bool secret =
        !draft->with_secrets && connect_is_secret((struct millrace_pair){name, "-"});
    const bool escaped = memchr(option->written.data, '\\', option->written.length) != NULL;
    struct node node = node_of(draft, setting, option->value);

    if (setting->span_count == 0 && !secret)
        return node;
    node.portable = escaped ? NULL : with_references(draft, setting, option->written, secret);
    if (node.portable == NULL)
        node.portable = selection(draft, setting, draft_printf(draft, "jaas:%s", name));
    return node;
}

struct node
draft_login(struct draft *draft, const struct setting *setting, bool password)
{
    const struct millrace_text text = setting_text(setting);
    const size_t user_length = strcspn(text.data, ":");
    const size_t skipped = user_length < text.length ? user_length + 1 : text.length;
    const struct millrace_text part =
        password ? (struct millrace_text){text.data + skipped, text.length - skipped}
                 : (struct millrace_text){text.data, user_length};

    if (user_length >= text.length && password)
        complain(draft->loading, setting->place, "%s has no colon; write USER:PASSWORD",
                 setting->key);

    struct node node = node_of(draft, setting, draft_copy(draft, part));
    node.portable = with_references(draft, setting, part, password && !draft->with_secrets);
    if (node.portable == NULL)
        node.portable = selection(draft, setting, password ? "password" : "user");
    return node;
}

struct node
draft_derived(struct draft *draft, const struct setting *setting, const char *text)
{
    struct node node = node_of(draft, setting, text);

    if (setting->span_count > 0 || hides(draft, setting))
        node.portable = stand_in(draft, setting);
    return node;
}

struct node
draft_join(struct draft *draft, struct node first, const char *between, struct node second)
{
    struct node joined = first.place.key != NULL ? first : second;

    joined.text = draft_printf(draft, "%s%s%s", first.text, between, second.text);
    joined.portable = draft_printf(draft, "%s%s%s", first.portable, between, second.portable);
    joined.secret = first.secret || second.secret;
    return joined;
}

/* Every array of children was made here, so it may be changed. */
static struct node *
child_at(const struct node *parent, size_t index)
{
    union {
        const struct node *shared;
        struct node *owned;
    } children = {parent->children};

    return &children.owned[index];
}

void
draft_append(struct draft *draft, struct node *list, struct node item)
{
    /* There is room up to the next power of two. */
    if ((list->count & (list->count - 1)) == 0) {
        struct node *const grown =
            millrace_arena_array(draft->loading->arena, 2 * list->count + 1, sizeof *grown);

        if (grown == NULL) {
            complain_of_memory(draft->loading, draft->place);
            return;
        }
        for (size_t i = 0; i < list->count; i++)
            grown[i] = list->children[i];
        list->children = grown;
    }
    if (list->kind == NODE_LIST && list->place.key == NULL)
        list->place = item.place;
    *child_at(list, list->count++) = item;
}

void
draft_pair(struct draft *draft, struct node *list, struct node name, struct node value)
{
    const struct node pair = draft_join(draft, name, "=", value);
    const size_t length = strlen(name.text) + 1;

    for (size_t i = 0; i < list->count; i++) {
        if (strncmp(list->children[i].text, pair.text, length) == 0) {
            *child_at(list, i) = pair;
            return;
        }
    }
    draft_append(draft, list, pair);
}

void
draft_set(struct draft *draft, struct node *group, const char *key, struct node value)
{
    const char *const dot = strchr(key, '.');

    if (value.kind != NODE_TEXT && value.count == 0)
        return;
    if (dot != NULL)
        key = draft_copy(draft, (struct millrace_text){key, (size_t)(dot - key)});

    const struct node *const earlier = node_find(group, key);
    if (dot != NULL) {
        struct node inner =
            earlier != NULL && earlier->kind == NODE_GROUP ? *earlier : draft_group(draft);

        draft_set(draft, &inner, dot + 1, value);
        value = inner;
    }
    value.key = key;
    if (earlier != NULL)
        *child_at(group, (size_t)(earlier - group->children)) = value;
    else
        draft_append(draft, group, value);
}

void
draft_pass(struct draft *draft, struct node *group, const char *key, const struct setting *setting)
{
    if (setting != NULL)
        draft_set(draft, group, key, draft_value(draft, setting));
}

/* A list is written in brackets. */
static struct node
native_value(struct draft *draft, const struct setting *setting)
{
    const struct millrace_text text = setting_text(setting);

    if (text.length < 2 || text.data[0] != '[' || text.data[text.length - 1] != ']')
        return draft_value(draft, setting);

    struct node list = draft_list(draft);
    struct millrace_text rest = {text.data + 1, text.length - 2};
    for (struct millrace_text item; next_item(&rest, ',', &item);)
        draft_append(draft, &list, draft_part(draft, setting, item));
    return list;
}

void
draft_set_native(struct draft *draft, struct node *group, const char *key,
                 const struct setting *setting)
{
    const size_t longest = 100;

    if (strlen(key) > longest)
        complain(draft->loading, setting->place, "no native setting has so long a name; remove it");
    else
        draft_set(draft, group, key, native_value(draft, setting));
}
