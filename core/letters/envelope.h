/* The headers that make a message a dead letter, as millrace and Kafka Connect write them.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_LETTERS_ENVELOPE_H
#define CORE_LETTERS_ENVELOPE_H

#include <millrace/extension/dead-letters.h>

/* A text's data is NULL if its header is missing. All of it lives as long as the letter and the
 * arena that it was opened into. */
struct envelope {
    struct millrace_origin origin; /* its topic is NULL unless all three headers are sound */
    struct millrace_text pipeline;
    struct millrace_text stage;
    struct millrace_text reason; /* in its first line */
    uint32_t replays;            /* that the message has failed */
    struct millrace_headers own; /* the original message's */
};

/* Each is false if memory has run out. */

bool envelope_open(struct millrace_headers headers, struct millrace_arena *arena,
                   struct envelope *envelope) MILLRACE_CHECK_RESULT;

bool envelope_of(const struct millrace_message *letter, struct millrace_arena *arena,
                 struct envelope *envelope) MILLRACE_CHECK_RESULT;

/* The other two are for letters that have an origin. */

/* The message that the letter was made of. */
bool envelope_unwrap(const struct millrace_message *letter, struct millrace_arena *arena,
                     struct millrace_message *original) MILLRACE_CHECK_RESULT;

/* Turns the letter of a refused letter into a new letter of the original message: one envelope,
 * with the first origin, the latest reason and one more replay. */
bool envelope_renew(struct millrace_letter *letter,
                    struct millrace_arena *arena) MILLRACE_CHECK_RESULT;

#endif
