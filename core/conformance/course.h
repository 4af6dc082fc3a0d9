/* One life of an instance, from `check` to `close`, and what came of each input.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFORMANCE_COURSE_H
#define CORE_CONFORMANCE_COURSE_H

#include "conformance/subject.h"

#define LONGEST_COURSE 300

struct result {
    uint64_t input; /* tells it from the other inputs */
    enum millrace_status status;
    uint64_t fingerprint;
    bool changed; /* a transform left the record other than it found it */
};

struct course {
    size_t length;  /* how many inputs to try */
    bool backwards; /* and in which order */
    bool forgetful; /* as for trial_open() */
    bool offline;   /* PENDING is left unanswered */
    /* An earlier course. Whatever was taken or refused there must meet the same fate here. */
    const struct course *precedent;

    struct result results[LONGEST_COURSE];
    size_t count;
    size_t passed_over;          /* inputs that met a TRANSIENT, and so have no result */
    enum millrace_status ending; /* OK, or what cut it short */
    struct millrace_error reason;
};

/* Runs a begun trial to its end. */
void course_run(struct course *course, const struct subject *subject, struct trial *trial);

size_t course_count(const struct course *course, enum millrace_status status);
size_t course_changes(const struct course *course);

/* The rest is for the parts that know each kind. They return what cut the course short, or OK. */

void course_note(struct course *course, struct result result);

/* The number of the specimen for this step. */
size_t course_specimen(const struct course *course, size_t step);

enum millrace_status course_of_source(struct course *course, struct trial *trial);
enum millrace_status course_of_records(struct course *course, const struct subject *subject,
                                       struct trial *trial);

#endif
