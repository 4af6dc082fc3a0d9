/* Reading flat settings from properties and from JSON.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/flatfile.h"

#include "config/properties.h"
#include "config/textfile.h"

#include <millrace/utf8.h>

#include <jansson.h>
#include <stdio.h>

#define SPACE " \t\n"

struct reading {
    struct flatfile *file;
    struct millrace_arena *arena;
    struct millrace_error *error;
    const char *text;
    const char *counted; /* the lines before here have been */
    unsigned line;
};

struct flat_entry *
flatfile_find(const struct flatfile *file, const char *key)
{
    for (size_t i = 0; i < file->count; i++) {
        if (strcmp(file->entries[i].key, key) == 0)
            return &file->entries[i];
    }
    return NULL;
}

static void
advance_to(struct reading *reading, const char *position)
{
    for (; reading->counted < position; reading->counted++)
        reading->line += *reading->counted == '\n';
}

static enum millrace_status
add(struct reading *reading, const char *key, const char *value)
{
    struct flatfile *const file = reading->file;
    struct flat_entry *const earlier = flatfile_find(file, key);
    const struct flat_entry entry = {
        .key = millrace_arena_copy(reading->arena, millrace_text_of(key)),
        .value = millrace_arena_copy(reading->arena, millrace_text_of(value)),
        .line = reading->line,
        .repeated = earlier != NULL && (earlier->repeated || strcmp(earlier->value, value) != 0),
    };

    if (entry.key == NULL || entry.value == NULL)
        return millrace_fail_memory(reading->error);
    if (earlier == NULL && file->count == FLATFILE_MOST_ENTRIES)
        return millrace_fail(
            reading->error, MILLRACE_INVALID,
            "there are more than %d settings; check that the file is the right one",
            FLATFILE_MOST_ENTRIES);
    *(earlier != NULL ? earlier : &file->entries[file->count++]) = entry;
    return MILLRACE_OK;
}

static enum millrace_status
read_properties(struct reading *reading)
{
    struct properties properties = {.next = reading->text};
    enum millrace_status status = MILLRACE_OK;

    for (bool found = true; found && status == MILLRACE_OK;) {
        status = properties_next(&properties, &found, reading->error);
        advance_to(reading, properties.start);
        if (found && status == MILLRACE_OK)
            status = add(reading, properties.key.data, properties.value.data);
    }
    properties_release(&properties);
    return status;
}

/* Past the closing quote of the JSON string that opens at `text`. */
static const char *
skip_string(const char *text)
{
    for (text++; *text != '\0' && *text != '"'; text++)
        text += text[0] == '\\' && text[1] != '\0';
    return text + (*text == '"');
}

static size_t
comment_length(const char *text)
{
    if (text[0] == '#' || (text[0] == '/' && text[1] == '/'))
        return strcspn(text, "\n");
    if (text[0] != '/' || text[1] != '*')
        return 0;

    const char *const end = strstr(text + 2, "*/");
    return end != NULL ? (size_t)(end - text) + 2 : strlen(text);
}

/* Examples in manuals have comments, and commas after the last member. */
static void
blank_what_json_lacks(char *text)
{
    char *comma = NULL;

    while (*text != '\0') {
        size_t comment = comment_length(text);

        if (comment > 0) {
            for (; comment > 0; comment--, text++)
                *text = *text == '\n' ? '\n' : ' ';
            continue;
        }
        if (comma != NULL && (*text == '}' || *text == ']'))
            *comma = ' ';
        if (strchr(SPACE, *text) == NULL)
            comma = *text == ',' ? text : NULL;
        text += *text == '"' ? skip_string(text) - text : 1;
    }
}

static bool
append_scalar(struct millrace_buffer *text, const json_t *value)
{
    if (json_is_string(value))
        return millrace_buffer_append_string(text, json_string_value(value));
    if (json_is_integer(value))
        return millrace_buffer_printf(text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value))
        return millrace_buffer_printf(text, "%.15g", json_real_value(value));
    return millrace_buffer_append_string(text, json_is_true(value) ? "true" : "false");
}

/* A list becomes Connect's, with commas. A null is a setting left out. */
static enum millrace_status
add_json(struct reading *reading, const char *key, const json_t *value)
{
    if (value == NULL || json_is_null(value))
        return MILLRACE_OK;

    const size_t count = json_is_array(value) ? json_array_size(value) : 1;
    struct millrace_buffer text = {0};
    enum millrace_status status = MILLRACE_OK;

    for (size_t i = 0; i < count && status == MILLRACE_OK; i++) {
        const json_t *const item = json_is_array(value) ? json_array_get(value, i) : value;

        if (json_is_object(item) || json_is_array(item) || json_is_null(item)) {
            status = millrace_fail(reading->error, MILLRACE_INVALID,
                                   "%.80s is not text, a number or a boolean; write each setting "
                                   "as \"dotted.key\": \"value\"",
                                   key);
        } else if (!millrace_buffer_append_string(&text, i > 0 ? "," : "") ||
                   !append_scalar(&text, item)) {
            status = millrace_fail_memory(reading->error);
        }
    }
    if (status == MILLRACE_OK)
        status = add(reading, key, count > 0 ? text.data : "");
    millrace_buffer_release(&text);
    return status;
}

