/* Messages and records to try a plugin with. The same number always gives the same one.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFORMANCE_SPECIMEN_H
#define CORE_CONFORMANCE_SPECIMEN_H

#include "conformance/subject.h"

/* The message's value is read-only and ends where its memory does, and is gone once the specimen is
 * released. So writing to it, reading past it and keeping a pointer to it all crash. */
struct specimen {
    struct millrace_message message;
    struct millrace_record record; /* what a converter might have made of it */
    char *mapping;
    size_t mapping_size;
};

void specimen_make(struct specimen *specimen, const struct subject *subject, size_t number,
                   struct millrace_workspace *workspace);

/* Also ends the message in the workspace. */
void specimen_release(struct specimen *specimen);

#endif
