/* Fuzzes the readers of native configuration and of Java properties.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/native.h"
#include "config/properties.h"
#include "config/textfile.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
demand_remedy(void *context, const char *problem)
{
    (void)context;
    if (strstr(problem, "; ") == NULL)
        abort();
}

/* A file is either read or complained of, never both or neither. */
static void
read_as_native(const char *text)
{
    struct millrace_arena arena = {0};
    struct loading loading = {.arena = &arena, .complaints = {.receive = demand_remedy}};
    struct node root;
    const bool read = native_parse(&loading, "input", text, &root);

    if (read != (loading.problems == 0))
        abort();
    millrace_arena_release(&arena);
}

static void
read_as_properties(const struct millrace_buffer *text)
{
    struct properties properties = {.next = text->data};
    struct millrace_error error;
    bool more = true;

    while (more && properties_next(&properties, &more, &error) == MILLRACE_OK) {
        if (properties.next > text->data + text->length)
            abort();
    }
    properties_release(&properties);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int file = memfd_create("input", MFD_CLOEXEC);
    struct millrace_buffer text = {0};
    struct millrace_error error;
    char path[64];

    if (file < 0 || write(file, data, size) != (ssize_t)size)
        abort();
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (textfile_read(path, &text, &error) == MILLRACE_OK) {
        read_as_native(text.data);
        read_as_properties(&text);
    } else {
        demand_remedy(NULL, error.message);
    }
    millrace_buffer_release(&text);
    (void)close(file);
    return 0;
}
