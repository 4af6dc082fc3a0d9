/* Metrics about the brokers, from the reports that librdkafka makes now and then.
 * For the record thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_STATISTICS_H
#define SOURCES_KAFKA_STATISTICS_H

#include "ratios.h"

#include <jansson.h>

/* As of the latest report. All zeros is before the first. */
struct statistics {
    json_t *connections; /* each one's counts, by its name */
    int64_t unpacked_bytes;
    struct ratios ratios;
};

/* Asks for reports, unless nobody would see the metrics or the properties set an interval. */
void statistics_configure(rd_kafka_conf_t *conf, const struct client *client);

/* A report that cannot be read is passed over, and the next one makes up for it. */
void statistics_take(struct statistics *statistics, const struct millrace_host *host,
                     const struct assignment *assignment, struct millrace_text report);

void statistics_release(struct statistics *statistics);

#endif
