/* A ring of notes. A buffer's address is used again once it is freed, so offsets must match too.
 * SPDX-License-Identifier: Apache-2.0 */
#include "unpacked.h"

#include <endian.h>
#include <pthread.h>
#include <string.h>

#define REMEMBERED 2048

/* The header of a record batch, since Kafka 0.11. */
#define HEADER_SIZE 61
#define AT_FIRST_OFFSET 0
#define AT_VERSION 16
#define AT_LAST_OFFSET_DELTA 23
#define BATCH_VERSION 2

struct note {
    uintptr_t start;
    uint64_t first_offset;
    uint32_t last_offset_delta;
    uint32_t packed_size;
    size_t size;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct note notes[REMEMBERED];
static uint64_t noted;

static _Thread_local struct note begun; /* with no packed size, none */

void
unpacked_begin(const void *packed, size_t size)
{
    const uint8_t *const header = (const uint8_t *)packed - HEADER_SIZE;

    begun = (struct note){0};
    if (header[AT_VERSION] != BATCH_VERSION)
        return;
    memcpy(&begun.first_offset, header + AT_FIRST_OFFSET, sizeof begun.first_offset);
    memcpy(&begun.last_offset_delta, header + AT_LAST_OFFSET_DELTA, sizeof begun.last_offset_delta);
    begun.first_offset = be64toh(begun.first_offset);
    begun.last_offset_delta = be32toh(begun.last_offset_delta);
    begun.packed_size = (uint32_t)size;
}

void
unpacked_finish(const void *end, size_t size)
{
    if (begun.packed_size == 0)
        return;
    begun.start = (uintptr_t)end - size;
    begun.size = size;
    (void)pthread_mutex_lock(&lock);
    notes[noted++ % REMEMBERED] = begun;
    (void)pthread_mutex_unlock(&lock);
    begun = (struct note){0};
}

void
unpacked_add_sizes(const rd_kafka_message_t *message, struct batch_sizes *sum)
{
    const uintptr_t address = (uintptr_t)(message->key != NULL ? message->key : message->payload);

    (void)pthread_mutex_lock(&lock);
    for (uint64_t age = 1; age <= REMEMBERED && age <= noted; age++) {
        const struct note *const note = &notes[(noted - age) % REMEMBERED];

        if (address - note->start < note->size &&
            (uint64_t)message->offset - note->first_offset <= note->last_offset_delta) {
            sum->packed += HEADER_SIZE + note->packed_size;
            sum->unpacked += HEADER_SIZE + note->size;
            break;
        }
    }
    (void)pthread_mutex_unlock(&lock);
}
