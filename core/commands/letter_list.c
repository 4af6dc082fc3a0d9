/* Grouping dead letters by their reason, whatever values and positions it quotes.
 * SPDX-License-Identifier: Apache-2.0 */
#include "commands/letter_list.h"

#include "letters/envelope.h"
#include "report/report.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define MOST_GROUPS 1000
#define EXAMPLES 3
#define LONGEST_REASON 500
#define LONGEST_STAGE 40

struct grouping {
    const struct shortlist *shortlist;
    json_t *groups; /* by stage and pattern */
};

/* The first line, cut between characters. */
static char *
first_line(struct millrace_text text, size_t longest, struct millrace_arena *arena)
{
    size_t length = 0;

    while (length < text.length && length < longest && strchr("\r\n", text.data[length]) == NULL)
        length++;
    while (length > 0 && length < text.length && ((unsigned char)text.data[length] & 0xc0) == 0x80)
        length--;
    return millrace_arena_copy(arena, (struct millrace_text){length > 0 ? text.data : "", length});
}

/* Where the quotation or bracket that opens at `at` ends. One that was cut ends with the text. */
static const char *
skip_enclosed(const char *at)
{
    const char *const brackets = *at == '{' ? "{}" : "[]";
    const char opening = *at;
    int depth = 1;

    for (at++; *at != '\0' && depth > 0; at++) {
        if (*at == '\\' && at[1] != '\0')
            at++;
        else if (opening == '"' || opening == '\'')
            depth -= *at == opening ? 1 : 0;
        else
            depth += (*at == brackets[0] ? 1 : 0) - (*at == brackets[1] ? 1 : 0);
    }
    return at;
}

/* Where the value that begins at `at` ends; `at` itself if none does. */
static const char *
skip_value(const char *start, const char *at)
{
    const bool in_word = at > start && (isalnum((unsigned char)at[-1]) || at[-1] == '_');
    const char *const digits = *at == '-' ? at + 1 : at;

    if (in_word)
        return at;
    if (strchr("\"'{[", *at) != NULL)
        return skip_enclosed(at);
    if (!isdigit((unsigned char)*digits))
        return at;
    for (at = digits; isalnum((unsigned char)*at) || (*at != '\0' && strchr(".:+-", *at) != NULL &&
                                                      isdigit((unsigned char)at[1]));)
        at++;
    return at;
}

/* The stage, and the reason with a question mark for each value. */
static json_t *
pattern_of(const char *stage, const char *reason)
{
    char pattern[LONGEST_STAGE + LONGEST_REASON + 2];
    size_t length = (size_t)snprintf(pattern, sizeof pattern, "%s ", stage);

    for (const char *at = reason; *at != '\0';) {
        const char *const end = skip_value(reason, at);

        pattern[length++] = (char)(end == at ? *at : '?');
        at = end == at ? at + 1 : end;
    }
    pattern[length] = '\0';
    return report_text(pattern);
}

static json_t *
obtain_group(json_t *groups, const char *key, const char *stage, const char *reason)
{
    if (json_object_get(groups, key) == NULL && json_object_size(groups) >= MOST_GROUPS) {
        key = "";
        stage = "";
        reason = "further reasons, too many to list";
    }
    if (json_object_get(groups, key) == NULL)
        (void)json_object_set_new(
            groups, key,
            json_pack("{si so so s[]}", "count", 0, "stage",
                      report_text(stage[0] != '\0' ? stage : NULL), "reason",
                      report_text(reason[0] != '\0' ? reason : "no reason given"), "examples"));
    return json_object_get(groups, key);
}

static bool
add_to_group(json_t *group, const struct millrace_origin *origin)
{
    json_t *const examples = json_object_get(group, "examples");

    (void)json_integer_set(json_object_get(group, "count"), report_number(group, "count") + 1);
    return json_array_size(examples) >= EXAMPLES ||
           json_array_append_new(
               examples, json_pack("{so si sI}", "topic", report_text(origin->topic), "partition",
                                   origin->partition, "offset", (json_int_t)origin->offset)) == 0;
}

static bool
add_letter(void *context, const struct millrace_message *letter, struct millrace_arena *arena)
{
    const struct grouping *const grouping = context;
    struct envelope envelope;

    if (!shortlist_has(grouping->shortlist, &letter->origin))
        return true;
    if (!envelope_of(letter, arena, &envelope))
        return false;

    const char *const stage = first_line(envelope.stage, LONGEST_STAGE, arena);
    const char *const reason = first_line(envelope.reason, LONGEST_REASON, arena);
    json_t *const pattern = stage != NULL && reason != NULL ? pattern_of(stage, reason) : NULL;
    if (pattern == NULL)
        return false;

    json_t *const group = obtain_group(grouping->groups, json_string_value(pattern), stage, reason);
    json_decref(pattern);
    return group != NULL && add_to_group(group, &envelope.origin);
}

