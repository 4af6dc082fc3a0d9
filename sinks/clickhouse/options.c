/* The table of options, and their offline check.
 * SPDX-License-Identifier: Apache-2.0 */
#include "options.h"

#include "http/body.h"
#include "settings.h"
#include "text/dialect.h"

#include <stdlib.h>

#define DAY_MS (24 * 60 * 60 * 1000)

static const char *const missing_choices[] = {[MISSING_FILL] = "fill",
                                              [MISSING_REJECT] = "reject",
                                              [MISSING_REJECT_TYPED] = "reject-typed",
                                              NULL};

static const char *const nulls_choices[] = {
    [NULLS_KEEP] = "keep", [NULLS_DEFAULT] = "default", NULL};

static const char *const ambiguous_choices[] = {
    [AMBIGUOUS_REJECT] = "reject", [AMBIGUOUS_STORE] = "store", NULL};

static const char *const unknown_table_choices[] = {[UNKNOWN_TABLE_BLOCK] = "block",
                                                    [UNKNOWN_TABLE_REJECT] = "reject",
                                                    [UNKNOWN_TABLE_SKIP] = "skip",
                                                    NULL};

static const char *const format_choices[] = {[FORMAT_NATIVE] = "Native",
                                             [FORMAT_JSON] = "JSON",
                                             [FORMAT_CSV] = "CSV",
                                             [FORMAT_TSV] = "TSV",
                                             NULL};

static const char *const schemaless_choices[] = {[SCHEMALESS_WIDE] = "wide",
                                                 [SCHEMALESS_NATURAL] = "natural",
                                                 [SCHEMALESS_STRING] = "string",
                                                 NULL};

static const char *const objects_choices[] = {
    [OBJECTS_JSON] = "json", [OBJECTS_STRING] = "string", NULL};

static const char *const compression_choices[] = {
    [COMPRESSION_LZ4] = "lz4", [COMPRESSION_ZSTD] = "zstd", [COMPRESSION_NONE] = "none", NULL};

static const char *const numbering_choices[] = {[NUMBERING_POSITION] = "position",
                                                [NUMBERING_OFFSET] = "offset",
                                                [NUMBERING_CONNECT] = "connect",
                                                NULL};

const struct web_keys options_web_keys = WEB_KEYS("");

