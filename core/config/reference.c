/* Looking up references to the environment and to files.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/reference.h"

#include "config/flatfile.h"
#include "config/jaas.h"
#include "config/textfile.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

bool
reference_begins(struct millrace_text text)
{
    size_t end = strlen("${");

    if (!millrace_text_starts_with(text, millrace_text_of("${")))
        return false;
    while (end < text.length && isalpha((unsigned char)text.data[end]))
        end++;
    return end > strlen("${") && end < text.length && text.data[end] == ':';
}

bool
reference_escape(struct millrace_buffer *output, struct millrace_text text)
{
    for (size_t i = 0; i < text.length; i++) {
        const struct millrace_text rest = {text.data + i, text.length - i};
        const bool looks_escaped =
            i > 0 && rest.length > 1 && memcmp(rest.data - 1, "$${", strlen("$${")) == 0;

        if (!millrace_buffer_append(output, "$", looks_escaped || reference_begins(rest)) ||
            !millrace_buffer_append(output, rest.data, 1))
            return false;
    }
    return millrace_buffer_append_string(output, "");
}

static enum millrace_status
keep(struct millrace_text text, struct millrace_arena *arena, const char **value,
     struct millrace_error *error)
{
    const char *const copy = millrace_arena_copy(arena, text);

    *value = copy != NULL ? copy : "";
    return copy != NULL ? MILLRACE_OK : millrace_fail_memory(error);
}

static enum millrace_status
from_variable(const char *name, struct millrace_arena *arena, const char **value,
              struct millrace_error *error)
{
    const char *const found = getenv(name);

    if (found == NULL)
        return millrace_fail(error, MILLRACE_INVALID,
                             "the environment variable %s is not set; set it, or write the value "
                             "here",
                             name);
    return keep(millrace_text_of(found), arena, value, error);
}

static enum millrace_status
from_file(const char *path, const char *key, struct millrace_arena *arena, const char **value,
          struct millrace_error *error)
{
    struct millrace_arena contents = {0};
    struct flatfile file;
    enum millrace_status status = flatfile_read(path, &contents, &file, error);
    const struct flat_entry *const entry = status == MILLRACE_OK ? flatfile_find(&file, key) : NULL;

    if (status != MILLRACE_OK)
        status = millrace_fail(error, MILLRACE_BLOCKED, "%s: %s", path, error->message);
    else if (entry == NULL)
        status = millrace_fail(error, MILLRACE_INVALID,
                               "%s: it has no key \"%s\"; add a line %s=VALUE", path, key, key);
    else
        status = keep(millrace_text_of(entry->value), arena, value, error);
    millrace_arena_release(&contents);
    return status;
}

/* The whole file, but for the line break that `echo` leaves. */
static enum millrace_status
from_directory(const char *directory, const char *name, struct millrace_arena *arena,
               const char **value, struct millrace_error *error)
{
    struct millrace_buffer text = {0};
    char path[PATH_MAX + 1]; /* so that one which was cut cannot be opened */

    (void)snprintf(path, sizeof path, "%s/%s", directory, name);

    enum millrace_status status = textfile_read(path, &text, error);
    if (status == MILLRACE_OK) {
        text.length -= text.length > 0 && text.data[text.length - 1] == '\n';
        status = keep(millrace_buffer_text(&text), arena, value, error);
    } else {
        status = millrace_fail(error, MILLRACE_BLOCKED, "%s: %s", path, error->message);
    }
    millrace_buffer_release(&text);
    return status;
}

/* `rest` is cut up. */
static enum millrace_status
from_provider(const char *provider, char *rest, struct millrace_arena *arena, const char **value,
              struct millrace_error *error)
{
    const bool file = strcasecmp(provider, "file") == 0;

    if (rest != NULL && strcasecmp(provider, "env") == 0)
        return from_variable(rest, arena, value, error);
    if (rest == NULL || (!file && strcasecmp(provider, "directory") != 0))
        return millrace_fail(error, MILLRACE_INVALID,
                             "a reference cannot be understood; write ${env:NAME} or "
                             "${file:PATH:KEY}, or $${ for a plain ${");

    const char *const path = strsep(&rest, ":");
    if (rest == NULL)
        return millrace_fail(error, MILLRACE_INVALID,
                             "the reference to a file names no key; write ${%s:PATH:KEY}",
                             provider);
    return (file ? from_file : from_directory)(path, rest, arena, value, error);
}

static enum millrace_status
select_jaas_option(const char *name, struct millrace_arena *arena, const char **value,
                   struct millrace_error *error)
{
    struct jaas jaas;
    const enum millrace_status status = jaas_parse(*value, arena, &jaas, error);

    if (status != MILLRACE_OK)
        return status;

    const struct jaas_option *const option = jaas_find(&jaas, name);
    if (option == NULL)
        return millrace_fail(error, MILLRACE_INVALID, "the JAAS entry has no %s; add %s=\"...\"",
                             name, name);
    *value = option->value;
    return MILLRACE_OK;
}

static enum millrace_status
select_from_login(bool password, struct millrace_arena *arena, const char **value,
                  struct millrace_error *error)
{
    const size_t user_length = strcspn(*value, ":");

    if ((*value)[user_length] == '\0')
        return millrace_fail(error, MILLRACE_INVALID,
                             "the login that is referred to has no colon; write USER:PASSWORD");
    return keep(password ? millrace_text_of(*value + user_length + 1)
                         : (struct millrace_text){*value, user_length},
                arena, value, error);
}

enum millrace_status
reference_resolve(const char *reference, struct millrace_arena *arena, const char **value,
                  struct millrace_error *error)
{
    char *rest = millrace_arena_copy(arena, millrace_text_of(reference));

    *value = "";
    if (rest == NULL)
        return millrace_fail_memory(error);

    const char *const first = strsep(&rest, ":");
    const bool password = strcasecmp(first, "password") == 0;
    const char *const option = strcasecmp(first, "jaas") == 0 ? strsep(&rest, ":") : NULL;
    if (rest == NULL || (option == NULL && !password && strcasecmp(first, "user") != 0))
        return from_provider(first, rest, arena, value, error);

    const char *const provider = strsep(&rest, ":");
    const enum millrace_status status = from_provider(provider, rest, arena, value, error);
    if (status != MILLRACE_OK)
        return status;
    return option != NULL ? select_jaas_option(option, arena, value, error)
                          : select_from_login(password, arena, value, error);
}
