/* How well the assigned partitions and topics are compressed. For the record thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_RATIOS_H
#define SOURCES_KAFKA_RATIOS_H

#include "assignment.h"
#include "unpacked.h"

struct ratio {
    struct millrace_metric *gauge; /* NULL until there is a figure */
    /* Since the figures were last published. */
    struct batch_sizes sample;
    unsigned looks;
};

/* All zeros is before the first message of an assignment. */
struct ratios {
    struct ratio *items; /* one for each slot, then one for each topic */
    size_t count;
};

/* Looks up the batch that opens each partition's run of messages, a few times an interval. */
void ratios_sample(struct ratios *ratios, struct assignment *assignment,
                   rd_kafka_message_t *const *messages, size_t count);

/* Ends the interval. `on_the_wire` is the ratio of all that the consumer received in it, or zero if
 * that is not known. */
void ratios_publish(struct ratios *ratios, const struct millrace_host *host,
                    const struct assignment *assignment, double on_the_wire);

/* Drops the series. */
void ratios_release(struct ratios *ratios);

#endif
