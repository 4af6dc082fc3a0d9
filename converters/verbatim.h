/* What the converters share that pass a payload on as it is.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_CONVERTERS_VERBATIM_H
#define MILLRACE_CONVERTERS_VERBATIM_H

#include <millrace/extension/text-values.h>
#include <millrace/plugin.h>

struct verbatim {
    struct millrace_workspace *workspace;
};

static inline enum millrace_status
verbatim_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct verbatim *const converter = self;

    (void)error;
    converter->workspace = host->workspace;
    return MILLRACE_OK;
}

static inline enum millrace_status
verbatim_convert(const struct verbatim *converter, enum millrace_type type,
                 struct millrace_text bytes, struct millrace_decoded *decoded,
                 struct millrace_error *error)
{
    if (bytes.length >= UINT32_MAX)
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "a value must be shorter than 4 GiB; split it up");

    struct millrace_value *const value =
        millrace_arena_alloc(&converter->workspace->scratch, sizeof *value);
    if (value == NULL)
        return millrace_fail_memory(error);
    *value = millrace_value_borrow(type, bytes);
    *decoded = (struct millrace_decoded){value, 1};
    return MILLRACE_OK;
}

static inline const void *
verbatim_extension(const void *self, const char *id)
{
    return strcmp(id, MILLRACE_EXTENSION_TEXT_VALUES) == 0 ? self : NULL;
}

#endif
