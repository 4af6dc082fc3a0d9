/* The routes of the REST API.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_REST_ROUTES_H
#define CORE_REST_ROUTES_H

#include "rest/rest.h"

/* False if memory has run out. */
bool routes_answer(const struct rest *rest, const struct request *request, struct reply *reply);

#endif
