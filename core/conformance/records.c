/* The course of a converter, a transform or a sink: it is offered specimens, one at a time.
 * SPDX-License-Identifier: Apache-2.0 */
#include "conformance/course.h"
#include "conformance/fingerprint.h"
#include "conformance/shipping.h"
#include "conformance/specimen.h"
#include "conformance/watch.h"

#define ALLOWED (ALLOW(PENDING) | ALLOW(TRANSIENT) | ALLOW(BLOCKED) | ALLOW(BAD_RECORD))
#define MOST_RESOLVES 20
#define MOST_PASSED_OVER 30
#define RECORDS_IN_A_BATCH 100

static enum millrace_status
convert(struct trial *trial, const struct specimen *specimen, uint64_t *fingerprint)
{
    const struct millrace_payload payload = {specimen->message.value, &specimen->message, false};
    struct millrace_decoded decoded = {0};
    struct millrace_error *const error = trial_enter(trial, "convert");
    const enum millrace_status status =
        watch_judge(trial->plugin->convert(trial->self, &payload, &decoded, error), ALLOWED, error);

    for (size_t i = 0; status == MILLRACE_OK && i < decoded.count; i++)
        *fingerprint = fingerprint_value(&decoded.values[i], trial->host.workspace, *fingerprint);
    return status;
}

static enum millrace_status
apply(struct trial *trial, struct specimen *specimen, struct result *result)
{
    struct millrace_record *const record = &specimen->record;
    const uint64_t before = fingerprint_record(record);
    struct millrace_error *const error = trial_enter(trial, "apply");
    const enum millrace_status status =
        watch_judge(trial->plugin->apply(trial->self, record, error), ALLOWED, error);

    if (record->message != &specimen->message || record->workspace != trial->host.workspace)
        watch_blame("changed the record's `message` or `workspace`");
    if (status == MILLRACE_OK) {
        result->fingerprint = fingerprint_record(record);
        result->changed = result->fingerprint != before;
    }
    return status;
}

static enum millrace_status
append(struct trial *trial, struct specimen *specimen, void *batch)
{
    size_t bytes = SIZE_MAX;

    /* No sink sees a tombstone. */
    if (specimen->record.value.type == MILLRACE_TYPE_NULL)
        specimen->record.value = millrace_value_int(0);

    struct millrace_error *const error = trial_enter(trial, "append");
    const enum millrace_status status = watch_judge(
        trial->plugin->sink->append(trial->self, batch, &specimen->record, &bytes, error), ALLOWED,
        error);
    if (status == MILLRACE_OK && bytes == SIZE_MAX)
        watch_blame("did not set `bytes`");
    return status;
}

static struct result
offer_once(const struct subject *subject, struct trial *trial, size_t number, void *batch)
{
    struct result result = {.input = number};
    struct specimen specimen;

    specimen_make(&specimen, subject, number, trial->host.workspace);
    if (trial->plugin->kind == MILLRACE_KIND_CONVERTER)
        result.status = convert(trial, &specimen, &result.fingerprint);
    else if (trial->plugin->kind == MILLRACE_KIND_TRANSFORM)
        result.status = apply(trial, &specimen, &result);
    else
        result.status = append(trial, &specimen, batch);
    specimen_release(&specimen);
    return result;
}

static enum millrace_status
offer(struct course *course, const struct subject *subject, struct trial *trial, size_t step,
      void *batch)
{
    const size_t number = course_specimen(course, step);
    struct result result = offer_once(subject, trial, number, batch);

    for (int resolves = 0; result.status == MILLRACE_PENDING && !course->offline; resolves++) {
        if (resolves == MOST_RESOLVES)
            watch_blame("still answers PENDING after %d calls of `resolve`", resolves);

        result.status = trial_resolve(trial);
        if (result.status == MILLRACE_OK)
            result = offer_once(subject, trial, number, batch);
    }
    /* A damaged message may well name a schema that a registry has to be asked for again. */
    if (result.status == MILLRACE_TRANSIENT && course->passed_over++ < MOST_PASSED_OVER)
        return MILLRACE_OK;
    if (result.status != MILLRACE_OK && result.status != MILLRACE_BAD_RECORD)
        return result.status;
    course_note(course, result);
    return MILLRACE_OK;
}

enum millrace_status
course_of_records(struct course *course, const struct subject *subject, struct trial *trial)
{
    const bool is_sink = trial->plugin->kind == MILLRACE_KIND_SINK;
    enum millrace_status status = MILLRACE_OK;
    size_t taken_before = 0;
    void *batch = NULL;

    for (size_t step = 0; status == MILLRACE_OK && step < course->length; step++) {
        const bool ends_batch = (step + 1) % RECORDS_IN_A_BATCH == 0 || step + 1 == course->length;

        if (is_sink && batch == NULL)
            status = shipping_new_batch(trial, &batch);
        if (status == MILLRACE_OK)
            status = offer(course, subject, trial, step, batch);
        if (status == MILLRACE_OK && is_sink && ends_batch) {
            const size_t taken = course_count(course, MILLRACE_OK);

            status = shipping_deliver(trial, &batch, taken > taken_before);
            taken_before = taken;
        }
    }
    shipping_free_batch(trial, &batch);
    return status;
}
