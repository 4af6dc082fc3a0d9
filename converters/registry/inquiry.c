/* Whose fault an unknown id is. Only an endpoint that has resolved an id for the pipeline can make
 * it the record's, since any other may simply be the wrong registry.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inquiry.h"

#include <millrace/clock.h>

static struct instant
instant_now(void)
{
    return (struct instant){millrace_steady_ms(), millrace_wall_ms()};
}

static struct order
order_of(const struct inquiry *inquiry)
{
    return (struct order){inquiry->sighting.key.id, inquiry->serialized};
}

static const char *
label_of(const struct inquiry *inquiry, size_t endpoint)
{
    return inquiry->standing->site->session.endpoints.registries[endpoint].label;
}

static enum millrace_status
condemn(const struct inquiry *inquiry, struct millrace_error *error)
{
    return millrace_fail(error, MILLRACE_BAD_RECORD,
                         "the schema registry has no schema with id %s; was this written with "
                         "another registry, or with none?",
                         schema_id_text(&inquiry->sighting.key.id).text);
}

static enum millrace_status
await_retry(const struct inquiry *inquiry, struct millrace_error *error)
{
    return millrace_fail(error, MILLRACE_TRANSIENT,
                         "the schema registry has no schema with id %s, and will be asked once "
                         "more",
                         schema_id_text(&inquiry->sighting.key.id).text);
}

static enum millrace_status
await_leave_to_ask(const struct inquiry *inquiry, struct millrace_error *error)
{
    struct standing *const standing = inquiry->standing;

    (void)pthread_mutex_lock(&standing->lock);
    const enum miss_advice advice =
        misses_advise(&standing->misses, &inquiry->sighting, instant_now());
    (void)pthread_mutex_unlock(&standing->lock);

    if (advice == MISS_AWAIT_RETRY)
        return await_retry(inquiry, error);
    if (advice == MISS_AWAIT_TURN)
        return millrace_fail(error, MILLRACE_TRANSIENT,
                             "many messages have schema ids that the registry does not know, so "
                             "requests to it are being spaced out");
    return MILLRACE_OK;
}

/* Whether the denial comes from an endpoint that is to be believed. One that has not served the
 * pipeline yet, as after a failover, earns that by knowing an id which another has resolved. */
static enum millrace_status
weigh_denial(const struct inquiry *inquiry, uint32_t denied_by, bool *believed,
             struct millrace_error *error)
{
    struct standing *const standing = inquiry->standing;
    struct session *const session = &standing->site->session;

    (void)pthread_mutex_lock(&standing->lock);
    const uint32_t proven = standing->proven;
    const struct schema_id witness = standing->witness;
    (void)pthread_mutex_unlock(&standing->lock);

    *believed = inquiry->caller.options->trusted || inquiry->caller.host->replaying ||
                (proven & denied_by) != 0;
    for (size_t i = 0; proven != 0 && !*believed && i < session->endpoints.count; i++) {
        if ((denied_by & 1U << i) == 0)
            continue;

        const enum millrace_status status =
            fetch_knows(session, &inquiry->caller, i, &witness, believed, error);
        if (status != MILLRACE_OK)
            return status;
        (void)pthread_mutex_lock(&standing->lock);
        standing->proven |= (uint32_t)*believed << i;
        (void)pthread_mutex_unlock(&standing->lock);
    }
    /* Those that have proved themselves must get their say, even if they failed a moment ago. */
    if (!*believed)
        memset(session->resting_until_ms, 0, sizeof session->resting_until_ms);
    return MILLRACE_OK;
}

static enum millrace_status
judge_denial(const struct inquiry *inquiry, uint32_t denied_by, struct instant asked,
             struct finding *finding, struct millrace_error *error)
{
    struct standing *const standing = inquiry->standing;
    bool believed = false;
    enum millrace_status status = weigh_denial(inquiry, denied_by, &believed, error);

    if (status != MILLRACE_OK)
        return status;
    if (!believed) {
        finding->verdict = millrace_fail(
            error, MILLRACE_BLOCKED,
            "the schema registry at %s has no schema with id %s, and has resolved no id for this "
            "pipeline yet, so it may be the wrong one; correct registry, or if it is right set "
            "registry_trusted = true",
            label_of(inquiry, standing->site->session.preferred),
            schema_id_text(&inquiry->sighting.key.id).text);
        return MILLRACE_OK;
    }

    (void)pthread_mutex_lock(&standing->lock);
    status = misses_note_denial(&standing->misses, &inquiry->sighting, asked);
    (void)pthread_mutex_unlock(&standing->lock);
    if (status == MILLRACE_FAILED)
        return millrace_fail_memory(error);
    if (status == MILLRACE_TRANSIENT)
        return await_retry(inquiry, error);
    finding->verdict = condemn(inquiry, error);
    return MILLRACE_OK;
}

static enum millrace_status
ask(const struct inquiry *inquiry, struct finding *finding, struct millrace_error *error)
{
    struct site *const site = inquiry->standing->site;
    const struct order order = order_of(inquiry);
    const struct instant asked = instant_now();
    struct fetched fetched;

    /* Whoever had the turn before may have come for the same. */
    finding->bundle = site_recall(site, &order);
    if (finding->bundle != NULL)
        return MILLRACE_OK;

    enum millrace_status status = await_leave_to_ask(inquiry, error);
    if (status != MILLRACE_OK)
        return status;
    status = fetch_schema(&site->session, &inquiry->caller, &order, &fetched, error);
    if (status != MILLRACE_OK)
        return status;

    finding->bundle = fetched.bundle;
    if (fetched.bundle != NULL)
        site_remember(site, &order, fetched.bundle);
    else if (fetched.denied_by != 0)
        return judge_denial(inquiry, fetched.denied_by, asked, finding, error);
    return MILLRACE_OK;
}

enum millrace_status
inquiry_make(const struct inquiry *inquiry, struct finding *finding, struct millrace_error *error)
{
    struct site *const site = inquiry->standing->site;
    const struct order order = order_of(inquiry);

    *finding = (struct finding){site_recall(site, &order), MILLRACE_BLOCKED};
    if (finding->bundle != NULL)
        return MILLRACE_OK;

    enum millrace_status status = site_enter(site, &inquiry->caller, error);
    if (status == MILLRACE_OK) {
        status = ask(inquiry, finding, error);
        site_exit(site);
    }
    return status;
}

void
inquiry_credit(const struct inquiry *inquiry, const struct bundle *bundle)
{
    struct standing *const standing = inquiry->standing;

    (void)pthread_mutex_lock(&standing->lock);
    standing->proven |= 1U << bundle->endpoint;
    standing->witness = inquiry->sighting.key.id;
    misses_note_success(&standing->misses, &inquiry->sighting);
    (void)pthread_mutex_unlock(&standing->lock);
}

enum millrace_status
inquiry_recall(const struct inquiry *inquiry, struct millrace_error *error)
{
    struct standing *const standing = inquiry->standing;

    (void)pthread_mutex_lock(&standing->lock);
    const bool condemned = misses_condemn(&standing->misses, &inquiry->sighting, instant_now());
    (void)pthread_mutex_unlock(&standing->lock);
    return condemned ? condemn(inquiry, error) : MILLRACE_PENDING;
}
