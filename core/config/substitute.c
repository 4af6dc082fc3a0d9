/* Resolving references to the environment and to files, and keeping the results out of messages.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/substitute.h"

#include "config/properties.h"
#include "config/textfile.h"

#include <ctype.h>
#include <stdlib.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* A secret shorter than this is hidden only where it stands alone, or it would riddle the text. */
#define SHORT_SECRET 4

bool
secrets_add(const struct secret **secrets, struct millrace_text text, struct millrace_arena *arena)
{
    struct secret *const secret = millrace_arena_alloc(arena, sizeof *secret);
    const char *const copy = millrace_arena_copy(arena, text);

    if (secret == NULL || copy == NULL)
        return false;
    *secret = (struct secret){copy, *secrets};
    *secrets = secret;
    return true;
}

/* A secret may be a pair such as "sasl.password=...", whose dotted name errors have to show. */
static size_t
name_length(const char *secret)
{
    const size_t length = strspn(secret, "abcdefghijklmnopqrstuvwxyz._");

    return secret[length] == '=' && memchr(secret, '.', length) != NULL ? length + 1 : 0;
}

/* How much of a secret, at most, begins at `at`. A long one may have been cut short. */
static size_t
secret_length_at(const struct secret *secrets, const char *message, const char *at)
{
    const size_t telling_prefix = 24;
    size_t longest = 0;

    for (; secrets != NULL; secrets = secrets->next) {
        size_t length = 0;

        while (at[length] != '\0' && at[length] == secrets->text[length])
            length++;

        const bool whole = secrets->text[length] == '\0';
        const bool alone = (at == message || !isalnum((unsigned char)at[-1])) &&
                           !isalnum((unsigned char)at[length]);
        if (length > longest && length > name_length(secrets->text) &&
            (length >= telling_prefix || (whole && (alone || length >= SHORT_SECRET))))
            longest = length;
    }
    return longest;
}

void
secrets_hide(const struct secret *secrets, struct millrace_error *error)
{
    static const char blot[] = "[hidden]";
    char hidden[sizeof error->message];
    size_t used = 0;

    for (const char *at = error->message; *at != '\0' && used + sizeof blot < sizeof hidden;) {
        const size_t length = secret_length_at(secrets, error->message, at);

        if (length > 0) {
            memcpy(hidden + used, blot, sizeof blot);
            used += strlen(blot);
            at += length;
        } else {
            hidden[used++] = *at++;
        }
    }
    hidden[used] = '\0';
    memcpy(error->message, hidden, used + 1);
}

static enum millrace_status
append_variable(const char *name, struct millrace_buffer *output, struct millrace_error *error)
{
    const char *const value = getenv(name);

    if (value == NULL)
        return millrace_fail(error, MILLRACE_INVALID,
                             "the environment variable %s is not set; set it, or write the value "
                             "here",
                             name);
    return millrace_buffer_append_string(output, value) ? MILLRACE_OK : millrace_fail_memory(error);
}

/* Of several entries with the key, the last counts, as in Java. */
static enum millrace_status
append_property(const char *text, const char *key, struct millrace_buffer *output,
                struct millrace_error *error)
{
    struct properties properties = {.next = text};
    const size_t start = output->length;
    enum millrace_status status = MILLRACE_OK;
    bool matched = false;

    for (bool found = true; found && status == MILLRACE_OK;) {
        status = properties_next(&properties, &found, error);
        if (status != MILLRACE_OK || !found || strcmp(properties.key.data, key) != 0)
            continue;
        matched = true;
        output->length = start;
        if (!millrace_buffer_append_string(output, properties.value.data))
            status = millrace_fail_memory(error);
    }
    properties_release(&properties);
    if (status == MILLRACE_OK && !matched)
        return millrace_fail(error, MILLRACE_INVALID, "it has no key \"%s\"; add a line %s=VALUE",
                             key, key);
    return status;
}

/* `argument` is PATH:KEY, and is cut in two. */
static enum millrace_status
append_from_file(char *argument, struct millrace_buffer *output, struct millrace_error *error)
{
    char *const colon = strchr(argument, ':');
    struct millrace_buffer text = {0};

    if (colon == NULL)
        return millrace_fail(error, MILLRACE_INVALID,
                             "the reference to a file names no key; write ${file:PATH:KEY}");
    *colon = '\0';

    enum millrace_status status = textfile_read(argument, &text, error);
    if (status == MILLRACE_OK)
        status = append_property(text.data, colon + 1, output, error);
    millrace_buffer_release(&text);
    if (status != MILLRACE_OK)
        return millrace_fail(error, status, "%s: %s", argument, error->message);
    return MILLRACE_OK;
}

/* The provider in "${provider:"; empty for anything else, such as a router's "${topic}". */
static struct millrace_text
provider_at(const char *text)
{
    if (text[0] != '$' || text[1] != '{')
        return (struct millrace_text){text, 0};

    const size_t length = strspn(text + 2, LETTERS);
    return (struct millrace_text){text + 2, text[2 + length] == ':' ? length : 0};
}

/* Resolves the reference at `*text`, and moves past it. */
static enum millrace_status
append_reference(const char **text, struct millrace_arena *arena, struct millrace_buffer *output,
                 struct millrace_error *error)
{
    const struct millrace_text provider = provider_at(*text);
    const char *const start = provider.data + provider.length + 1;
    const size_t length = strcspn(start, "}");
    const bool from_file = millrace_text_equal_fold(provider, millrace_text_of("file"));

    if (start[length] != '}' ||
        (!from_file && !millrace_text_equal_fold(provider, millrace_text_of("env"))))
        return millrace_fail(error, MILLRACE_INVALID,
                             "a reference cannot be understood; write ${env:NAME} or "
                             "${file:PATH:KEY}, or $${ for a plain ${");

    char *const argument = millrace_arena_copy(arena, (struct millrace_text){start, length});
    if (argument == NULL)
        return millrace_fail_memory(error);
    *text = start + length + 1;
    return from_file ? append_from_file(argument, output, error)
                     : append_variable(argument, output, error);
}

static enum millrace_status
expand(const char *text, struct millrace_arena *arena, const struct secret **secrets,
       struct millrace_buffer *output, struct millrace_error *error)
{
    if (!millrace_buffer_reserve(output, strlen(text)))
        return millrace_fail_memory(error);
    while (*text != '\0') {
        if (provider_at(text).length == 0) {
            const bool escaped = strncmp(text, "$${", 3) == 0;

            if (!millrace_buffer_append(output, text, 1))
                return millrace_fail_memory(error);
            text += escaped ? 2 : 1;
            continue;
        }

        const size_t start = output->length;
        const enum millrace_status status = append_reference(&text, arena, output, error);
        if (status != MILLRACE_OK)
            return status;

        const struct millrace_text value = {output->data + start, output->length - start};
        if (!secrets_add(secrets, value, arena))
            return millrace_fail_memory(error);
    }
    return MILLRACE_OK;
}

enum millrace_status
substitute(const char *text, struct millrace_arena *arena, const struct secret **secrets,
           const char **result, struct millrace_error *error)
{
    struct millrace_buffer output = {0};
    enum millrace_status status = expand(text, arena, secrets, &output, error);

    if (status == MILLRACE_OK) {
        *result = millrace_arena_copy(arena, millrace_buffer_text(&output));
        if (*result == NULL)
            status = millrace_fail_memory(error);
    }
    millrace_buffer_release(&output);
    return status;
}
