/* UUIDs as text. Their bytes are in the order in which they are written.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_UUID_H
#define MILLRACE_UUID_H

#include <millrace/text.h>

#define MILLRACE_UUID_SIZE 16
#define MILLRACE_UUID_TEXT_LENGTH 36

/* Takes 32 hexadecimal digits in any case, with all four dashes or with none. On false, `bytes`
 * holds nothing of use. */
MILLRACE_API bool millrace_uuid_parse(struct millrace_text text,
                                      uint8_t bytes[MILLRACE_UUID_SIZE]) MILLRACE_CHECK_RESULT;

/* Lower case, with dashes, and not terminated. */
MILLRACE_API void millrace_uuid_format(const uint8_t bytes[MILLRACE_UUID_SIZE],
                                       char text[MILLRACE_UUID_TEXT_LENGTH]);

#endif
