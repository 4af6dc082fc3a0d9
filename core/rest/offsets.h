/* The routes of /connectors/NAME/offsets.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_REST_OFFSETS_H
#define CORE_REST_OFFSETS_H

#include "rest/call.h"

handler offsets_show;
handler offsets_alter;
handler offsets_reset;

#endif
