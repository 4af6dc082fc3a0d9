/* An LZ4 block is a series of sequences: a token with two lengths, some literal bytes, and the
 * distance back to a match. Here each word is one sequence, whose match is in the word before.
 * SPDX-License-Identifier: Apache-2.0 */
#include "words.h"

#include <endian.h>

#define SHORTEST_MATCH 4
#define LONGEST_IN_TOKEN 15
/* The format wants no match to begin in a block's last twelve bytes. */
#define LAST_LITERALS (2 * WORD_SIZE)
#define LEAST_WORDS 16

static inline uint64_t
word_at(const char *at)
{
    uint64_t word;

    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

/* Every word must leave a match. Where most repeat whole, longer matches are to be had. */
static bool
suits(struct millrace_text plain)
{
    uint64_t changes = 0;
    size_t repeats = 0;

    for (size_t at = WORD_SIZE; at < plain.length; at += WORD_SIZE) {
        const uint64_t change = word_at(plain.data + at) ^ word_at(plain.data + at - WORD_SIZE);

        changes |= change;
        repeats += change == 0 ? 1 : 0;
    }
    return changes <= UINT32_MAX && repeats <= plain.length / WORD_SIZE / 2;
}

/* The sequence for `word`, whose literals begin with the `lead` bytes before it. */
static inline char *
write_sequence(char *out, const char *word, size_t lead)
{
    const uint64_t change = word_at(word) ^ word_at(word - WORD_SIZE);
    const size_t changed_bytes = (size_t)(70 - __builtin_clzll(change << 1 | 1)) / 8;
    const size_t literals = lead + changed_bytes;
    const uint16_t distance = htole16(WORD_SIZE);

    *out++ = (char)(literals << 4 | (WORD_SIZE - changed_bytes - SHORTEST_MATCH));
    memcpy(out, word - lead, lead + sizeof(uint32_t));
    memcpy(out + literals, &distance, sizeof distance);
    return out + literals + sizeof distance;
}

size_t
words_compress(struct millrace_text plain, char *out)
{
    if (plain.length < LEAST_WORDS * WORD_SIZE || !suits(plain))
        return 0;

    const char *const last = plain.data + plain.length - LAST_LITERALS;
    char *next = write_sequence(out, plain.data + WORD_SIZE, WORD_SIZE);

    for (const char *word = plain.data + 2 * WORD_SIZE; word < last; word += WORD_SIZE)
        next = write_sequence(next, word, 0);
    *next++ = (char)(LONGEST_IN_TOKEN << 4);
    *next++ = LAST_LITERALS - LONGEST_IN_TOKEN;
    memcpy(next, last, LAST_LITERALS);
    return (size_t)(next - out) + LAST_LITERALS;
}
