/* The checks that take a plugin through its whole life, once or many times.
 * SPDX-License-Identifier: Apache-2.0 */
#include "conformance/allocations.h"
#include "conformance/checks.h"
#include "conformance/course.h"

#define LENGTH_WITH_FAILURES 12
#define MOST_FAILURES 1000

static void
live(struct course *course, const struct subject *subject)
{
    struct trial trial;

    trial_begin(&trial, subject);
    course_run(course, subject, &trial);
}

/* A check that never reached the plugin's work would pass for nothing. */
static void
live_fully(struct course *course, const struct subject *subject)
{
    live(course, subject);
    if (course->ending != MILLRACE_OK)
        watch_conclude(GRADE_FAILED, "the plugin answered %s: %s\ngive it options that work here",
                       status_name(course->ending), course->reason.message);
    if (course_count(course, MILLRACE_OK) > 0)
        return;
    if (subject->plugin->kind == MILLRACE_KIND_SOURCE)
        watch_conclude(GRADE_FAILED, "the source gave no message; point it at some");
    watch_conclude(GRADE_FAILED,
                   "the plugin refused all %zu inputs of this check; give it some of its own "
                   "with --input",
                   course->count);
}

/* Some transforms only judge or count. Their authors say so by giving samples. */
static void
conclude_for_transform(const struct course *course, const struct subject *subject)
{
    const size_t changes = course_changes(course);

    if (changes == 0 && subject->sample_count == 0)
        watch_conclude(GRADE_FAILED,
                       "the transform changed no generated record, so its work may "
                       "not have run; give it some messages that it acts on with --input");
    watch_conclude(GRADE_PASSED, "%zu inputs taken, %zu of them changed, %zu refused",
                   course_count(course, MILLRACE_OK), changes,
                   course_count(course, MILLRACE_BAD_RECORD));
}

void
check_life_cycle(const struct subject *subject)
{
    struct course idle = {0};
    struct course course = {.length = LONGEST_COURSE};

    live(&idle, subject);
    live_fully(&course, subject);
    if (subject->plugin->kind == MILLRACE_KIND_SOURCE)
        watch_conclude(GRADE_PASSED, "%zu messages", course.count);
    if (subject->plugin->kind == MILLRACE_KIND_TRANSFORM)
        conclude_for_transform(&course, subject);
    watch_conclude(GRADE_PASSED, "%zu inputs taken, %zu refused",
                   course_count(&course, MILLRACE_OK), course_count(&course, MILLRACE_BAD_RECORD));
}

void
check_replay(const struct subject *subject)
{
    struct course first = {.length = LONGEST_COURSE};
    struct course backwards = {.length = LONGEST_COURSE, .backwards = true, .precedent = &first};
    struct course forgetful = {.length = LONGEST_COURSE, .forgetful = true, .precedent = &first};

    live_fully(&first, subject);
    watch_describe_run("in a second instance, which meets its inputs in another order");
    live_fully(&backwards, subject);
    watch_describe_run("when the workspace begins a new generation after every message");
    live_fully(&forgetful, subject);
    watch_conclude(GRADE_PASSED, "%zu results alike in three instances", first.count);
}

void
check_allocations(const struct subject *subject)
{
    struct course first = {.length = LENGTH_WITH_FAILURES};
    size_t doomed = 0;

    if (!allocations_follow(subject->declared))
        watch_conclude(GRADE_SKIPPED, "millrace was built with a sanitizer");
    /* What the first instance leaves behind may be a cache for the whole process. */
    live_fully(&first, subject);

    const size_t held = allocations_held();
    for (; doomed <= MOST_FAILURES; doomed++) {
        struct course course = {.length = LENGTH_WITH_FAILURES, .precedent = &first};

        if (doomed > 0)
            watch_describe_run("when allocation %zu of the instance fails", doomed);
        allocations_doom(doomed);
        live(&course, subject);
        if (allocations_held() > held)
            watch_blame("left %zu of the instance's allocations unfreed",
                        allocations_held() - held);
        if (allocations_made() < doomed)
            break;
    }
    watch_conclude(GRADE_PASSED, "%zu failed in turn, none leaked", doomed - 1);
}
