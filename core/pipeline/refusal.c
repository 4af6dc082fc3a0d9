/* The wording of refusals, and of the commands that get past them.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/refusal.h"

#include "config/overlap.h"
#include "log/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void
refusal_reason(char *text, size_t size, const struct objection *objection)
{
    const struct millrace_error *const error = &objection->error;
    const char *const part = objection->stage == STAGE_KEY ? "key: " : "";

    if (error->field[0] == '\0')
        (void)snprintf(text, size, "%s%s", part, error->message);
    else
        (void)snprintf(text, size, "%sfield %s: %s", part, error->field, error->message);
}

void
refusal_describe(char text[static REFUSAL_TEXT_SIZE], const struct millrace_origin *origin,
                 const struct objection *objection)
{
    (void)snprintf(text, REFUSAL_TEXT_SIZE / 4,
                   "topic %s partition %" PRId32 " offset %" PRId64 ": ", origin->topic,
                   origin->partition, origin->offset);

    const size_t used = strlen(text);
    refusal_reason(text + used, REFUSAL_TEXT_SIZE - used, objection);
}

/* Cuts what does not fit. */
MILLRACE_PRINTF(2, 3)
static void
append(char command[static REFUSAL_COMMAND_SIZE], const char *format, ...)
{
    const size_t used = strlen(command);
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(command + used, REFUSAL_COMMAND_SIZE - used, format, arguments);
    va_end(arguments);
}

static void
append_for_shell(char command[static REFUSAL_COMMAND_SIZE], const char *word)
{
    const char *const quote = strpbrk(word, " \t\"'$&()*;<>?[\\]`{|}~#!") == NULL ? "" : "'";

    append(command, "%s", quote);
    for (const char *mark = strchr(word, '\''); mark != NULL; mark = strchr(word, '\'')) {
        append(command, "%.*s'\\''", (int)(mark - word), word);
        word = mark + 1;
    }
    append(command, "%s%s", word, quote);
}

static void
append_skip(char command[static REFUSAL_COMMAND_SIZE], const struct millrace_origin *origin)
{
    append(command, "--skip ");
    append_for_shell(command, origin->topic);
    append(command, ":%" PRId32 ":%" PRId64, origin->partition, origin->offset);
}

/* Without --pipeline the command would start pipelines that were left out on purpose, or take the
 * message from others too, to which it may be a good one. */
static bool
needs_choosing(const struct run_options *options, const char *topic)
{
    size_t readers = 0;

    for (size_t i = 0; options->config != NULL && i < options->config->pipeline_count; i++) {
        const struct pipeline_config *const pipeline = &options->config->pipelines[i];

        if (options->config_path != NULL && strcmp(pipeline->path, options->config_path) == 0 &&
            pipeline_reads(pipeline, topic) == READS_IT)
            readers++;
    }
    return options->chosen || readers > 1;
}

/* The skips of this run are repeated, as their batch may not have been stored either. A command
 * that is too long to show gives way to the one option to add. */
static void
suggest_skip(char command[static REFUSAL_COMMAND_SIZE], const char *pipeline,
             const struct run_options *options, const struct millrace_origin *origin)
{
    command[0] = '\0';
    append(command, "millrace run %s", options->until_end ? "--until-end " : "");
    for (size_t i = 0; i < options->skip_count; i++) {
        append_skip(command, &options->skips[i]);
        append(command, " ");
    }
    append_skip(command, origin);
    if (needs_choosing(options, origin->topic)) {
        append(command, " --pipeline ");
        append_for_shell(command, pipeline);
    }
    if (options->worker_path != NULL) {
        append(command, " --worker ");
        append_for_shell(command, options->worker_path);
    }
    if (options->config_path != NULL) {
        append(command, " ");
        append_for_shell(command, options->config_path);
    }
    if (strlen(command) == REFUSAL_COMMAND_SIZE - 1 ||
        (options->worker_path == NULL && options->config_path == NULL)) {
        command[0] = '\0';
        append_skip(command, origin);
    }
}

void
refusal_suggest_reset(char command[static REFUSAL_COMMAND_SIZE], const char *pipeline,
                      const struct run_options *options)
{
    command[0] = '\0';
    append(command, "millrace offsets ");
    append_for_shell(command, options->config_path != NULL ? options->config_path : "FILE");
    append(command, " reset --pipeline ");
    append_for_shell(command, pipeline);
    if (options->worker_path != NULL) {
        append(command, " --worker ");
        append_for_shell(command, options->worker_path);
    }
}

/* Shortens the description if it must, so that the command after it stays whole. False if it has.
 */
static bool
word_with_skip(struct millrace_error *error, enum millrace_status status, const char *description,
               const char *remedy, const char *command)
{
    static const char ellipsis[] = "...";
    static const char format[] = "%.*s%s; %sor pass over this one message with `%s`";
    const size_t room =
        sizeof error->message - sizeof format - sizeof ellipsis - strlen(remedy) - strlen(command);
    const bool whole = strlen(description) <= room;
    size_t length = whole ? strlen(description) : room;

    while (length > 0 && ((unsigned char)description[length] & 0xC0) == 0x80)
        length--;
    (void)millrace_fail(error, status, format, (int)length, description, whole ? "" : ellipsis,
                        remedy, command);
    return whole;
}

enum millrace_status
refusal_stop(const char *pipeline, const struct run_options *options,
             const struct millrace_origin *origin, const struct objection *objection,
             struct millrace_error *error)
{
    char description[REFUSAL_TEXT_SIZE];
    char text[sizeof "bad record at " + sizeof description];
    char command[REFUSAL_COMMAND_SIZE];

    refusal_describe(description, origin, objection);
    (void)snprintf(text, sizeof text, "bad record at %s", description);
    suggest_skip(command, pipeline, options, origin);
    if (!word_with_skip(error, MILLRACE_FAILED, text,
                        "mend the cause, set errors.tolerance = \"all\", ", command))
        log_write(MILLRACE_ERROR, pipeline, "%s", text);
    return MILLRACE_FAILED;
}

void
refusal_explain_block(const char *pipeline, const struct run_options *options,
                      const struct millrace_origin *origin, struct objection *objection)
{
    char text[REFUSAL_TEXT_SIZE];
    char command[REFUSAL_COMMAND_SIZE];

    /* A replay has no --skip. */
    if (options->unwrapper != NULL)
        return;
    refusal_describe(text, origin, objection);
    suggest_skip(command, pipeline, options, origin);
    (void)word_with_skip(&objection->error, MILLRACE_BLOCKED, text, "", command);
}
