/* What a command is, and what the command line gives it.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_COMMANDS_COMMAND_H
#define CORE_COMMANDS_COMMAND_H

#include "config/config.h"

enum exit_status {
    EXIT_OK = 0,
    EXIT_FAULT = 1, /* a pipeline or a server failed */
    EXIT_USAGE = 2  /* the command line or the configuration is wrong */
};

/* In the order that --help lists them. */
enum flag {
    FLAG_UNTIL_END,
    FLAG_SKIP,
    FLAG_WATCH,
    FLAG_SOCKET,
    FLAG_ONLINE,
    FLAG_SAMPLE_COUNT,
    FLAG_FROM,
    FLAG_ENGINE,
    FLAG_ORDER_BY,
    FLAG_TO,
    FLAG_TOPIC,
    FLAG_PARTITION,
    FLAG_EXECUTE,
    FLAG_PIPELINE,
    FLAG_WORKER,
    FLAG_WITH_SECRETS,
    FLAG_PLUGIN_PATH,
    FLAG_INPUT,
    FLAG_JSON,
    FLAG_LOG_FORMAT,
    FLAG_LOG_LEVEL,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT
};

struct arguments {
    struct millrace_list operands; /* after the command's name */
    /* An item for each time that the flag was given; "" if it takes no value. */
    struct millrace_list flags[FLAG_COUNT];
};

struct command {
    const char *name;
    const char *summary;
    const char *usage;       /* whole lines */
    const char *description; /* whole lines */
    bool takes[FLAG_COUNT];  /* besides the flags that every command takes */
    enum exit_status (*run)(const struct arguments *arguments);
};

extern const struct command run_command;
extern const struct command check_command;
extern const struct command preview_command;
extern const struct command ddl_command;
extern const struct command offsets_command;
extern const struct command dead_letters_command;
extern const struct command import_command;
extern const struct command status_command;
extern const struct command plugins_command;
extern const struct command new_plugin_command;
extern const struct command test_plugin_command;

/* Puts problems with a configuration in the log. */
extern const struct complaints logged_complaints;

bool flag_given(const struct arguments *arguments, enum flag flag);

/* The last value given, or NULL. */
const char *flag_value(const struct arguments *arguments, enum flag flag);

/* Each complains, and returns the status to exit with. */
enum exit_status refuse_usage(const char *format, ...) MILLRACE_PRINTF(1, 2);
enum exit_status refuse_for_memory(void);

/* The status to exit with after work on one pipeline. Complains of anything but OK. */
enum exit_status conclude_command(const struct pipeline_config *pipeline,
                                  enum millrace_status status, const struct millrace_error *error);

/* Loads the files, with --worker, and keeps the pipelines that --pipeline names, if it was given.
 * On anything but EXIT_OK there is nothing to release. */
enum exit_status load_chosen(const struct arguments *arguments, struct millrace_list files,
                             struct config *config);

/* The same for the first operand, which has to leave exactly one pipeline. */
enum exit_status load_one(const char *command, const struct arguments *arguments,
                          struct config *config);

/* As load_chosen, with the files' problems going to `complaints` instead of the log. */
enum exit_status load_chosen_for(struct complaints complaints, const struct arguments *arguments,
                                 struct millrace_list files, struct config *config);

#endif
