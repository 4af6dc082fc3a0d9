/* Finding settings, and reading their values as Connect does.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/settings.h"

#include "log/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool
settings_make(struct loading *loading, const char *path, const struct flatfile *file,
              struct settings *settings)
{
    *settings = (struct settings){
        .items = millrace_arena_array(loading->arena, file->count, sizeof *settings->items)};
    if (settings->items == NULL)
        return complain_of_memory(loading, (struct place){.path = path});
    for (size_t i = 0; i < file->count; i++) {
        const struct flat_entry *const entry = &file->entries[i];

        settings->items[settings->count++] = (struct setting){
            .key = entry->key,
            .written = entry->value,
            .value = entry->value,
            .place = {path, entry->line, entry->key},
        };
        if (entry->repeated)
            remark(MILLRACE_WARNING, &settings->items[i], "is set more than once; the last counts");
    }
    return true;
}

const char *
after_prefix(const char *text, const char *prefix)
{
    const size_t length = strlen(prefix);

    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

struct setting *
settings_find(struct settings settings, const char *prefix, const char *name)
{
    for (size_t i = 0; i < settings.count; i++) {
        const char *const rest = after_prefix(settings.items[i].key, prefix);

        if (rest != NULL && strcmp(rest, name) == 0)
            return &settings.items[i];
    }
    return NULL;
}

struct setting *
settings_take(struct settings settings, const char *prefix, const char *name)
{
    struct setting *const setting = settings_find(settings, prefix, name);

    if (setting != NULL)
        setting->used = true;
    return setting_text(setting).length > 0 ? setting : NULL;
}

struct millrace_text
trimmed(struct millrace_text text)
{
    while (text.length > 0 && (unsigned char)text.data[0] <= ' ')
        text = (struct millrace_text){text.data + 1, text.length - 1};
    while (text.length > 0 && (unsigned char)text.data[text.length - 1] <= ' ')
        text.length--;
    return text;
}

struct millrace_text
setting_text(const struct setting *setting)
{
    return trimmed(millrace_text_of(setting != NULL ? setting->value : ""));
}

bool
setting_is(const struct setting *setting, const char *word)
{
    return millrace_text_equal_fold(setting_text(setting), millrace_text_of(word));
}

bool
is_class(struct millrace_text text, const char *name)
{
    const char *const dot = strrchr(name, '.');

    return millrace_text_equal(text, millrace_text_of(name)) ||
           (dot != NULL && millrace_text_equal(text, millrace_text_of(dot + 1)));
}

bool
next_item(struct millrace_text *list, char separator, struct millrace_text *item)
{
    while (list->length > 0) {
        const char *const end = memchr(list->data, separator, list->length);
        const size_t length = end != NULL ? (size_t)(end - list->data) : list->length;
        const size_t taken = length + (end != NULL);

        *item = trimmed((struct millrace_text){list->data, length});
        *list = (struct millrace_text){list->data + taken, list->length - taken};
        if (item->length > 0)
            return true;
    }
    return false;
}

bool
setting_flag(struct loading *loading, const struct setting *setting, bool fallback)
{
    if (setting_is(setting, "true") || setting_is(setting, "false"))
        return setting_is(setting, "true");
    if (setting != NULL)
        complain(loading, setting->place, "%s is \"%.80s\"; write true or false", setting->key,
                 setting->written);
    return fallback;
}

int64_t
setting_number(struct loading *loading, const struct setting *setting, int64_t least, int64_t most,
               int64_t fallback)
{
    const struct millrace_text text = setting_text(setting);
    char *end = NULL;

    if (setting == NULL)
        return fallback;
    errno = 0;

    const int64_t number = strtoll(text.data, &end, 10);
    if (errno == 0 && end == text.data + text.length && number >= least && number <= most)
        return number;
    complain(loading, setting->place,
             "%s is \"%.80s\"; write a whole number from %" PRId64 " to %" PRId64, setting->key,
             setting->written, least, most);
    return fallback;
}

void
remark(enum millrace_level level, const struct setting *setting, const char *format, ...)
{
    char line[sizeof ":4294967295"] = "";
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (setting->place.line > 0)
        (void)snprintf(line, sizeof line, ":%u", setting->place.line);
    /* A worker's settings come up again with each connector. */
    (setting->of_worker ? log_once : log_write)(level, NULL, "%s%s: %.200s %s", setting->place.path,
                                                line, setting->key, text);
}
