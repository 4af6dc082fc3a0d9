/* Random values of every type, from a seed.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFORMANCE_INVENTION_H
#define CORE_CONFORMANCE_INVENTION_H

#include <millrace/option.h>
#include <millrace/shape.h>

struct inventor {
    uint64_t state;
    struct millrace_list names; /* for fields, besides a few common ones */
    struct millrace_workspace *workspace;
};

struct inventor inventor_for(size_t seed, struct millrace_list names,
                             struct millrace_workspace *workspace);

size_t invent_below(struct inventor *inventor, size_t limit);

/* Mostly a struct, with or without a schema; now and then a null or any other value. */
struct millrace_value invent_record(struct inventor *inventor);

#endif
