/* What `run --until-end` shows on the way, and at the end.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_COMMANDS_PROGRESS_H
#define CORE_COMMANDS_PROGRESS_H

#include "fleet/census.h"

/* Redraws the bar below the log. */
void progress_draw(const struct census *census, int64_t elapsed_ms);

struct run_outcome {
    int64_t elapsed_ms;
    bool interrupted; /* by a signal, before the end */
    bool failed;      /* some pipeline has */
};

/* False if memory has run out. */
bool progress_summarise(const struct census *census, struct run_outcome outcome, bool as_json);

#endif
