/* Saying that a message was refused: in the log, or by stopping.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_REFUSAL_H
#define CORE_PIPELINE_REFUSAL_H

#include "pipeline/chain.h"
#include "pipeline/pipeline.h"

#define REFUSAL_TEXT_SIZE (2 * sizeof(struct millrace_error))
/* Leaves an error's message room for the words around the command. */
#define REFUSAL_COMMAND_SIZE 600

/* Field and reason. */
void refusal_reason(char *text, size_t size, const struct objection *objection);

/* Topic, partition, offset, field and reason. */
void refusal_describe(char text[static REFUSAL_TEXT_SIZE], const struct millrace_origin *origin,
                      const struct objection *objection);

/* Words the bad record that stops a pipeline, with the command that gets past it, and returns
 * MILLRACE_FAILED. A reason that is too long for the error is logged in full. */
enum millrace_status refusal_stop(const char *pipeline, const struct run_options *options,
                                  const struct millrace_origin *origin,
                                  const struct objection *objection, struct millrace_error *error);

/* Adds the place of the message, and the command that gets past it, to the objection of a plugin
 * that blocks on it. */
void refusal_explain_block(const char *pipeline, const struct run_options *options,
                           const struct millrace_origin *origin, struct objection *objection);

/* The command that moves this pipeline, as far as its target. */
void refusal_suggest_reset(char command[static REFUSAL_COMMAND_SIZE], const char *pipeline,
                           const struct run_options *options);

#endif
