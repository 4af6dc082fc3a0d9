/* The delivery guarantee that a pipeline really gives, as its tables come to light.
 * Safe on any thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_GUARANTEE_H
#define CORE_PIPELINE_GUARANTEE_H

#include "pipeline/instance.h"
#include "pipeline/names.h"
#include "pipeline/tally.h"

#include <millrace/extension/deduplication.h>

struct guarantee {
    struct tally *tally;
    enum millrace_delivery wanted;
    enum millrace_level shortfall; /* at which giving less than exactly-once is logged */
    const struct millrace_deduplication *deduplication; /* NULL unless marks are written */

    pthread_mutex_t lock;
    bool marks_dropped;
    struct names weak; /* destinations that do not deduplicate */
};

/* Works out from the two ends whether exactly-once is to be had, and logs it if it is not. */
void guarantee_init(struct guarantee *guarantee, const struct pipeline_config *config,
                    struct tally *tally);

void guarantee_end(struct guarantee *guarantee);

static inline bool
guarantee_uses_marks(const struct guarantee *guarantee)
{
    return guarantee->deduplication != NULL;
}

/* Asks the sink about a destination, on its background thread. If exactly-once is required and the
 * destination cannot give it: FAILED while nothing is stored yet, and BLOCKED after. */
enum millrace_status guarantee_assess(struct guarantee *guarantee, const struct instance *sink,
                                      const char *destination, struct millrace_error *error);

/* The ledger keeps no marks after all. Returns whether the pipeline may go on. */
bool guarantee_lose_marks(struct guarantee *guarantee);

#endif
