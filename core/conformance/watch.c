/* The process of a check, and the notes that it shares with its parent.
 * SPDX-License-Identifier: Apache-2.0 */
#include "conformance/watch.h"

#include "conformance/allocations.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_SECONDS 60

struct notes {
    char callback[32];
    char run[256];
    char input[256];
    bool concluded;
    struct finding finding;
};

static struct notes *notes;

static void
write_blame(const char *fault)
{
    notes->finding.grade = GRADE_FAILED;
    (void)snprintf(notes->finding.text, sizeof notes->finding.text, "`%s` %s%s%s%s%s",
                   notes->callback, fault, notes->input[0] != '\0' ? "\nwith " : "", notes->input,
                   notes->run[0] != '\0' ? "\n" : "", notes->run);
}

static void
explain_ending(int status)
{
    char fault[128];

    if (!WIFSIGNALED(status))
        (void)snprintf(fault, sizeof fault, "ended the process with status %d; return a status",
                       WEXITSTATUS(status));
    else if (WTERMSIG(status) == SIGALRM)
        (void)snprintf(fault, sizeof fault, "did not return within %d seconds", PATIENCE_SECONDS);
    else
        (void)snprintf(fault, sizeof fault, "crashed: %s", strsignal(WTERMSIG(status)));
    write_blame(fault);
}

/* A plugin may read standard input or write to standard output. */
static void
detach_streams(void)
{
    const int nothing = open("/dev/null", O_RDWR);

    if (nothing >= 0) {
        (void)dup2(nothing, STDIN_FILENO);
        (void)dup2(nothing, STDOUT_FILENO);
        (void)close(nothing);
    }
}

void
watch_run(check *run, const struct subject *subject, struct finding *finding)
{
    int status = 0;

    notes = mmap(NULL, sizeof *notes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    (void)fflush(stdout);

    const pid_t child = notes != MAP_FAILED ? fork() : -1;
    if (child == 0) {
        detach_streams();
        run(subject);
        _exit(1);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        finding->grade = GRADE_FAILED;
        (void)snprintf(finding->text, sizeof finding->text, "cannot run it: %s", strerror(errno));
    } else {
        if (!notes->concluded)
            explain_ending(status);
        *finding = notes->finding;
    }
    if (notes != MAP_FAILED)
        (void)munmap(notes, sizeof *notes);
}

static _Noreturn void
end_check(void)
{
    notes->concluded = true;
    _exit(0);
}

void
watch_conclude(enum grade grade, const char *format, ...)
{
    va_list arguments;

    notes->finding.grade = grade;
    va_start(arguments, format);
    (void)vsnprintf(notes->finding.text, sizeof notes->finding.text, format, arguments);
    va_end(arguments);
    end_check();
}

void
watch_blame(const char *format, ...)
{
    char fault[sizeof(struct millrace_error)];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    write_blame(fault);
    end_check();
}

void
watch_out_of_memory(void)
{
    watch_conclude(GRADE_FAILED, "the test itself ran out of memory");
}

void
watch_describe_run(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(notes->run, sizeof notes->run, format, arguments);
    va_end(arguments);
}

void
watch_describe_input(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(notes->input, sizeof notes->input, format, arguments);
    va_end(arguments);
}

void
watch_enter(const char *callback)
{
    (void)snprintf(notes->callback, sizeof notes->callback, "%s", callback);
    (void)alarm(PATIENCE_SECONDS);
    allocations_set_inside(true);
}

void
watch_leave(void)
{
    allocations_set_inside(false);
    (void)alarm(0);
}

const char *
status_name(enum millrace_status status)
{
    static const char *const names[] = {
        [MILLRACE_OK] = "OK",
        [MILLRACE_PENDING] = "PENDING",
        [MILLRACE_TRANSIENT] = "TRANSIENT",
        [MILLRACE_BLOCKED] = "BLOCKED",
        [MILLRACE_BAD_RECORD] = "BAD_RECORD",
        [MILLRACE_STALE] = "STALE",
        [MILLRACE_INVALID] = "INVALID",
        [MILLRACE_FAILED] = "FAILED",
    };

    return (size_t)status < MILLRACE_COUNT(names) ? names[status] : "what is no status";
}

enum millrace_status
watch_judge(enum millrace_status status, unsigned allowed, const struct millrace_error *error)
{
    watch_leave();
    if ((unsigned)status > MILLRACE_FAILED ||
        ((allowed | ALLOW(OK) | ALLOW(FAILED)) & 1U << status) == 0)
        watch_blame("answered %s, which it may not", status_name(status));
    if (status != MILLRACE_OK && status != MILLRACE_PENDING && error->message[0] == '\0')
        watch_blame("answered %s without a reason; use millrace_fail()", status_name(status));
    return status;
}
