/* What one pipeline has learnt about ids that its registry does not know.
 *
 * The first few such ids are asked for again after a second, in case a replica lags. Then patience
 * runs out for a while, and one answer is enough. An answer also covers later messages with that
 * id, briefly, and only if they were written before it was given: a producer registers its schema
 * first. It covers the messages that it has condemned for as long as it is kept, so that a batch
 * that is built again comes out the same, and without waiting.
 *
 * There is no I/O, clock or lock in here. One thread at a time.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_REGISTRY_MISSES_H
#define CONVERTERS_REGISTRY_MISSES_H

#include "cache.h"

struct instant {
    int64_t steady_ms; /* never set back */
    int64_t wall_ms;   /* comparable with a message's timestamp */
};

/* A message that names an id. */
struct sighting {
    struct cache_key key; /* its scope stands for the topic and partition */
    int64_t offset;
    int64_t timestamp_ms;
};

/* Allows a burst of events, and then one each interval. All zeros allows a full burst. */
struct allowance {
    int64_t full_ms; /* when it will be full again */
};

struct misses {
    struct cache cache;
    struct allowance requests;
    int64_t paused_until_ms;
    /* Kept apart for likely ids, so that noise does not use up the patience that they need. */
    struct allowance patience[2];
    int64_t highest_id; /* that the registry has resolved */
};

enum miss_advice {
    MISS_ASK,
    MISS_AWAIT_RETRY,
    MISS_AWAIT_TURN /* too many ids have been unknown lately */
};

void misses_init(struct misses *misses);
void misses_release(struct misses *misses);

/* Whether the message is a bad record, on what is known. */
bool misses_condemn(struct misses *misses, const struct sighting *sighting, struct instant now);

enum miss_advice misses_advise(struct misses *misses, const struct sighting *sighting,
                               struct instant now);

/* The registry, asked at `asked`, does not know the id. Answers BAD_RECORD if that is final,
 * TRANSIENT if it is to be asked again, or FAILED if memory has run out. */
enum millrace_status misses_note_denial(struct misses *misses, const struct sighting *sighting,
                                        struct instant asked);

void misses_note_success(struct misses *misses, const struct sighting *sighting);

#endif
