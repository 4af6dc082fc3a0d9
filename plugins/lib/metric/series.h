/* What the registry holds: families, each pipeline's share of a family, and the series in that.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_LIB_METRIC_SERIES_H
#define MILLRACE_LIB_METRIC_SERIES_H

#include <millrace/metric.h>

#include <stdatomic.h>
#include <sys/queue.h>

/* The upper bounds of a histogram's buckets, without the last, which has none. */
struct bounds {
    const int64_t *items;
    size_t count;
};

struct millrace_metric {
    atomic_int_least64_t value;
    struct share *share;
    struct bounds bounds;
    uint64_t holds; /* calls of millrace_metric() that no drop has matched */
    char *labels;   /* pipeline="orders",table="t" */
    uint64_t hash;  /* of the labels and the family */
    TAILQ_ENTRY(millrace_metric) in_share;
    LIST_ENTRY(millrace_metric) in_chain;
    atomic_int_least64_t buckets[]; /* one more than the bounds; not cumulative */
};

struct share {
    struct millrace_registry *registry;
    char *pipeline; /* NULL for the process's own series */
    TAILQ_HEAD(, millrace_metric) series;
    size_t count;
    struct share *next;
};

struct family {
    const char *name;
    const char *header; /* the HELP and TYPE lines */
    enum millrace_metric_kind kind;
    struct share *shares;
    struct family *next;
};

/* Empty unless the kind is a histogram. */
struct bounds metric_bounds(enum millrace_metric_kind kind);

/* Whether a scraper would take the family's kind and names. */
bool metric_is_well_formed(const struct millrace_metric_family *declared);

/* Each is false if memory has run out. The drafts replace what the buffer holds. */
bool metric_draft_labels(struct millrace_buffer *draft, const char *pipeline,
                         const char *const *names, const char *const *values);
bool metric_draft_header(struct millrace_buffer *draft,
                         const struct millrace_metric_family *declared);
bool metric_render_family(const struct family *family, struct millrace_buffer *output);

#endif
