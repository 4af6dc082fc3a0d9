/* millrace offsets: showing where a pipeline stands, and moving a stopped one.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/command.h"
#include "config/natural.h"
#include "delivery/mark.h"
#include "log/log.h"
#include "pipeline/partitions.h"
#include "report/report.h"

#include <millrace/calendar.h>

#include <inttypes.h>

enum target_kind {
    TARGET_EARLIEST,
    TARGET_LATEST,
    TARGET_CURRENT,
    TARGET_OFFSET,
    TARGET_TIME
};

struct request {
    bool resets;
    bool executes;
    bool as_json;
    enum target_kind target;
    int64_t target_value; /* an offset, or milliseconds since the epoch */
    struct partition_filter filter;
};

static enum exit_status
parse_target(const char *text, struct request *request)
{
    static const char *const words[] = {
        [TARGET_EARLIEST] = "earliest", [TARGET_LATEST] = "latest", [TARGET_CURRENT] = "current"};
    const struct millrace_text typed = millrace_text_of(text);
    struct millrace_moment moment;

    for (request->target = 0; request->target < MILLRACE_COUNT(words); request->target++) {
        if (millrace_text_equal_fold(typed, millrace_text_of(words[request->target])))
            return EXIT_OK;
    }
    request->target = TARGET_OFFSET;
    if (parse_natural(typed, INT64_MAX, &request->target_value))
        return EXIT_OK;
    if (!millrace_moment_parse(typed, &moment))
        return refuse_usage("--to cannot be \"%s\"; write earliest, latest, current, an offset, or "
                            "a time such as 2025-03-14T09:30:00Z",
                            text);
    /* Kafka reads some negative times as "the end". */
    request->target = moment.seconds < 0 ? TARGET_EARLIEST : TARGET_TIME;
    request->target_value = moment.seconds * 1000 + moment.nanoseconds / 1000000;
    return EXIT_OK;
}

static enum exit_status
parse_action(const struct arguments *arguments, struct request *request)
{
    const struct millrace_list operands = arguments->operands;
    const char *const action = operands.count == 2 ? operands.items[1] : "";
    const char *const target = flag_value(arguments, FLAG_TO);

    request->resets = strcmp(action, "reset") == 0;
    request->executes = flag_given(arguments, FLAG_EXECUTE);
    request->as_json = flag_given(arguments, FLAG_JSON);
    if (!request->resets && strcmp(action, "show") != 0)
        return refuse_usage("offsets takes a file and an action; write `millrace offsets FILE "
                            "show` or `millrace offsets FILE reset --to TARGET`");
    if (!request->resets)
        return target != NULL || request->executes
                   ? refuse_usage("show changes nothing; use reset with --to and --execute")
                   : EXIT_OK;
    if (arguments->flags[FLAG_TO].count != 1)
        return refuse_usage("reset needs one target; add --to earliest, latest, current, OFFSET "
                            "or TIME");
    return parse_target(target, request);
}

static enum exit_status
parse_filter(const struct arguments *arguments, struct millrace_arena *arena,
             struct partition_filter *filter)
{
    const struct millrace_list texts = arguments->flags[FLAG_PARTITION];
    int64_t *const numbers = millrace_arena_array(arena, texts.count, sizeof *numbers);

    if (numbers == NULL)
        return refuse_for_memory();
    for (size_t i = 0; i < texts.count; i++) {
        if (!parse_natural(millrace_text_of(texts.items[i]), INT32_MAX, &numbers[i]))
            return refuse_usage("--partition cannot be \"%s\"; write a number from 0",
                                texts.items[i]);
    }
    *filter = (struct partition_filter){arguments->flags[FLAG_TOPIC], numbers, texts.count};
    return EXIT_OK;
}

static json_t *
describe_offset(int64_t offset)
{
    return offset == MILLRACE_NO_OFFSET ? json_null() : json_integer(offset);
}

/* What is still to be read from `offset` on. Retention may have passed it. */
static int64_t
lag_from(const struct partitions *partitions, size_t index, int64_t offset)
{
    const int64_t first =
        offset > partitions->earliest[index] ? offset : partitions->earliest[index];

    return first < partitions->end[index] ? partitions->end[index] - first : 0;
}

