/* Commands that can be pasted into a shell as they are.
 * SPDX-License-Identifier: Apache-2.0 */
#include "control/remedy.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#define UNRESERVED "-._~"

static bool
is_plain(char character, const char *punctuation)
{
    return isalnum((unsigned char)character) || strchr(punctuation, character) != NULL;
}

/* With a space before it. */
static bool
append_word(struct millrace_buffer *text, const char *word)
{
    bool plain = true;

    for (const char *at = word; *at != '\0'; at++)
        plain = plain && is_plain(*at, "-._/:=,+@");
    if (plain)
        return millrace_buffer_printf(text, " %s", word);

    bool written = millrace_buffer_append_string(text, " '");
    for (; written && *word != '\0'; word++)
        written = *word == '\'' ? millrace_buffer_append_string(text, "'\\''")
                                : millrace_buffer_append(text, word, 1);
    return written && millrace_buffer_append_string(text, "'");
}

static bool
append_request(struct millrace_buffer *text, const struct roster_facts *facts, const char *method,
               const char *name, const char *action)
{
    const char *const user = facts->edition->config.rest.user;
    bool written = millrace_buffer_append_string(text, "curl") &&
                   (user == NULL || (append_word(text, "-u") && append_word(text, user))) &&
                   millrace_buffer_printf(text, " -X %s %s/connectors/", method, facts->url);

    for (; written && *name != '\0'; name++)
        written = is_plain(*name, UNRESERVED)
                      ? millrace_buffer_append(text, name, 1)
                      : millrace_buffer_printf(text, "%%%02X", (unsigned char)*name);
    return written && millrace_buffer_printf(text, "/%s", action);
}

static bool
append_check(struct millrace_buffer *text, const struct roster_facts *facts,
             const struct definition *definition)
{
    char *const path = realpath(definition->pipeline->path, NULL);
    char *const worker = facts->worker != NULL ? realpath(facts->worker, NULL) : NULL;
    const bool written =
        millrace_buffer_append_string(text, "; to look closer: millrace check --online") &&
        (worker == NULL || (append_word(text, "--worker") && append_word(text, worker))) &&
        append_word(text, path != NULL ? path : definition->pipeline->path);

    free(path);
    free(worker);
    return written;
}

bool
remedy_append(struct millrace_buffer *text, const struct roster_facts *facts,
              const struct entry *entry)
{
    const struct definition *const definition = entry->definition;
    const enum pipeline_state state = entry->status.state;

    if (entry->status.silent_ms > STUCK_AFTER_MS)
        return millrace_buffer_printf(text, "nothing is lost by a restart: kill -KILL %ld",
                                      (long)getpid());
    if (state == PIPELINE_FAILED && definition->posted != NULL)
        return millrace_buffer_append_string(text, "once that is mended: ") &&
               append_request(text, facts, "POST", definition->name, "restart");
    if (state == PIPELINE_FAILED)
        return millrace_buffer_printf(text, "once that is mended: kill -HUP %ld", (long)getpid());
    if (entry->target != TARGET_RUNNING)
        return millrace_buffer_append_string(text, "to go on: ") &&
               append_request(text, facts, "PUT", definition->name, "resume");
    if (entry->status.reason[0] == '\0' && state != PIPELINE_STARTING)
        return true;
    return millrace_buffer_append_string(text, "it goes on by itself once it can") &&
           (definition->posted != NULL || append_check(text, facts, definition));
}
