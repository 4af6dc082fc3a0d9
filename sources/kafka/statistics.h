/* Metrics about the brokers, from the reports that librdkafka makes now and then.
 * For the record thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_STATISTICS_H
#define SOURCES_KAFKA_STATISTICS_H

#include "assignment.h"

#include <jansson.h>

struct topic_ratio {
    struct millrace_metric *gauge;
    uint64_t progress; /* changes whenever the topic is read */
};

/* As of the latest report. All zeros is before the first. */
struct statistics {
    json_t *connections; /* each one's counts, by its name */
    int64_t unpacked_bytes;
    double ratio;               /* over the latest interval in which messages came */
    struct topic_ratio *topics; /* in the assignment's order */
    size_t topic_count;
};

/* Asks for reports, unless nobody would see the metrics or the properties set an interval. */
void statistics_configure(rd_kafka_conf_t *conf, const struct client *client);

/* A report that cannot be read is passed over, and the next one makes up for it. */
void statistics_take(struct statistics *statistics, const struct millrace_host *host,
                     const struct assignment *assignment, struct millrace_text report);

/* Drops the topics' series. */
void statistics_unassigned(struct statistics *statistics);

void statistics_release(struct statistics *statistics);

#endif
