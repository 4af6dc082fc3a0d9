/* The millrace program: picks a command and runs it.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/flags.h"
#include "log/log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &run_command,     &status_command,     &check_command,        &preview_command,
    &ddl_command,     &offsets_command,    &dead_letters_command, &import_command,
    &plugins_command, &new_plugin_command, &test_plugin_command};

struct log_settings {
    int format;
    int level;
};

static const struct millrace_option log_format_option = MILLRACE_OPTION_CHOICE(
    struct log_settings, format, .key = "--log-format", .choices = log_format_names);
static const struct millrace_option log_level_option = MILLRACE_OPTION_CHOICE(
    struct log_settings, level, .key = "--log-level", .choices = log_level_names);

static enum exit_status
set_up_log(const struct arguments *arguments, struct millrace_arena *arena)
{
    const char *const format = flag_value(arguments, FLAG_LOG_FORMAT);
    const char *const level = flag_value(arguments, FLAG_LOG_LEVEL);
    struct log_settings settings = {LOG_TEXT, MILLRACE_INFO};
    struct millrace_error error;

    if ((format != NULL &&
         millrace_option_set(&log_format_option, &settings, (struct millrace_list){&format, 1},
                             arena, &error) != MILLRACE_OK) ||
        (level != NULL &&
         millrace_option_set(&log_level_option, &settings, (struct millrace_list){&level, 1}, arena,
                             &error) != MILLRACE_OK))
        return refuse_usage("%s", error.message);
    log_setup((enum log_format)settings.format, (enum millrace_level)settings.level);
    return EXIT_OK;
}

static enum exit_status
print_overview(void)
{
    printf("Usage: millrace COMMAND [OPTION]... [ARGUMENT]...\n\n"
           "Moves Kafka topics into ClickHouse.\n\n"
           "Commands:\n");
    for (size_t i = 0; i < MILLRACE_COUNT(commands); i++)
        printf("  %-13s %s\n", commands[i]->name, commands[i]->summary);
    printf("\n");
    flags_print_help(NULL);
    printf("\n`millrace COMMAND --help` describes one command.\n");
    return EXIT_OK;
}

static enum exit_status
print_help(const struct command *command)
{
    printf("Usage: %s\n%s\n", command->usage, command->description);
    flags_print_help(command);
    return EXIT_OK;
}

/* NULL after a complaint. */
static const struct command *
find_command(const char *name)
{
    const char *names[MILLRACE_COUNT(commands)];

    for (size_t i = 0; i < MILLRACE_COUNT(commands); i++) {
        names[i] = commands[i]->name;
        if (strcmp(names[i], name) == 0)
            return commands[i];
    }

    const char *const nearest = millrace_text_nearest(name, names, MILLRACE_COUNT(names));
    if (nearest != NULL)
        refuse_usage("there is no command \"%s\"; did you mean \"%s\"?", name, nearest);
    else
        refuse_usage("there is no command \"%s\"; see millrace --help", name);
    return NULL;
}

/* Removes the first operand and returns it; NULL if there is none. */
static const char *
shift(struct millrace_list *operands)
{
    if (operands->count == 0)
        return NULL;
    operands->count--;
    return *operands->items++;
}

static enum exit_status
dispatch(struct arguments *arguments)
{
    const char *name = shift(&arguments->operands);
    bool wants_help = flag_given(arguments, FLAG_HELP);

    if (flag_given(arguments, FLAG_VERSION)) {
        printf("millrace %s\n", PACKAGE_VERSION);
        return EXIT_OK;
    }
    if (name != NULL && strcmp(name, "help") == 0) {
        wants_help = true;
        name = shift(&arguments->operands);
    }
    if (name == NULL)
        return wants_help ? print_overview()
                          : refuse_usage("no command was given; see millrace --help");

    const struct command *const command = find_command(name);
    if (command == NULL)
        return EXIT_USAGE;
    if (wants_help)
        return print_help(command);
    return flags_check(command, arguments) == EXIT_OK ? command->run(arguments) : EXIT_USAGE;
}

/* Were one of them closed, the next file or socket would take its number, and the log with it.
 * Each is opened the wrong way round, so that using it still fails. */
static void
occupy_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0)
            (void)open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

/* A reader that has seen enough, such as head, is no fault. */
static enum exit_status
flush_results(enum exit_status status)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
        return status;
    log_complain("millrace: cannot write to standard output: %s", strerror(errno));
    return status == EXIT_OK ? EXIT_FAULT : status;
}

int
main(int argc, char **argv)
{
    const struct millrace_list words = {(const char *const *)argv + 1,
                                        argc > 0 ? (size_t)argc - 1 : 0};
    struct millrace_arena arena = {0};
    struct arguments arguments = {0};

    occupy_standard_streams();
    /* A write that fails is an error to report, not a reason to die. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    enum exit_status status = flags_parse(words, &arena, &arguments);
    if (status == EXIT_OK)
        status = set_up_log(&arguments, &arena);
    if (status == EXIT_OK)
        status = flush_results(dispatch(&arguments));
    millrace_arena_release(&arena);
    return (int)status;
}
