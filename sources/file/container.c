/* The header and blocks of a container file. Each is read once all of it has come in.
 * SPDX-License-Identifier: Apache-2.0 */
#include "container.h"

#include <millrace/extension/embedded-schemas.h>
#include <millrace/json.h>

#include <inttypes.h>

#define MAGIC "Obj\1"
#define MAGIC_SIZE (sizeof MAGIC - 1)
#define LARGEST_BLOCK ((size_t)INT32_MAX)
#define LARGEST_HEADER ((size_t)16 << 20)
#define MOST_METADATA 10000
/* Datums that take no bytes are the only ones that a block's size does not bound. */
#define MOST_EMPTY_DATUMS 1000000

struct metadata {
    struct millrace_text schema;
    struct millrace_text codec;
    size_t count;
};

bool
container_begins(struct millrace_text start)
{
    return millrace_text_starts_with(start, millrace_text_of(MAGIC));
}

static struct millrace_text
unread(const struct lines *input)
{
    return (struct millrace_text){input->buffer.data + input->start,
                                  input->buffer.length - input->start};
}

static void
leave_unread(struct lines *input, struct millrace_text rest)
{
    input->start = input->buffer.length - rest.length;
    input->scanned = input->start;
}

static bool
take_string(struct millrace_text *input, struct millrace_text *string)
{
    int64_t length = 0;

    return take_long(input, &length) && take_bytes(input, length, string);
}

static bool
take_entry(struct millrace_text *input, struct metadata *metadata)
{
    struct millrace_text key;
    struct millrace_text value;

    if (++metadata->count > MOST_METADATA || !take_string(input, &key) ||
        !take_string(input, &value))
        return false;
    if (millrace_text_equal(key, millrace_text_of("avro.schema")))
        metadata->schema = value;
    if (millrace_text_equal(key, millrace_text_of("avro.codec")))
        metadata->codec = value;
    return true;
}

static bool
take_metadata(struct millrace_text *input, struct metadata *metadata)
{
    int64_t count = 0;
    int64_t size = 0;

    do {
        if (!take_long(input, &count) || (count < 0 && !take_long(input, &size)))
            return false;
        for (uint64_t left = count < 0 ? -(uint64_t)count : (uint64_t)count; left > 0; left--) {
            if (!take_entry(input, metadata))
                return false;
        }
    } while (count != 0);
    return true;
}

static enum millrace_status
read_header(struct container *container, struct lines *input, struct millrace_error *error)
{
    const struct millrace_text all = unread(input);
    struct millrace_text rest = {all.data + MAGIC_SIZE, all.length - MAGIC_SIZE};
    struct metadata metadata = {.codec = millrace_text_of("null")};
    struct millrace_text sync;

    if (!take_metadata(&rest, &metadata) || !take_bytes(&rest, CONTAINER_SYNC_SIZE, &sync)) {
        if (!input->ended && all.length <= LARGEST_HEADER)
            return MILLRACE_PENDING;
        return millrace_fail(error, MILLRACE_FAILED,
                             "its header is damaged or cut short; fetch or write it again");
    }
    if (metadata.schema.data == NULL)
        return millrace_fail(error, MILLRACE_FAILED,
                             "its header has no schema; fetch or write it again");
    container->unpack = codec_find(metadata.codec);
    if (container->unpack == NULL)
        return millrace_fail(error, MILLRACE_FAILED, "its codec is %s; write it with " CODEC_NAMES,
                             millrace_text_excerpt(metadata.codec).text);

    const enum millrace_status status =
        outline_make(metadata.schema, &container->arena, &container->outline, error);
    if (status != MILLRACE_OK)
        return status;
    container->schema = (struct millrace_header){
        millrace_text_of(MILLRACE_AVRO_SCHEMA_HEADER),
        {millrace_arena_copy(&container->arena, metadata.schema), metadata.schema.length},
    };
    if (container->schema.value.data == NULL)
        return millrace_fail_memory(error);
    memcpy(container->sync, sync.data, sync.length);
    container->header_size = all.length - rest.length;
    leave_unread(input, rest);
    return MILLRACE_OK;
}