const struct millrace_option options_table[] = {
    /* Secret because it may hold a login. */
    MILLRACE_OPTION_LIST(struct options, url, .required = true, .secret = true,
                         .help = "Address of the HTTP interface, such as http://host:8123. Given "
                                 "several, the sink moves to the next after a failure."),
    MILLRACE_OPTION_STRING(struct options, user,
                           .help = "User to log in as. By default the URL's, or else \"default\"."),
    MILLRACE_OPTION_STRING(struct options, password, .secret = true,
                           .help = "The user's password."),
    WEB_OPTION_ROWS(struct options, web, ""),
    MILLRACE_OPTION_STRING(struct options, tls_server_name,
                           .help = "Name to ask the server for (SNI) and to verify its certificate "
                                   "against, in place of the URL's host."),
    MILLRACE_OPTION_STRING(struct options, database, .fallback = "default", .routes = true,
                           .help = "Database that holds the tables."),
    MILLRACE_OPTION_STRING(struct options, table, .routes = true,
                           .help = "Table for every topic that tables does not name. By default "
                                   "each topic goes to the table of its own name."),
    MILLRACE_OPTION_PAIRS(struct options, tables, .routes = true,
                          .help = "Tables for particular topics, each as \"topic=table\"."),
    MILLRACE_OPTION_STRING(struct options, database_separator, .routes = true,
                           .help = "Text at which a topic's name is split into database and table, "
                                   "if that gives exactly two parts."),
    MILLRACE_OPTION_CHOICE(struct options, unknown_table, .choices = unknown_table_choices,
                           .fallback = "block",
                           .help = "Whether a record that a transform routes to a table that does "
                                   "not exist blocks the pipeline or is refused. skip drops the "
                                   "records of any missing table."),
    MILLRACE_OPTION_PAIRS(struct options, settings,
                          .help = "ClickHouse settings for inserts, each as \"name=value\"."),
    MILLRACE_OPTION_CHOICE(struct options, insert_format, .choices = format_choices,
                           .fallback = "Native",
                           .help = "With JSON, CSV or TSV, each value is a string or bytes in that "
                                   "format, which the server parses."),
    MILLRACE_OPTION_CHOICE(
        struct options, missing, .choices = missing_choices, .fallback = "fill",
        .help = "Whether a record that lacks a value, for a column with neither "
                "NULL nor a default, gets the type's zero or is refused. reject-typed refuses only "
                "where the record has a schema and the column is a scalar."),
    MILLRACE_OPTION_CHOICE(struct options, nulls, .choices = nulls_choices, .fallback = "keep",
                           .help = "With default, a null takes its schema's default, or else its "
                                   "column's DEFAULT, even where the column is Nullable."),
    MILLRACE_OPTION_CHOICE(
        struct options, ambiguous_epochs, .choices = ambiguous_choices, .fallback = "reject",
        .help = "Whether an integer that falls in 1970 as ticks, but in this century in a coarser "
                "unit, is refused, or stored as ticks with a warning."),
    MILLRACE_OPTION_PAIRS(struct options, time_units,
                          .help = "Unit of the plain numbers in a time column, as \"column=ms\": "
                                  "s, ms, us or ns."),
    MILLRACE_OPTION_PAIRS(struct options, time_formats,
                          .help = "Layout of the text in a time column, as \"column=pattern\" in "
                                  "Java's pattern letters."),
    MILLRACE_OPTION_BOOL(struct options, evolve,
                         .help = "Add a column for each field that has none."),
    MILLRACE_OPTION_STRING(struct options, evolve_cluster,
                           .help = "Cluster on which evolve adds columns."),
    MILLRACE_OPTION_INTEGER(struct options, evolve_max_columns, .fallback = "1000", .minimum = 1,
                            .maximum = 10000,
                            .help = "Columns that evolve may bring a table to. A record that needs "
                                    "more is refused."),
    MILLRACE_OPTION_CHOICE(
        struct options, evolve_schemaless, .choices = schemaless_choices, .fallback = "wide",
        .help = "Types for fields without a schema: wide leaves whole numbers room "
                "for fractions, natural makes them Int64, string keeps all as text."),
    MILLRACE_OPTION_CHOICE(
        struct options, evolve_objects, .choices = objects_choices, .fallback = "json",
        .help = "Whether evolve gives structs and objects the JSON type, or keeps "
                "them as JSON text."),
    MILLRACE_OPTION_BOOL(struct options, debezium, .fallback = "false",
                         .help = "Whether values are Debezium's change events, to be stored as "
                                 "versioned rows for a ReplacingMergeTree."),
    MILLRACE_OPTION_CHOICE(struct options, debezium_numbering, .choices = numbering_choices,
                           .fallback = "position",
                           .help = "What a version is made from: the position in the database's "
                                   "log, the Kafka offset, or what the Java connector uses."),
    MILLRACE_OPTION_STRING(struct options, debezium_version_column, .fallback = "_version",
                           .help = "Column for a change's version."),
    MILLRACE_OPTION_STRING(struct options, debezium_deleted_column, .fallback = "is_deleted",
                           .help = "Column that is 1 for a delete, and otherwise 0."),
    MILLRACE_OPTION_STRING(struct options, debezium_placeholder, .fallback = DEBEZIUM_PLACEHOLDER,
                           .help = "Debezium's unavailable.value.placeholder, which is refused as "
                                   "a value. Empty to refuse none."),
    MILLRACE_OPTION_BOOL(struct options, debezium_decimal_strings, .fallback = "false",
                         .help = "Whether Debezium has decimal.handling.mode=string, so that "
                                 "numeric text without a schema is never base64."),
    MILLRACE_OPTION_STRING(struct options, state_table, .fallback = "connect_state",
                           .help = "Table, in database, that holds the keepermap ledger."),
    MILLRACE_OPTION_STRING(struct options, state_path, .fallback = "/kafka-connect",
                           .help = "Path in Keeper for state_table, if it has to be created."),
    MILLRACE_OPTION_STRING(struct options, state_cluster,
                           .help = "Cluster on which state_table is created."),
    MILLRACE_OPTION_CHOICE(struct options, compression, .choices = compression_choices,
                           .fallback = "lz4",
                           .help = "How inserts are compressed. zstd sends less, for more CPU."),
    MILLRACE_OPTION_INTEGER(struct options, parallel_inserts, .fallback = "4", .minimum = 1,
                            .maximum = 64, .help = "Inserts that one worker may have under way."),
    MILLRACE_OPTION_DURATION(struct options, connect_timeout, .fallback = "10s", .minimum = 1,
                             .maximum = DAY_MS, .help = "How long to wait for a connection."),
    MILLRACE_OPTION_DURATION(
        struct options, lookup_timeout, .fallback = "20s", .minimum = 1, .maximum = DAY_MS,
        .help = "How long the server may stay silent when asked about tables."),
    MILLRACE_OPTION_DURATION(struct options, insert_timeout, .fallback = "2m", .minimum = 1,
                             .maximum = DAY_MS,
                             .help = "How long the server may stay silent during an insert."),
    MILLRACE_OPTION_END};

