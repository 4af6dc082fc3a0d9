/* The process's sites, standings and cache of schemas: the only state at file scope, and the reason
 * that the client is a shared library.
 * SPDX-License-Identifier: Apache-2.0 */
#include "shared.h"

#include <millrace/clock.h>

#include <stdlib.h>

#define CACHE_LIMIT ((size_t)16 << 20)
#define TURN_POLL_MS 100

static struct {
    pthread_mutex_t lock; /* guards all of this, and the links and counts in what it lists */
    LIST_HEAD(, site) sites;
    LIST_HEAD(, standing) standings;
    uint64_t serials;
    struct cache schemas; /* in use while there is a site */
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool
spell_text(struct millrace_buffer *identity, const char *text)
{
    if (text == NULL)
        return millrace_buffer_append_string(identity, "-");
    return millrace_buffer_printf(identity, "%zu:%s", strlen(text), text);
}

/* Text that is equal for options which reach the same registry in the same way. */
static bool
spell_identity(const struct registry_options *options, struct millrace_buffer *identity)
{
    const char *const texts[] = {
        options->user,         options->password,         options->token,
        options->oauth_url,    options->oauth_client_id,  options->oauth_client_secret,
        options->oauth_scope,  options->web.ca_file,      options->web.certificate_file,
        options->web.key_file, options->web.key_password, options->web.proxy,
    };
    bool spelt =
        millrace_buffer_printf(identity, "%d,%zu,", options->web.verify, options->urls.count);

    for (size_t i = 0; spelt && i < options->urls.count; i++)
        spelt = spell_text(identity, options->urls.items[i]);
    for (size_t i = 0; spelt && i < MILLRACE_COUNT(texts); i++)
        spelt = spell_text(identity, texts[i]);
    for (size_t i = 0; spelt && i < options->headers.count; i++)
        spelt = spell_text(identity, options->headers.items[i].key) &&
                spell_text(identity, options->headers.items[i].value);
    return spelt;
}

static void
release_bundle(struct cache_entry *entry)
{
    bundle_drop((struct bundle *)entry);
}

static void
site_free(struct site *site)
{
    session_release(&site->session);
    millrace_buffer_release(&site->identity);
    (void)pthread_mutex_destroy(&site->turn);
    free(site);
}

static struct site *
find_site(struct millrace_text identity)
{
    struct site *site = LIST_FIRST(&process.sites);

    while (site != NULL && !millrace_text_equal(millrace_buffer_text(&site->identity), identity))
        site = LIST_NEXT(site, link);
    return site;
}

static bool
list_site(struct site *site)
{
    if (LIST_EMPTY(&process.sites)) {
        if (!web_join())
            return false;
        cache_init(&process.schemas, CACHE_LIMIT, release_bundle);
    }
    site->serial = ++process.serials;
    LIST_INSERT_HEAD(&process.sites, site, link);
    return true;
}

/* NULL if memory has run out, since the options have been checked. */
static struct site *
site_join(const struct registry_options *options)
{
    struct site *const fresh = malloc(sizeof *fresh);
    struct site *site = NULL;
    struct millrace_error error;

    if (fresh == NULL)
        return NULL;
    *fresh = (struct site){.turn = PTHREAD_MUTEX_INITIALIZER};
    if (spell_identity(options, &fresh->identity) &&
        endpoints_parse(options, &fresh->session.endpoints, &error) == MILLRACE_OK) {
        site = find_site(millrace_buffer_text(&fresh->identity));
        if (site == NULL && list_site(fresh))
            site = fresh;
    }
    if (site != fresh)
        site_free(fresh);
    if (site != NULL)
        site->users++;
    return site;
}

static void
site_leave(struct site *site)
{
    if (--site->users > 0)
        return;
    LIST_REMOVE(site, link);
    site_free(site);
    if (LIST_EMPTY(&process.sites)) {
        cache_clear(&process.schemas);
        web_leave();
    }
}

static struct standing *
find_or_make_standing(struct site *site, const char *pipeline)
{
    struct standing *standing = LIST_FIRST(&process.standings);

    for (; standing != NULL; standing = LIST_NEXT(standing, link)) {
        if (standing->site == site && strcmp(standing->pipeline, pipeline) == 0)
            return standing;
    }

    char *const name = strdup(pipeline);
    standing = name == NULL ? NULL : malloc(sizeof *standing);
    if (standing == NULL) {
        free(name);
        return NULL;
    }
    *standing =
        (struct standing){.pipeline = name, .site = site, .lock = PTHREAD_MUTEX_INITIALIZER};
    misses_init(&standing->misses);
    LIST_INSERT_HEAD(&process.standings, standing, link);
    return standing;
}

enum millrace_status
standing_join(const struct caller *caller, struct standing **standing, struct millrace_error *error)
{
    const char *const pipeline = caller->host->pipeline != NULL ? caller->host->pipeline : "";

    (void)pthread_mutex_lock(&process.lock);
    struct site *const site = site_join(caller->options);
    *standing = site == NULL ? NULL : find_or_make_standing(site, pipeline);
    if (*standing != NULL)
        (*standing)->users++;
    else if (site != NULL)
        site_leave(site);
    (void)pthread_mutex_unlock(&process.lock);
    return *standing == NULL ? millrace_fail_memory(error) : MILLRACE_OK;
}

void
standing_leave(struct standing *standing)
{
    (void)pthread_mutex_lock(&process.lock);
    site_leave(standing->site);
    if (--standing->users == 0) {
        LIST_REMOVE(standing, link);
        misses_release(&standing->misses);
        (void)pthread_mutex_destroy(&standing->lock);
        free(standing->pipeline);
        free(standing);
    }
    (void)pthread_mutex_unlock(&process.lock);
}

enum millrace_status
site_enter(struct site *site, const struct caller *caller, struct millrace_error *error)
{
    const int64_t deadline_ms = millrace_steady_ms() + caller->options->timeout_ms;

    do {
        const int64_t until_ms = millrace_wall_ms() + TURN_POLL_MS;
        const struct timespec until = {(time_t)(until_ms / 1000),
                                       (long)(until_ms % 1000) * 1000000};

        if (pthread_mutex_timedlock(&site->turn, &until) == 0)
            return MILLRACE_OK;
    } while (millrace_steady_ms() < deadline_ms && !millrace_cancelled(caller->host));
    return millrace_fail(error, MILLRACE_TRANSIENT,
                         "the schema registry at %s has yet to answer another worker",
                         site->session.endpoints.registries[0].label);
}

void
site_exit(struct site *site)
{
    (void)pthread_mutex_unlock(&site->turn);
}

static struct cache_key
key_of(const struct site *site, const struct order *order)
{
    return (struct cache_key){2 * site->serial + order->serialized, order->id};
}

struct bundle *
site_recall(const struct site *site, const struct order *order)
{
    const struct cache_key key = key_of(site, order);

    (void)pthread_mutex_lock(&process.lock);
    struct bundle *const bundle = (struct bundle *)cache_find(&process.schemas, &key);
    if (bundle != NULL)
        atomic_fetch_add(&bundle->holders, 1);
    (void)pthread_mutex_unlock(&process.lock);
    return bundle;
}

void
site_remember(const struct site *site, const struct order *order, struct bundle *bundle)
{
    bundle->entry.key = key_of(site, order);
    atomic_fetch_add(&bundle->holders, 1);
    (void)pthread_mutex_lock(&process.lock);
    cache_add(&process.schemas, &bundle->entry);
    (void)pthread_mutex_unlock(&process.lock);
}
