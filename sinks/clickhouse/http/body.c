/* Streaming compression of a request's body.
 * SPDX-License-Identifier: Apache-2.0 */
#include "body.h"

/* One LZ4 block, and small enough that input and output stay in the processor's cache. */
#define SLICE_SIZE ((size_t)64 * 1024)

#define ZSTD_LEVEL 1

/* Independent blocks are compressed where they lie; linked ones cost half as much again. */
static const LZ4F_preferences_t lz4_preferences = {
    .frameInfo = {.blockSizeID = LZ4F_max64KB, .blockMode = LZ4F_blockIndependent},
    .autoFlush = 1,
};

static char *
staging_end(const struct body *body)
{
    return body->staging.data + body->staging.length;
}

static size_t
staging_room(const struct body *body)
{
    return body->staging.capacity - body->staging.length;
}

static bool
keep_lz4_output(struct body *body, size_t result)
{
    if (LZ4F_isError(result))
        return false;
    body->staging.length += result;
    return true;
}

static bool
start_lz4(struct body *body)
{
    if (body->lz4 == NULL && LZ4F_isError(LZ4F_createCompressionContext(&body->lz4, LZ4F_VERSION)))
        return false;
    /* The bound covers one slice and the end of the frame. */
    if (!millrace_buffer_reserve(&body->staging,
                                 LZ4F_HEADER_SIZE_MAX +
                                     LZ4F_compressBound(SLICE_SIZE, &lz4_preferences)))
        return false;
    return keep_lz4_output(body, LZ4F_compressBegin(body->lz4, staging_end(body),
                                                    staging_room(body), &lz4_preferences));
}

static bool
compress_lz4(struct body *body, struct millrace_text slice, bool last)
{
    const bool added =
        body->input_is_pack
            ? millrace_buffer_append(&body->staging, slice.data, slice.length)
            : keep_lz4_output(body,
                              LZ4F_compressUpdate(body->lz4, staging_end(body), staging_room(body),
                                                  slice.data, slice.length, NULL));

    if (!added)
        return false;
    return !last || keep_lz4_output(body, LZ4F_compressEnd(body->lz4, staging_end(body),
                                                           staging_room(body), NULL));
}

static bool
start_zstd(struct body *body)
{
    if (body->zstd == NULL)
        body->zstd = ZSTD_createCCtx();
    return body->zstd != NULL &&
           !ZSTD_isError(ZSTD_CCtx_reset(body->zstd, ZSTD_reset_session_only)) &&
           !ZSTD_isError(ZSTD_CCtx_setParameter(body->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL));
}

static bool
compress_zstd(struct body *body, struct millrace_text slice, bool last)
{
    ZSTD_inBuffer input = {slice.data, slice.length, 0};
    size_t unflushed = 0;

    do {
        if (!millrace_buffer_reserve(&body->staging, SLICE_SIZE))
            return false;

        ZSTD_outBuffer output = {staging_end(body), staging_room(body), 0};
        unflushed =
            ZSTD_compressStream2(body->zstd, &output, &input, last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(unflushed))
            return false;
        body->staging.length += output.pos;
    } while (input.pos < input.size || (last && unflushed > 0));
    return true;
}

static bool
compress(struct body *body, struct millrace_text slice, bool last)
{
    if (body->source.compression == COMPRESSION_LZ4)
        return compress_lz4(body, slice, last);
    return compress_zstd(body, slice, last);
}

static void
find_input(struct body *body)
{
    const struct body_source *const source = &body->source;

    if (body->input.length > 0 || body->next_piece == source->piece_count)
        return;
    body->input_is_pack =
        body->next_pack < source->pack_count && source->packs[body->next_pack] == body->next_piece;
    body->next_pack += body->input_is_pack ? 1 : 0;
    body->input = source->pieces[body->next_piece++];
}

bool
body_start(struct body *body, const struct body_source *source)
{
    body->source = *source;
    body->input = source->head;
    body->input_is_pack = false;
    body->next_piece = 0;
    body->next_pack = 0;
    body->staging.length = 0;
    find_input(body);

    if (source->compression == COMPRESSION_LZ4 && !start_lz4(body))
        return false;
    if (source->compression == COMPRESSION_ZSTD && !start_zstd(body))
        return false;
    if (body->input.length == 0 && source->compression != COMPRESSION_NONE &&
        !compress(body, millrace_text_of(""), true))
        return false;
    body->output = millrace_buffer_text(&body->staging);
    return true;
}

static bool
is_at_last_slice(const struct body *body)
{
    return body->next_piece == body->source.piece_count && body->input.length <= SLICE_SIZE;
}

bool
body_is_ending(const struct body *body)
{
    return body->input.length == 0;
}

static bool
make_output(struct body *body)
{
    const bool last = is_at_last_slice(body);
    const struct millrace_text slice = {
        body->input.data, body->input.length < SLICE_SIZE ? body->input.length : SLICE_SIZE};

    body->input.data += slice.length;
    body->input.length -= slice.length;
    if (body->source.compression == COMPRESSION_NONE || (body->input_is_pack && !last)) {
        body->output = slice;
    } else {
        body->staging.length = 0;
        if (!compress(body, slice, last))
            return false;
        body->output = millrace_buffer_text(&body->staging);
    }
    find_input(body);
    return true;
}

bool
body_read(struct body *body, char *bytes, size_t room, size_t *length)
{
    *length = 0;
    while (*length < room) {
        if (body->output.length > 0) {
            const size_t left = room - *length;
            const size_t step = body->output.length < left ? body->output.length : left;

            memcpy(bytes + *length, body->output.data, step);
            body->output.data += step;
            body->output.length -= step;
            *length += step;
        } else if (body->input.length == 0 || (is_at_last_slice(body) && *length > 0)) {
            break;
        } else if (!make_output(body)) {
            return false;
        }
    }
    return true;
}

void
body_release(struct body *body)
{
    (void)LZ4F_freeCompressionContext(body->lz4);
    (void)ZSTD_freeCCtx(body->zstd);
    millrace_buffer_release(&body->staging);
    *body = (struct body){0};
}
