/* LZ4 for runs of eight-byte numbers.
 *
 * Ids, times and array offsets mostly share their high bytes with the number before. LZ4's own
 * compressor finds just that, but by hashing, at eight times the cost.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_NATIVE_WORDS_H
#define CLICKHOUSE_NATIVE_WORDS_H

#include <millrace/text.h>

#define WORD_SIZE sizeof(uint64_t)

/* Writes `plain`, a whole number of words, as one LZ4 block, and returns its length. `out` has room
 * for as much as `plain`. Zero if the general compressor would do better. */
size_t words_compress(struct millrace_text plain, char *out);

#endif
