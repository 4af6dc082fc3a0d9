/* What a pipeline's share of memory is spent on.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_BUDGET_H
#define CORE_PIPELINE_BUDGET_H

#include "pipeline/shared.h"

/* Before any worker opens: sets the limits from the share in the options. */
void budget_divide(struct shared *shared);

/* While the workers run: makes do with another share. False if they cannot until they have been
 * opened anew, and then nothing has changed. */
bool budget_resize(struct shared *shared, size_t memory);

#endif