static bool
convert_pairs(struct millrace_pairs pairs, struct millrace_arena *arena,
              const struct native_column_option **converted)
{
    struct native_column_option *const items =
        millrace_arena_array(arena, pairs.count, sizeof *items);

    if (items == NULL)
        return false;
    for (size_t i = 0; i < pairs.count; i++)
        items[i] = (struct native_column_option){pairs.items[i].key, pairs.items[i].value};
    *converted = items;
    return true;
}

bool
options_for_values(const struct options *options, struct millrace_arena *arena,
                   struct native_options *values)
{
    *values = (struct native_options){
        .reject_missing = options->missing == MISSING_REJECT,
        .reject_typed_missing = options->missing == MISSING_REJECT_TYPED,
        .null_as_default = options->nulls == NULLS_DEFAULT,
        .store_ambiguous = options->ambiguous_epochs == AMBIGUOUS_STORE,
        .time_unit_count = options->time_units.count,
        .time_format_count = options->time_formats.count,
    };
    return convert_pairs(options->time_units, arena, &values->time_units) &&
           convert_pairs(options->time_formats, arena, &values->time_formats);
}

enum millrace_status
options_address(const struct options *options, size_t index, struct address *address,
                struct millrace_error *error)
{
    const enum millrace_status status = address_parse(options->url.items[index], address, error);

    if (status != MILLRACE_OK)
        return status;
    if (options->web.certificate_file != NULL && strncmp(address->url, "https:", 6) != 0)
        return millrace_fail_option(
            error, "certificate_file",
            "certificate_file is set, but %s has no TLS; write https:// in url", address->label);
    return options->tls_server_name == NULL
               ? MILLRACE_OK
               : address_rename(address, options->tls_server_name, error);
}

static enum millrace_status
check_connection(const struct options *options, struct millrace_error *error)
{
    if (options->url.count == 0)
        return millrace_fail_option(error, "url", "url is empty; write \"http://host:8123\"");
    for (size_t i = 0; i < options->url.count; i++) {
        struct address address;
        const enum millrace_status status = options_address(options, i, &address, error);

        address_release(&address);
        if (status != MILLRACE_OK)
            return status;
    }
    if (options->user != NULL && strchr(options->user, ':') != NULL)
        return millrace_fail_option(error, "user",
                                    "user has a colon, which an HTTP login cannot carry; give the "
                                    "name alone, and the password in password");
    return web_options_check(&options->web, &options_web_keys, error);
}

static enum millrace_status
check_names(const struct options *options, struct millrace_error *error)
{
    const struct millrace_pair names[] = {
        {"database", options->database},
        {"table", options->table},
        {"evolve_cluster", options->evolve_cluster},
        {"state_table", options->state_table},
        {"state_cluster", options->state_cluster},
    };

    for (size_t i = 0; i < MILLRACE_COUNT(names); i++) {
        if (names[i].value != NULL && names[i].value[0] == '\0')
            return millrace_fail_option(error, names[i].key, "%s is empty; name one, or remove it",
                                        names[i].key);
    }
    if (options->database_separator != NULL && options->database_separator[0] == '\0')
        return millrace_fail_option(error, "database_separator",
                                    "database_separator is empty; write \".\", or remove it");
    if (options->state_path[0] != '/')
        return millrace_fail_option(error, "state_path",
                                    "state_path does not begin with a slash; write \"/%s\"",
                                    options->state_path);
    for (size_t i = 0; i < options->tables.count; i++) {
        if (options->tables.items[i].value[0] == '\0')
            return millrace_fail_option(error, "tables",
                                        "topic \"%s\" is given no table; write \"topic=table\"",
                                        options->tables.items[i].key);
    }
    return MILLRACE_OK;
}

