/* Looking things up in the tree of settings, and reporting problems with them.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/tree.h"

#include <stdarg.h>
#include <stdio.h>

#define MOST_PROBLEMS_SHOWN 20
#define LONGEST_PROBLEM 2048

bool
key_equal(const char *a, const char *b)
{
    return millrace_text_equal_fold(millrace_text_of(a), millrace_text_of(b));
}

const struct node *
node_find(const struct node *group, const char *key)
{
    for (size_t i = 0; group != NULL && group->kind == NODE_GROUP && i < group->count; i++) {
        if (key_equal(group->children[i].key, key))
            return &group->children[i];
    }
    return NULL;
}

struct place
node_place(const struct node *group, const char *key)
{
    const struct node *const node = node_find(group, key);

    return node != NULL ? node->place : group->place;
}

const struct node *
node_items(const struct node *node, size_t *count)
{
    if (node != NULL && node->kind == NODE_LIST) {
        *count = node->count;
        return node->children;
    }
    *count = node != NULL ? 1 : 0;
    return node;
}

bool
complain(struct loading *loading, struct place place, const char *format, ...)
{
    char what[LONGEST_PROBLEM] = "there are more problems; mend those above first";
    char problem[2 * LONGEST_PROBLEM];
    char line[sizeof ":4294967295"] = "";

    loading->problems++;
    if (loading->problems > MOST_PROBLEMS_SHOWN + 1)
        return false;
    if (loading->problems <= MOST_PROBLEMS_SHOWN) {
        va_list arguments;

        va_start(arguments, format);
        (void)vsnprintf(what, sizeof what, format, arguments);
        va_end(arguments);
    }
    if (loading->complaints.receive_by_key != NULL) {
        loading->complaints.receive_by_key(loading->complaints.context, place.key, what);
        return false;
    }
    if (place.line > 0)
        (void)snprintf(line, sizeof line, ":%u", place.line);

    const bool names_key = place.key == NULL || strstr(what, place.key) != NULL;
    (void)snprintf(problem, sizeof problem, "%s%s: %.200s%s%s", place.path, line,
                   names_key ? "" : place.key, names_key ? "" : ": ", what);
    loading->complaints.receive(loading->complaints.context, problem);
    return false;
}

bool
complain_of_memory(struct loading *loading, struct place place)
{
    return complain(loading, place, "out of memory; allow the process more");
}
