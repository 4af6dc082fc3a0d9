/* Running one check in a process of its own, and keeping note of where it is, so that even a crash
 * or a hang can be put down to a callback and its input.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFORMANCE_WATCH_H
#define CORE_CONFORMANCE_WATCH_H

#include <millrace/error.h>

struct subject;

enum grade {
    GRADE_FAILED,
    GRADE_PASSED,
    GRADE_SKIPPED
};

struct finding {
    enum grade grade;
    char text[2048];
};

typedef void check(const struct subject *subject);

void watch_run(check *run, const struct subject *subject, struct finding *finding);

/* The rest is for checks. A check ends with one of these two. */

_Noreturn void watch_conclude(enum grade grade, const char *format, ...) MILLRACE_PRINTF(2, 3);

/* The plugin has broken its contract. The text follows the name of the last callback. */
_Noreturn void watch_blame(const char *format, ...) MILLRACE_PRINTF(1, 2);

/* For the kit's own allocations, which are never made to fail. */
_Noreturn void watch_out_of_memory(void);

static inline void
watch_require_memory(bool allocated)
{
    if (!allocated)
        watch_out_of_memory();
}

/* What a fault is to be reported with: the circumstances of this run, and the input in hand. */
void watch_describe_run(const char *format, ...) MILLRACE_PRINTF(1, 2);
void watch_describe_input(const char *format, ...) MILLRACE_PRINTF(1, 2);

/* Every call of the plugin stands between `enter` and one of the two that follow. */
void watch_enter(const char *callback);
void watch_leave(void);

#define ALLOW(status) (1U << MILLRACE_##status)

/* Returns `status`, if it is OK, FAILED or among those `allowed`, and comes with its reason. */
enum millrace_status watch_judge(enum millrace_status status, unsigned allowed,
                                 const struct millrace_error *error);

const char *status_name(enum millrace_status status);

#endif
