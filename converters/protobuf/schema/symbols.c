/* Finding types by name, under Protobuf's rules of scope.
 * SPDX-License-Identifier: Apache-2.0 */
#include "symbols.h"

#include "literal.h"

#include <millrace/json.h>

#include <stdlib.h>

static bool
check_spelling(struct pb_model *model, struct pb_place place, const char *name, bool dotted)
{
    const size_t length = strlen(name);
    bool valid = length > 0 && name[0] != '.';

    if (length > PB_LONGEST_NAME)
        return pb_fail(model, place, "a name may have at most %d bytes", PB_LONGEST_NAME);
    for (size_t i = 0; i < length; i++)
        valid = valid && (pb_is_name_byte(name[i]) || (dotted && name[i] == '.'));
    return valid || pb_fail(model, place, "%s is not a valid name",
                            millrace_text_excerpt(millrace_text_of(name)).text);
}

bool
pb_check_name(struct pb_model *model, struct pb_place place, const char *name)
{
    return check_spelling(model, place, name, false);
}

static const char *
qualify(struct pb_model *model, struct pb_place place, const struct pb_message *parent,
        const char *name)
{
    const char *const scope = parent != NULL ? parent->full_name : place.file->package;

    if (!pb_check_name(model, place, name))
        return NULL;
    if (scope[0] == '\0')
        return name;

    char *const full_name = pb_allocate(model, strlen(scope) + strlen(name) + sizeof ".", 1);
    if (full_name == NULL)
        return NULL;
    (void)stpcpy(stpcpy(stpcpy(full_name, scope), "."), name);
    return check_spelling(model, place, full_name, true) ? full_name : NULL;
}

static int
by_name(const void *left, const void *right)
{
    const struct pb_symbol *const a = left;
    const struct pb_symbol *const b = right;

    return millrace_text_compare(a->name, b->name);
}

static int
by_name_then_line(const void *left, const void *right)
{
    const struct pb_symbol *const a = left;
    const struct pb_symbol *const b = right;
    const int order = by_name(a, b);

    return order != 0 ? order : (a->place.line > b->place.line) - (a->place.line < b->place.line);
}

static bool
is_type(const struct pb_symbol *symbol)
{
    return symbol->message != NULL || symbol->enumeration != NULL;
}

/* The package a.b.c also declares a.b and a. With NULL for `output`, only counts. */
static size_t
list_packages(struct pb_file *file, struct pb_symbol *output)
{
    const char *const package = file->package;
    size_t count = 0;

    for (size_t length = strlen(package); length > 0; length--) {
        if (package[length] != '.' && package[length] != '\0')
            continue;
        if (output != NULL)
            output[count] = (struct pb_symbol){.name = {package, length}, .place = {file, 0}};
        count++;
    }
    return count;
}

static bool
list_types(struct pb_model *model, struct pb_symbols *symbols)
{
    for (uint32_t i = 0; i < model->messages.count; i++) {
        struct pb_message *const type = model->messages.items[i];

        type->full_name = qualify(model, type->place, type->parent, type->name);
        if (type->full_name == NULL)
            return false;
        symbols->sorted[symbols->count++] =
            (struct pb_symbol){millrace_text_of(type->full_name), type->place, type, NULL};
    }
    for (uint32_t i = 0; i < model->enums.count; i++) {
        struct pb_enum *const type = model->enums.items[i];

        type->full_name = qualify(model, type->place, type->parent, type->name);
        if (type->full_name == NULL)
            return false;
        symbols->sorted[symbols->count++] =
            (struct pb_symbol){millrace_text_of(type->full_name), type->place, NULL, type};
    }
    return true;
}

