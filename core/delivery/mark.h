/* Marks: what the ledger holds for a partition while its batch is unfinished.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_DELIVERY_MARK_H
#define CORE_DELIVERY_MARK_H

#include <stdbool.h>
#include <stdint.h>

#define BATCH_ID_DIGITS 32
#define BATCH_ID_SIZE 72
#define MARK_NOTE_SIZE 176

/* 128 random bits in lower-case hexadecimal, or for a ranged batch PARTITION-FIRST-LAST, with
 * -gGENERATION once there is one. The batch's token is made of it. */
struct batch_id {
    char text[BATCH_ID_SIZE];
};

/* The batch begins at the offset that is committed with the mark. */
struct mark {
    struct batch_id id;
    int64_t end;
    uint64_t checksum;     /* of the message at end - 1 */
    int64_t sealed_ms;     /* zero if another program began the batch; there is no checksum then */
    uint64_t routing_hash; /* zero unless the batch has several destinations */
    bool ranged;           /* it counts only as far as the sink's state agrees */
};

enum note_kind {
    NOTE_NO_MARK, /* empty, or another program's */
    NOTE_MARK,
    NOTE_UNREADABLE /* ours, but damaged or from a later release */
};

void mark_format(const struct mark *mark, char note[static MARK_NOTE_SIZE]);

/* `note` may be NULL. Fills `mark` for NOTE_MARK. */
enum note_kind mark_parse(const char *note, struct mark *mark);

#endif
