/* What to type about a pipeline that is not simply running.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONTROL_REMEDY_H
#define CORE_CONTROL_REMEDY_H

#include "fleet/roster.h"

#include <millrace/buffer.h>

/* Appends nothing if all is well. False if memory has run out. */
bool remedy_append(struct millrace_buffer *text, const struct roster_facts *facts,
                   const struct entry *entry);

#endif