bool
pb_symbols_collect(struct pb_model *model, struct pb_symbols *symbols)
{
    size_t total = (size_t)model->messages.count + model->enums.count;

    for (uint32_t i = 0; i < model->files.count; i++) {
        struct pb_file *const file = model->files.items[i];

        if (file->package[0] != '\0' &&
            !check_spelling(model, (struct pb_place){file, 0}, file->package, true))
            return false;
        total += list_packages(file, NULL);
    }
    *symbols = (struct pb_symbols){.sorted = pb_allocate(model, total, sizeof *symbols->sorted)};
    if (symbols->sorted == NULL || !list_types(model, symbols))
        return false;
    for (uint32_t i = 0; i < model->files.count; i++)
        symbols->count += list_packages(model->files.items[i], symbols->sorted + symbols->count);

    qsort(symbols->sorted, symbols->count, sizeof *symbols->sorted, by_name_then_line);
    for (size_t i = 1; i < symbols->count; i++) {
        const struct pb_symbol *const first = &symbols->sorted[i - 1];
        const struct pb_symbol *const second = &symbols->sorted[i];

        if (by_name(first, second) == 0 && (is_type(first) || is_type(second)))
            return pb_fail(model, second->place, "%.*s is already declared in %s; rename one",
                           (int)second->name.length, second->name.data, first->place.file->path);
    }
    return true;
}

/* A file sees what it imports, and what those import publicly. */
static void
mark_visible(struct pb_file *file, const struct pb_file *viewer)
{
    file->visible_to = viewer;
    for (uint32_t i = 0; i < file->imports.count; i++) {
        const struct pb_import *const import = file->imports.items[i];

        if (import->file != NULL && import->file->visible_to != viewer &&
            (file == viewer || import->is_public))
            mark_visible(import->file, viewer);
    }
}

/* A package is there once for each file that names it. A NULL `viewer` sees every file. */
static const struct pb_symbol *
find(const struct pb_symbols *symbols, struct millrace_text name, const struct pb_file *viewer)
{
    const struct pb_symbol wanted = {.name = name};
    const struct pb_symbol *const end = symbols->sorted + symbols->count;
    const struct pb_symbol *symbol =
        bsearch(&wanted, symbols->sorted, symbols->count, sizeof wanted, by_name);

    if (symbol == NULL)
        return NULL;
    while (symbol > symbols->sorted && by_name(symbol - 1, &wanted) == 0)
        symbol--;
    for (; symbol < end && by_name(symbol, &wanted) == 0; symbol++) {
        if (viewer == NULL || symbol->place.file->visible_to == viewer)
            return symbol;
    }
    return NULL;
}

static const struct pb_symbol *
find_type(const struct pb_symbols *symbols, struct millrace_text name, const struct pb_file *viewer)
{
    const struct pb_symbol *const symbol = find(symbols, name, viewer);

    return symbol != NULL && is_type(symbol) ? symbol : NULL;
}

/* The innermost scope that has the name's first word must have the rest as well. */
static const struct pb_symbol *
search_outward(const struct pb_symbols *symbols, const char *scope, struct millrace_text name,
               const struct pb_file *viewer)
{
    const size_t first_word = strcspn(name.data, ".");
    char candidate[2 * PB_LONGEST_NAME + sizeof "."];

    for (size_t prefix = (size_t)(stpcpy(stpcpy(candidate, scope), ".") - candidate); prefix > 0;
         prefix--) {
        if (candidate[prefix - 1] != '.')
            continue;
        memcpy(candidate + prefix, name.data, name.length);

        const struct pb_symbol *const first =
            find(symbols, (struct millrace_text){candidate, prefix + first_word}, viewer);
        if (first != NULL && (first_word < name.length || is_type(first)))
            return find_type(symbols, (struct millrace_text){candidate, prefix + name.length},
                             viewer);
    }
    return find_type(symbols, name, viewer);
}

const struct pb_symbol *
pb_symbols_resolve(struct pb_symbols *symbols, const struct pb_message *message, const char *name)
{
    const struct millrace_text text = millrace_text_of(name);
    struct pb_file *const file = message->place.file;

    if (name[0] == '.')
        return find_type(symbols, millrace_text_of(name + 1), NULL);
    if (text.length > PB_LONGEST_NAME)
        return NULL;
    if (symbols->viewer != file)
        mark_visible(file, file);
    symbols->viewer = file;

    /* Some registries let a file use what its imports import, and descriptors are not asked which
     * of theirs are public. So what protoc would not see is the second choice. */
    const struct pb_symbol *const symbol = search_outward(symbols, message->full_name, text, file);
    return symbol != NULL ? symbol : search_outward(symbols, message->full_name, text, NULL);
}
