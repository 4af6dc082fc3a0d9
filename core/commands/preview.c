/* millrace preview: the next messages as the rows that they would become.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect/advice.h"
#include "inspect/request.h"
#include "inspect/trial.h"
#include "report/report.h"

#include <millrace/utf8.h>

#include <ctype.h>

#define USUAL_COUNT 10
#define LONGEST_SHOWN 400
#define WIDEST_NAME 32

/* A string for any bytes. Those that are not UTF-8 are spelt \xNN. */
static json_t *
describe_bytes(struct millrace_text bytes)
{
    struct millrace_buffer text = {0};
    bool copied = millrace_buffer_append_string(&text, "");

    for (size_t at = 0; copied && at < bytes.length;) {
        const size_t length = millrace_utf8_character_length(
            (struct millrace_text){bytes.data + at, bytes.length - at});

        copied = length > 0
                     ? millrace_buffer_append(&text, bytes.data + at, length)
                     : millrace_buffer_printf(&text, "\\x%02x", (unsigned char)bytes.data[at]);
        at += length > 0 ? length : 1;
    }

    json_t *const string = copied ? json_stringn(text.data, text.length) : NULL;
    millrace_buffer_release(&text);
    return string;
}

static bool
add_row(json_t *list, const struct millrace_rows *rows, size_t row)
{
    const struct millrace_table *const table = &rows->table;
    json_t *const values = json_object();
    bool added = true;

    for (size_t i = 0; added && i < table->column_count; i++) {
        const struct millrace_text cell = rows->cells[row * table->column_count + i];
        json_t *const name = report_text(table->columns[i].name);

        added = !table->columns[i].stored ||
                json_object_set_new(values, json_string_value(name),
                                    cell.data != NULL ? describe_bytes(cell) : json_null()) == 0;
        json_decref(name);
    }
    return json_array_append_new(list, json_pack("{so so}", "table", report_text(table->name),
                                                 "values", values)) == 0 &&
           added;
}

static json_t *
describe_rows(const struct millrace_rows *rows)
{
    json_t *const list = json_array();

    for (; rows != NULL; rows = rows->next) {
        for (size_t row = 0; rows->cells != NULL && row < rows->count; row++) {
            if (!add_row(list, rows, row)) {
                json_decref(list);
                return NULL;
            }
        }
    }
    return list;
}

/* As JSON text, since a parser might round their numbers. */
static json_t *
describe_records(const struct millrace_record *record)
{
    struct millrace_buffer text = {0};
    json_t *list = json_array();

    for (; list != NULL && record != NULL; record = record->next) {
        text.length = 0;
        list = with_item(list, millrace_json_write(&text, &record->value)
                                   ? describe_bytes(millrace_buffer_text(&text))
                                   : NULL);
    }
    millrace_buffer_release(&text);
    return list;
}

static const char *
name_fate(const struct trial *trial, const struct result *result)
{
    if (result->status != MILLRACE_OK)
        return result->status == MILLRACE_BAD_RECORD ? "refused" : "blocked";
    if (result->outcome.records == NULL && result->outcome.filtered > 0)
        return "filtered";
    if (result->outcome.records == NULL && result->outcome.tombstones > 0)
        return "tombstone";
    if (result->outcome.records != NULL && trial->preview == NULL)
        return "decoded";
    return result->rows != NULL ? "accepted" : "empty";
}

static json_t *
describe_message(const struct trial *trial, const struct millrace_message *message,
                 const struct result *result)
{
    const struct millrace_error *const error = &result->objection.error;
    const bool explained = result->status != MILLRACE_OK && !result->lacks_table;

    return json_pack(
        "{so si sI ss so so so so}", "topic", report_text(message->origin.topic), "partition",
        (int)message->origin.partition, "offset", (json_int_t)message->origin.offset, "outcome",
        name_fate(trial, result), "field",
        report_text(explained && error->field[0] != '\0' ? error->field : NULL), "reason",
        report_text(explained ? error->message : NULL), "records",
        describe_records(result->outcome.records), "rows", describe_rows(result->rows));
}

static json_t *
list_keys(json_t *object)
{
    json_t *list = json_array();

    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at))
        list = with_item(list, json_string(json_object_iter_key(at)));
    return list;
}

/* Text. */

/* On one line, with nothing that a terminal would act on. */
static void
print_value(const json_t *value)
{
    const char *const text = json_string_value(value);
    const size_t length = json_string_length(value);
    size_t at = 0;

    if (length == 0)
        printf("%s", text == NULL ? "NULL" : "''");
    for (; at < length && (at < LONGEST_SHOWN || (text[at] & 0xc0) == 0x80); at++) {
        if (text[at] == '\n')
            printf("\\n");
        else if (iscntrl((unsigned char)text[at]))
            printf("\\x%02x", (unsigned char)text[at]);
        else
            putchar(text[at]);
    }
    if (at < length)
        printf("... (%zu bytes)", length);
    putchar('\n');
}

static void
print_values(json_t *values)
{
    size_t width = 0;

    for (void *at = json_object_iter(values); at != NULL; at = json_object_iter_next(values, at)) {
        const size_t length = strlen(json_object_iter_key(at));

        width = length > width && length <= WIDEST_NAME ? length : width;
    }
    for (void *at = json_object_iter(values); at != NULL; at = json_object_iter_next(values, at)) {
        printf("  %-*s  ", (int)width, json_object_iter_key(at));
        print_value(json_object_iter_value(at));
    }
}

static void
print_origin(const json_t *message)
{
    printf("%s:%" JSON_INTEGER_FORMAT ":%" JSON_INTEGER_FORMAT, report_string(message, "topic"),
           report_number(message, "partition"), report_number(message, "offset"));
}

