/* A request's body, compressed as it is read, straight out of the caller's buffers.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_BODY_H
#define CLICKHOUSE_BODY_H

#include <millrace/buffer.h>

#include <lz4frame.h>
#include <zstd.h>

enum compression {
    COMPRESSION_LZ4,
    COMPRESSION_ZSTD,
    COMPRESSION_NONE
};

/* Borrowed until the body has been read. No piece is empty. */
struct body_source {
    struct millrace_text head; /* may be empty */
    const struct millrace_text *pieces;
    size_t piece_count;
    /* Only with LZ4: the indexes, rising, of the pieces that are blocks of its frame already. */
    const size_t *packs;
    size_t pack_count;
    enum compression compression;
};

/* All zeros is ready for body_start(). Reusable, so that compressors are made once. */
struct body {
    struct body_source source;
    struct millrace_text input; /* the rest of the current piece */
    bool input_is_pack;
    size_t next_piece;
    size_t next_pack;
    struct millrace_text output; /* made, and not yet read */
    struct millrace_buffer staging;
    LZ4F_cctx *lz4;
    ZSTD_CCtx *zstd;
};

/* Here and below, false means a lack of memory. */
bool body_start(struct body *body, const struct body_source *source) MILLRACE_CHECK_RESULT;

/* Copies out up to `room` bytes; none at the end. A read never passes from the rest of the body
 * into its last slice, without which a server can store nothing. */
bool body_read(struct body *body, char *bytes, size_t room, size_t *length) MILLRACE_CHECK_RESULT;

/* Whether the latest read was of the last slice, or found the end. */
bool body_is_ending(const struct body *body);

void body_release(struct body *body);

#endif
