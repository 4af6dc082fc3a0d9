/* Reading a count, a port or an offset, as a user gives it.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_NATURAL_H
#define CORE_CONFIG_NATURAL_H

#include <millrace/text.h>

#include <stdint.h>

/* Digits alone, up to `highest`. */
static inline bool
parse_natural(struct millrace_text text, int64_t highest, int64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < text.length; i++) {
        const int digit = text.data[i] - '0';

        if (digit < 0 || digit > 9 || *number > (highest - digit) / 10)
            return false;
        *number = *number * 10 + digit;
    }
    return text.length > 0;
}

#endif
