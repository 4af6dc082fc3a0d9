/* The checksum that tells a batch's last message from another at the same offset.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_DELIVERY_CHECKSUM_H
#define CORE_DELIVERY_CHECKSUM_H

#include <millrace/record.h>

#define CHECKSUM_END_BYTES 64

/* What the checksum covers: the timestamp, the lengths, and the two ends of the value, or of the
 * key for a tombstone. Any message may turn out to be a batch's last, so each is sampled, and only
 * that one hashed. Part of the stored form of a mark, so it must never change. */
struct sample {
    uint64_t seed;
    size_t length;
    char bytes[2 * CHECKSUM_END_BYTES];
};

static inline void
sample_take(struct sample *sample, const struct millrace_message *message)
{
    const uint64_t lengths = (uint64_t)message->key.length << 32 | message->value.length;
    const struct millrace_text whole = message->value.data == NULL ? message->key : message->value;

    sample->seed = (uint64_t)message->timestamp_ms * UINT64_C(0x9E3779B97F4A7C15) ^ lengths;
    sample->length = whole.length < sizeof sample->bytes ? whole.length : sizeof sample->bytes;
    if (whole.length > sizeof sample->bytes) {
        memcpy(sample->bytes, whole.data, CHECKSUM_END_BYTES);
        memcpy(sample->bytes + CHECKSUM_END_BYTES, whole.data + whole.length - CHECKSUM_END_BYTES,
               CHECKSUM_END_BYTES);
    } else if (whole.length > 0) {
        memcpy(sample->bytes, whole.data, whole.length);
    }
}

static inline uint64_t
sample_checksum(const struct sample *sample)
{
    return millrace_text_hash((struct millrace_text){sample->bytes, sample->length}, sample->seed);
}

static inline uint64_t
message_checksum(const struct millrace_message *message)
{
    struct sample sample;

    sample_take(&sample, message);
    return sample_checksum(&sample);
}

#endif
