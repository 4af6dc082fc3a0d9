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
read_as_native(const char *path)
{
    struct millrace_arena arena = {0};
    struct loading loading = {.arena = &arena, .complaints = {.receive = demand_remedy}};
    struct node root;
    const bool read = native_read(&loading, path, &root);

    if (read != (loading.problems == 0))
        abort();
    millrace_arena_release(&arena);
}

static void
read_as_properties(const char *path)
{
    struct millrace_buffer text = {0};
    struct millrace_error error;
    bool more = textfile_read(path, &text, &error) == MILLRACE_OK;
    struct properties properties = {.next = text.data};

    while (more && properties_next(&properties, &more, &error) == MILLRACE_OK) {
        if (properties.next > text.data + text.length)
            abort();
    }
    properties_release(&properties);
    millrace_buffer_release(&text);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int file = memfd_create("input", MFD_CLOEXEC);
    char path[64];

    if (file < 0 || write(file, data, size) != (ssize_t)size)
        abort();
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    read_as_native(path);
    read_as_properties(path);
    (void)close(file);
    return 0;
}
