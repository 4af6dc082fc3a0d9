/* Regular expressions in Perl's syntax, which is nearly Java's, matched against whole texts.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_PATTERN_H
#define MILLRACE_PATTERN_H

#include <millrace/error.h>

/* Holds its latest match, so it is for one thread at a time. */
struct millrace_pattern;

/* Answers OK, INVALID as a fault of the option `key`, or FAILED if memory has run out. With NULL
 * for `pattern`, it only checks. */
MILLRACE_API enum millrace_status millrace_pattern_compile(const char *source, const char *key,
                                                           struct millrace_pattern **pattern,
                                                           struct millrace_error *error);

/* Accepts NULL. */
MILLRACE_API void millrace_pattern_free(struct millrace_pattern *pattern);

/* Whether all of `text` matches. Asking about one short text again and again costs a comparison.
 * Answers OK, BAD_RECORD if the search is given up as too long, or FAILED. */
MILLRACE_API enum millrace_status millrace_pattern_match(struct millrace_pattern *pattern,
                                                         struct millrace_text text, bool *matches,
                                                         struct millrace_error *error);

/* The same for a match at the start of `text`, whose groups can then be read. */
MILLRACE_API enum millrace_status millrace_pattern_capture(struct millrace_pattern *pattern,
                                                           struct millrace_text text, bool *matches,
                                                           struct millrace_error *error);

/* What a group took of the text that has just been captured; empty if it took no part. Group 0 is
 * the match itself. */
MILLRACE_API struct millrace_text millrace_pattern_group(const struct millrace_pattern *pattern,
                                                         uint32_t number);

/* Not counting group 0. */
MILLRACE_API uint32_t millrace_pattern_group_count(const struct millrace_pattern *pattern);

/* The number of the group (?<name>...), or 0 if there is none. */
MILLRACE_API uint32_t millrace_pattern_group_number(const struct millrace_pattern *pattern,
                                                    struct millrace_text name);

#endif
