/* The registry of metrics: finding, making and freeing series.
 *
 * A series is known by its labels as they are printed, so two that would print alike are one.
 * SPDX-License-Identifier: Apache-2.0 */
#include "series.h"

#include <pthread.h>
#include <stdlib.h>

#define CHAINS 4096

struct millrace_registry {
    pthread_mutex_t lock;
    struct millrace_arena arena; /* for the families, which are few and stay */
    struct millrace_buffer draft;
    struct family *families;
    LIST_HEAD(, millrace_metric) chains[CHAINS]; /* every series, by its hash */
};

static struct family *
obtain_family(struct millrace_registry *registry, const struct millrace_metric_family *declared)
{
    struct family **link = &registry->families;

    for (; *link != NULL; link = &(*link)->next) {
        if (strcmp((*link)->name, declared->name) == 0)
            return (*link)->kind == declared->kind ? *link : NULL;
    }

    struct family *const family = millrace_arena_array(&registry->arena, 1, sizeof *family);
    if (family == NULL || !metric_draft_header(&registry->draft, declared))
        return NULL;
    family->kind = declared->kind;
    family->name = millrace_arena_copy(&registry->arena, millrace_text_of(declared->name));
    family->header = millrace_arena_copy(&registry->arena, millrace_buffer_text(&registry->draft));
    if (family->name == NULL || family->header == NULL)
        return NULL;
    *link = family;
    return family;
}

/* The link to the pipeline's share, or else the one at the end. */
static struct share **
find_share(struct family *family, const char *pipeline)
{
    struct share **link = &family->shares;

    for (; *link != NULL; link = &(*link)->next) {
        const char *const owner = (*link)->pipeline;

        if (owner == NULL || pipeline == NULL ? owner == pipeline : strcmp(owner, pipeline) == 0)
            break;
    }
    return link;
}

static struct share *
obtain_share(struct millrace_registry *registry, struct family *family, const char *pipeline)
{
    struct share **const link = find_share(family, pipeline);

    if (*link != NULL)
        return *link;

    struct share *const share = calloc(1, sizeof *share);
    char *const name = pipeline != NULL ? strdup(pipeline) : NULL;
    if (share == NULL || (pipeline != NULL && name == NULL)) {
        free(share);
        free(name);
        return NULL;
    }
    share->registry = registry;
    share->pipeline = name;
    TAILQ_INIT(&share->series);
    *link = share;
    return share;
}

/* The series with the drafted labels. It is made only while the share has fewer than `limit`. */
static struct millrace_metric *
obtain_series(struct share *share, const struct family *family, size_t limit)
{
    struct millrace_registry *const registry = share->registry;
    const struct millrace_text labels = millrace_buffer_text(&registry->draft);
    const uint64_t hash = millrace_text_hash(labels, (uintptr_t)family);
    struct millrace_metric *series = LIST_FIRST(&registry->chains[hash % CHAINS]);

    for (; series != NULL; series = LIST_NEXT(series, in_chain)) {
        if (series->hash == hash && series->share == share &&
            strcmp(series->labels, labels.data) == 0)
            return series;
    }
    if (share->count >= limit)
        return NULL;

    const struct bounds bounds = metric_bounds(family->kind);
    const size_t size = sizeof *series + (bounds.count + 1) * sizeof series->buckets[0];
    series = calloc(1, size + labels.length + 1);
    if (series == NULL)
        return NULL;
    series->share = share;
    series->bounds = bounds;
    series->labels = memcpy((char *)series + size, labels.data, labels.length);
    series->hash = hash;
    TAILQ_INSERT_TAIL(&share->series, series, in_share);
    LIST_INSERT_HEAD(&registry->chains[hash % CHAINS], series, in_chain);
    share->count++;
    return series;
}

static struct millrace_metric *
obtain(const struct millrace_host *host, const struct millrace_metric_family *declared,
       const char *const *values)
{
    static const char *const others[MILLRACE_METRIC_LABELS] = {"_other", "_other", "_other"};
    struct millrace_registry *const registry = host->registry;
    struct family *const family = obtain_family(registry, declared);
    struct share *const share =
        family != NULL ? obtain_share(registry, family, host->pipeline) : NULL;

    if (share == NULL ||
        !metric_draft_labels(&registry->draft, host->pipeline, declared->labels, values))
        return NULL;

    struct millrace_metric *const series =
        obtain_series(share, family, MILLRACE_METRIC_SERIES_LIMIT);
    if (series != NULL || share->count < MILLRACE_METRIC_SERIES_LIMIT)
        return series;
    if (!metric_draft_labels(&registry->draft, host->pipeline, declared->labels, others))
        return NULL;
    return obtain_series(share, family, SIZE_MAX);
}

struct millrace_metric *
millrace_metric(const struct millrace_host *host, const struct millrace_metric_family *family,
                const char *const *label_values)
{
    if (host == NULL || host->registry == NULL || !metric_is_well_formed(family))
        return NULL;

    pthread_mutex_lock(&host->registry->lock);
    struct millrace_metric *const series = obtain(host, family, label_values);
    if (series != NULL)
        series->holds++;
    pthread_mutex_unlock(&host->registry->lock);
    return series;
}

void
millrace_metric_drop(struct millrace_metric *metric)
{
    if (metric == NULL)
        return;

    struct share *const share = metric->share;
    pthread_mutex_lock(&share->registry->lock);
    if (--metric->holds == 0) {
        TAILQ_REMOVE(&share->series, metric, in_share);
        LIST_REMOVE(metric, in_chain);
        share->count--;
        free(metric);
    }
    pthread_mutex_unlock(&share->registry->lock);
}

struct millrace_registry *
millrace_registry_new(void)
{
    struct millrace_registry *const registry = calloc(1, sizeof *registry);

    if (registry != NULL && pthread_mutex_init(&registry->lock, NULL) != 0) {
        free(registry);
        return NULL;
    }
    return registry;
}

bool
millrace_registry_render(struct millrace_registry *registry, struct millrace_buffer *output)
{
    bool written = true;

    pthread_mutex_lock(&registry->lock);
    for (const struct family *family = registry->families; written && family != NULL;
         family = family->next)
        written = metric_render_family(family, output);
    pthread_mutex_unlock(&registry->lock);
    return written;
}

static void
remove_share(struct share **link)
{
    struct share *const share = *link;
    struct millrace_metric *series = TAILQ_FIRST(&share->series);

    while (series != NULL) {
        struct millrace_metric *const next = TAILQ_NEXT(series, in_share);

        LIST_REMOVE(series, in_chain);
        free(series);
        series = next;
    }
    *link = share->next;
    free(share->pipeline);
    free(share);
}

void
millrace_registry_forget(struct millrace_registry *registry, const char *pipeline)
{
    pthread_mutex_lock(&registry->lock);
    for (struct family *family = registry->families; family != NULL; family = family->next) {
        struct share **const link = find_share(family, pipeline);

        if (*link != NULL)
            remove_share(link);
    }
    pthread_mutex_unlock(&registry->lock);
}

void
millrace_registry_free(struct millrace_registry *registry)
{
    if (registry == NULL)
        return;
    for (struct family *family = registry->families; family != NULL; family = family->next) {
        while (family->shares != NULL)
            remove_share(&family->shares);
    }
    pthread_mutex_destroy(&registry->lock);
    millrace_arena_release(&registry->arena);
    millrace_buffer_release(&registry->draft);
    free(registry);
}
