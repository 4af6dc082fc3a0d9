/* Printing results as JSON or in columns. main() checks at the end that they were written.
 * SPDX-License-Identifier: Apache-2.0 */
#include "report/report.h"

#include <millrace/buffer.h>
#include <millrace/utf8.h>

#include <ctype.h>

#define MOST_COLUMNS 12
#define GUTTER 2
#define NUMBER_SIZE sizeof "-9223372036854775808"

json_t *
report_text(const char *string)
{
    if (string == NULL)
        return json_null();

    const size_t total = strlen(string);
    struct millrace_buffer safe = {0};
    bool copied = millrace_buffer_append_string(&safe, "");

    for (size_t at = 0; copied && at < total;) {
        const struct millrace_text rest = {string + at, total - at};
        const size_t length = millrace_utf8_character_length(rest);

        copied = length == 0 || iscntrl((unsigned char)*rest.data)
                     ? millrace_buffer_append_string(&safe, "\xef\xbf\xbd")
                     : millrace_buffer_append(&safe, rest.data, length);
        at += length > 0 ? length : 1;
    }

    json_t *const text = copied ? json_stringn(safe.data, safe.length) : NULL;
    millrace_buffer_release(&safe);
    return text;
}

json_t *
with_item(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *
with_member(json_t *object, const char *key, json_t *item)
{
    if (json_object_set_new(object, key, item) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_int_t
report_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

const char *
report_string(const json_t *object, const char *key)
{
    const char *const string = json_string_value(json_object_get(object, key));

    return string != NULL ? string : "";
}

void
report_json(FILE *stream, const json_t *result)
{
    (void)json_dumpf(result, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    (void)fputc('\n', stream);
}

static const char *
cell_text(const json_t *cell, char number[static NUMBER_SIZE])
{
    if (json_is_string(cell))
        return json_string_value(cell);
    if (!json_is_integer(cell))
        return "-";
    (void)snprintf(number, NUMBER_SIZE, "%" JSON_INTEGER_FORMAT, json_integer_value(cell));
    return number;
}

/* In characters. */
static int
width_of(const char *text)
{
    int width = 0;

    for (; *text != '\0'; text++)
        width += ((unsigned char)*text & 0xc0) != 0x80 ? 1 : 0;
    return width;
}

static void
end_cell(const char *text, int width, bool last)
{
    if (last)
        printf("\n");
    else
        printf("%*s", width - width_of(text) + GUTTER, "");
}

void
report_table(const json_t *rows, const char *const *keys)
{
    char number[NUMBER_SIZE];
    int widths[MOST_COLUMNS];
    size_t columns = 0;

    for (; columns < MOST_COLUMNS && keys[columns] != NULL; columns++) {
        widths[columns] = width_of(keys[columns]);
        for (size_t row = 0; row < json_array_size(rows); row++) {
            const json_t *const cell = json_object_get(json_array_get(rows, row), keys[columns]);
            const int width = width_of(cell_text(cell, number));

            if (width > widths[columns])
                widths[columns] = width;
        }
    }
    for (size_t column = 0; column < columns; column++) {
        for (const char *letter = keys[column]; *letter != '\0'; letter++)
            printf("%c", toupper((unsigned char)*letter));
        end_cell(keys[column], widths[column], column + 1 == columns);
    }
    for (size_t row = 0; row < json_array_size(rows); row++) {
        for (size_t column = 0; column < columns; column++) {
            const char *const text =
                cell_text(json_object_get(json_array_get(rows, row), keys[column]), number);

            printf("%s", text);
            end_cell(text, widths[column], column + 1 == columns);
        }
    }
}
