/* A refused message, kept until it is safe in the dead-letter topic.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_LETTER_H
#define CORE_PIPELINE_LETTER_H

#include "pipeline/chain.h"

#include <millrace/extension/dead-letters.h>

/* A copy of the message in `arena`, with the headers that Kafka Connect gives a dead letter. With
 * no objection, a plain copy. NULL if memory has run out. */
struct millrace_letter *letter_new(struct millrace_arena *arena, const struct millrace_host *host,
                                   const struct millrace_message *message,
                                   const struct objection *objection);

/* Why the message was refused, for a letter made with an objection. */
const char *letter_reason(const struct millrace_letter *letter);

/* About how much memory it takes. */
size_t letter_size(const struct millrace_letter *letter);

#endif
