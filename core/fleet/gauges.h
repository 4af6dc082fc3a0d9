/* The metrics that are read off the fleet when someone asks for them.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_FLEET_GAUGES_H
#define CORE_FLEET_GAUGES_H

#include "fleet/fleet.h"

#include <millrace/buffer.h>

/* [any thread] Appends every metric of the process. False if memory has run out. */
bool gauges_render(struct fleet *fleet, struct millrace_buffer *text);

#endif
