/* Files of keys and values with no further structure: Java properties, or a JSON object.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_FLATFILE_H
#define CORE_CONFIG_FLATFILE_H

#include <millrace/arena.h>
#include <millrace/error.h>

#define FLATFILE_MOST_ENTRIES 5000

struct flat_entry {
    const char *key;
    const char *value;
    unsigned line;
    bool repeated; /* an earlier entry with its key was dropped */
};

/* No key occurs twice: the last counts, as in Java. */
struct flatfile {
    struct flat_entry *entries;
    size_t count;
    unsigned fault_line; /* where reading failed, if that is known */
};

/* Whether a text from textfile_read() begins like JSON. */
bool flatfile_is_json(const char *text);

/* Reads such a text, which it may change. In JSON, the settings may be wrapped as for Connect's
 * REST API or as a Strimzi KafkaConnector. */
enum millrace_status flatfile_parse(char *text, bool json, struct millrace_arena *arena,
                                    struct flatfile *file, struct millrace_error *error);

/* Reads either kind of file. The error omits the path. */
enum millrace_status flatfile_read(const char *path, struct millrace_arena *arena,
                                   struct flatfile *file, struct millrace_error *error);

/* NULL if there is none. */
struct flat_entry *flatfile_find(const struct flatfile *file, const char *key);

#endif
