/* What the courses of all kinds have in common.
 * SPDX-License-Identifier: Apache-2.0 */
#include "conformance/course.h"

#include "conformance/watch.h"

void
course_run(struct course *course, const struct subject *subject, struct trial *trial)
{
    enum millrace_status status = trial_check(trial);

    if (status == MILLRACE_OK)
        status = trial_open(trial, course->forgetful);
    if (status == MILLRACE_OK && course->length > 0)
        status = subject->plugin->kind == MILLRACE_KIND_SOURCE
                     ? course_of_source(course, trial)
                     : course_of_records(course, subject, trial);
    course->ending = status;
    course->reason = trial->error;
    trial_end(trial);
}

size_t
course_count(const struct course *course, enum millrace_status status)
{
    size_t count = 0;

    for (size_t i = 0; i < course->count; i++)
        count += course->results[i].status == status ? 1 : 0;
    return count;
}

size_t
course_changes(const struct course *course)
{
    size_t count = 0;

    for (size_t i = 0; i < course->count; i++)
        count += course->results[i].changed ? 1 : 0;
    return count;
}

static void
compare(const struct course *precedent, struct result result)
{
    for (size_t i = 0; i < precedent->count; i++) {
        const struct result *const earlier = &precedent->results[i];

        if (earlier->input != result.input)
            continue;
        if (earlier->status != result.status)
            watch_blame("answered %s, where another instance answered %s",
                        status_name(result.status), status_name(earlier->status));
        if (earlier->fingerprint != result.fingerprint)
            watch_blame("gave another result than an earlier instance did; a replay needs it to "
                        "depend on the input and the options alone");
    }
}

void
course_note(struct course *course, struct result result)
{
    if (course->precedent != NULL)
        compare(course->precedent, result);
    if (course->count < LONGEST_COURSE)
        course->results[course->count++] = result;
}

size_t
course_specimen(const struct course *course, size_t step)
{
    return course->backwards ? course->length - 1 - step : step;
}
