/* Resolving placeholders, within what the worker allows.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/providers.h"

#include "config/reference.h"
#include "connect/keys.h"

#include <millrace/buffer.h>
#include <millrace/pattern.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_PLACEHOLDERS 1000
#define LONGEST_VALUE ((size_t)1 << 20)

struct resolving {
    struct loading *loading;
    const struct connect_worker *worker;
    bool lenient;
    size_t placeholders;
};

struct placeholder {
    struct millrace_text whole;
    char provider[64];
    char prefix[96];    /* of the provider's settings */
    const char *native; /* "env", "file" or "directory" */
    char *path;         /* NULL if there is none */
    char *key;
};

bool
path_is_allowed(const char *path, const struct setting *list)
{
    struct millrace_text rest = setting_text(list);
    char real[PATH_MAX];

    if (realpath(path, real) == NULL)
        return false;
    for (struct millrace_text item; next_item(&rest, ',', &item);) {
        char written[PATH_MAX];
        char allowed[PATH_MAX];

        (void)snprintf(written, sizeof written, "%.*s", (int)item.length, item.data);
        if (realpath(written, allowed) == NULL)
            continue;

        const char *const beneath = after_prefix(real, allowed);
        if (beneath != NULL && (*beneath == '\0' || *beneath == '/' || allowed[1] == '\0'))
            return true;
    }
    return false;
}

static bool
is_declared(const struct connect_worker *worker, const char *provider)
{
    struct millrace_text rest =
        setting_text(settings_find(worker->settings, "", "config.providers"));

    for (struct millrace_text item; next_item(&rest, ',', &item);) {
        if (millrace_text_equal(item, millrace_text_of(provider)))
            return true;
    }
    return false;
}

/* False if there is no such provider, or after a complaint. */
static bool
choose_provider(struct resolving *resolving, const struct setting *setting,
                struct placeholder *placeholder)
{
    const struct connect_worker *const worker = resolving->worker;
    const char *const name = placeholder->provider;
    const struct setting *const class =
        settings_find(worker->settings, placeholder->prefix, "class");

    if (class == NULL && (worker->path == NULL || is_declared(worker, name)) &&
        (strcmp(name, "env") == 0 || strcmp(name, "file") == 0 || strcmp(name, "directory") == 0)) {
        placeholder->native = name;
        return true;
    }
    if (!is_declared(worker, name)) {
        remark(MILLRACE_WARNING, setting,
               "has what looks like a placeholder, but the worker's config.providers does not "
               "declare its provider; it stays as it is written");
        return false;
    }

    const struct connect_class *const known = class_find(setting_text(class), "configprovider");
    if (known == NULL)
        return complain(resolving->loading, setting->place,
                        "the config provider \"%s\" has no counterpart here; put the value in a "
                        "file or a variable, and use Kafka's FileConfigProvider, "
                        "DirectoryConfigProvider or EnvVarConfigProvider",
                        name);
    placeholder->native = known->native;
    return true;
}

static bool
variable_is_allowed(const char *name, const struct setting *allowed)
{
    struct millrace_pattern *pattern = NULL;
    struct millrace_error error;
    bool matches = false;

    if (millrace_pattern_compile(allowed->value, "", &pattern, &error) != MILLRACE_OK ||
        millrace_pattern_match(pattern, millrace_text_of(name), &matches, &error) != MILLRACE_OK)
        matches = false;
    millrace_pattern_free(pattern);
    return matches;
}

/* Without a list, an operator's file may read anything, and a posted configuration nothing. */
static bool
check_allowed(struct resolving *resolving, const struct setting *setting,
              const struct placeholder *placeholder)
{
    const bool variable = strcmp(placeholder->native, "env") == 0;
    const bool directory = strcmp(placeholder->native, "directory") == 0;
    const char *const list = variable ? "param.allowlist.pattern" : "param.allowed.paths";
    const struct setting *const allowed =
        settings_find(resolving->worker->settings, placeholder->prefix, list);
    char path[PATH_MAX] = "";

    if (!variable && snprintf(path, sizeof path, "%s%s%s", placeholder->path, directory ? "/" : "",
                              directory ? placeholder->key : "") >= (int)sizeof path)
        path[0] = '\0';
    if (setting_text(allowed).length == 0 ? !setting->posted
        : variable                        ? variable_is_allowed(placeholder->key, allowed)
                                          : path_is_allowed(path, allowed))
        return true;
    return complain(resolving->loading, setting->place,
                    "%.*s is not among the %s that may be read; the operator can allow it with "
                    "%s%s in the worker's file",
                    (int)placeholder->whole.length, placeholder->whole.data,
                    variable ? "variables" : "existing files", placeholder->prefix, list);
}

/* NULL if it stays as it is. */
static const char *
look_up(struct resolving *resolving, const struct setting *setting,
        const struct placeholder *placeholder, const char *reference)
{
    struct millrace_error error;
    const char *value = NULL;
    const enum millrace_status status =
        reference_resolve(reference, resolving->loading->arena, &value, &error);

    if (status == MILLRACE_OK)
        return value;
    if (resolving->lenient || status == MILLRACE_INVALID)
        remark(MILLRACE_WARNING, setting, "keeps the placeholder %.*s: %s",
               (int)placeholder->whole.length, placeholder->whole.data, error.message);
    else
        complain(resolving->loading, setting->place, "%s", error.message);
    return NULL;
}

