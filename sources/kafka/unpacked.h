/* The record batches that librdkafka has unpacked lately, in any client of the process.
 *
 * The codecs learn a batch's two sizes but not its partition, and the reader knows a message's
 * partition but not its batch. A message points into the buffer that its batch was unpacked to,
 * which joins the two. Safe on any thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_UNPACKED_H
#define SOURCES_KAFKA_UNPACKED_H

#include <librdkafka/rdkafka.h>

#include <stdbool.h>
#include <stdint.h>

/* Each with the batch's header, which is never compressed. */
struct batch_sizes {
    uint64_t packed;
    uint64_t unpacked;
};

/* `packed` is the batch's records, where they lie in the reply. */
void unpacked_begin(const void *packed, size_t size);

/* Notes the batch that this thread has begun, if any. `end` is that of what it has become. */
void unpacked_finish(const void *end, size_t size);

/* Adds the sizes of the message's batch to `sum`, unless that was not unpacked by a codec of the
 * system's, or has been forgotten. */
void unpacked_add_sizes(const rd_kafka_message_t *message, struct batch_sizes *sum);

#endif