static enum millrace_status
refuse_block(const struct lines *input, const char *fault, struct millrace_error *error)
{
    return millrace_fail(error, MILLRACE_FAILED,
                         "the block that begins with record %" PRId64
                         " %s; the file is damaged, so fetch or write it again",
                         input->number, fault);
}

static enum millrace_status
refuse_large(const struct lines *input, struct millrace_error *error)
{
    return millrace_fail(error, MILLRACE_FAILED,
                         "the block that begins with record %" PRId64
                         " is larger than max_message_size (%zu); raise that, if the file is sound",
                         input->number, input->limit);
}

static enum millrace_status
await_block(const struct lines *input, struct millrace_error *error)
{
    if (input->ended && unread(input).length > 0)
        return refuse_block(input, "is cut short", error);
    return MILLRACE_PENDING;
}

static enum millrace_status
check_datums(const struct outline *outline, struct millrace_text datums, int64_t count,
             const struct lines *input, struct millrace_error *error)
{
    if ((uint64_t)count > datums.length + MOST_EMPTY_DATUMS)
        return refuse_block(input, "claims more records than it has room for", error);
    for (int64_t i = 0; i < count; i++) {
        const char *const fault = outline_skip(outline, &datums);

        if (fault != NULL)
            return millrace_fail(error, MILLRACE_FAILED,
                                 "record %" PRId64
                                 " %s; the file is damaged, so fetch or write it again",
                                 input->number + i, fault);
    }
    return datums.length == 0 ? MILLRACE_OK
                              : refuse_block(input, "has bytes after its last record", error);
}

static enum millrace_status
read_block(const struct container *container, struct block *block, struct lines *input,
           struct millrace_error *error)
{
    const size_t limit = input->limit < LARGEST_BLOCK ? input->limit : LARGEST_BLOCK;
    struct millrace_text rest = unread(input);
    struct millrace_text packed;
    struct millrace_text sync;
    int64_t count = -1;
    int64_t size = -1;

    if (!(take_long(&rest, &count) && take_long(&rest, &size)) && rest.length < LONGEST_LONG)
        return await_block(input, error);
    if (count < 0 || size < 0)
        return refuse_block(input, "has no valid count and size", error);
    if ((uint64_t)size > limit)
        return refuse_large(input, error);
    if (!take_bytes(&rest, size, &packed) || !take_bytes(&rest, CONTAINER_SYNC_SIZE, &sync))
        return await_block(input, error);
    if (memcmp(sync.data, container->sync, sync.length) != 0)
        return refuse_block(input, "does not end in the file's sync marker", error);

    block->unpacked.length = 0;
    switch (container->unpack(packed, limit, &block->unpacked)) {
    case UNPACKED:
        break;
    case UNPACKING_TOO_LARGE:
        return refuse_large(input, error);
    case UNPACKING_NO_MEMORY:
        return millrace_fail_memory(error);
    default:
        return refuse_block(input, "cannot be decompressed", error);
    }
    block->rest = millrace_buffer_text(&block->unpacked);

    const enum millrace_status status =
        check_datums(container->outline, block->rest, count, input, error);
    if (status == MILLRACE_OK) {
        block->count = count;
        leave_unread(input, rest);
    }
    return status;
}

enum millrace_status
container_next(struct container *container, struct block *block, struct lines *input,
               struct line *datum, struct millrace_error *error)
{
    enum millrace_status status = MILLRACE_OK;

    if (container->header_size == 0)
        status = read_header(container, input, error);
    while (status == MILLRACE_OK && block->count == 0)
        status = input->start < input->buffer.length ? read_block(container, block, input, error)
                                                     : MILLRACE_PENDING;
    if (status != MILLRACE_OK)
        return status;

    const char *const start = block->rest.data;
    (void)outline_skip(container->outline, &block->rest);
    *datum = (struct line){{start, (size_t)(block->rest.data - start)}, input->number++};
    block->count--;
    return MILLRACE_OK;
}
