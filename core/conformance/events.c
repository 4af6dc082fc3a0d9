/* The course of a source: it is polled, and its events held against their order. Nothing is ever
 * committed, so the test moves no real reader.
 * SPDX-License-Identifier: Apache-2.0 */
#include "conformance/course.h"
#include "conformance/fingerprint.h"
#include "conformance/watch.h"

#include <millrace/clock.h>
#include <millrace/extension/marks.h>

#include <inttypes.h>
#include <stdlib.h>

#define POLL_MS 20
#define LONGEST_READING_MS 20000
#define PAUSE_ONE_POLL_IN 5

struct reading {
    struct trial *trial;
    struct millrace_position *positions; /* NULL while nothing is assigned */
    size_t partition_count;
    size_t caught_up;
    bool over;
};

/* A source that keeps marks counts on the core for its first offsets. */
static enum millrace_status
locate_earliest(struct trial *trial, struct millrace_positions positions)
{
    const struct millrace_plugin *const plugin = trial->plugin;
    const struct millrace_marks *const marks =
        plugin->extension != NULL ? plugin->extension(trial->self, MILLRACE_EXTENSION_MARKS) : NULL;

    if (marks == NULL)
        return MILLRACE_OK;

    struct millrace_error *const error = trial_enter(trial, "locate");
    return watch_judge(marks->locate(trial->self, MILLRACE_LANDMARK_EARLIEST, 0, positions, error),
                       ALLOW(TRANSIENT) | ALLOW(BLOCKED), error);
}

static enum millrace_status
start(struct reading *reading, const struct millrace_event *event)
{
    struct trial *const trial = reading->trial;

    if (reading->positions != NULL)
        watch_blame("gave ASSIGNED twice with no REVOKED between");
    reading->partition_count = event->partition_count;
    reading->positions = calloc(event->partition_count + 1, sizeof *reading->positions);
    watch_require_memory(reading->positions != NULL);
    for (size_t i = 0; i < event->partition_count; i++) {
        reading->positions[i].at = event->partitions[i];
        reading->positions[i].at.offset = MILLRACE_NO_OFFSET;
    }

    const enum millrace_status status = locate_earliest(
        trial, (struct millrace_positions){reading->positions, event->partition_count});
    if (status != MILLRACE_OK || trial->plugin->source->start == NULL)
        return status;

    struct millrace_error *const error = trial_enter(trial, "start");
    return watch_judge(trial->plugin->source->start(trial->self, reading->positions,
                                                    event->partition_count, error),
                       ALLOW(TRANSIENT) | ALLOW(BLOCKED), error);
}

static void
release(struct reading *reading)
{
    const struct trial *const trial = reading->trial;

    if (trial->plugin->source->release != NULL) {
        watch_enter("release");
        trial->plugin->source->release(trial->self);
        watch_leave();
    }
    free(reading->positions);
    reading->positions = NULL;
}

static struct millrace_origin *
place_of(const struct reading *reading, const struct millrace_event *event)
{
    if (reading->positions == NULL || event->slot >= reading->partition_count)
        watch_blame("named slot %zu, which is not assigned", event->slot);
    return &reading->positions[event->slot].at;
}

static void
take_message(struct course *course, struct millrace_origin *place,
             const struct millrace_message *message)
{
    const struct millrace_origin *const origin = &message->origin;
    const uint64_t input = fingerprint_origin(origin);

    if (origin->partition != place->partition || strcmp(origin->topic, place->topic) != 0)
        watch_blame("gave a message whose topic or partition is not that of its slot");
    if (origin->offset < place->offset)
        watch_blame("gave offset %" PRId64 " after %" PRId64 "; offsets must rise", origin->offset,
                    place->offset - 1);
    place->offset = origin->offset + 1;
    watch_describe_input("the message at offset %" PRId64, origin->offset);
    course_note(course,
                (struct result){.input = input, .fingerprint = fingerprint_message(message)});
}

static enum millrace_status
follow(struct course *course, struct reading *reading, const struct millrace_event *event)
{
    switch (event->kind) {
    case MILLRACE_EVENT_NONE:
        break;
    case MILLRACE_EVENT_ASSIGNED:
        return start(reading, event);
    case MILLRACE_EVENT_REVOKED:
        release(reading);
        break;
    case MILLRACE_EVENT_MESSAGE:
        take_message(course, place_of(reading, event), &event->message);
        break;
    case MILLRACE_EVENT_GAP:
        place_of(reading, event)->offset = event->offset;
        break;
    case MILLRACE_EVENT_CAUGHT_UP:
        (void)place_of(reading, event);
        reading->over = ++reading->caught_up >= reading->partition_count;
        break;
    case MILLRACE_EVENT_EXHAUSTED:
        reading->over = true;
        break;
    default:
        watch_blame("gave an event of no known kind");
    }
    return MILLRACE_OK;
}

static enum millrace_status
poll_once(struct trial *trial, bool accepting, struct millrace_event *event)
{
    struct millrace_error *const error = trial_enter(trial, "poll");
    const enum millrace_status status = watch_judge(
        trial->plugin->source->poll(trial->self, accepting ? POLL_MS : 0, accepting, event, error),
        ALLOW(TRANSIENT) | ALLOW(BLOCKED), error);

    if (status == MILLRACE_OK && !accepting && event->kind != MILLRACE_EVENT_NONE &&
        event->kind != MILLRACE_EVENT_ASSIGNED && event->kind != MILLRACE_EVENT_REVOKED)
        watch_blame("gave an event other than ASSIGNED or REVOKED while not `accepting`");
    return status;
}

enum millrace_status
course_of_source(struct course *course, struct trial *trial)
{
    struct reading reading = {.trial = trial};
    enum millrace_status status = MILLRACE_OK;
    const int64_t deadline_ms = millrace_steady_ms() + LONGEST_READING_MS;

    for (size_t polls = 1; status == MILLRACE_OK && !reading.over &&
                           course->count < course->length && millrace_steady_ms() < deadline_ms;
         polls++) {
        struct millrace_event event = {0};

        status = poll_once(trial, polls % PAUSE_ONE_POLL_IN != 0, &event);
        if (status == MILLRACE_OK)
            status = follow(course, &reading, &event);
    }
    free(reading.positions);
    return status;
}
