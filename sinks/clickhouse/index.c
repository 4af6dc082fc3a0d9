/* An index over the C library's balanced tree.
 * SPDX-License-Identifier: Apache-2.0 */
#include "index.h"

#include <search.h>

static int
compare_names(const void *left, const void *right)
{
    const struct millrace_text *const a = left;
    const struct millrace_text *const b = right;

    return millrace_text_compare(*a, *b);
}

void *
index_find(const struct index *index, struct millrace_text name)
{
    void *const *const node = tfind(&name, &index->root, compare_names);

    return node == NULL ? NULL : *node;
}

bool
index_add(struct index *index, struct millrace_text *entry)
{
    if (tsearch(entry, &index->root, compare_names) == NULL)
        return false;
    index->count++;
    return true;
}

void
index_remove(struct index *index, const struct millrace_text *entry)
{
    if (tdelete(entry, &index->root, compare_names) != NULL)
        index->count--;
}

void *
index_take(struct index *index)
{
    if (index->root == NULL)
        return NULL;

    void *const entry = *(void **)index->root;
    index_remove(index, entry);
    return entry;
}
