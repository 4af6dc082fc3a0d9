/* Taking a sample from a source with offsets, evenly from the partitions of each topic.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect/sample.h"
#include "pipeline/partitions.h"

#include <millrace/clock.h>
#include <millrace/extension/reread.h>

#include <inttypes.h>

#define BROKER_SILENCE_MS 20000
/* Compaction and transactions leave offsets empty, so ranges widen until they suffice. */
#define WIDENING 8

struct partition {
    int32_t number;
    int64_t earliest;
    int64_t position; /* of the group, within the other two */
    int64_t end;
    int64_t from; /* the stretch that is still to be looked through */
    int64_t until;
    size_t taken;
    size_t quota;
};

/* The sampling of one topic. */
struct reading {
    struct sample *sample;
    struct inspection *inspection;
    const struct millrace_marks *marks;
    const struct millrace_reread *reread;
    const char *topic;
    struct partition *partitions;
    size_t count;
    size_t byte_limit; /* for the sample's arena */
    struct millrace_error error;
};

static int64_t
clamp(int64_t value, int64_t least, int64_t most)
{
    if (value < least)
        return least;
    return value < most ? value : most;
}

static bool
has_room(const struct reading *reading)
{
    return reading->sample->arena.size < reading->byte_limit;
}

/* Until each partition of the ranges has its quota, or its range is done. */
static enum millrace_status
read_ranges(struct reading *reading, const struct millrace_range *ranges, const size_t *owners,
            size_t count)
{
    void *const source = reading->inspection->source.self;
    enum millrace_status status = reading->reread->begin(source, ranges, count, &reading->error);
    int64_t heard_ms = millrace_steady_ms();
    size_t wanting = count;

    while (status == MILLRACE_OK && wanting > 0 && has_room(reading)) {
        struct millrace_event event = {0};

        status = reading->reread->next(source, SAMPLE_POLL_MS, &event, &reading->error);
        if (status != MILLRACE_OK || event.kind == MILLRACE_EVENT_EXHAUSTED)
            break;
        if (event.kind != MILLRACE_EVENT_MESSAGE) {
            if (millrace_steady_ms() - heard_ms > BROKER_SILENCE_MS)
                status = millrace_fail(&reading->error, MILLRACE_TRANSIENT,
                                       "the messages of topic %s do not arrive; check that each of "
                                       "its partitions has a leader that this machine can reach",
                                       reading->topic);
            continue;
        }

        struct partition *const partition = &reading->partitions[owners[event.slot]];
        const int64_t offset = event.message.origin.offset;
        heard_ms = millrace_steady_ms();
        if (partition->quota == 0)
            continue;
        status = sample_keep(
            reading->sample,
            (struct specimen){event.message, offset >= partition->position, partition->taken++},
            &reading->error);
        if (--partition->quota == 0) {
            partition->from = offset + 1;
            wanting--;
        }
    }
    reading->reread->end(source);
    return status;
}

static size_t
count_unread(const struct reading *reading)
{
    size_t count = 0;

    for (size_t i = 0; i < reading->count; i++)
        count += reading->partitions[i].from < reading->partitions[i].until ? 1 : 0;
    return count;
}

/* Gives each unread partition an equal share of `wanted`, and a range at one end of its stretch. */
static size_t
plan_round(struct reading *reading, size_t wanted, int64_t stride, bool backward,
           struct millrace_range *ranges, size_t *owners)
{
    const size_t unread = count_unread(reading);
    size_t count = 0;

    for (size_t i = 0; unread > 0 && i < reading->count; i++) {
        struct partition *const partition = &reading->partitions[i];
        const size_t share = (wanted + unread - 1) / unread;
        const int64_t length =
            clamp((int64_t)share * stride, 0, partition->until - partition->from);

        if (partition->from >= partition->until)
            continue;
        ranges[count] = (struct millrace_range){reading->topic, partition->number, partition->from,
                                                partition->from + length};
        partition->quota = share;
        if (backward) {
            ranges[count].first = partition->until - length;
            ranges[count].end = partition->until;
            partition->until -= length;
            partition->quota = SIZE_MAX;
        } else {
            partition->from += length;
        }
        owners[count++] = i;
    }
    return count;
}

