/* Fuzzes the readers of Kafka Connect's files: properties, JSON and JAAS.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/flatfile.h"
#include "config/jaas.h"
#include "config/reference.h"
#include "config/substitute.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
read_as_jaas(const char *text, struct millrace_arena *arena)
{
    struct millrace_error error;
    struct jaas jaas;

    if (jaas_parse(text, arena, &jaas, &error) != MILLRACE_OK)
        return;
    for (size_t i = 0; i < jaas.count; i++) {
        const struct jaas_option *const option = &jaas.options[i];
        const bool plain = memchr(option->written.data, '\\', option->written.length) == NULL;

        if (plain && !millrace_text_equal(option->written, millrace_text_of(option->value)))
            abort();
    }
}

/* What `import` prints for a value must read back as that value. */
static void
escape_and_read_back(const char *value, struct millrace_arena *arena)
{
    struct millrace_buffer escaped = {0};
    const struct secret *secrets = NULL;
    const char *result = NULL;
    struct millrace_error error;

    if (!reference_escape(&escaped, millrace_text_of(value)) ||
        substitute(escaped.data, arena, &secrets, &result, &error) != MILLRACE_OK ||
        strcmp(result, value) != 0)
        abort();
    millrace_buffer_release(&escaped);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct millrace_arena arena = {0};
    struct millrace_error error;
    struct flatfile file;
    char *const text = strndup(size > 0 ? (const char *)data : "", size);

    if (text == NULL)
        abort();
    read_as_jaas(text, &arena);
    if (flatfile_parse(text, flatfile_is_json(text), &arena, &file, &error) == MILLRACE_OK) {
        for (size_t i = 0; i < file.count; i++) {
            if (flatfile_find(&file, file.entries[i].key) != &file.entries[i])
                abort();
            read_as_jaas(file.entries[i].value, &arena);
            escape_and_read_back(file.entries[i].value, &arena);
        }
    }
    free(text);
    millrace_arena_release(&arena);
    return 0;
}
