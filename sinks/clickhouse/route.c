/* Splitting a destination, and looking it up in the map of tables.
 * SPDX-License-Identifier: Apache-2.0 */
#include "route.h"

/* Far beyond what ClickHouse can make a file name of. */
#define LONGEST_NAME 1024

struct mapping {
    struct millrace_text destination;
    const char *table;
};

bool
routes_open(struct routes *routes, const struct options *options)
{
    const struct millrace_pairs pairs = options->tables;
    struct mapping *const mappings =
        millrace_arena_array(&routes->arena, pairs.count, sizeof *mappings);

    routes->options = options;
    if (mappings == NULL)
        return false;
    for (size_t i = 0; i < pairs.count; i++) {
        mappings[i] = (struct mapping){millrace_text_of(pairs.items[i].key), pairs.items[i].value};
        if (!index_add(&routes->map, &mappings[i].destination))
            return false;
    }
    return true;
}

void
routes_close(struct routes *routes)
{
    while (index_take(&routes->map) != NULL)
        continue;
    millrace_arena_release(&routes->arena);
}

/* Where `separator` first occurs, or else the text's length. */
static size_t
find(struct millrace_text text, struct millrace_text separator)
{
    for (size_t i = 0; i + separator.length <= text.length; i++) {
        if (memcmp(text.data + i, separator.data, separator.length) == 0)
            return i;
    }
    return text.length;
}

void
route_split(struct millrace_text separator, struct millrace_text *database,
            struct millrace_text *table)
{
    const size_t at = find(*table, separator);

    if (at == 0 || at + separator.length >= table->length)
        return;

    const size_t skipped = at + separator.length;
    const struct millrace_text rest = {table->data + skipped, table->length - skipped};
    if (find(rest, separator) < rest.length)
        return;
    *database = (struct millrace_text){table->data, at};
    *table = rest;
}

static bool
is_name(struct millrace_text text)
{
    return text.length > 0 && text.length <= LONGEST_NAME &&
           memchr(text.data, '\0', text.length) == NULL;
}

static const char *
configured_table(const struct routes *routes, struct millrace_text whole, struct millrace_text part)
{
    const struct mapping *mapping = index_find(&routes->map, whole);

    if (mapping == NULL && part.length < whole.length)
        mapping = index_find(&routes->map, part);
    return mapping != NULL ? mapping->table : routes->options->table;
}

enum millrace_status
routes_follow(const struct routes *routes, struct millrace_text text,
              struct destination *destination, struct millrace_error *error)
{
    const struct options *const options = routes->options;
    const struct millrace_text own = millrace_text_of(options->database);
    struct millrace_buffer *const name = &destination->name;
    struct millrace_text database = own;
    struct millrace_text table = text;

    if (options->database_separator != NULL)
        route_split(millrace_text_of(options->database_separator), &database, &table);

    const char *const configured = configured_table(routes, text, table);
    if (configured != NULL)
        table = millrace_text_of(configured);
    if (!is_name(table) || !is_name(database))
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "the record's destination cannot name a table: it is empty, longer "
                             "than %d bytes or has a zero byte; check what routes it",
                             LONGEST_NAME);

    const bool elsewhere = !millrace_text_equal(database, own);
    destination->configured = configured != NULL && !elsewhere;
    name->length = 0;
    if (!millrace_buffer_append(name, table.data, table.length))
        return millrace_fail_memory(error);
    if (elsewhere && (!millrace_buffer_append(name, "", 1) ||
                      !millrace_buffer_append(name, database.data, database.length)))
        return millrace_fail_memory(error);
    return millrace_buffer_append_string(name, "") ? MILLRACE_OK : millrace_fail_memory(error);
}

void
route_add_label(struct draft *draft, const struct options *options, struct millrace_text table)
{
    if (is_in_other_database(table))
        draft_add(draft, "$.", database_of(options, table));
    draft_add(draft, "$", table.data);
}

void
route_add_expression(struct draft *sql, const struct options *options, const char *column)
{
    draft_add(sql, "if(database = ?, $, concat($, '\\0', database))", options->database, column,
              column);
}
