/* A connector's or a worker's settings, with their placeholders resolved.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONNECT_SETTINGS_H
#define CORE_CONNECT_SETTINGS_H

#include "config/flatfile.h"
#include "config/tree.h"

/* A stretch of a value that a placeholder stands for. */
struct span {
    size_t start;
    size_t end;
    const char *reference; /* the native one, without ${ and } */
};

struct setting {
    const char *key;
    const char *written;
    const char *value; /* resolved, and not trimmed */
    const struct span *spans;
    size_t span_count;
    struct place place;
    bool posted; /* a stranger may have written it */
    bool of_worker;
    bool unresolved; /* a placeholder is still in `value` */
    bool used;       /* it has had its effect, or its complaint */
};

struct settings {
    struct setting *items;
    size_t count;
};

/* Leaves the placeholders unresolved. Copies nothing. False after a complaint. */
bool settings_make(struct loading *loading, const char *path, const struct flatfile *file,
                   struct settings *settings);

/* The setting whose key is `prefix` and then `name`, or NULL. */
struct setting *settings_find(struct settings settings, const char *prefix, const char *name);

/* The same, but marks it as used, and takes a blank one for none. */
struct setting *settings_take(struct settings settings, const char *prefix, const char *name);

/* What follows `prefix` in `text`; NULL if it does not begin so. */
const char *after_prefix(const char *text, const char *prefix);

struct millrace_text trimmed(struct millrace_text text);

/* The trimmed value; empty for NULL. */
struct millrace_text setting_text(const struct setting *setting);

/* Whether that is `word`, in any letter case. */
bool setting_is(const struct setting *setting, const char *word);

/* Whether it must not be shown as it was written. A bare placeholder of a declared provider may. */
bool setting_is_secret(const struct setting *setting);

/* Whether it is that Java class, with or without its package. */
bool is_class(struct millrace_text text, const char *name);

/* Takes the next trimmed item off a list, passing over empty ones. False at the end. */
bool next_item(struct millrace_text *list, char separator, struct millrace_text *item);

/* Each gives `fallback` for NULL, and after a complaint. */
bool setting_flag(struct loading *loading, const struct setting *setting, bool fallback);
int64_t setting_number(struct loading *loading, const struct setting *setting, int64_t least,
                       int64_t most, int64_t fallback);

/* Logs one line about a setting that is no reason to stop. */
void remark(enum millrace_level level, const struct setting *setting, const char *format, ...)
    MILLRACE_PRINTF(3, 4);

#endif