/* Jansson keeps neither lines nor repeated keys, so one more pass looks for them. */
static void
locate_members(struct reading *reading, int wanted_depth)
{
    int depth = 0;

    for (const char *at = reading->text; *at != '\0';) {
        const char *const end = *at == '"' ? skip_string(at) : at + 1;
        char key[256];

        depth += (*at == '{') - (*at == '}');
        if (*at == '"' && end[strspn(end, SPACE)] == ':' && depth <= wanted_depth) {
            (void)snprintf(key, sizeof key, "%.*s", (int)(end - at) - 2, at + 1);
            advance_to(reading, at);

            struct flat_entry *const entry = flatfile_find(reading->file, key);
            if (entry != NULL) {
                entry->repeated = entry->line > 0 && strcmp(key, "name") != 0;
                entry->line = reading->line;
            }
        }
        at = end;
    }
}

static enum millrace_status
read_document(struct reading *reading, json_t *root)
{
    json_t *const spec = json_object_get(root, "spec");
    json_t *const wrapper = json_is_object(spec) ? spec : root;
    json_t *const config = json_object_get(wrapper, "config");
    json_t *const settings = json_is_object(config) ? config : root;
    const struct {
        const char *key;
        const json_t *value;
    } outer[] = {
        {"name", json_object_get(spec != NULL ? json_object_get(root, "metadata") : root, "name")},
        {"connector.class", json_object_get(spec, "class")},
        {"tasks.max", json_object_get(spec, "tasksMax")},
        {"initial_state", json_object_get(wrapper, spec != NULL ? "state" : "initial_state")},
    };
    enum millrace_status status = MILLRACE_OK;

    if (!json_is_object(root))
        return millrace_fail(reading->error, MILLRACE_INVALID,
                             "the JSON is not an object; put each connector in a file of its own, "
                             "as {\"name\": \"...\", \"config\": {...}}");
    reading->line = 0;
    for (void *member = json_object_iter(settings); member != NULL && status == MILLRACE_OK;
         member = json_object_iter_next(settings, member))
        status = add_json(reading, json_object_iter_key(member), json_object_iter_value(member));
    for (size_t i = 0; settings != root && i < MILLRACE_COUNT(outer) && status == MILLRACE_OK; i++)
        status = add_json(reading, outer[i].key, outer[i].value);
    if (status == MILLRACE_OK) {
        reading->line = 1;
        locate_members(reading, 1 + (settings != root) + (wrapper != root));
    }
    return status;
}

static enum millrace_status
read_json(struct reading *reading)
{
    json_error_t fault;
    json_t *const root = json_loads(reading->text, 0, &fault);

    if (root == NULL) {
        /* What it quotes after "near" may be a password. */
        const char *const quotation = strstr(fault.text, " near '");

        reading->line = fault.line > 0 ? (unsigned)fault.line : 0;
        return millrace_fail(
            reading->error, MILLRACE_INVALID,
            "this is not JSON at column %d: %.*s; check the quotes and commas", fault.column,
            (int)(quotation != NULL ? (size_t)(quotation - fault.text) : strlen(fault.text)),
            fault.text);
    }

    const enum millrace_status status = read_document(reading, root);
    json_decref(root);
    return status;
}

bool
flatfile_is_json(const char *text)
{
    do {
        text += comment_length(text);
        text += strspn(text, SPACE);
    } while (comment_length(text) > 0);
    return *text == '{';
}

/* Java's own encoding for properties is Latin-1. NULL if memory has run out. */
static char *
as_utf8(char *text, struct millrace_arena *arena)
{
    if (millrace_utf8_valid(millrace_text_of(text)))
        return text;

    char *const converted = millrace_arena_array(arena, strlen(text) + MILLRACE_UTF8_LONGEST, 2);
    for (char *to = converted; to != NULL && *text != '\0'; text++)
        to += millrace_utf8_encode((unsigned char)*text, to);
    return converted;
}

enum millrace_status
flatfile_parse(char *text, bool json, struct millrace_arena *arena, struct flatfile *file,
               struct millrace_error *error)
{
    const size_t length = strlen(text);
    const size_t most = length < FLATFILE_MOST_ENTRIES ? length + 1 : FLATFILE_MOST_ENTRIES;

    *file = (struct flatfile){.entries = millrace_arena_alloc(arena, most * sizeof *file->entries)};
    text = as_utf8(text, arena);
    if (file->entries == NULL || text == NULL)
        return millrace_fail_memory(error);
    if (json)
        blank_what_json_lacks(text);

    struct reading reading = {file, arena, error, text, text, 1};
    const enum millrace_status status = json ? read_json(&reading) : read_properties(&reading);
    file->fault_line = reading.line;
    return status;
}

enum millrace_status
flatfile_read(const char *path, struct millrace_arena *arena, struct flatfile *file,
              struct millrace_error *error)
{
    struct millrace_buffer text = {0};
    enum millrace_status status = textfile_read(path, &text, error);

    *file = (struct flatfile){0};
    if (status == MILLRACE_OK)
        status = flatfile_parse(text.data, flatfile_is_json(text.data), arena, file, error);
    millrace_buffer_release(&text);
    return status;
}
