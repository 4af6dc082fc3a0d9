/* Collecting and printing findings.
 * SPDX-License-Identifier: Apache-2.0 */
#include "inspect/findings.h"

#include "report/report.h"

#define VERDICT_WIDTH 9
#define SUBJECT_WIDTH 14
#define MOST_KEYS_SHOWN 12

static const char *const verdict_names[] = {[MILLRACE_VERDICT_OK] = "ok",
                                            [MILLRACE_VERDICT_WARNING] = "warning",
                                            [MILLRACE_VERDICT_FAULT] = "fault"};

/* As report_text(), but a remedy may hold several lines to paste. Cuts `text` up. */
static json_t *
safe_lines(char *text)
{
    struct millrace_buffer safe = {0};
    bool copied = true;

    for (char *line = strsep(&text, "\n"); copied && line != NULL; line = strsep(&text, "\n")) {
        json_t *const one = report_text(line);

        copied = one != NULL && millrace_buffer_printf(&safe, "%s%s", json_string_value(one),
                                                       text != NULL ? "\n" : "");
        json_decref(one);
    }

    json_t *const lines = copied ? json_string(safe.data) : NULL;
    millrace_buffer_release(&safe);
    return lines;
}

/* Ends the text at the first semicolon that is not within a quoted value, and returns the rest. */
static char *
cut_remedy(char *text)
{
    char *first = NULL;
    bool quoted = false;

    for (char *next = text; *next != '\0'; next++) {
        if (*next == '\\' && next[1] != '\0')
            next++;
        else if (*next == '"')
            quoted = !quoted;
        if (next[0] != ';' || next[1] != ' ')
            continue;
        if (first == NULL || !quoted)
            first = next;
        if (!quoted)
            break;
    }
    if (first == NULL)
        return NULL;
    *first = '\0';
    return first + strlen("; ");
}

static bool
is_known(const struct findings *findings, const json_t *finding)
{
    for (size_t i = 0; i < json_array_size(findings->list); i++) {
        if (json_equal(json_array_get(findings->list, i), finding))
            return true;
    }
    return false;
}

MILLRACE_PRINTF(4, 0)
static void
add(struct findings *findings, enum millrace_verdict verdict, const char *subject,
    const char *format, va_list arguments)
{
    struct millrace_buffer text = {0};

    if (verdict > MILLRACE_VERDICT_FAULT)
        verdict = MILLRACE_VERDICT_FAULT;
    if (!findings_expect(findings, millrace_buffer_vprintf(&text, format, arguments)))
        return;

    char *const remedy = verdict != MILLRACE_VERDICT_OK ? cut_remedy(text.data) : NULL;
    json_t *const finding = json_pack("{ss so so so}", "verdict", verdict_names[verdict], "subject",
                                      report_text(subject), "finding", safe_lines(text.data),
                                      "remedy", remedy != NULL ? safe_lines(remedy) : json_null());
    if (!is_known(findings, finding)) {
        findings_expect(findings, json_array_append(findings->list, finding) == 0);
        findings->faults += verdict == MILLRACE_VERDICT_FAULT ? 1 : 0;
        findings->warnings += verdict == MILLRACE_VERDICT_WARNING ? 1 : 0;
    }
    json_decref(finding);
    millrace_buffer_release(&text);
}

MILLRACE_PRINTF(4, 5)
static void
add_for_plugin(const struct millrace_findings *port, enum millrace_verdict verdict,
               const char *subject, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add(port->context, verdict, subject, format, arguments);
    va_end(arguments);
}

void
findings_add(struct findings *findings, enum millrace_verdict verdict, const char *subject,
             const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add(findings, verdict, subject, format, arguments);
    va_end(arguments);
}

void
findings_open(struct findings *findings)
{
    *findings = (struct findings){.port = {add_for_plugin, findings}, .list = json_array()};
    findings_expect(findings, findings->list != NULL);
}

void
findings_close(struct findings *findings)
{
    json_decref(findings->list);
}

static void
print_lines(const char *text, FILE *stream)
{
    for (;; text++) {
        const size_t length = strcspn(text, "\n");

        (void)fprintf(stream, "%.*s\n", (int)length, text);
        text += length;
        if (*text == '\0')
            return;
        (void)fprintf(stream, "%*s", 2 + VERDICT_WIDTH + SUBJECT_WIDTH + 2, "");
    }
}

void
findings_print(const struct findings *findings, enum millrace_verdict least, FILE *stream)
{
    for (size_t i = 0; i < json_array_size(findings->list); i++) {
        const json_t *const finding = json_array_get(findings->list, i);
        const char *const verdict = report_string(finding, "verdict");
        bool wanted = false;

        for (size_t rank = least; rank < MILLRACE_COUNT(verdict_names); rank++)
            wanted = wanted || strcmp(verdict, verdict_names[rank]) == 0;
        if (!wanted)
            continue;
        (void)fprintf(stream, "  %-*s%-*s ", VERDICT_WIDTH, verdict, SUBJECT_WIDTH - 1,
                      report_string(finding, "subject"));
        print_lines(report_string(finding, "finding"), stream);
        if (json_is_string(json_object_get(finding, "remedy"))) {
            (void)fprintf(stream, "  %*s-> ", VERDICT_WIDTH + SUBJECT_WIDTH, "");
            print_lines(report_string(finding, "remedy"), stream);
        }
    }
}

bool
append_keys(struct millrace_buffer *text, json_t *object)
{
    size_t count = 0;
    bool appended = millrace_buffer_append_string(text, "");

    for (void *at = json_object_iter(object); appended && at != NULL && count < MOST_KEYS_SHOWN;
         at = json_object_iter_next(object, at))
        appended =
            millrace_buffer_printf(text, "%s%s", count++ > 0 ? ", " : "", json_object_iter_key(at));
    return appended &&
           (count == json_object_size(object) ||
            millrace_buffer_printf(text, " and %zu more", json_object_size(object) - count));
}
