/* Resolving references to the environment and to files, and keeping the results out of messages.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/substitute.h"

#include "config/config.h"
#include "config/reference.h"

#include <ctype.h>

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
    static const char blot[] = CONFIG_MASK;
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

/* Resolves the reference at `*text`, and moves past it. */
static enum millrace_status
append_reference(const char **text, struct millrace_arena *arena, struct millrace_buffer *output,
                 struct millrace_error *error)
{
    const struct millrace_text inside = {*text + 2, strcspn(*text + 2, "}")};
    const char *const reference = millrace_arena_copy(arena, inside);
    const char *value = NULL;

    if (inside.data[inside.length] != '}')
        return millrace_fail(error, MILLRACE_INVALID,
                             "a reference cannot be understood; close it with }, or write $${ for "
                             "a plain ${");
    if (reference == NULL)
        return millrace_fail_memory(error);
    *text = inside.data + inside.length + 1;

    const enum millrace_status status = reference_resolve(reference, arena, &value, error);
    if (status != MILLRACE_OK)
        return status;
    return millrace_buffer_append_string(output, value) ? MILLRACE_OK : millrace_fail_memory(error);
}

static enum millrace_status
expand(const char *text, struct millrace_arena *arena, const struct secret **secrets,
       struct millrace_buffer *output, struct millrace_error *error)
{
    const char *const end = text + strlen(text);

    if (!millrace_buffer_reserve(output, (size_t)(end - text)))
        return millrace_fail_memory(error);
    while (*text != '\0') {
        if (!reference_begins((struct millrace_text){text, (size_t)(end - text)})) {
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