static enum millrace_status
read_stretches(struct reading *reading, enum sample_place place, size_t wanted)
{
    struct sample *const sample = reading->sample;
    struct millrace_range *const ranges =
        millrace_arena_array(&sample->arena, reading->count, sizeof *ranges);
    size_t *const owners = millrace_arena_array(&sample->arena, reading->count, sizeof *owners);
    const size_t goal = sample->count + wanted;
    enum millrace_status status = MILLRACE_OK;
    int64_t stride = 1;

    if (ranges == NULL || owners == NULL)
        return millrace_fail_memory(&reading->error);
    for (size_t i = 0; i < reading->count; i++) {
        struct partition *const partition = &reading->partitions[i];

        partition->from = place == SAMPLE_NEXT ? partition->position : partition->earliest;
        partition->until = partition->end;
    }
    while (status == MILLRACE_OK && sample->count < goal && count_unread(reading) > 0 &&
           has_room(reading)) {
        const size_t count = plan_round(reading, goal - sample->count, stride,
                                        place == SAMPLE_LATEST, ranges, owners);

        status = read_ranges(reading, ranges, owners, count);
        stride = clamp(stride * WIDENING, 1, INT32_MAX);
    }
    return status;
}

static void
place_group(struct reading *reading, struct partition *partition, int64_t committed)
{
    if (committed == MILLRACE_NO_OFFSET)
        return;
    /* A run goes to the earliest offset when the one that it wants is not there. */
    partition->position = committed > partition->end
                              ? partition->earliest
                              : clamp(committed, partition->earliest, partition->end);
    if (partition->position != committed)
        findings_add(&reading->inspection->findings, MILLRACE_VERDICT_WARNING, "topic",
                     "the group's offset %" PRId64 " is not in %s partition %" PRId32
                     ", which holds %" PRId64 " to %" PRId64 "; a run goes on from the earliest, "
                     "unless `millrace offsets FILE reset` chooses another",
                     committed, reading->topic, partition->number, partition->earliest,
                     partition->end);
}

static enum millrace_status
find_partitions(struct reading *reading)
{
    enum {
        START,
        EARLIEST,
        END,
        PLACES
    };
    static const enum millrace_landmark landmarks[PLACES] = {
        MILLRACE_LANDMARK_START, MILLRACE_LANDMARK_EARLIEST, MILLRACE_LANDMARK_END};
    struct millrace_arena *const arena = &reading->sample->arena;
    void *const source = reading->inspection->source.self;
    struct millrace_positions committed = {0};
    struct millrace_position *found[PLACES];
    enum millrace_status status = reading->marks->read(
        source, (struct millrace_list){&reading->topic, 1}, arena, &committed, &reading->error);

    for (size_t i = 0; i < PLACES; i++) {
        if (status != MILLRACE_OK || committed.count == 0)
            return status;
        found[i] = millrace_arena_array(arena, committed.count, sizeof *found[i]);
        if (found[i] == NULL)
            return millrace_fail_memory(&reading->error);
        memcpy(found[i], committed.items, committed.count * sizeof *found[i]);
        status = reading->marks->locate(source, landmarks[i], 0,
                                        (struct millrace_positions){found[i], committed.count},
                                        &reading->error);
    }
    if (status != MILLRACE_OK)
        return status;
    reading->partitions = millrace_arena_array(arena, committed.count, sizeof *reading->partitions);
    if (reading->partitions == NULL)
        return millrace_fail_memory(&reading->error);
    for (; reading->count < committed.count; reading->count++) {
        const size_t i = reading->count;

        reading->partitions[i] = (struct partition){.number = committed.items[i].at.partition,
                                                    .earliest = found[EARLIEST][i].at.offset,
                                                    .position = found[START][i].at.offset,
                                                    .end = found[END][i].at.offset};
        place_group(reading, &reading->partitions[i], committed.items[i].at.offset);
    }
    return MILLRACE_OK;
}

static enum millrace_status
read_topic(struct reading *reading, struct sample_request request)
{
    struct sample *const sample = reading->sample;
    const size_t before = sample->count;
    int64_t waiting = 0;
    int64_t behind = 0;

    for (size_t i = 0; i < reading->count; i++) {
        waiting += reading->partitions[i].end - reading->partitions[i].position;
        behind += reading->partitions[i].position - reading->partitions[i].earliest;
    }
    sample->behind += behind;

    enum millrace_status status = read_stretches(
        reading, request.place > SAMPLE_LATEST ? SAMPLE_NEXT : request.place, request.count);
    if (status == MILLRACE_OK &&
        ((request.place == SAMPLE_NEXT_ELSE_LATEST && sample->count == before) ||
         (request.place == SAMPLE_NEXT_AND_LATEST && (behind > 0 || count_unread(reading) > 0))))
        status = read_stretches(reading, SAMPLE_LATEST, request.count);
    if (status == MILLRACE_OK)
        findings_add(&reading->inspection->findings, MILLRACE_VERDICT_OK, "topic",
                     "%s has %zu partition%s, and a lag of %" PRId64, reading->topic,
                     reading->count, plural(reading->count), waiting);
    return status;
}