/* The commonest first, and otherwise as they were met. NULL if memory has run out. */
static json_t *
sort_groups(json_t *groups)
{
    json_t *const sorted = json_array();

    for (void *at = json_object_iter(groups); at != NULL; at = json_object_iter_next(groups, at)) {
        json_t *const group = json_object_iter_value(at);
        size_t place = json_array_size(sorted);

        while (place > 0 && report_number(json_array_get(sorted, place - 1), "count") <
                                report_number(group, "count"))
            place--;
        if (json_array_insert(sorted, place, group) != 0) {
            json_decref(sorted);
            return NULL;
        }
    }
    return sorted;
}

static void
print_group(const json_t *group)
{
    const json_t *const examples = json_object_get(group, "examples");
    const char *const stage = report_string(group, "stage");

    printf("\n%8" JSON_INTEGER_FORMAT "  %s\n%8s  %s%sfrom ", report_number(group, "count"),
           report_string(group, "reason"), "", stage, stage[0] != '\0' ? ", " : "");
    for (size_t i = 0; i < json_array_size(examples); i++) {
        const json_t *const origin = json_array_get(examples, i);

        printf("%s%s:%" JSON_INTEGER_FORMAT ":%" JSON_INTEGER_FORMAT, i > 0 ? ", " : "",
               report_string(origin, "topic"), report_number(origin, "partition"),
               report_number(origin, "offset"));
    }
    printf("%s\n", report_number(group, "count") > EXAMPLES ? " and more" : "");
}

void
letter_list_print_rest(const struct shortlist *shortlist)
{
    const struct {
        uint64_t count;
        const char *label;
    } sorts[] = {
        {shortlist->replayed, "replayed before"},
        {shortlist->repeated, "written more than once"},
        {shortlist->foreign, "of other pipelines"},
        {shortlist->originless,
         "without origin headers, which cannot be replayed (Kafka Connect adds "
         "them with errors.deadletterqueue.context.headers.enable=true)"},
    };
    const char *heading = "\nOther letters in the topic:\n";

    for (size_t i = 0; i < MILLRACE_COUNT(sorts); i++) {
        if (sorts[i].count == 0)
            continue;
        printf("%s%8" PRIu64 "  %s\n", heading, sorts[i].count, sorts[i].label);
        heading = "";
    }
}

static void
print_plainly(const json_t *result, const struct shortlist *shortlist)
{
    const json_t *const reasons = json_object_get(result, "reasons");

    printf("%s: %" PRIu64 " dead letter%s waiting in %s\n", report_string(result, "pipeline"),
           shortlist->waiting, shortlist->waiting == 1 ? "" : "s", report_string(result, "topic"));
    for (size_t i = 0; i < json_array_size(reasons); i++)
        print_group(json_array_get(reasons, i));
    letter_list_print_rest(shortlist);
}

static json_t *
describe(const struct millrace_host *host, const struct shortlist *shortlist, json_t *groups)
{
    return json_pack("{so so sI sI sI sI sI so}", "pipeline", report_text(host->pipeline), "topic",
                     report_text(host->dead_letter_topic), "waiting",
                     (json_int_t)shortlist->waiting, "replayed", (json_int_t)shortlist->replayed,
                     "repeated", (json_int_t)shortlist->repeated, "of_other_pipelines",
                     (json_int_t)shortlist->foreign, "without_origin",
                     (json_int_t)shortlist->originless, "reasons", sort_groups(groups));
}

enum millrace_status
letter_list_print(struct mailbox *mailbox, const struct shortlist *shortlist, bool as_json,
                  struct millrace_error *error)
{
    struct grouping grouping = {shortlist, json_object()};
    enum millrace_status status =
        grouping.groups != NULL ? MILLRACE_OK : millrace_fail_memory(error);

    mailbox_rewind(mailbox, false);
    if (status == MILLRACE_OK && shortlist->waiting > 0)
        status = mailbox_visit(mailbox, (struct letter_visitor){add_letter, &grouping}, error);

    json_t *const result =
        status == MILLRACE_OK ? describe(&mailbox->host, shortlist, grouping.groups) : NULL;
    if (result != NULL && as_json)
        report_json(stdout, result);
    else if (result != NULL)
        print_plainly(result, shortlist);
    else if (status == MILLRACE_OK)
        status = millrace_fail_memory(error);
    json_decref(result);
    json_decref(grouping.groups);
    return status;
}
