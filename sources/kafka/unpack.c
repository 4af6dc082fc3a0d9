/* Asks the throttle before librdkafka unpacks a record batch, and notes what that came to.
 *
 * A kilobyte of zstd can hold many megabytes, and librdkafka has no hook between receiving a reply
 * and having unpacked all of it. But it calls the system's codecs, and the dynamic linker looks for
 * those in this plugin first. Each function here stands in front of the real one, and fails if the
 * throttle says so. librdkafka then keeps the partition's earlier batches, queues a notice, and
 * fetches again from the batch that failed. On any thread but a consumer's broker threads, the
 * calls pass straight through.
 * SPDX-License-Identifier: Apache-2.0 */
#include "throttle.h"
#include "unpacked.h"

#include <millrace/export.h>

#include <dlfcn.h>
#include <endian.h>
#include <lz4frame.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

/* To both LZ4 and zstd, an error of no particular kind. */
#define GENERIC_ERROR ((size_t)-1)
#define SMALLEST_GZIP 18

static struct {
    size_t (*lz4_frame_info)(LZ4F_dctx *, LZ4F_frameInfo_t *, const void *, size_t *);
    size_t (*lz4_decompress)(LZ4F_dctx *, void *, size_t *, const void *, size_t *,
                             const LZ4F_decompressOptions_t *);
    unsigned long long (*zstd_content_size)(const void *, size_t);
    size_t (*zstd_decompress)(void *, size_t, const void *, size_t);
    int (*inflate)(z_streamp, int);
} real;

/* librdkafka tries ever larger buffers until zstd's output fits, and goes over gzip twice. */
static _Thread_local size_t zstd_buffer_size;
static _Thread_local const void *gzip_seen_once;
static _Thread_local size_t lz4_output; /* of this batch, so far */

static void
find(void *function, const char *name)
{
    const void *const address = dlsym(RTLD_NEXT, name);

    memcpy(function, (const void *)&address, sizeof address);
}

/* Whoever calls one of these is linked with its library, so one that is missing is never needed. */
static __attribute__((constructor)) void
find_codecs(void)
{
    find((void *)&real.lz4_frame_info, "LZ4F_getFrameInfo");
    find((void *)&real.lz4_decompress, "LZ4F_decompress");
    find((void *)&real.zstd_content_size, "ZSTD_getFrameContentSize");
    find((void *)&real.zstd_decompress, "ZSTD_decompress");
    find((void *)&real.inflate, "inflate");
}

static uint32_t
word_at(const uint8_t *bytes)
{
    uint32_t word;

    memcpy(&word, bytes, sizeof word);
    return word;
}

/* A batch's header ends with its number of messages. Before Kafka 0.11 a length stands there, which
 * only overstates it. */
static bool
admit_batch(const uint8_t *packed, size_t size)
{
    unpacked_begin(packed, size);
    return throttle_admit_batch(size, be32toh(word_at(packed - sizeof(uint32_t))));
}

/* NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
 */

MILLRACE_API size_t
LZ4F_getFrameInfo(LZ4F_dctx *context, LZ4F_frameInfo_t *info, const void *packed, size_t *size)
{
    lz4_output = 0;
    if (throttle_governs_thread() && !admit_batch(packed, *size))
        return GENERIC_ERROR;
    return real.lz4_frame_info(context, info, packed, size);
}

/* Called again only once the buffer has been filled and extended. */
MILLRACE_API size_t
LZ4F_decompress(LZ4F_dctx *context, void *buffer, size_t *room, const void *packed, size_t *size,
                const LZ4F_decompressOptions_t *options)
{
    if (throttle_governs_thread() && !throttle_admit_bytes(*room))
        return GENERIC_ERROR;

    const size_t still_wanted = real.lz4_decompress(context, buffer, room, packed, size, options);
    lz4_output += *room;
    if (still_wanted == 0)
        unpacked_finish((const char *)buffer + *room, lz4_output);
    return still_wanted;
}

MILLRACE_API unsigned long long
ZSTD_getFrameContentSize(const void *packed, size_t size)
{
    zstd_buffer_size = 0;
    if (throttle_governs_thread() && !admit_batch(packed, size))
        return ZSTD_CONTENTSIZE_ERROR;
    return real.zstd_content_size(packed, size);
}

MILLRACE_API size_t
ZSTD_decompress(void *buffer, size_t room, const void *packed, size_t size)
{
    if (throttle_governs_thread() && room > zstd_buffer_size) {
        if (!throttle_admit_bytes(room - zstd_buffer_size))
            return GENERIC_ERROR;
        zstd_buffer_size = room;
    }

    const size_t written = real.zstd_decompress(buffer, room, packed, size);
    if (written <= room) /* an error is a huge number */
        unpacked_finish((const char *)buffer + written, written);
    return written;
}

static bool
admit_gzip(const uint8_t *packed, size_t size)
{
    /* TLS may use zlib on the same thread, but never with this header. */
    if (size < SMALLEST_GZIP || packed[0] != 0x1f || packed[1] != 0x8b)
        return true;
    if (packed == gzip_seen_once) {
        gzip_seen_once = NULL;
        return true;
    }

    const size_t unpacked_size = le32toh(word_at(packed + size - sizeof(uint32_t)));
    if (!admit_batch(packed, size) || !throttle_admit_bytes(unpacked_size))
        return false;
    gzip_seen_once = packed;
    return true;
}

MILLRACE_API int
inflate(z_streamp stream, int flush)
{
    if (throttle_governs_thread() && stream->total_in == 0 &&
        !admit_gzip(stream->next_in, stream->avail_in))
        return Z_DATA_ERROR;

    const int result = real.inflate(stream, flush);
    if (result == Z_STREAM_END && gzip_seen_once == NULL)
        unpacked_finish(stream->next_out, stream->total_out);
    return result;
}

/* NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name) */
