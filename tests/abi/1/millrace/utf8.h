/* UTF-8 as RFC 3629 has it: no overlong forms, no surrogates, nothing beyond U+10FFFF.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_UTF8_H
#define MILLRACE_UTF8_H

#include <millrace/text.h>

#define MILLRACE_UTF8_LONGEST 4

/* The length of the character that `text` starts with; zero if it is empty or starts otherwise. */
MILLRACE_API size_t millrace_utf8_character_length(struct millrace_text text);

MILLRACE_API bool millrace_utf8_valid(struct millrace_text text);

/* Writes a code point, or U+FFFD if it is not a character's, and returns the number of bytes. */
MILLRACE_API size_t millrace_utf8_encode(uint32_t code_point, char output[MILLRACE_UTF8_LONGEST]);

#endif
