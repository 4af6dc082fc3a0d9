/* A source that can say what it has heard of its servers, for lag and for status pages.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_SURVEY_H
#define MILLRACE_EXTENSION_SURVEY_H

#include <millrace/source.h>

#define MILLRACE_EXTENSION_SURVEY "millrace.survey/1"

/* Both on the [record thread]. Neither may ask a server. */
struct millrace_survey {
    /* The offsets that an assigned partition had when it was last read from. Each is
     * MILLRACE_NO_OFFSET if it is not known. */
    void (*bounds)(void *self, const struct millrace_origin *partition, int64_t *earliest,
                   int64_t *end);

    /* Writes the id of the cluster, cut to `size` with its terminator. False if it is not known. */
    bool (*cluster)(void *self, char *id, size_t size);
};

#endif
