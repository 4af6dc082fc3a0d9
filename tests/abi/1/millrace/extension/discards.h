/* A sink that may accept a record and, as its options ask, store nothing for it. The core counts
 * such records apart from those that are stored.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_DISCARDS_H
#define MILLRACE_EXTENSION_DISCARDS_H

#include <stddef.h>

#define MILLRACE_EXTENSION_DISCARDS "millrace.discards/1"

struct millrace_discards {
    /* [background thread] How many of the records that `append` took the batch does not hold. */
    size_t (*count)(const void *self, const void *batch);
};

#endif