static json_t *
describe_batch(const struct millrace_position *position)
{
    struct mark mark;
    char sealed[MILLRACE_CALENDAR_TEXT_SIZE];

    switch (mark_parse(position->note, &mark)) {
    case NOTE_MARK:
        millrace_timestamp_format((struct millrace_span){mark.sealed_ms / 1000, 0}, 0, sealed);
        return json_pack("{sb ss sI sI ss?}", "readable", true, "id", mark.id.text, "first",
                         (json_int_t)position->at.offset, "end", (json_int_t)mark.end, "sealed",
                         mark.sealed_ms != 0 ? sealed : NULL);
    case NOTE_UNREADABLE:
        return json_pack("{sb}", "readable", false);
    default:
        return json_null();
    }
}

/* `next` is where reading would begin: now for show, and afterwards for reset. */
static json_t *
describe_partition(const struct partitions *partitions, size_t index, int64_t next)
{
    const struct millrace_position *const position = &partitions->committed.items[index];

    return json_pack(
        "{so si so sI sI sI so}", "topic", report_text(position->at.topic), "partition",
        (int)position->at.partition, "position", describe_offset(position->at.offset), "earliest",
        (json_int_t)partitions->earliest[index], "end", (json_int_t)partitions->end[index], "lag",
        (json_int_t)lag_from(partitions, index, next), "unfinished", describe_batch(position));
}

/* For a table's cell. */
static bool
flatten_batch(json_t *row)
{
    const json_t *const batch = json_object_get(row, "unfinished");
    const char *const sealed = json_string_value(json_object_get(batch, "sealed"));

    if (json_is_null(batch))
        return true;
    return json_object_set_new(
               row, "unfinished",
               json_is_true(json_object_get(batch, "readable"))
                   ? json_sprintf(
                         "%" JSON_INTEGER_FORMAT "-%" JSON_INTEGER_FORMAT ", batch %s, sealed %s",
                         report_number(batch, "first"), report_number(batch, "end") - 1,
                         report_string(batch, "id"), sealed != NULL ? sealed : "by another program")
                   : json_string("a mark that this release cannot read")) == 0;
}

/* `targets` is NULL for show. */
static enum millrace_status
print_partitions(struct partitions *partitions, const struct request *request,
                 const int64_t *targets, struct millrace_error *error)
{
    static const char *const shown[] = {"topic", "partition", "position",   "earliest",
                                        "end",   "lag",       "unfinished", NULL};
    static const char *const moved[] = {"topic", "partition", "position",   "target",
                                        "end",   "lag",       "unfinished", NULL};
    int64_t *starts = NULL;
    const enum millrace_status status =
        partitions_locate(partitions, MILLRACE_LANDMARK_START, 0, &starts, error);

    if (status != MILLRACE_OK)
        return status;

    json_t *const rows = json_array();
    bool built = true;
    for (size_t i = 0; built && i < partitions->committed.count; i++) {
        const int64_t next =
            targets != NULL ? targets[i] : partitions->committed.items[i].at.offset;
        json_t *const row =
            describe_partition(partitions, i, next != MILLRACE_NO_OFFSET ? next : starts[i]);

        built =
            json_array_append_new(rows, row) == 0 &&
            (targets == NULL || json_object_set_new(row, "target", describe_offset(next)) == 0) &&
            (request->as_json || flatten_batch(row));
    }
    if (built && request->as_json)
        report_json(stdout, rows);
    else if (built)
        report_table(rows, targets != NULL ? moved : shown);
    json_decref(rows);
    return built ? MILLRACE_OK : millrace_fail_memory(error);
}

static enum millrace_status
find_targets(struct partitions *partitions, const struct request *request, int64_t **targets,
             struct millrace_error *error)
{
    if (request->target == TARGET_TIME)
        return partitions_locate(partitions, MILLRACE_LANDMARK_TIME, request->target_value, targets,
                                 error);

    *targets =
        millrace_arena_array(&partitions->arena, partitions->committed.count, sizeof **targets);
    if (*targets == NULL)
        return millrace_fail_memory(error);
    for (size_t i = 0; i < partitions->committed.count; i++) {
        const struct millrace_origin *const at = &partitions->committed.items[i].at;
        const int64_t earliest = partitions->earliest[i];
        const int64_t end = partitions->end[i];
        const int64_t choices[] = {[TARGET_EARLIEST] = earliest,
                                   [TARGET_LATEST] = end,
                                   [TARGET_CURRENT] = at->offset,
                                   [TARGET_OFFSET] = request->target_value};
        const int64_t target = choices[request->target];

        if (request->target == TARGET_OFFSET && (target < earliest || target > end))
            return millrace_fail(error, MILLRACE_INVALID,
                                 "%s partition %" PRId32 " has no offset %" PRId64 "; choose one "
                                 "from %" PRId64 " to %" PRId64
                                 ", or narrow the reset with --topic "
                                 "and --partition",
                                 at->topic, at->partition, target, earliest, end);
        (*targets)[i] = target;
    }
    return MILLRACE_OK;
}

