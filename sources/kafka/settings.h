/* The source's options.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_SETTINGS_H
#define SOURCES_KAFKA_SETTINGS_H

#include <millrace/plugin.h>

struct settings {
    struct millrace_list brokers;
    struct millrace_list topics;
    const char *topics_regex;
    const char *group;
    struct millrace_pairs properties;
    struct millrace_pairs dead_letter_properties;
    int64_t dead_letter_replicas; /* zero for the brokers' default */
};

/* Refuses what Kafka would, and the properties that would break delivery. */
enum millrace_status settings_check(const struct settings *settings,
                                    const struct millrace_host *host, struct millrace_error *error);

/* As the producer of dead letters is to see them. */
struct settings settings_for_dead_letters(const struct settings *settings);

/* Whether a partition with no committed offset begins at its end. */
bool settings_start_at_end(const struct settings *settings);

#endif
