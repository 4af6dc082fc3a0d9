/* Borrowed runs of bytes.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_TEXT_H
#define MILLRACE_TEXT_H

#include <millrace/export.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Not terminated, and free to hold zero bytes. Whoever made it says how long it lives. */
struct millrace_text {
    const char *data;
    size_t length;
};

static inline struct millrace_text
millrace_text_of(const char *string)
{
    const struct millrace_text text = {string, strlen(string)};

    return text;
}

static inline bool
millrace_text_equal(struct millrace_text a, struct millrace_text b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static inline bool
millrace_text_starts_with(struct millrace_text text, struct millrace_text start)
{
    return text.length >= start.length &&
           (start.length == 0 || memcmp(text.data, start.data, start.length) == 0);
}

/* Below, at or above zero, as strcmp() answers: byte by byte, and a text before its extensions. */
static inline int
millrace_text_compare(struct millrace_text a, struct millrace_text b)
{
    const size_t common = a.length < b.length ? a.length : b.length;
    const int order = common == 0 ? 0 : memcmp(a.data, b.data, common);

    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

/* Folds ASCII letters only, whatever the locale. */
MILLRACE_API bool millrace_text_equal_fold(struct millrace_text a, struct millrace_text b);

/* XXH3. The same on every machine and in every release, so it may be stored. */
MILLRACE_API uint64_t millrace_text_hash(struct millrace_text text, uint64_t seed);

/* The candidate that `word` is most likely a slip for, or NULL if none is near. */
MILLRACE_API const char *millrace_text_nearest(const char *word, const char *const *candidates,
                                               size_t count);

#endif
