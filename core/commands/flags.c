/* One table for parsing flags and for their help.
 *
 * Unlike getopt_long(), this takes no abbreviations: `--e` must not come to mean `--execute`.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/flags.h"

#include <stdio.h>

#define FIRST_COMMON_FLAG FLAG_LOG_FORMAT

static const struct {
    const char *name;
    const char *value; /* NULL if it takes none */
    const char *help;
} flags[FLAG_COUNT] = {
    [FLAG_UNTIL_END] = {"--until-end", NULL, "store what is there now, then exit"},
    [FLAG_SKIP] = {"--skip", "TOPIC:PARTITION:OFFSET", "treat that message as bad; repeatable"},
    [FLAG_ONLINE] = {"--online", NULL, "also look at the servers, tables and records"},
    [FLAG_SAMPLE_COUNT] = {"--count", "N", "look at this many messages"},
    [FLAG_FROM] = {"--from", "PLACE", "take the next, earliest or latest messages"},
    [FLAG_ENGINE] = {"--engine", "ENGINE", "the tables' engine"},
    [FLAG_ORDER_BY] = {"--order-by", "COLUMNS", "the tables' sorting key"},
    [FLAG_WATCH] = {"--watch", NULL, "show it again every second"},
    [FLAG_SOCKET] = {"--socket", "PATH", "the status socket, if not the usual one"},
    [FLAG_TO] = {"--to", "TARGET", "where reset moves to"},
    [FLAG_TOPIC] = {"--topic", "TOPIC", "only this topic; repeatable"},
    [FLAG_PARTITION] = {"--partition", "N", "only this partition; repeatable"},
    [FLAG_EXECUTE] = {"--execute", NULL, "make the change, instead of describing it"},
    [FLAG_PIPELINE] = {"--pipeline", "NAME", "only this pipeline"},
    [FLAG_WORKER] = {"--worker", "FILE", "a Kafka Connect worker's properties"},
    [FLAG_WITH_SECRETS] = {"--with-secrets", NULL, "print the secrets that the files spell out"},
    [FLAG_PLUGIN_PATH] = {"--plugin-path", "DIRECTORY", "search here first; repeatable"},
    [FLAG_INPUT] = {"--input", "FILE", "messages to try as well, one a line"},
    [FLAG_JSON] = {"--json", NULL, "print the result as JSON"},
    [FLAG_LOG_FORMAT] = {"--log-format", "FORMAT", "text (the default) or json"},
    [FLAG_LOG_LEVEL] = {"--log-level", "LEVEL", "debug, info (the default), warning or error"},
    [FLAG_HELP] = {"--help", NULL, "show this help"},
    [FLAG_VERSION] = {"--version", NULL, "show the version"},
};

/* FLAG_COUNT if there is none of that name. */
static enum flag
find_flag(struct millrace_text name)
{
    enum flag flag = 0;

    if (millrace_text_equal(name, millrace_text_of("-h")))
        return FLAG_HELP;
    if (millrace_text_equal(name, millrace_text_of("-V")))
        return FLAG_VERSION;
    while (flag < FLAG_COUNT && !millrace_text_equal(name, millrace_text_of(flags[flag].name)))
        flag++;
    return flag;
}

static enum exit_status
refuse_unknown(struct millrace_text name)
{
    const char *names[FLAG_COUNT];
    char typed[80];

    (void)snprintf(typed, sizeof typed, "%.*s", (int)name.length, name.data);
    for (size_t i = 0; i < FLAG_COUNT; i++)
        names[i] = flags[i].name + strlen("--");

    const char *const nearest =
        millrace_text_nearest(typed + strspn(typed, "-"), names, FLAG_COUNT);
    if (nearest != NULL)
        return refuse_usage("there is no option %s; did you mean --%s?", typed, nearest);
    return refuse_usage("there is no option %s; see millrace --help", typed);
}

/* Reads the flag at `*index`, and moves on to its value if that is the next word. */
static enum exit_status
take_flag(struct millrace_list words, size_t *index, enum flag *flag, const char **value)
{
    const char *const word = words.items[*index];
    const struct millrace_text name = {word, strcspn(word, "=")};
    const bool attached = word[name.length] == '=';

    *flag = find_flag(name);
    if (*flag == FLAG_COUNT)
        return refuse_unknown(name);
    if (flags[*flag].value == NULL) {
        *value = "";
        return attached ? refuse_usage("%s takes no value; write it alone", flags[*flag].name)
                        : EXIT_OK;
    }
    if (!attached && *index + 1 == words.count)
        return refuse_usage("%s needs a value; write %s %s", word, word, flags[*flag].value);
    *value = attached ? word + name.length + 1 : words.items[++*index];
    return EXIT_OK;
}

enum exit_status
flags_parse(struct millrace_list words, struct millrace_arena *arena, struct arguments *arguments)
{
    /* A row for each flag, and a last one for the operands. */
    const char **const rows =
        millrace_arena_array(arena, (FLAG_COUNT + 1) * words.count, sizeof *rows);
    bool only_operands = false;

    if (rows == NULL)
        return refuse_for_memory();
    for (size_t i = 0; i < words.count; i++) {
        const char *value = words.items[i];
        enum flag flag = FLAG_COUNT;

        if (!only_operands && strcmp(value, "--") == 0) {
            only_operands = true;
            continue;
        }
        if (!only_operands && value[0] == '-' && value[1] != '\0' &&
            take_flag(words, &i, &flag, &value) != EXIT_OK)
            return EXIT_USAGE;

        struct millrace_list *const list =
            flag < FLAG_COUNT ? &arguments->flags[flag] : &arguments->operands;
        const char **const row = rows + flag * words.count;
        row[list->count++] = value;
        list->items = row;
    }
    return EXIT_OK;
}

static bool
takes(const struct command *command, enum flag flag)
{
    /* Whatever loads pipelines loads connectors too. */
    if (flag == FLAG_WORKER && command != NULL && command->takes[FLAG_PIPELINE])
        return true;
    return flag >= FIRST_COMMON_FLAG || (command != NULL && command->takes[flag]);
}

enum exit_status
flags_check(const struct command *command, const struct arguments *arguments)
{
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (flag_given(arguments, flag) && !takes(command, flag))
            return refuse_usage("%s has no option %s; see millrace %s --help", command->name,
                                flags[flag].name, command->name);
    }
    return EXIT_OK;
}

void
flags_print_help(const struct command *command)
{
    printf("Options:\n");
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        char form[64];

        if (!takes(command, flag))
            continue;
        (void)snprintf(form, sizeof form, "%s %s", flags[flag].name,
                       flags[flag].value != NULL ? flags[flag].value : "");
        printf("  %-30s %s\n", form, flags[flag].help);
    }
}
