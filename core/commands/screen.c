/* A table for each process, and last, where it cannot scroll away, what is wrong.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/screen.h"

#include "report/report.h"

#include <string.h>

#define MIB (1 << 20)
#define MINUTE 60LL
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

static void
print_duration(long long seconds)
{
    if (seconds < 2 * MINUTE)
        printf("%lld s", seconds);
    else if (seconds < 2 * HOUR)
        printf("%lld min", seconds / MINUTE);
    else if (seconds < 2 * DAY)
        printf("%lld h", seconds / HOUR);
    else
        printf("%lld days", seconds / DAY);
}

static void
print_heading(const json_t *process)
{
    const char *const url = report_string(process, "url");

    printf("millrace %s, process %lld, up ", report_string(process, "version"),
           report_number(process, "pid"));
    print_duration(report_number(process, "seconds"));
    printf(", buffers %lld of %lld MiB%s%s%s\n\n", report_number(process, "memory_bytes") / MIB,
           report_number(process, "memory_limit_bytes") / MIB, url[0] != '\0' ? ", " : "", url,
           json_is_true(json_object_get(process, "stopping")) ? ", stopping" : "");
}

static json_t *
make_row(const json_t *pipeline)
{
    /* The guarantee is not known before a batch has met its table. */
    const bool delivers = report_number(pipeline, "records_stored") > 0;

    return json_pack("{ss ss sI sI sO? sI sI ss?}", "pipeline", report_string(pipeline, "pipeline"),
                     "state", report_string(pipeline, "state"), "partitions",
                     report_number(pipeline, "partitions"), "records/s",
                     report_number(pipeline, "records_per_second"), "lag",
                     json_object_get(pipeline, "lag"), "stored",
                     report_number(pipeline, "records_stored"), "bad",
                     report_number(pipeline, "messages_skipped") +
                         report_number(pipeline, "messages_dead_lettered"),
                     "delivery", delivers ? report_string(pipeline, "delivery") : NULL);
}

static bool
print_table(const json_t *pipelines)
{
    static const char *const columns[] = {"pipeline", "state", "partitions", "records/s", "lag",
                                          "stored",   "bad",   "delivery",   NULL};
    json_t *const rows = json_array();
    bool built = rows != NULL;

    for (size_t i = 0; built && i < json_array_size(pipelines); i++)
        built = json_array_append_new(rows, make_row(json_array_get(pipelines, i))) == 0;
    if (built)
        report_table(rows, columns);
    json_decref(rows);
    return built;
}

static void
print_trouble(const json_t *pipeline, const char *where)
{
    const char *const reason = report_string(pipeline, "reason");
    const char *const advice = report_string(pipeline, "advice");

    if (reason[0] == '\0' && advice[0] == '\0')
        return;
    printf("\n%s%s: %s", report_string(pipeline, "pipeline"), where,
           report_string(pipeline, "state"));
    if (json_is_integer(json_object_get(pipeline, "reason_seconds"))) {
        printf(" for ");
        print_duration(report_number(pipeline, "reason_seconds"));
    }
    printf("\n");
    if (reason[0] != '\0')
        printf("  %s\n", reason);
    if (advice[0] != '\0')
        printf("  %s\n", advice);
}

static bool
print_process(const json_t *snapshot)
{
    const json_t *const pipelines = json_object_get(snapshot, "pipelines");

    print_heading(json_object_get(snapshot, "process"));
    if (json_array_size(pipelines) > 0)
        return print_table(pipelines);
    printf("There are no pipelines.\n");
    return true;
}

static void
print_troubles(const json_t *snapshot, bool among_others)
{
    const json_t *const process = json_object_get(snapshot, "process");
    const json_t *const pipelines = json_object_get(snapshot, "pipelines");
    const char *const refusal = report_string(process, "reload_problem");
    char where[sizeof " in process -9223372036854775808"] = "";

    if (among_others)
        (void)snprintf(where, sizeof where, " in process %lld", report_number(process, "pid"));
    for (size_t i = 0; i < json_array_size(pipelines); i++)
        print_trouble(json_array_get(pipelines, i), where);
    if (refusal[0] != '\0')
        printf("\nThe latest reload%s was refused, so the former configuration is running\n  %s\n"
               "  once that is mended: kill -HUP %lld\n",
               where, refusal, report_number(process, "pid"));
}

bool
screen_print(const json_t *snapshots)
{
    const size_t count = json_array_size(snapshots);

    for (size_t i = 0; i < count; i++) {
        printf("%s", i > 0 ? "\n" : "");
        if (!print_process(json_array_get(snapshots, i)))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        print_troubles(json_array_get(snapshots, i), count > 1);
    return true;
}