/* Another ledger than the group's offsets may be ahead of them. */
static void
consult_ledger(struct reading *readings, struct millrace_list topics)
{
    struct inspection *const inspection = readings[0].inspection;
    struct partitions ledger;
    struct millrace_error error;

    if (partitions_open(&ledger, inspection->config, (struct partition_filter){.topics = topics},
                        &error) != MILLRACE_OK) {
        findings_add(&inspection->findings, MILLRACE_VERDICT_FAULT, "ledger", "%s", error.message);
        ledger.committed.count = 0;
    } else {
        findings_add(&inspection->findings, MILLRACE_VERDICT_OK, "ledger", "its state can be read");
    }
    for (size_t i = 0; i < ledger.committed.count; i++) {
        const struct millrace_origin *const at = &ledger.committed.items[i].at;
        struct reading *reading = readings;

        while (strcmp(reading->topic, at->topic) != 0)
            reading++;
        for (size_t j = 0; j < reading->count; j++) {
            if (reading->partitions[j].number == at->partition)
                place_group(reading, &reading->partitions[j], at->offset);
        }
    }
    partitions_close(&ledger);
}

/* Returns whether to go on to the next topic, which after a timeout would take as long to fail. */
static bool
conclude(const struct reading *reading, enum millrace_status status)
{
    if (status != MILLRACE_OK)
        findings_add(&reading->inspection->findings, MILLRACE_VERDICT_FAULT, "topic", "%s",
                     reading->error.message);
    return status != MILLRACE_TRANSIENT;
}

/* Sets the sample's topics, and returns a reading for each. */
static struct reading *
find_topics(struct reading *common)
{
    struct sample *const sample = common->sample;
    struct findings *const findings = &common->inspection->findings;
    struct millrace_list topics = {0};
    enum millrace_status status = common->marks->topics(common->inspection->source.self,
                                                        &sample->arena, &topics, &common->error);
    const char **const names = millrace_arena_array(&sample->arena, topics.count, sizeof *names);
    struct reading *const readings =
        millrace_arena_array(&sample->arena, topics.count, sizeof *readings);

    if (names == NULL || readings == NULL) {
        findings_expect(findings, false);
        return NULL;
    }
    if (status == MILLRACE_OK && topics.count == 0)
        status = millrace_fail(&common->error, MILLRACE_BLOCKED,
                               "no topic matches; create one, or correct the pattern, which has to "
                               "match a whole name");
    sample->topics.items = names;

    bool going = conclude(common, status);
    for (size_t i = 0; going && i < topics.count; i++) {
        struct reading *const reading = &readings[sample->topics.count];

        *reading = *common;
        reading->topic = topics.items[i];
        status = find_partitions(reading);
        going = conclude(reading, status);
        if (status == MILLRACE_OK)
            names[sample->topics.count++] = reading->topic;
    }
    return readings;
}

void
sample_topics(struct sample *sample, struct inspection *inspection, struct sample_request request)
{
    const struct pipeline_config *const config = inspection->config;
    struct reading common = {
        .sample = sample,
        .inspection = inspection,
        .marks = plugin_config_extension(&config->source, MILLRACE_EXTENSION_MARKS),
        .reread = plugin_config_extension(&config->source, MILLRACE_EXTENSION_REREAD),
    };
    struct reading *const readings = find_topics(&common);
    const size_t count = sample->topics.count;
    bool going = readings != NULL && count > 0;

    if (going && config->ledger != LEDGER_OFFSETS &&
        (request.place == SAMPLE_NEXT || request.place == SAMPLE_NEXT_ELSE_LATEST))
        consult_ledger(readings, sample->topics);
    for (size_t i = 0; going && i < count; i++) {
        readings[i].byte_limit = sample->arena.size + SAMPLE_MOST_BYTES / count;
        going = conclude(&readings[i], read_topic(&readings[i], request));
    }
}