/* Finds the next "${PROVIDER:...}". Others, such as a router's "${topic}", are plain text. */
static bool
find_placeholder(const char *text, struct millrace_text *whole)
{
    while ((text = strstr(text, "${")) != NULL) {
        const size_t name = strcspn(text + 2, ":}${");

        if (name > 0 && text[2 + name] == ':') {
            *whole = (struct millrace_text){text, strcspn(text, "}") + 1};
            return text[whole->length - 1] == '}';
        }
        text += 2 + name;
    }
    return false;
}

static bool
split_placeholder(struct millrace_arena *arena, struct placeholder *placeholder)
{
    const struct millrace_text whole = placeholder->whole;
    char *const inside =
        millrace_arena_copy(arena, (struct millrace_text){whole.data + 2, whole.length - 3});

    if (inside == NULL)
        return false;
    placeholder->key = inside;
    (void)snprintf(placeholder->provider, sizeof placeholder->provider, "%s",
                   strsep(&placeholder->key, ":"));
    (void)snprintf(placeholder->prefix, sizeof placeholder->prefix, "config.providers.%s.",
                   placeholder->provider);
    if (strchr(placeholder->key, ':') != NULL)
        placeholder->path = strsep(&placeholder->key, ":");
    return true;
}

/* Appends what the placeholder stands for, and notes its span. False if memory has run out. */
static bool
append_placeholder(struct resolving *resolving, struct setting *setting, struct millrace_text whole,
                   struct span *spans, struct millrace_buffer *value)
{
    struct millrace_arena *const arena = resolving->loading->arena;
    struct placeholder placeholder = {.whole = whole};

    if (!split_placeholder(arena, &placeholder))
        return false;
    if (!choose_provider(resolving, setting, &placeholder))
        return millrace_buffer_append(value, whole.data, whole.length);

    const bool variable = strcmp(placeholder.native, "env") == 0;
    if (!variable && placeholder.path == NULL) {
        complain(resolving->loading, setting->place,
                 "a placeholder names no path; write ${%s:PATH:KEY}", placeholder.provider);
        return true;
    }
    if (!check_allowed(resolving, setting, &placeholder))
        return true;

    const size_t size = whole.length + sizeof "directory";
    char *const reference = millrace_arena_alloc(arena, size);
    if (reference == NULL)
        return false;
    (void)snprintf(reference, size, "%s:%s%s%s", placeholder.native,
                   variable ? "" : placeholder.path, variable ? "" : ":", placeholder.key);

    const char *const found = look_up(resolving, setting, &placeholder, reference);
    const struct millrace_text text = found != NULL ? millrace_text_of(found) : whole;
    setting->unresolved = setting->unresolved || found == NULL;
    spans[setting->span_count++] =
        (struct span){value->length, value->length + text.length, reference};
    return millrace_buffer_append(value, text.data, text.length);
}

/* False after a complaint that ends all resolving. */
static bool
resolve(struct resolving *resolving, struct setting *setting)
{
    struct loading *const loading = resolving->loading;
    struct millrace_text whole;
    size_t count = 0;

    for (const char *at = setting->written; find_placeholder(at, &whole); count++)
        at = whole.data + whole.length;
    if (count == 0)
        return true;
    resolving->placeholders += count;
    if (resolving->placeholders > MOST_PLACEHOLDERS)
        return complain(loading, setting->place,
                        "there are more than %d placeholders; write some values out",
                        MOST_PLACEHOLDERS);

    struct span *const spans = millrace_arena_array(loading->arena, count, sizeof *spans);
    struct millrace_buffer value = {0};
    const char *at = setting->written;
    bool made = spans != NULL;
    for (; made && value.length <= LONGEST_VALUE && find_placeholder(at, &whole);
         at = whole.data + whole.length)
        made = millrace_buffer_append(&value, at, (size_t)(whole.data - at)) &&
               append_placeholder(resolving, setting, whole, spans, &value);

    const bool fits = value.length <= LONGEST_VALUE;
    const char *const resolved =
        made && millrace_buffer_append_string(&value, at)
            ? millrace_arena_copy(loading->arena, millrace_buffer_text(&value))
            : NULL;
    millrace_buffer_release(&value);
    if (resolved == NULL)
        return complain_of_memory(loading, setting->place);
    setting->value = resolved;
    setting->spans = spans;
    return fits || complain(loading, setting->place,
                            "its placeholders stand for more than 1 MiB; check what they name");
}

void
providers_resolve(struct loading *loading, const struct connect_worker *worker,
                  struct settings settings, bool lenient)
{
    struct resolving resolving = {loading, worker, lenient, 0};

    for (size_t i = 0; i < settings.count && resolve(&resolving, &settings.items[i]);)
        i++;
}
