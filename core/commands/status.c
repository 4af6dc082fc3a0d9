/* millrace status: asking running processes how they are.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/command.h"
#include "commands/screen.h"
#include "commands/signals.h"
#include "control/places.h"
#include "control/socket.h"
#include "log/log.h"
#include "report/report.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define REFRESH_MS 1000

static const char clear_screen[] = "\033[H\033[J";

struct silence {
    const char *path;
    int cause;
};

struct answers {
    json_t *snapshots;
    struct silence *silences;
    size_t silence_count;
    struct millrace_arena arena;
};

static size_t
read_some(void *buffer, size_t size, void *descriptor)
{
    return (size_t)read(*(const int *)descriptor, buffer, size);
}

/* NULL, with errno set, if there is no answer. */
static json_t *
ask(const char *path)
{
    struct sockaddr_un address;
    int descriptor =
        socket_address(path, &address) ? socket_connect(SOCK_STREAM, &address, sizeof address) : -1;

    if (descriptor < 0)
        return NULL;
    errno = EPROTO;

    json_t *const snapshot = json_load_callback(read_some, &descriptor, 0, NULL);
    const int cause = errno == EAGAIN ? ETIMEDOUT : errno;
    (void)close(descriptor);
    errno = cause;
    return snapshot;
}

static bool
is_same_file(const char *given, const char *resolved)
{
    char *const path = realpath(given, NULL);
    const bool same = path != NULL && strcmp(path, resolved) == 0;

    free(path);
    return same;
}

static bool
is_chosen(const struct arguments *arguments, const json_t *pipeline)
{
    const struct millrace_list names = arguments->flags[FLAG_PIPELINE];
    const struct millrace_list files = arguments->operands;
    bool named = names.count == 0;
    bool filed = files.count == 0;

    for (size_t i = 0; i < names.count; i++)
        named = named || strcmp(names.items[i], report_string(pipeline, "pipeline")) == 0;
    for (size_t i = 0; i < files.count; i++)
        filed = filed || is_same_file(files.items[i], report_string(pipeline, "file"));
    return named && filed;
}

static bool
narrows(const struct arguments *arguments)
{
    return flag_given(arguments, FLAG_PIPELINE) || arguments->operands.count > 0;
}

/* Returns whether the process is still of interest. */
static bool
keep_chosen(const struct arguments *arguments, json_t *snapshot)
{
    json_t *const pipelines = json_object_get(snapshot, "pipelines");

    for (size_t i = json_array_size(pipelines); i > 0; i--) {
        if (!is_chosen(arguments, json_array_get(pipelines, i - 1)))
            (void)json_array_remove(pipelines, i - 1);
    }
    return json_array_size(pipelines) > 0 || !narrows(arguments);
}

/* A socket that was only found may be a dead process's, which is no fault. False if memory has run
 * out. */
static bool
gather(const struct arguments *arguments, struct answers *answers)
{
    const bool given = flag_given(arguments, FLAG_SOCKET);
    struct millrace_list paths = arguments->flags[FLAG_SOCKET];

    if (!given && !places_search(&answers->arena, &paths))
        return false;
    answers->snapshots = json_array();
    answers->silences = millrace_arena_array(&answers->arena, paths.count, sizeof(struct silence));

    bool enough_memory = answers->snapshots != NULL && answers->silences != NULL;
    for (size_t i = 0; enough_memory && i < paths.count; i++) {
        json_t *const snapshot = ask(paths.items[i]);
        const int cause = errno;

        if (snapshot == NULL && (given || (cause != ECONNREFUSED && cause != ENOENT)))
            answers->silences[answers->silence_count++] = (struct silence){paths.items[i], cause};
        if (snapshot != NULL && keep_chosen(arguments, snapshot))
            enough_memory = json_array_append(answers->snapshots, snapshot) == 0;
        json_decref(snapshot);
    }
    return enough_memory;
}

