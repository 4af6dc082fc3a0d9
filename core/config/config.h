/* A configuration that has been read and found valid: all that the rest of the core knows of files.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_CONFIG_H
#define CORE_CONFIG_CONFIG_H

#include <millrace/plugin.h>

#define MOST_WORKERS 256 /* of one pipeline */

/* What stands for a secret wherever settings are shown. */
#define CONFIG_MASK "[hidden]"

/* Holds for a record that meets every condition that is given. */
struct predicate {
    const char *topic_matches;
    const char *has_header;
    bool asks_tombstone;
    bool tombstone;
    bool negate;
};

struct plugin_config {
    const struct millrace_plugin *plugin;
    /* An instance with its options set, which is never opened. Each worker opens a copy. */
    const void *prototype;
    const struct predicate *when; /* NULL unless it is a transform that has one */
};

struct buffer_limits {
    int64_t rows;
    int64_t size;
    int64_t time;  /* milliseconds */
    int64_t quiet; /* a pause in the input this long seals early; zero for never */
};

/* Where marks are kept. */
enum ledger_kind {
    LEDGER_OFFSETS,
    LEDGER_KEEPERMAP
};

/* What to do about a state that names offsets which its partition does not have. */
enum state_mismatch {
    STATE_MISMATCH_STOP,
    STATE_MISMATCH_SKIP
};

enum tolerance {
    TOLERANCE_NONE,
    TOLERANCE_ALL
};

/* What to do about a replay that the table may no longer recognise. */
enum expired_window {
    EXPIRED_WINDOW_REPLAY,
    EXPIRED_WINDOW_STOP
};

struct pipeline_config {
    const char *name;
    const char *path;           /* of the file that defines it */
    const struct node *written; /* its group of settings */
    /* If that was translated from another format: the original settings, with references left in
     * them and secrets masked. They are then what may be shown, since `written` has the values. */
    struct millrace_pairs original;
    int64_t workers;
    struct plugin_config source;
    struct plugin_config key; /* its plugin is NULL when keys stay bytes */
    struct plugin_config value;
    const struct plugin_config *transforms;
    size_t transform_count;
    struct plugin_config sink;
    struct buffer_limits buffer;
    int64_t max_message_size;
    int delivery;                  /* enum millrace_delivery */
    bool delivery_warning;         /* whether "auto" warns when it cannot give exactly-once */
    int ledger;                    /* enum ledger_kind */
    int state_mismatch;            /* enum state_mismatch */
    int tolerance;                 /* enum tolerance */
    int expired_window;            /* enum expired_window */
    const char *dead_letter_topic; /* NULL if there is none */
    /* Of the transforms and of the sink's options that route. Stored in marks, so it must not
     * change between releases, nor with the order or spelling of settings. */
    uint64_t routing_hash;
};

struct listen_address {
    const char *host; /* "" for every interface; NULL if there is no listener */
    const char *port;
};

struct rest_settings {
    const char *state_directory; /* NULL for the default */
    const char *user;            /* both are NULL, or neither is empty */
    const char *password;
    struct millrace_list hosts;   /* further names that the listener goes by */
    struct millrace_list origins; /* of the web pages that may use it */
};

/* The whole process's. */
struct config {
    int64_t memory;
    struct listen_address listen;
    struct rest_settings rest;
    const struct pipeline_config *pipelines;
    size_t pipeline_count;
    struct millrace_arena arena; /* holds all of the above */
};

/* Receives each problem, as "FILE:LINE: what is wrong; what to write instead". */
struct complaints {
    void (*receive)(void *context, const char *problem);
    void *context;
    /* If set, takes the problems instead, without FILE:LINE. `key` is the original setting that one
     * is about, or NULL. */
    void (*receive_by_key)(void *context, const char *key, const char *problem);
};

/* For what connect/connect.h has loaded. */
void config_release(struct config *config);

/* Of all its pipelines together. */
int64_t config_workers(const struct config *config);

/* The table of one of the plugin's optional abilities, or NULL. */
const void *plugin_config_extension(const struct plugin_config *config, const char *id);

#endif
