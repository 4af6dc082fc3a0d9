/* What the three inspecting commands share: their flags, and going through the pipelines.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_INSPECT_REQUEST_H
#define CORE_INSPECT_REQUEST_H

#include "commands/command.h"
#include "inspect/sample.h"

struct inspector {
    struct sample_request sampling; /* unless --count or --from says otherwise */
    /* Looks at one open pipeline. Prints the result unless `results` is an array to add it to. */
    enum exit_status (*inspect)(struct inspection *inspection, const struct arguments *arguments,
                                struct sample_request sampling, json_t *results);
};

/* Returns the worst status of any pipeline. */
enum exit_status inspect_pipelines(const struct arguments *arguments,
                                   const struct inspector *inspector);

#endif
