/* The ClickHouse settings that an insert carries: those we pin, and the user's.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_SETTINGS_H
#define CLICKHOUSE_SETTINGS_H

#include "draft.h"

#include <millrace/host.h>
#include <millrace/option.h>

/* Some of the pinned settings, a bit for each. */
typedef uint64_t settings_set;

/* Refuses what would break the delivery guarantee, or change a value. */
enum millrace_status settings_check(struct millrace_pairs settings, enum millrace_delivery delivery,
                                    struct millrace_error *error);

/* The same for those that are pinned only when the server parses text. */
enum millrace_status settings_check_text(struct millrace_pairs settings,
                                         enum millrace_delivery delivery,
                                         struct millrace_error *error);
settings_set settings_only_for_text(void);

/* Whether a setting's value, as the user wrote it, is `value`. */
bool settings_means(const char *written, const char *value);

bool settings_ask_for_async(struct millrace_pairs settings);

/* Whether the server is told to answer before it has stored the rows. */
bool settings_skip_the_wait(struct millrace_pairs settings);

/* Appends the names of the pinned settings as SQL strings, between commas. */
void settings_list_pinned(struct draft *sql);

/* The pinned settings that `text` has as words. */
settings_set settings_named_in(const char *text);

/* Appends the URL parameters of an insert, for a server that has the pinned settings `known`. */
void settings_for_insert(struct draft *parameters, struct millrace_pairs settings,
                         settings_set known, bool async);

/* Some column types may be named only under a setting, even when a table already has them. If
 * `complaint` asks for one that `parameters` lacks, appends it and returns true. */
bool settings_allow_type(struct draft *parameters, const char *complaint);

/* Appends those of the user's settings that bear on reading the system tables. */
void settings_for_lookup(struct draft *parameters, struct millrace_pairs settings);

#endif
