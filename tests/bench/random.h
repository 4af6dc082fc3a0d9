/* Seeded random numbers for the benchmark's generators.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef BENCH_RANDOM_H
#define BENCH_RANDOM_H

#include <stdint.h>

#define PICK(random, choices) (choices)[below(random, sizeof(choices) / sizeof *(choices))]

/* SplitMix64. */
static inline uint64_t
next(uint64_t *random)
{
    uint64_t bits = *random += 0x9e3779b97f4a7c15;

    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

static inline uint32_t
below(uint64_t *random, uint32_t limit)
{
    return (uint32_t)(next(random) % limit);
}

#endif
