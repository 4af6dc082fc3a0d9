/* The pages for probes and scrapers, which are open to all.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_REST_PAGES_H
#define CORE_REST_PAGES_H

#include "fleet/fleet.h"
#include "listener/exchange.h"

bool is_page(const struct request *request);

/* False if memory has run out. */
bool page_answer(struct fleet *fleet, const struct request *request, struct reply *reply);

#endif
