/* Bytes from their text in base64.
 * SPDX-License-Identifier: Apache-2.0 */
#include "logical.h"

#define NOT_A_DIGIT 64

static uint32_t
base64_digit(char character)
{
    if (character >= 'A' && character <= 'Z')
        return (uint32_t)(character - 'A');
    if (character >= 'a' && character <= 'z')
        return (uint32_t)(character - 'a') + 26;
    if (character >= '0' && character <= '9')
        return (uint32_t)(character - '0') + 52;
    if (character == '+')
        return 62;
    return character == '/' ? 63 : NOT_A_DIGIT;
}

bool
logical_base64(struct millrace_text text, char *bytes, size_t *length)
{
    *length = 0;
    for (size_t at = 0; at < text.length;) {
        const char *const group = text.data + at;
        uint32_t bits = 0;
        uint32_t seen = 0;

        if (*group == '\n' || *group == '\r') {
            at++;
            continue;
        }
        if (text.length - at < 4)
            return false;

        const size_t digits = group[3] != '=' ? 4 : 3 - (size_t)(group[2] == '=');
        for (size_t i = 0; i < digits; i++) {
            const uint32_t digit = base64_digit(group[i]);

            seen |= digit;
            bits |= digit << (18 - 6 * i);
        }
        at += 4;
        if (seen >= NOT_A_DIGIT || (digits < 4 && at < text.length && group[4] > '\r'))
            return false;
        for (size_t i = 0; bytes != NULL && i + 1 < digits; i++)
            bytes[*length + i] = (char)(bits >> (16 - 8 * i));
        *length += digits - 1;
    }
    return true;
}