static enum millrace_status
check_values(const struct options *options, struct millrace_error *error)
{
    struct millrace_arena arena = {0};
    struct native_options values;
    const enum millrace_status status = options_for_values(options, &arena, &values)
                                            ? native_options_check(&values, error)
                                            : millrace_fail_memory(error);

    millrace_arena_release(&arena);
    return status;
}

/* The first option that is set although it acts on the fields of a record; or NULL. */
static const char *
option_for_fields(const struct options *options)
{
    if (options->debezium)
        return "debezium";
    if (options->evolve)
        return "evolve";
    if (options->missing != MISSING_FILL)
        return "missing";
    if (options->nulls != NULLS_KEEP)
        return "nulls";
    if (options->ambiguous_epochs != AMBIGUOUS_REJECT)
        return "ambiguous_epochs";
    if (options->time_units.count > 0)
        return "time_units";
    return options->time_formats.count > 0 ? "time_formats" : NULL;
}

static enum millrace_status
check_text(const struct options *options, enum millrace_delivery delivery,
           struct millrace_error *error)
{
    const char *const idle = option_for_fields(options);

    if (idle != NULL)
        return millrace_fail_option(error, idle,
                                    "%s cannot act on text that the server parses; remove it, or "
                                    "decode the messages with a converter instead of insert_format",
                                    idle);

    const enum millrace_status status = settings_check_text(options->settings, delivery, error);
    return status == MILLRACE_OK ? dialect_check(options, error) : status;
}

static enum millrace_status
check_debezium(const struct options *options, struct millrace_error *error)
{
    const char *const version = options->debezium_version_column;
    const char *const deleted = options->debezium_deleted_column;

    if (version[0] == '\0' || deleted[0] == '\0' || strcmp(version, deleted) == 0)
        return millrace_fail_option(
            error, version[0] == '\0' ? "debezium_version_column" : "debezium_deleted_column",
            "the version and the deletion flag need a column each; give them two names");
    return MILLRACE_OK;
}

static bool
has_its_default(const struct options *options, const struct millrace_option *row)
{
    const void *const member = (const char *)options + row->offset;

    switch (row->type) {
    case MILLRACE_OPTION_TYPE_BOOL:
        return !*(const bool *)member;
    case MILLRACE_OPTION_TYPE_INTEGER:
        return *(const int64_t *)member == strtoll(row->fallback, NULL, 10);
    case MILLRACE_OPTION_TYPE_CHOICE:
        return strcmp(row->choices[*(const int *)member], row->fallback) == 0;
    default: {
        const char *const text = *(const char *const *)member;

        return text == NULL || (row->fallback != NULL && strcmp(text, row->fallback) == 0);
    }
    }
}

/* Refuses the options named after a feature that is off. */
static enum millrace_status
check_idle(const struct options *options, const char *feature, struct millrace_error *error)
{
    const size_t length = strlen(feature);

    for (const struct millrace_option *row = options_table; row->member != NULL; row++) {
        const char *const key = millrace_option_key(row);

        if (strncmp(key, feature, length) == 0 && key[length] == '_' &&
            !has_its_default(options, row))
            return millrace_fail_option(error, key,
                                        "%s does nothing without %s; add %s = true, or remove it",
                                        key, feature, feature);
    }
    return MILLRACE_OK;
}

enum millrace_status
options_check(const struct options *options, enum millrace_delivery delivery,
              struct millrace_error *error)
{
    enum millrace_status status = check_connection(options, error);

    if (status == MILLRACE_OK)
        status = check_names(options, error);
    if (status == MILLRACE_OK)
        status = settings_check(options->settings, delivery, error);
    if (status == MILLRACE_OK)
        status = check_values(options, error);
    if (status == MILLRACE_OK)
        status = options->debezium ? check_debezium(options, error)
                                   : check_idle(options, "debezium", error);
    if (status == MILLRACE_OK && !options->evolve)
        status = check_idle(options, "evolve", error);
    if (status == MILLRACE_OK && options->insert_format != FORMAT_NATIVE)
        status = check_text(options, delivery, error);
    return status;
}
