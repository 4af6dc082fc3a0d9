/* millrace new-plugin and test-plugin: the commands for those who write plugins.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/command.h"
#include "loader/loader.h"
#include "log/log.h"

#include <millrace/transform.h>

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_NAME 64
#define MISSING_SDK "install millrace's development files (on Debian, libmillrace-dev)"

/* Each name occurs in its example's files only where it stands for the plugin. */
static const char *const example_names[] = {
    [MILLRACE_KIND_SOURCE] = "counter",
    [MILLRACE_KIND_CONVERTER] = "columns",
    [MILLRACE_KIND_TRANSFORM] = "redact",
    [MILLRACE_KIND_SINK] = "printer",
};

static bool
is_plugin_name(const char *name)
{
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");

    return name[0] >= 'a' && name[0] <= 'z' && name[length] == '\0' && length <= LONGEST_NAME;
}

/* One that cannot be looked for is not in the way. */
static bool
is_installed(enum millrace_kind kind, const char *name)
{
    struct millrace_arena arena = {0};
    struct millrace_list directories = {0};
    struct millrace_list names = {0};
    const bool installed = loader_search_path(directories, &arena, &directories) &&
                           loader_names(directories, kind, &arena, &names) &&
                           millrace_list_find(names, millrace_text_of(name)) != MILLRACE_NO_FIELD;

    millrace_arena_release(&arena);
    return installed;
}

static void
copy_lines(FILE *from, FILE *to, const char *old_word, const char *new_word)
{
    char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, from) > 0) {
        const char *rest = line;

        for (const char *found; (found = strstr(rest, old_word)) != NULL;
             rest = found + strlen(old_word))
            (void)fprintf(to, "%.*s%s", (int)(found - rest), rest, new_word);
        (void)fputs(rest, to);
    }
    free(line);
}

/* False after a complaint. */
static bool
copy_example(const char *from_path, const char *to_path, const char *old_word, const char *new_word)
{
    FILE *const from = fopen(from_path, "re");

    if (from == NULL) {
        log_complain("millrace: cannot read %s: %s; " MISSING_SDK, from_path, strerror(errno));
        return false;
    }

    FILE *const to = fopen(to_path, "wxe");
    bool copied = to != NULL;
    if (to != NULL) {
        copy_lines(from, to, old_word, new_word);
        copied = !ferror(to);
        copied = fclose(to) == 0 && copied;
    }
    if (!copied)
        log_complain("millrace: cannot write %s: %s", to_path, strerror(errno));
    (void)fclose(from);
    return copied;
}

static bool
write_project(enum millrace_kind kind, const char *name)
{
    static const char *const suffixes[] = {"c", "test"};
    const char *const example = example_names[kind];
    char from[PATH_MAX];
    char to[PATH_MAX];

    for (size_t i = 0; i < MILLRACE_COUNT(suffixes); i++) {
        (void)snprintf(from, sizeof from, "%s/%s-%s.%s", EXAMPLES_DIRECTORY, kind_name(kind),
                       example, suffixes[i]);
        (void)snprintf(to, sizeof to, "%s/%s-%s.%s", name, kind_name(kind), name, suffixes[i]);
        if (!copy_example(from, to, example, name))
            return false;
    }
    (void)snprintf(to, sizeof to, "%s/Makefile", name);
    return copy_example(EXAMPLES_DIRECTORY "/plugin.mk", to, example, name);
}

static enum exit_status
new_plugin(const struct arguments *arguments)
{
    const struct millrace_list operands = arguments->operands;
    enum millrace_kind kind = FIRST_KIND;

    if (operands.count != 2)
        return refuse_usage("new-plugin takes a kind and a name, such as: transform shorten");
    while (kind <= LAST_KIND && strcmp(kind_name(kind), operands.items[0]) != 0)
        kind++;
    if (kind > LAST_KIND)
        return refuse_usage("there is no kind \"%s\"; write source, converter, transform or sink",
                            operands.items[0]);

    const char *const name = operands.items[1];
    if (!is_plugin_name(name))
        return refuse_usage("a plugin cannot be called \"%s\"; use up to %d small letters, digits "
                            "and dashes, beginning with a letter",
                            name, LONGEST_NAME);
    if (is_installed(kind, name))
        return refuse_usage("a %s called %s is installed already; choose another name",
                            kind_name(kind), name);
    if (access(EXAMPLES_DIRECTORY, R_OK) != 0) {
        log_complain("millrace: %s is missing; " MISSING_SDK, EXAMPLES_DIRECTORY);
        return EXIT_FAULT;
    }
    if (mkdir(name, 0777) != 0) {
        log_complain("millrace: cannot make the directory %s: %s; choose another name or place",
                     name, strerror(errno));
        return EXIT_FAULT;
    }
    if (!write_project(kind, name))
        return EXIT_FAULT;
    printf("Wrote %s/%s-%s.c, its test and a Makefile. Next: make -C %s check\n", name,
           kind_name(kind), name, name);
    return EXIT_OK;
}

static enum exit_status
test_plugin(const struct arguments *arguments)
{
    const struct millrace_list operands = arguments->operands;
    const char *const input = flag_value(arguments, FLAG_INPUT);

    if (operands.count == 0)
        return refuse_usage("test-plugin needs the plugin's file, such as transform-redact.so");

    const char **const words = calloc(operands.count + 3, sizeof *words);
    if (words == NULL)
        return refuse_for_memory();
    words[0] = TEST_PLUGIN_PROGRAM;
    words[1] = operands.items[0];
    words[2] = input != NULL ? input : "";
    for (size_t i = 1; i < operands.count; i++)
        words[i + 2] = operands.items[i];
    (void)execv(TEST_PLUGIN_PROGRAM, (void *)words);
    log_complain("millrace: cannot run %s: %s; " MISSING_SDK, TEST_PLUGIN_PROGRAM, strerror(errno));
    free(words);
    return EXIT_FAULT;
}

const struct command new_plugin_command = {
    .name = "new-plugin",
    .summary = "start writing a plugin",
    .usage = "millrace new-plugin KIND NAME\n",
    .description = "Writes a directory NAME with a working plugin, its test and a Makefile.\n"
                   "KIND is source, converter, transform or sink.\n",
    .run = new_plugin,
};

const struct command test_plugin_command = {
    .name = "test-plugin",
    .summary = "hold a plugin against its contract",
    .usage = "millrace test-plugin [--input FILE] KIND-NAME.so [OPTION=VALUE]...\n",
    .description = "Drives a plugin through its life with generated records, odd options and\n"
                   "failing allocations, and checks that a replay gives the same results. Repeat\n"
                   "an OPTION for each item of a list. A sink really stores what it is given.\n",
    .takes = {[FLAG_INPUT] = true},
    .run = test_plugin,
};
