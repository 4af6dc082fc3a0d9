/* What the core tells a plugin instance, and does for it.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_HOST_H
#define MILLRACE_HOST_H

#include <millrace/workspace.h>

enum millrace_level {
    MILLRACE_DEBUG,
    MILLRACE_INFO,
    MILLRACE_WARNING,
    MILLRACE_ERROR
};

enum millrace_delivery {
    MILLRACE_DELIVERY_AUTO, /* exactly once where the destination allows it */
    MILLRACE_DELIVERY_EXACTLY_ONCE,
    MILLRACE_DELIVERY_AT_LEAST_ONCE
};

/* Owned by the core, unchanging, and valid until `close` returns. A test may leave the functions
 * and the registry NULL. Later releases may add members at the end. */
struct millrace_host {
    const char *pipeline; /* its name */
    uint32_t worker;      /* from 0 */
    uint32_t workers;
    enum millrace_delivery delivery;
    const char *dead_letter_topic; /* which a source must never read; NULL if there is none */
    struct millrace_workspace *workspace; /* NULL for sources, and during `check` */
    /* The core refuses a longer value, so a source may cut one to a byte more. Zero: no limit. */
    size_t max_message_size;
    bool embedded_schemas; /* the source has the extension of that name */
    bool any_field_order;  /* no plugin of the pipeline has `shows_field_order` */
    bool replaying;        /* the messages are dead letters, so refusing one again loses nothing */
    bool read_only;        /* a command is only looking, so nothing may be created on a server */

    /* The rest is for hosts and tests to set. A plugin reaches it through the functions below, and
     * through millrace_metric(). */

    void (*log)(const struct millrace_host *host, enum millrace_level level, bool once,
                const char *text);
    bool (*cancelled)(const struct millrace_host *host);
    void *context; /* for those two */
    struct millrace_registry *registry;
    size_t (*current_prefetch_limit)(const struct millrace_host *host);
    const void *budget;    /* for that function */
    size_t prefetch_limit; /* stands in if it is NULL */
};

/* [any thread] One event. The core adds time, level and pipeline, and escapes control bytes. */
MILLRACE_API void millrace_log(const struct millrace_host *host, enum millrace_level level,
                               const char *format, ...) MILLRACE_PRINTF(3, 4);

/* [any thread] The same, unless the pipeline has logged this very text before. The core remembers
 * a bounded number of texts, and drops new ones after that. Takes a lock. */
MILLRACE_API void millrace_log_once(const struct millrace_host *host, enum millrace_level level,
                                    const char *format, ...) MILLRACE_PRINTF(3, 4);

/* [background thread] Whether the core has lost interest in the call under way. A call that waits
 * on the network asks several times a second, and then gives up with MILLRACE_TRANSIENT. */
MILLRACE_API bool millrace_cancelled(const struct millrace_host *host);

/* [any thread] How many bytes a source may hold ahead of the core. It changes as pipelines come and
 * go, so ask again now and then. */
MILLRACE_API size_t millrace_prefetch_limit(const struct millrace_host *host);

#endif
