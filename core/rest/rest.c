/* Sending each request past the guard, and on to its page or route.
 * SPDX-License-Identifier: Apache-2.0 */
#include "rest/rest.h"

#include "rest/call.h"
#include "rest/guard.h"
#include "rest/pages.h"
#include "rest/routes.h"

static bool
screen(void *context, const struct request *request, struct reply *reply)
{
    const struct rest *const rest = context;
    struct roster_facts facts;

    if (is_page(request))
        return page_answer(roster_fleet(rest->roster), request, reply);

    roster_facts(rest->roster, &facts);
    const struct guard guard = {&facts.edition->config.rest, &rest->endpoint, rest->listen_host};
    const struct verdict verdict = guard_judge(guard, request);
    edition_release(facts.edition);
    return verdict.status == HTTP_OK || reply_error(reply, verdict.status, "%s", verdict.reason);
}

static bool
answer(void *context, const struct request *request, struct reply *reply)
{
    if (request->too_large)
        return reply_error(reply, HTTP_TOO_LARGE, "the body is over %d bytes; send less",
                           LARGEST_BODY);
    return routes_answer(context, request, reply);
}

struct service
rest_service(struct rest *rest)
{
    return (struct service){screen, answer, rest};
}
