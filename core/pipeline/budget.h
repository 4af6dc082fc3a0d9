/* What a pipeline's share of memory is spent on.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_BUDGET_H
#define CORE_PIPELINE_BUDGET_H

#include "pipeline/shared.h"

/* Before any worker opens: sets the limits from the share in the options. */
void budget_divide(struct shared *shared);

/* While the workers run: makes do with another share, from their next batch and fetch on. */
void budget_resize(struct shared *shared, size_t memory);

#endif
