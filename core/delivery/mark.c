/* The stored form of a mark, which every later release must go on reading:
 *
 *     millrace/1 ID END CHECKSUM SEALED_MS ROUTING_HASH
 *
 * END and SEALED_MS are decimal, and the rest hexadecimal. A ranged batch has millrace/range-1, and
 * an id of its own kind.
 * SPDX-License-Identifier: Apache-2.0 */
#include "delivery/mark.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char family[] = "millrace/";
static const char version_1[] = "millrace/1 ";
static const char range_version_1[] = "millrace/range-1 ";
static const char hexadecimal[] = "0123456789abcdef";
static const char range_characters[] = "0123456789-g";

void
mark_format(const struct mark *mark, char note[static MARK_NOTE_SIZE])
{
    (void)snprintf(note, MARK_NOTE_SIZE, "%s%s %" PRId64 " %" PRIx64 " %" PRId64 " %" PRIx64,
                   mark->ranged ? range_version_1 : version_1, mark->id.text, mark->end,
                   mark->checksum, mark->sealed_ms, mark->routing_hash);
}

/* Reads a space and then a number, and moves past both. */
static bool
take_number(const char **text, int base, uint64_t *number)
{
    char *end = NULL;

    if (**text != ' ')
        return false;

    /* strtoull alone would also take signs, spaces, capitals and "0x". */
    const char *const digits = *text + 1;
    const size_t length = strspn(digits, hexadecimal);
    errno = 0;
    *number = strtoull(digits, &end, base);
    if (errno != 0 || length == 0 || end != digits + length)
        return false;
    *text = end;
    return true;
}

/* Returns what follows the id, or NULL. */
static const char *
take_id(const char *note, struct mark *mark)
{
    mark->ranged = strncmp(note, range_version_1, strlen(range_version_1)) == 0;
    if (!mark->ranged && strncmp(note, version_1, strlen(version_1)) != 0)
        return NULL;

    const char *const id = note + strlen(mark->ranged ? range_version_1 : version_1);
    const size_t length = strspn(id, mark->ranged ? range_characters : hexadecimal);
    if (mark->ranged ? length == 0 || length >= BATCH_ID_SIZE : length != BATCH_ID_DIGITS)
        return NULL;
    memcpy(mark->id.text, id, length);
    mark->id.text[length] = '\0';
    return id + length;
}

enum note_kind
mark_parse(const char *note, struct mark *mark)
{
    uint64_t end = 0;
    uint64_t sealed_ms = 0;

    if (note == NULL || strncmp(note, family, strlen(family)) != 0)
        return NOTE_NO_MARK;

    const char *text = take_id(note, mark);
    if (text == NULL)
        return NOTE_UNREADABLE;

    const bool whole = take_number(&text, 10, &end) && take_number(&text, 16, &mark->checksum) &&
                       take_number(&text, 10, &sealed_ms) &&
                       take_number(&text, 16, &mark->routing_hash) && *text == '\0';
    if (!whole || end > INT64_MAX || sealed_ms > INT64_MAX)
        return NOTE_UNREADABLE;
    mark->end = (int64_t)end;
    mark->sealed_ms = (int64_t)sealed_ms;
    return NOTE_MARK;
}