static void
warn_of_risks(const struct partitions *partitions, const int64_t *targets)
{
    const char *const pipeline = partitions->host.pipeline;
    int64_t repeated = 0;
    int64_t passed = 0;
    size_t marked = 0;

    for (size_t i = 0; i < partitions->committed.count; i++) {
        const struct millrace_position *const position = &partitions->committed.items[i];
        struct mark mark;

        if (position->at.offset == MILLRACE_NO_OFFSET)
            continue;

        const int64_t change =
            lag_from(partitions, i, targets[i]) - lag_from(partitions, i, position->at.offset);
        repeated += change > 0 ? change : 0;
        passed += change < 0 ? -change : 0;
        marked += mark_parse(position->note, &mark) != NOTE_NO_MARK ? 1 : 0;
    }
    if (repeated > 0)
        log_write(MILLRACE_WARNING, pipeline,
                  "this goes back over %" PRId64 " offsets, whose records will be stored again",
                  repeated);
    if (passed > 0)
        log_write(MILLRACE_WARNING, pipeline,
                  "this passes over %" PRId64 " offsets, whose records will not be stored", passed);
    if (marked > 0)
        log_write(MILLRACE_WARNING, pipeline,
                  "this clears the mark of an unfinished batch on %zu of the partitions; if the "
                  "batch had landed, those of its records that are read again will be duplicated",
                  marked);
}

static enum millrace_status
reset(struct partitions *partitions, const struct request *request, struct millrace_error *error)
{
    int64_t *targets = NULL;
    enum millrace_status status = find_targets(partitions, request, &targets, error);

    if (status != MILLRACE_OK)
        return status;
    if (request->executes && partitions_move(partitions, targets, error) != MILLRACE_OK)
        return millrace_fail(error, MILLRACE_FAILED,
                             "cannot move the offsets, which needs every process that runs this "
                             "pipeline to be stopped: %s",
                             error->message);
    warn_of_risks(partitions, targets);
    status = print_partitions(partitions, request, targets, error);
    if (status == MILLRACE_OK && !request->as_json)
        printf("\n%s\n", request->executes ? "Moved to the targets."
                                           : "Nothing was moved; add --execute to do it.");
    return status;
}

static enum exit_status
carry_out(const struct pipeline_config *pipeline, const struct request *request)
{
    struct partitions partitions;
    struct millrace_error error;
    enum millrace_status status = partitions_open(&partitions, pipeline, request->filter, &error);

    if (status == MILLRACE_OK)
        status = request->resets ? reset(&partitions, request, &error)
                                 : print_partitions(&partitions, request, NULL, &error);
    partitions_close(&partitions);
    return conclude_command(pipeline, status, &error);
}

static enum exit_status
offsets(const struct arguments *arguments)
{
    struct request request = {0};
    struct config config;
    enum exit_status status = parse_action(arguments, &request);

    if (status == EXIT_OK)
        status = load_one("offsets", arguments, &config);
    if (status != EXIT_OK)
        return status;

    status = parse_filter(arguments, &config.arena, &request.filter);
    if (status == EXIT_OK)
        status = carry_out(&config.pipelines[0], &request);
    config_release(&config);
    return status;
}

const struct command offsets_command = {
    .name = "offsets",
    .summary = "show a pipeline's position and lag, or move it",
    .usage = "millrace offsets FILE show [OPTION]...\n"
             "       millrace offsets FILE reset --to TARGET [--execute] [OPTION]...\n",
    .description =
        "show prints each partition's position, lag and unfinished batch. reset moves a\n"
        "stopped pipeline; without --execute it only says what it would do.\n"
        "\n"
        "TARGET is earliest, latest, current (stay, but clear unfinished batches), an\n"
        "offset, or a time such as 2025-03-14T09:30:00Z, in UTC if it names no zone.\n",
    .takes = {[FLAG_TO] = true,
              [FLAG_TOPIC] = true,
              [FLAG_PARTITION] = true,
              [FLAG_EXECUTE] = true,
              [FLAG_PIPELINE] = true,
              [FLAG_JSON] = true},
    .run = offsets,
};
