/* What the commands have in common.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/command.h"

#include "config/ceiling.h"
#include "config/cgroup.h"
#include "connect/connect.h"
#include "log/log.h"

#include <millrace/transform.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

bool
flag_given(const struct arguments *arguments, enum flag flag)
{
    return arguments->flags[flag].count > 0;
}

const char *
flag_value(const struct arguments *arguments, enum flag flag)
{
    const struct millrace_list values = arguments->flags[flag];

    return values.count > 0 ? values.items[values.count - 1] : NULL;
}

enum exit_status
refuse_usage(const char *format, ...)
{
    char problem[2048];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    log_complain("millrace: %s", problem);
    return EXIT_USAGE;
}

enum exit_status
refuse_for_memory(void)
{
    log_complain("millrace: out of memory; allow the process more");
    return EXIT_FAULT;
}

enum exit_status
conclude_command(const struct pipeline_config *pipeline, enum millrace_status status,
                 const struct millrace_error *error)
{
    if (status == MILLRACE_OK)
        return EXIT_OK;
    log_complain("millrace: %s: %s", pipeline->name, error->message);
    return status == MILLRACE_INVALID ? EXIT_USAGE : EXIT_FAULT;
}

static void
log_problem(void *context, const char *problem)
{
    (void)context;
    log_complain("%s", problem);
}

const struct complaints logged_complaints = {.receive = log_problem};

static enum exit_status
keep_chosen(struct millrace_list chosen, struct config *config)
{
    const size_t total = config->pipeline_count;
    const char **const names = millrace_arena_array(&config->arena, total, sizeof *names);
    struct pipeline_config *const kept = millrace_arena_array(&config->arena, total, sizeof *kept);
    const struct millrace_list known = {names, total};
    size_t count = 0;

    if (names == NULL || kept == NULL)
        return refuse_for_memory();
    for (size_t i = 0; i < total; i++) {
        names[i] = config->pipelines[i].name;
        if (millrace_list_find(chosen, millrace_text_of(names[i])) != MILLRACE_NO_FIELD)
            kept[count++] = config->pipelines[i];
    }
    for (size_t i = 0; i < chosen.count; i++) {
        if (millrace_list_find(known, millrace_text_of(chosen.items[i])) != MILLRACE_NO_FIELD)
            continue;

        const char *const nearest = millrace_text_nearest(chosen.items[i], names, total);
        if (nearest != NULL)
            return refuse_usage("there is no pipeline \"%s\"; did you mean \"%s\"?",
                                chosen.items[i], nearest);
        return refuse_usage("there is no pipeline \"%s\"; `millrace check FILE` lists their names",
                            chosen.items[i]);
    }
    config->pipelines = kept;
    config->pipeline_count = count;
    return EXIT_OK;
}

static enum exit_status
check_ceiling(const struct config *config, struct complaints complaints)
{
    const int64_t limit = cgroup_memory_limit("");
    struct millrace_error error;

    if (ceiling_check(config->memory, config_workers(config), &error) != MILLRACE_OK) {
        (void)millrace_fail(&error, MILLRACE_INVALID, "millrace: %s", error.message);
        complaints.receive(complaints.context, error.message);
        return EXIT_USAGE;
    }
    if (config->memory > limit)
        log_write(MILLRACE_WARNING, NULL,
                  "memory is above the cgroup's limit of %" PRId64
                  "MiB, so the process may be killed; lower it, or leave it out",
                  limit >> 20);
    return EXIT_OK;
}

enum exit_status
load_chosen_for(struct complaints complaints, const struct arguments *arguments,
                struct millrace_list files, struct config *config)
{
    if (arguments->flags[FLAG_WORKER].count > 1)
        return refuse_usage("--worker was given twice; put all its properties in one file");
    if (files.count == 0 && !flag_given(arguments, FLAG_WORKER))
        return refuse_usage("no configuration was given; name a FILE, or see --help");
    if (!connect_load_files(files, flag_value(arguments, FLAG_WORKER), complaints, config))
        return EXIT_USAGE;

    enum exit_status status = EXIT_OK;
    if (flag_given(arguments, FLAG_PIPELINE))
        status = keep_chosen(arguments->flags[FLAG_PIPELINE], config);
    if (status == EXIT_OK)
        status = check_ceiling(config, complaints);
    if (status != EXIT_OK)
        config_release(config);
    return status;
}

enum exit_status
load_chosen(const struct arguments *arguments, struct millrace_list files, struct config *config)
{
    return load_chosen_for(logged_complaints, arguments, files, config);
}

enum exit_status
load_one(const char *command, const struct arguments *arguments, struct config *config)
{
    const struct millrace_list file = {arguments->operands.items, 1};
    const enum exit_status status = load_chosen(arguments, file, config);

    if (status != EXIT_OK || config->pipeline_count == 1)
        return status;
    if (config->pipeline_count == 0)
        refuse_usage("%s defines no pipeline; name the file that does", file.items[0]);
    else
        refuse_usage("%s works on one pipeline; choose it, as in --pipeline %s", command,
                     config->pipelines[0].name);
    config_release(config);
    return EXIT_USAGE;
}
