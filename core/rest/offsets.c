/* Reading and moving offsets by the same means as `millrace offsets`.
 * SPDX-License-Identifier: Apache-2.0 */
#include "rest/offsets.h"

#include "config/natural.h"
#include "log/log.h"
#include "pipeline/partitions.h"
#include "report/report.h"

#include <inttypes.h>

/* Each has a client of the source, with its threads and buffers. */
#define MOST_READERS 4

static atomic_int readers;

/* Close the partitions either way. */
static enum millrace_status
open_partitions(const struct call *call, struct partitions *partitions,
                struct millrace_error *error)
{
    const struct definition *const definition = call->entry->definition;

    *partitions = (struct partitions){0};
    if (definition->pipeline == NULL)
        return millrace_fail(error, MILLRACE_INVALID, "%s", definition->problem);
    return partitions_open(partitions, definition->pipeline, (struct partition_filter){0}, error);
}

static json_t *
describe_offsets(struct millrace_positions committed)
{
    json_t *rows = json_array();

    for (size_t i = 0; i < committed.count; i++) {
        const struct millrace_origin *const at = &committed.items[i].at;

        if (at->offset != MILLRACE_NO_OFFSET)
            rows = with_item(rows, json_pack("{s{so si} s{sI}}", "partition", "kafka_topic",
                                             report_text(at->topic), "kafka_partition",
                                             (int)at->partition, "offset", "kafka_offset",
                                             (json_int_t)at->offset));
    }
    return json_pack("{so}", "offsets", rows);
}

static bool
show(struct call *call)
{
    struct partitions partitions;
    struct millrace_error error;
    const enum millrace_status status = open_partitions(call, &partitions, &error);
    const bool answered = status == MILLRACE_OK ? reply_json(call->reply, HTTP_OK,
                                                             describe_offsets(partitions.committed))
                                                : reply_failure(call->reply, status, &error);

    partitions_close(&partitions);
    return answered;
}

bool
offsets_show(struct call *call)
{
    const bool answered = atomic_fetch_add(&readers, 1) < MOST_READERS
                              ? show(call)
                              : reply_error(call->reply, HTTP_UNAVAILABLE,
                                            "too many are reading offsets at once; try again");

    atomic_fetch_sub(&readers, 1);
    return answered;
}

/* Connect takes a number quoted or not. */
static bool
read_natural(const json_t *value, int64_t *number)
{
    if (json_is_string(value))
        return parse_natural(millrace_text_of(json_string_value(value)), INT64_MAX, number);
    *number = json_integer_value(value);
    return json_is_integer(value) && *number >= 0;
}

static size_t
index_of(struct millrace_positions positions, const char *topic, int64_t partition)
{
    size_t index = 0;

    while (index < positions.count && (positions.items[index].at.partition != partition ||
                                       strcmp(positions.items[index].at.topic, topic) != 0))
        index++;
    return index;
}

/* Where to move each partition, or MILLRACE_NO_OFFSET. */
struct plan {
    const struct partitions *partitions;
    const int64_t *starts; /* where one with no offset would begin */
    int64_t *targets;
};

static enum millrace_status
plan_row(struct plan plan, const json_t *row, struct millrace_error *error)
{
    const struct partitions *const partitions = plan.partitions;
    const json_t *const where = json_object_get(row, "partition");
    const json_t *const offset = json_object_get(row, "offset");
    const char *const topic = json_string_value(json_object_get(where, "kafka_topic"));
    int64_t partition = 0;
    int64_t target = 0;

    if (topic == NULL || !read_natural(json_object_get(where, "kafka_partition"), &partition) ||
        (!json_is_null(offset) && !read_natural(json_object_get(offset, "kafka_offset"), &target)))
        return millrace_fail(error, MILLRACE_INVALID,
                             "an item of offsets cannot be understood; write {\"partition\": "
                             "{\"kafka_topic\": \"T\", \"kafka_partition\": 0}, \"offset\": "
                             "{\"kafka_offset\": 0}}, or null as the offset");

    const size_t i = index_of(partitions->committed, topic, partition);
    if (i == partitions->committed.count)
        return millrace_fail(error, MILLRACE_INVALID,
                             "the connector does not read partition %" PRId64 " of %.250s; correct "
                             "the topic or the number",
                             partition, topic);
    if (!json_is_null(offset) && (target < partitions->earliest[i] || target > partitions->end[i]))
        return millrace_fail(error, MILLRACE_INVALID,
                             "%s partition %" PRId64 " has no offset %" PRId64
                             "; choose one from %" PRId64 " to %" PRId64,
                             topic, partition, target, partitions->earliest[i], partitions->end[i]);
    plan.targets[i] = json_is_null(offset) ? plan.starts[i] : target;
    return MILLRACE_OK;
}

/* With NULL for `rows`, every partition goes to its start. */
static enum millrace_status
move(struct partitions *partitions, const json_t *rows, struct millrace_error *error)
{
    const size_t count = partitions->committed.count;
    int64_t *const targets = millrace_arena_array(&partitions->arena, count, sizeof *targets);
    int64_t *starts = NULL;

    if (targets == NULL)
        return millrace_fail_memory(error);

    enum millrace_status status =
        partitions_locate(partitions, MILLRACE_LANDMARK_START, 0, &starts, error);
    for (size_t i = 0; status == MILLRACE_OK && i < count; i++)
        targets[i] = rows == NULL ? starts[i] : MILLRACE_NO_OFFSET;
    for (size_t i = 0; status == MILLRACE_OK && i < json_array_size(rows); i++)
        status =
            plan_row((struct plan){partitions, starts, targets}, json_array_get(rows, i), error);
    return status == MILLRACE_OK ? partitions_move(partitions, targets, error) : status;
}

static bool
change(struct call *call, const json_t *rows, const char *outcome)
{
    struct partitions partitions;
    struct millrace_error error;

    if (call->entry->status.state != PIPELINE_STOPPED)
        return reply_error(call->reply, HTTP_BAD_REQUEST,
                           "Connectors must be in the STOPPED state before their offsets can be "
                           "modified; PUT /connectors/%s/stop first",
                           call->name);

    enum millrace_status status = open_partitions(call, &partitions, &error);
    if (status == MILLRACE_OK)
        status = move(&partitions, rows, &error);
    partitions_close(&partitions);
    if (status != MILLRACE_OK)
        return reply_failure(call->reply, status, &error);
    log_write(MILLRACE_WARNING, call->name, "offsets were %s through the REST API", outcome);
    return reply_json(
        call->reply, HTTP_OK,
        json_pack(
            "{so}", "message",
            json_sprintf("The offsets for this connector have been %s successfully", outcome)));
}

bool
offsets_alter(struct call *call)
{
    const json_t *const rows = json_object_get(call->body, "offsets");

    if (json_array_size(rows) == 0)
        return reply_error(call->reply, HTTP_BAD_REQUEST,
                           "no offsets were given; send {\"offsets\": [...]}");
    return change(call, rows, "altered");
}

bool
offsets_reset(struct call *call)
{
    return change(call, NULL, "reset");
}
