/* What an inspection has found, each thing with its verdict and remedy.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_INSPECT_FINDINGS_H
#define CORE_INSPECT_FINDINGS_H

#include <millrace/buffer.h>
#include <millrace/extension/checkup.h>

#include <jansson.h>
#include <stdio.h>

/* It must not move, since `port` points at it. */
struct findings {
    struct millrace_findings port; /* for plugins */
    json_t *list;                  /* objects with verdict, subject, finding and remedy */
    size_t faults;
    size_t warnings;
    bool out_of_memory; /* here, or anywhere else in the inspection */
};

void findings_open(struct findings *findings);
void findings_close(struct findings *findings);

/* As in <millrace/extension/checkup.h>. The same finding is kept once. */
void findings_add(struct findings *findings, enum millrace_verdict verdict, const char *subject,
                  const char *format, ...) MILLRACE_PRINTF(4, 5);

/* Notes a lack of memory unless `succeeded`, and returns that. */
static inline bool
findings_expect(struct findings *findings, bool succeeded)
{
    findings->out_of_memory = findings->out_of_memory || !succeeded;
    return succeeded;
}

/* Prints those whose verdict is `least` or worse. */
void findings_print(const struct findings *findings, enum millrace_verdict least, FILE *stream);

/* Appends the keys of an object, between commas; only the first few of many. */
bool append_keys(struct millrace_buffer *text, json_t *object) MILLRACE_CHECK_RESULT;

static inline const char *
plural(size_t count)
{
    return count == 1 ? "" : "s";
}

#endif
