/* Why columns stay blank, and the settings that would fill them, in the syntax of the user's file.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_INSPECT_ADVICE_H
#define CORE_INSPECT_ADVICE_H

#include "inspect/inspection.h"

#include <millrace/extension/preview.h>

/* Adds a finding, and returns true, if something would make the records fill more columns. */
bool advise_on_table(struct inspection *inspection, const struct millrace_table *table,
                     const bool *filled, json_t *skeleton);

/* Without a table to go by: adds a warning if the records seem still to be wrapped. */
void advise_on_records(struct inspection *inspection, json_t *skeleton);

#endif
