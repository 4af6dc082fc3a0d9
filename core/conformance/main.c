/* The program behind `millrace test-plugin`. Its arguments are the plugin's file, a file of samples
 * or "", and the plugin's options.
 * SPDX-License-Identifier: Apache-2.0 */
#include "conformance/checks.h"
#include "conformance/subject.h"
#include "loader/descriptor.h"

#include <millrace/buffer.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define EXIT_USAGE 2

static const struct {
    const char *name;
    check *run;
} checks[] = {
    {"description", check_description}, {"odd options", check_odd_options},
    {"life cycle", check_life_cycle},   {"replay", check_replay},
    {"allocations", check_allocations},
};

/* Each line is a message. */
static enum millrace_status
read_samples(const char *path, struct millrace_arena *arena, struct millrace_buffer *samples,
             struct millrace_error *error)
{
    FILE *const file = fopen(path, "re");
    bool kept = true;
    char *line = NULL;
    size_t capacity = 0;

    if (file == NULL)
        return millrace_fail(error, MILLRACE_INVALID, "cannot read %s: %s", path, strerror(errno));
    for (ssize_t length; kept && (length = getline(&line, &capacity, file)) > 0;) {
        struct millrace_text sample = {line, (size_t)length - (line[length - 1] == '\n' ? 1 : 0)};

        sample.data = millrace_arena_copy(arena, sample);
        kept = sample.data != NULL && millrace_buffer_append(samples, &sample, sizeof sample);
    }
    free(line);
    (void)fclose(file);
    return kept ? MILLRACE_OK : millrace_fail_memory(error);
}

static void
print_finding(const char *name, const struct finding *finding)
{
    static const char *const grades[] = {
        [GRADE_FAILED] = "FAILED", [GRADE_PASSED] = "ok", [GRADE_SKIPPED] = "skipped"};
    const int indent = printf("%-8s %-12s ", grades[finding->grade], name);

    for (const char *next = finding->text; *next != '\0'; next++) {
        if (*next == '\n')
            printf("\n%*s", indent, "");
        else
            putchar(*next);
    }
    putchar('\n');
}

static int
run_checks(const struct subject *subject)
{
    size_t failed = 0;

    for (size_t i = 0; i < MILLRACE_COUNT(checks); i++) {
        struct finding finding;

        watch_run(checks[i].run, subject, &finding);
        print_finding(checks[i].name, &finding);
        failed += finding.grade == GRADE_FAILED ? 1 : 0;
    }
    printf("The %s %s %s.\n", kind_name(subject->plugin->kind), subject->plugin->name,
           failed == 0 ? "conforms" : "does not conform");
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int
main(int argc, char **argv)
{
    struct millrace_arena arena = {0};
    struct millrace_buffer samples = {0};
    struct millrace_error error;
    struct subject subject;
    int status = EXIT_USAGE;

    if (argc < 3) {
        (void)fputs("This program is run by `millrace test-plugin`.\n", stderr);
        return EXIT_USAGE;
    }

    const struct millrace_list settings = {(const char *const *)argv + 3, (size_t)argc - 3};
    if (subject_load(&subject, argv[1], settings, &arena, &error) == MILLRACE_OK &&
        (argv[2][0] == '\0' || read_samples(argv[2], &arena, &samples, &error) == MILLRACE_OK)) {
        subject.samples = (const void *)samples.data;
        subject.sample_count = samples.length / sizeof *subject.samples;
        status = run_checks(&subject);
    } else {
        (void)fprintf(stderr, "millrace: %s\n", error.message);
    }
    millrace_buffer_release(&samples);
    millrace_arena_release(&arena);
    return status;
}
