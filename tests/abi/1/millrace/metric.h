/* Counters, gauges and histograms, in Prometheus's model. Safe on any thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_METRIC_H
#define MILLRACE_METRIC_H

#include <millrace/buffer.h>
#include <millrace/host.h>

/* Values are integers. The kinds that need fractions take millionths, so that a time is given in
 * microseconds and shown in seconds. */
enum millrace_metric_kind {
    MILLRACE_COUNTER,
    MILLRACE_GAUGE,
    MILLRACE_COUNTER_OF_MILLIONTHS,
    MILLRACE_GAUGE_OF_MILLIONTHS,
    MILLRACE_HISTOGRAM_OF_MICROSECONDS, /* buckets from 1 ms to 1 h */
    MILLRACE_HISTOGRAM_OF_SIZES         /* buckets at the powers of 4, from 1 to 2^30 */
};

#define MILLRACE_METRIC_LABELS 3

/* Past this many series of one pipeline in a family, new ones share a series whose own labels are
 * all "_other". */
#define MILLRACE_METRIC_SERIES_LIMIT 2000

struct millrace_metric_family {
    const char *name; /* in full: "millrace_records_stored_total" */
    const char *help;
    enum millrace_metric_kind kind;
    const char *labels[MILLRACE_METRIC_LABELS]; /* besides "pipeline"; unused ones are NULL */
};

struct millrace_metric;

/* The series of the host's pipeline with these label values (NULL if the family has no labels),
 * made if it is new. It lasts as long as the pipeline, and all text is copied. This takes a lock,
 * so keep the result.
 * NULL, which the functions below accept, if the host keeps no metrics, memory has run out, a name
 * is not one that Prometheus allows, or the family's name is taken by one of another kind. */
MILLRACE_API struct millrace_metric *millrace_metric(const struct millrace_host *host,
                                                     const struct millrace_metric_family *family,
                                                     const char *const *label_values);

/* Gives back the result of one call of millrace_metric(), when its subject has gone. The series
 * disappears once every call has been matched by one of these. Takes a lock. */
MILLRACE_API void millrace_metric_drop(struct millrace_metric *metric);

/* Atomic, and shared between workers: count per batch, not per record. */
MILLRACE_API void millrace_metric_add(struct millrace_metric *metric, int64_t amount);
MILLRACE_API void millrace_metric_set(struct millrace_metric *metric, int64_t value);
/* For histograms. A negative value counts as zero. */
MILLRACE_API void millrace_metric_observe(struct millrace_metric *metric, int64_t value);
/* Of a histogram, the sum. */
MILLRACE_API int64_t millrace_metric_value(const struct millrace_metric *metric);

/* The rest is for hosts and tests. NULL or false if memory has run out. */

MILLRACE_API struct millrace_registry *millrace_registry_new(void);

/* Appends every series in Prometheus's text format. */
MILLRACE_API bool millrace_registry_render(struct millrace_registry *registry,
                                           struct millrace_buffer *output) MILLRACE_CHECK_RESULT;

/* Frees every series of a pipeline, none of which may be used again. */
MILLRACE_API void millrace_registry_forget(struct millrace_registry *registry,
                                           const char *pipeline);

MILLRACE_API void millrace_registry_free(struct millrace_registry *registry);

#endif
