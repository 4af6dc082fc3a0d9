/* Making messages and records from a number: the user's samples in turn with generated ones.
 * SPDX-License-Identifier: Apache-2.0 */
#include "conformance/specimen.h"

#include "conformance/invention.h"
#include "conformance/watch.h"

#include <millrace/json.h>

#include <sys/mman.h>
#include <unistd.h>

#define DAMAGED_ONE_IN 4
#define FIRST_TIMESTAMP_MS INT64_C(1700000000000)

static struct millrace_text
fence_in(struct specimen *specimen, struct millrace_text bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t room = (bytes.length / page + 1) * page;

    specimen->mapping_size = room + page;
    specimen->mapping = mmap(NULL, specimen->mapping_size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    watch_require_memory(specimen->mapping != MAP_FAILED);

    char *const start = specimen->mapping + room - bytes.length;
    if (bytes.length > 0)
        memcpy(start, bytes.data, bytes.length);
    watch_require_memory(mprotect(specimen->mapping, room, PROT_READ) == 0 &&
                         mprotect(specimen->mapping + room, page, PROT_NONE) == 0);
    return (struct millrace_text){start, bytes.length};
}

static void
damage(struct millrace_buffer *bytes, struct inventor *inventor)
{
    if (bytes->length == 0)
        return;

    const size_t at = invent_below(inventor, bytes->length);
    if (invent_below(inventor, 2) == 0)
        bytes->length = at;
    else
        bytes->data[at] = (char)invent_below(inventor, UINT8_MAX + 1);
}

static bool
read_headers(const struct millrace_message *message, struct millrace_arena *arena,
             struct millrace_headers *headers)
{
    static const struct millrace_header all[] = {
        {{"trace", 5}, {"abc", 3}}, {{"trace", 5}, {NULL, 0}}, {{"", 0}, {"\xFF", 1}}};

    (void)arena;
    *headers =
        (struct millrace_headers){all, (size_t)message->origin.offset % (MILLRACE_COUNT(all) + 1)};
    return true;
}

/* Leaves `value` as it is unless the text is JSON. */
static void
decode_if_json(struct millrace_workspace *workspace, struct millrace_text text,
               struct millrace_value *value)
{
    struct millrace_json_decoder *const decoder =
        millrace_json_decoder_new(workspace, (struct millrace_json_limits){0});
    struct millrace_value decoded;
    struct millrace_error error;

    watch_require_memory(decoder != NULL);
    if (millrace_json_decode(decoder, text, &decoded, &error) == MILLRACE_OK)
        *value = decoded;
    millrace_json_decoder_free(decoder);
}

void
specimen_make(struct specimen *specimen, const struct subject *subject, size_t number,
              struct millrace_workspace *workspace)
{
    struct inventor inventor = inventor_for(number, subject->words, workspace);
    const bool sampled = subject->sample_count > 0 && number % 2 == 0;
    struct millrace_value value = invent_record(&inventor);
    struct millrace_buffer bytes = {0};

    if (sampled) {
        const struct millrace_text sample = subject->samples[number / 2 % subject->sample_count];

        watch_require_memory(millrace_buffer_append(&bytes, sample.data, sample.length));
    } else {
        watch_require_memory(millrace_json_write(&bytes, &value));
    }
    if (number / 2 >= subject->sample_count && invent_below(&inventor, DAMAGED_ONE_IN) == 0)
        damage(&bytes, &inventor);

    specimen->message = (struct millrace_message){
        .origin = {"test", 0, (int64_t)number},
        .timestamp_ms = invent_below(&inventor, 10) == 0 ? MILLRACE_NO_TIMESTAMP
                                                         : FIRST_TIMESTAMP_MS + (int64_t)number,
        .key = number % 3 == 0 ? (struct millrace_text){0} : millrace_text_of("key"),
        .value = fence_in(specimen, millrace_buffer_text(&bytes)),
        .read_headers = read_headers,
    };
    millrace_buffer_release(&bytes);
    if (sampled)
        decode_if_json(workspace, specimen->message.value, &value);

    specimen->record = (struct millrace_record){
        .message = &specimen->message,
        .workspace = workspace,
        .key = invent_record(&inventor),
        .value = value,
        .timestamp_ms = specimen->message.timestamp_ms,
        .destination = millrace_text_of(specimen->message.origin.topic),
        .message_records = 1,
    };
    if (subject->plugin->kind == MILLRACE_KIND_CONVERTER)
        watch_describe_input("message %zu: %s", number,
                             millrace_text_excerpt(specimen->message.value).text);
    else
        watch_describe_input("record %zu: %s", number, millrace_value_excerpt(&value).text);
}

void
specimen_release(struct specimen *specimen)
{
    millrace_workspace_recycle(specimen->record.workspace);
    /* Unmapped, the same addresses would be given to the next message. */
    (void)mprotect(specimen->mapping, specimen->mapping_size, PROT_NONE);
    (void)madvise(specimen->mapping, specimen->mapping_size, MADV_DONTNEED);
}
