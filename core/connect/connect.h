/* Kafka Connect's configurations, translated into the native model. This is all that the rest of
 * the core sees of Connect.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONNECT_CONNECT_H
#define CORE_CONNECT_CONNECT_H

#include "config/config.h"

#include <stdio.h>

#define CONNECT_SINK_CLASS "com.clickhouse.kafka.connect.ClickHouseSinkConnector"

/* A worker's properties. They never change once read, so threads may share them. */
struct connect_worker;

/* `path` may be NULL, for a worker that sets and allows nothing. NULL after a complaint. */
struct connect_worker *connect_worker_load(const char *path, struct complaints complaints);

void connect_worker_free(struct connect_worker *worker);

/* Reads any mixture of native and connector files as one configuration, loads its plugins and has
 * them check their options, offline. `worker_path` may be NULL; if it is not, there need be no file
 * and no pipeline. On false there was at least one complaint, and there is nothing to release. */
bool connect_load_files(struct millrace_list paths, const char *worker_path,
                        struct complaints complaints, struct config *config);

/* Prints the native equivalent of connector files. Secrets that are written out in them become
 * references to those files, unless `with_secrets`. On false it has printed nothing. */
bool connect_import(struct millrace_list paths, const char *worker_path, bool with_secrets,
                    struct complaints complaints, FILE *output);

/* Makes `config` a configuration of one pipeline, from settings that a stranger may have written.
 * They can load no library, read only the files and variables that the worker allows, and cannot
 * redirect the worker's credentials. `settings` must include "name", and is copied. `source` stands
 * for a path in messages. Only the pipeline of `config` has meaning. On false there was at least
 * one complaint, and there is nothing to release. Loads plugins, so one thread at a time. */
bool connect_load_posted(const struct connect_worker *worker, const char *source,
                         struct millrace_pairs settings, struct complaints complaints,
                         struct config *config);

/* Whether a setting, as it was written, must not be shown, if the worker's providers are not known.
 * A bare placeholder of env, file or directory may be. */
bool connect_is_secret(struct millrace_pair setting);

enum connect_treatment {
    CONNECT_WORKS,
    CONNECT_MEANINGLESS, /* accepted, and a log line says why it does nothing */
    CONNECT_REFUSED
};

struct connect_key {
    const char *name; /* a * in it stands for any text */
    enum connect_treatment treatment;
    bool required;
    const char *help; /* what it becomes, why it does nothing, or what to do instead */
    const char *type; /* as Connect names it: "STRING", "INT", "BOOLEAN", "LIST", "PASSWORD"... */
    const char *fallback; /* NULL if there is none */
    const char *native;   /* if nothing but the name changes, the new one */
};

/* A connector's keys. Ends with a NULL name. */
extern const struct connect_key connect_connector_keys[];

struct connect_class {
    const char *name;
    const char *type;   /* as Connect names it: "sink", "converter", "transformation"... */
    const char *native; /* the plugin, or the predicate's condition */
};

/* The Java classes that have a counterpart. Ends with a NULL name. */
extern const struct connect_class connect_classes[];

#endif
