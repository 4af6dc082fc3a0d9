/* The sink's options.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_OPTIONS_H
#define CLICKHOUSE_OPTIONS_H

#include "http/address.h"
#include "native/native.h"
#include "web/options.h"

#include <millrace/host.h>
#include <millrace/option.h>

enum missing {
    MISSING_FILL,
    MISSING_REJECT,
    MISSING_REJECT_TYPED
};

enum nulls {
    NULLS_KEEP,
    NULLS_DEFAULT
};

enum ambiguous_epochs {
    AMBIGUOUS_REJECT,
    AMBIGUOUS_STORE
};

enum unknown_table {
    UNKNOWN_TABLE_BLOCK,
    UNKNOWN_TABLE_REJECT,
    UNKNOWN_TABLE_SKIP
};

enum insert_format {
    FORMAT_NATIVE,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_TSV
};

enum evolve_schemaless {
    SCHEMALESS_WIDE,
    SCHEMALESS_NATURAL,
    SCHEMALESS_STRING
};

enum evolve_objects {
    OBJECTS_JSON,
    OBJECTS_STRING
};

enum numbering {
    NUMBERING_POSITION,
    NUMBERING_OFFSET,
    NUMBERING_CONNECT
};

#define DEBEZIUM_PLACEHOLDER "__debezium_unavailable_value"

struct options {
    struct millrace_list url;
    const char *user;
    const char *password;
    struct web_options web;
    const char *tls_server_name;
    const char *database;
    const char *table;
    struct millrace_pairs tables;
    const char *database_separator;
    int unknown_table; /* enum unknown_table */
    struct millrace_pairs settings;
    int insert_format;    /* enum insert_format */
    int missing;          /* enum missing */
    int nulls;            /* enum nulls */
    int ambiguous_epochs; /* enum ambiguous_epochs */
    struct millrace_pairs time_units;
    struct millrace_pairs time_formats;
    bool evolve;
    const char *evolve_cluster;
    int64_t evolve_max_columns;
    int evolve_schemaless; /* enum evolve_schemaless */
    int evolve_objects;    /* enum evolve_objects */
    bool debezium;
    int debezium_numbering; /* enum numbering */
    const char *debezium_version_column;
    const char *debezium_deleted_column;
    const char *debezium_placeholder;
    bool debezium_decimal_strings;
    const char *state_table;
    const char *state_path;
    const char *state_cluster;
    int compression; /* enum compression */
    int64_t parallel_inserts;
    int64_t connect_timeout;
    int64_t lookup_timeout;
    int64_t insert_timeout;
};

/* For an instance that begins with a struct options. */
extern const struct millrace_option options_table[];

extern const struct web_keys options_web_keys;

/* Reads one of `url`. Release the address whatever the answer. */
enum millrace_status options_address(const struct options *options, size_t index,
                                     struct address *address, struct millrace_error *error);

enum millrace_status options_check(const struct options *options, enum millrace_delivery delivery,
                                   struct millrace_error *error);

/* Those that say how values become columns, kept in `arena`. False if memory has run out. */
bool options_for_values(const struct options *options, struct millrace_arena *arena,
                        struct native_options *values) MILLRACE_CHECK_RESULT;

#endif
