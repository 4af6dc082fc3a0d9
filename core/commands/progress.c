/* The progress bar and the summary.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/progress.h"

#include "log/log.h"
#include "report/report.h"

#include <millrace/extension/standard-output.h>

#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define BAR_CELLS 24
#define USUAL_WIDTH 80
#define MIB 1048576.0

struct grouped {
    char text[sizeof "18,446,744,073,709,551,615"];
};

static struct grouped
grouped(uint64_t number)
{
    struct grouped result = {""};
    char digits[sizeof result.text];
    const int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    size_t used = 0;

    for (int i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            result.text[used++] = ',';
        result.text[used++] = digits[i];
    }
    return result;
}

static uint64_t
per_second(uint64_t count, int64_t elapsed_ms)
{
    return count * 1000 / (uint64_t)(elapsed_ms > 0 ? elapsed_ms : 1);
}

static size_t
terminal_width(void)
{
    struct winsize size = {0};

    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                           : USUAL_WIDTH;
}

/* The counts added up, and the state that most needs attention. */
static struct pipeline_status
total_of(const struct census *census)
{
    struct pipeline_status total = {.state = PIPELINE_RUNNING};

    for (size_t i = 0; i < census->count; i++) {
        const struct pipeline_status status = census->entries[i].status;

        total.messages_read += status.messages_read;
        total.goal_done += status.goal_done;
        total.goal_total += status.goal_total;
        if (total.state != PIPELINE_BLOCKED && status.state != PIPELINE_RUNNING &&
            status.state < PIPELINE_FINISHED)
            total.state = status.state;
    }
    return total;
}

void
progress_draw(const struct census *census, int64_t elapsed_ms)
{
    const struct pipeline_status total = total_of(census);
    char bar[BAR_CELLS + sizeof "[] 100%  "] = "";
    char note[32] = "";
    char line[160];

    if (total.goal_total > 0) {
        const double share = total.goal_done < total.goal_total
                                 ? (double)total.goal_done / (double)total.goal_total
                                 : 1;
        char cells[BAR_CELLS + 1] = "";

        memset(cells, '.', BAR_CELLS);
        memset(cells, '#', (size_t)(share * BAR_CELLS));
        (void)snprintf(bar, sizeof bar, "[%s] %3d%%  ", cells, (int)(share * 100));
    }
    if (total.state != PIPELINE_RUNNING)
        (void)snprintf(note, sizeof note, "  (%s)", pipeline_state_name(total.state));
    (void)snprintf(line, sizeof line, "%s%s messages  %s/s%s", bar,
                   grouped(total.messages_read).text,
                   grouped(per_second(total.messages_read, elapsed_ms)).text, note);

    /* A line that wraps cannot be redrawn. */
    const size_t width = terminal_width();
    if (width <= sizeof line)
        line[width - 1] = '\0';
    log_show_progress(line);
}

static json_t *
describe(const struct entry *entry, struct run_outcome outcome)
{
    const struct pipeline_status status = entry->status;
    const bool failed = status.state == PIPELINE_FAILED;

    return json_pack(
        "{so ss so ss sf sI sI sI sI sI sI sI sI sI}", "pipeline",
        report_text(entry->definition->name), "state",
        outcome.interrupted && !failed ? "interrupted" : pipeline_state_name(status.state),
        "reason", report_text(failed ? status.reason : NULL), "delivery",
        status.exactly_once ? "exactly-once" : "at-least-once", "seconds",
        (double)outcome.elapsed_ms / 1000, "messages_read", (json_int_t)status.messages_read,
        "bytes_read", (json_int_t)status.bytes_read, "records_stored",
        (json_int_t)status.records_stored, "records_per_second",
        (json_int_t)per_second(status.records_stored, outcome.elapsed_ms), "records_filtered",
        (json_int_t)status.records_filtered, "records_discarded",
        (json_int_t)status.records_discarded, "tombstones", (json_int_t)status.tombstones,
        "messages_skipped", (json_int_t)status.messages_skipped, "messages_dead_lettered",
        (json_int_t)status.messages_dead_lettered);
}

static uint64_t
count_in(const json_t *row, const char *key)
{
    return (uint64_t)report_number(row, key);
}

static void
print_row(FILE *stream, const json_t *row)
{
    static const struct {
        const char *key;
        const char *label;
    } exceptions[] = {
        {"messages_dead_lettered", "dead letters"},
        {"messages_skipped", "bad messages skipped"},
        {"records_filtered", "records filtered out"},
        {"records_discarded", "records discarded"},
        {"tombstones", "tombstones"},
    };

    (void)fprintf(stream, "%s: %s after %.2f s, %s\n", report_string(row, "pipeline"),
                  report_string(row, "state"), json_real_value(json_object_get(row, "seconds")),
                  report_string(row, "delivery"));
    (void)fprintf(stream, "  %-21s %s (%.1f MiB)\n", "messages read",
                  grouped(count_in(row, "messages_read")).text,
                  (double)count_in(row, "bytes_read") / MIB);
    (void)fprintf(stream, "  %-21s %s (%s a second)\n", "records stored",
                  grouped(count_in(row, "records_stored")).text,
                  grouped(count_in(row, "records_per_second")).text);
    for (size_t i = 0; i < MILLRACE_COUNT(exceptions); i++) {
        const uint64_t count = count_in(row, exceptions[i].key);

        if (count > 0)
            (void)fprintf(stream, "  %-21s %s\n", exceptions[i].label, grouped(count).text);
    }
}

bool
progress_summarise(const struct census *census, struct run_outcome outcome, bool as_json)
{
    json_t *const rows = json_array();
    FILE *stream = stdout;

    for (size_t i = 0; i < census->count; i++) {
        if (json_array_append_new(rows, describe(&census->entries[i], outcome)) != 0) {
            json_decref(rows);
            return false;
        }
        if (plugin_config_extension(&census->entries[i].definition->pipeline->sink,
                                    MILLRACE_EXTENSION_STANDARD_OUTPUT) != NULL)
            stream = stderr;
    }
    if (as_json)
        report_json(stream, rows);
    for (size_t i = 0; !as_json && i < json_array_size(rows); i++)
        print_row(stream, json_array_get(rows, i));
    (void)fflush(stream);
    json_decref(rows);
    return true;
}