/* The pipelines of every process, each with its process inside it. NULL if memory has run out. */
static json_t *
list_pipelines(const json_t *snapshots)
{
    json_t *const rows = json_array();

    for (size_t i = 0; i < json_array_size(snapshots); i++) {
        const json_t *const snapshot = json_array_get(snapshots, i);
        const json_t *const pipelines = json_object_get(snapshot, "pipelines");

        for (size_t j = 0; j < json_array_size(pipelines); j++) {
            json_t *const row = json_array_get(pipelines, j);

            if (json_object_set(row, "process", json_object_get(snapshot, "process")) != 0 ||
                json_array_append(rows, row) != 0) {
                json_decref(rows);
                return NULL;
            }
        }
    }
    return rows;
}

static enum exit_status
print(const struct arguments *arguments, const json_t *snapshots)
{
    const bool as_json = flag_given(arguments, FLAG_JSON);
    json_t *const rows = list_pipelines(snapshots);
    bool printed = rows != NULL;
    bool failed = false;

    if (printed && as_json && flag_given(arguments, FLAG_WATCH)) {
        (void)json_dumpf(rows, stdout, JSON_COMPACT);
        printf("\n");
    } else if (printed && as_json) {
        report_json(stdout, rows);
    } else if (printed) {
        printed = screen_print(snapshots);
    }
    for (size_t i = 0; i < json_array_size(rows); i++)
        failed = failed || strcmp(report_string(json_array_get(rows, i), "state"), "failed") == 0;
    json_decref(rows);
    if (!printed)
        return refuse_for_memory();
    return failed ? EXIT_FAULT : EXIT_OK;
}

static enum exit_status
present(const struct arguments *arguments, const struct answers *answers)
{
    if (json_array_size(answers->snapshots) == 0 && answers->silence_count == 0) {
        log_complain("millrace: %s",
                     narrows(arguments)
                         ? "no running process has such a pipeline; `millrace status` shows all"
                         : "no running process was found; ask as the user that it runs as, or "
                           "name its socket with --socket PATH");
        return EXIT_FAULT;
    }

    const enum exit_status status =
        json_array_size(answers->snapshots) > 0 ? print(arguments, answers->snapshots) : EXIT_OK;
    (void)fflush(stdout);
    for (size_t i = 0; i < answers->silence_count; i++) {
        const struct silence *const silence = &answers->silences[i];

        log_complain("millrace: no answer from %s: %s; %s", silence->path, strerror(silence->cause),
                     silence->cause == EACCES ? "ask as the user that it runs as, or as root"
                                              : "see whether its process is running");
    }
    return answers->silence_count > 0 ? EXIT_FAULT : status;
}

/* The screen is cleared only after the asking, which a frozen process makes slow. */
static enum exit_status
show(const struct arguments *arguments, bool clears)
{
    struct answers answers = {0};
    const bool gathered = gather(arguments, &answers);

    if (clears) {
        printf("%s", clear_screen);
        (void)fflush(stdout);
    }

    const enum exit_status status = gathered ? present(arguments, &answers) : refuse_for_memory();
    json_decref(answers.snapshots);
    millrace_arena_release(&answers.arena);
    return status;
}

/* It outlasts the processes that it shows, so a restart can be watched. */
static enum exit_status
watch(const struct arguments *arguments)
{
    const bool as_json = flag_given(arguments, FLAG_JSON);
    const bool redraws = !as_json && isatty(STDOUT_FILENO) == 1 && log_is_interactive();

    while (!signals_ask_to_stop() && !signals_take_hangup()) {
        signals_hold();
        (void)show(arguments, redraws);
        printf("%s", redraws || as_json ? "" : "\n");
        signals_accept();
        if (fflush(stdout) != 0)
            break;
        if (!signals_ask_to_stop())
            signals_wait(-1, REFRESH_MS);
    }
    return EXIT_OK;
}

static enum exit_status
status(const struct arguments *arguments)
{
    return flag_given(arguments, FLAG_WATCH) ? watch(arguments) : show(arguments, false);
}

const struct command status_command = {
    .name = "status",
    .summary = "show the state, rate and lag of running pipelines",
    .usage = "millrace status [OPTION]... [FILE]...\n",
    .description = "Shows every running process that it can find, with what is wrong and what to\n"
                   "type. A FILE narrows that to the pipelines that were read from it.\n",
    .takes =
        {[FLAG_WATCH] = true, [FLAG_SOCKET] = true, [FLAG_PIPELINE] = true, [FLAG_JSON] = true},
    .run = status,
};