static void
print_message(const json_t *message)
{
    const json_t *const rows = json_object_get(message, "rows");
    const json_t *const records = json_object_get(message, "records");
    const char *const field = report_string(message, "field");
    const char *const reason = report_string(message, "reason");

    for (size_t i = 0; i < json_array_size(rows); i++) {
        print_origin(message);
        printf(" -> %s\n", report_string(json_array_get(rows, i), "table"));
        print_values(json_object_get(json_array_get(rows, i), "values"));
    }
    if (json_array_size(rows) > 0)
        return;
    print_origin(message);
    printf(" %s%s%s%s%s\n", report_string(message, "outcome"), field[0] != '\0' ? ": " : "", field,
           reason[0] != '\0' ? ": " : "", reason);
    for (size_t i = 0; i < json_array_size(records); i++) {
        printf("  ");
        print_value(json_array_get(records, i));
    }
}

/* The command. */

struct showing {
    struct trial trial;
    json_t *messages; /* NULL if they are printed as they come */
    json_t *tables;
    bool blocked;
};

static void
show_messages(struct showing *showing, const struct sample *sample)
{
    struct findings *const findings = &showing->trial.inspection->findings;

    for (size_t i = 0; i < sample->count; i++) {
        const struct millrace_message *const message = &sample->specimens[i].message;
        struct result result;

        trial_run(&showing->trial, message, true, &result);

        json_t *const described = describe_message(&showing->trial, message, &result);
        if (showing->messages != NULL)
            findings_expect(findings, json_array_append(showing->messages, described) == 0);
        else if (findings_expect(findings, described != NULL))
            print_message(described);
        json_decref(described);
        if (result.status == MILLRACE_OK || result.status == MILLRACE_BAD_RECORD)
            continue;
        showing->blocked = true;
        /* A pipeline would get no further, and each attempt may take a timeout. */
        if (!result.lacks_table)
            return;
    }
}

static void
show_tables(struct showing *showing)
{
    struct inspection *const inspection = showing->trial.inspection;

    for (const struct tried_table *tried = showing->trial.tables; tried != NULL;
         tried = tried->next) {
        if (!tried->needed)
            continue;
        trial_judge(&showing->trial, tried);

        json_t *const unfilled = tried_table_unfilled(tried);
        json_t *const table =
            json_pack("{so sI so so sO}", "table", report_text(tried->table.name), "rows",
                      (json_int_t)tried->rows, "unmatched_fields", list_keys(tried->unmatched),
                      "unfilled_columns", list_keys(unfilled), "new_columns", tried->new_columns);
        findings_expect(&inspection->findings,
                        json_array_append_new(showing->tables, table) == 0 && unfilled != NULL);
        json_decref(unfilled);
    }
    if (showing->trial.preview != NULL)
        advise_on_records(inspection, showing->trial.skeleton);
}

static void
explain_emptiness(struct inspection *inspection, const struct sample *sample,
                  struct sample_request sampling)
{
    if (sampling.place == SAMPLE_NEXT && sample->behind > 0)
        findings_add(&inspection->findings, MILLRACE_VERDICT_WARNING, "records",
                     "no message is waiting, as the group's position is at the end; see the last "
                     "ones with --from latest");
    else if (sample->topics.count > 0)
        findings_add(&inspection->findings, MILLRACE_VERDICT_WARNING, "records",
                     "there is no message yet; produce one, and ask again");
}

static enum exit_status
inspect(struct inspection *inspection, const struct arguments *arguments,
        struct sample_request sampling, json_t *results)
{
    struct findings *const findings = &inspection->findings;
    struct showing showing = {.messages = results != NULL ? json_array() : NULL,
                              .tables = json_array()};
    struct sample sample = {0};

    (void)arguments;
    sample_take(&sample, inspection, sampling);
    sample_trim(&sample, sampling.count);
    if (sample.count > 0)
        inspection_examine_sink(inspection);
    else
        explain_emptiness(inspection, &sample, sampling);

    /* What is wrong with the records is what was asked for, and so no failure of the command. */
    const bool obstructed = findings->faults > 0;
    if (inspection->converters_work) {
        trial_open(&showing.trial, inspection);
        show_messages(&showing, &sample);
        show_tables(&showing);
        trial_close(&showing.trial);
    }
    if (results != NULL) {
        json_t *const result = json_pack(
            "{so sO sO sO}", "pipeline", report_text(inspection->config->name), "messages",
            showing.messages, "tables", showing.tables, "findings", findings->list);

        findings_expect(findings, json_array_append_new(results, result) == 0);
    } else {
        printf("%s%zu message%s, and nothing stored or committed\n", sample.count > 0 ? "\n" : "",
               sample.count, plural(sample.count));
        findings_print(findings, MILLRACE_VERDICT_OK, stdout);
    }
    json_decref(showing.messages);
    json_decref(showing.tables);
    sample_release(&sample);
    return obstructed || showing.blocked ? EXIT_FAULT : EXIT_OK;
}

static enum exit_status
preview(const struct arguments *arguments)
{
    static const struct inspector inspector = {{SAMPLE_NEXT, USUAL_COUNT}, inspect};

    return inspect_pipelines(arguments, &inspector);
}

const struct command preview_command = {
    .name = "preview",
    .summary = "show the next records as the rows they would become",
    .usage = "millrace preview [OPTION]... FILE\n",
    .description = "Shows the next 10 messages as rows, with the fields that match no column, the\n"
                   "columns that nothing fills, and whatever would be refused. Stores and commits\n"
                   "nothing, and joins no group.\n",
    .takes = {[FLAG_SAMPLE_COUNT] = true,
              [FLAG_FROM] = true,
              [FLAG_PIPELINE] = true,
              [FLAG_JSON] = true},
    .run = preview,
};
