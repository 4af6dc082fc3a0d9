/* Walking values, records and messages.
 * SPDX-License-Identifier: Apache-2.0 */
#include "conformance/fingerprint.h"

#include "conformance/watch.h"

#include <millrace/json.h>

#define DEEPEST 2000

static uint64_t check_value(const struct millrace_value *value,
                            const struct millrace_workspace *workspace, unsigned depth);

static uint64_t
hash_number(int64_t number, uint64_t seed)
{
    return millrace_text_hash((struct millrace_text){(const char *)&number, sizeof number}, seed);
}

static uint64_t
check_struct(const struct millrace_struct *structure, const struct millrace_workspace *workspace,
             unsigned depth)
{
    if (structure == NULL || structure->shape == NULL)
        watch_blame("made a struct without a shape; use millrace_struct_make()");
    if (structure->shape->generation != workspace->generation)
        watch_blame("used a shape of an earlier generation; keep the workspace's `generation` "
                    "beside a shape, and compare before each message");

    const char *const name = structure->shape->name;
    uint64_t hash = millrace_text_hash(millrace_text_of(name != NULL ? name : ""), 0);
    for (uint32_t i = 0; i < structure->shape->count; i++) {
        const uint64_t inner = check_value(&structure->fields[i], workspace, depth + 1);

        if (structure->fields[i].type != MILLRACE_TYPE_ABSENT)
            hash = hash_number((int64_t)inner, hash);
    }
    return hash;
}

/* Returns a hash of what JSON does not show: types, and the names of schemas. */
static uint64_t
check_value(const struct millrace_value *value, const struct millrace_workspace *workspace,
            unsigned depth)
{
    const size_t each = value->type == MILLRACE_TYPE_MAP ? 2 : 1;
    uint64_t hash = value->type;

    if (depth > DEEPEST)
        watch_blame("made a value that holds itself");
    if (value->type > MILLRACE_TYPE_UNION || (value->flags & ~MILLRACE_FLAG_UNLABELLED) != 0)
        watch_blame("made a value that is not initialised; start from millrace_value_of()");
    switch (value->type) {
    case MILLRACE_TYPE_TIME:
    case MILLRACE_TYPE_TIMESTAMP:
    case MILLRACE_TYPE_DURATION:
        if (value->unit > MILLRACE_NANOSECONDS || value->unit % MILLRACE_MILLISECONDS != 0)
            watch_blame("made a time whose unit is none of enum millrace_unit");
        break;
    case MILLRACE_TYPE_ARRAY:
    case MILLRACE_TYPE_MAP:
        for (size_t i = 0; i < each * value->length; i++)
            hash =
                hash_number((int64_t)check_value(&value->as.items[i], workspace, depth + 1), hash);
        break;
    case MILLRACE_TYPE_STRUCT:
        return check_struct(value->as.structure, workspace, depth);
    case MILLRACE_TYPE_UNION:
        return check_value(&value->as.choice->value, workspace, depth + 1);
    default:
        break;
    }
    return hash;
}

/* By its JSON, which leaves out the absent fields that one instance may know of and another not. */
uint64_t
fingerprint_value(const struct millrace_value *value, const struct millrace_workspace *workspace,
                  uint64_t seed)
{
    struct millrace_buffer json = {0};
    const uint64_t types = hash_number((int64_t)check_value(value, workspace, 0), seed);

    watch_require_memory(millrace_json_write(&json, value));

    const uint64_t hash = millrace_text_hash(millrace_buffer_text(&json), types);
    millrace_buffer_release(&json);
    return hash;
}

uint64_t
fingerprint_record(const struct millrace_record *record)
{
    struct millrace_headers headers;

    if (record->dropped)
        return 0;
    watch_require_memory(millrace_record_headers(record, &headers));

    uint64_t hash = millrace_text_hash(record->destination, (uint64_t)record->timestamp_ms);
    for (size_t i = 0; i < headers.count; i++) {
        hash = millrace_text_hash(headers.items[i].name, hash);
        hash = millrace_text_hash(headers.items[i].value, hash);
    }
    hash = fingerprint_value(&record->key, record->workspace, hash);
    return fingerprint_value(&record->value, record->workspace, hash);
}

uint64_t
fingerprint_origin(const struct millrace_origin *origin)
{
    if (origin->topic == NULL || origin->offset < 0)
        watch_blame("gave a message without a topic or an offset");

    const uint64_t hash =
        millrace_text_hash(millrace_text_of(origin->topic), (uint64_t)origin->partition);
    return hash_number(origin->offset, hash);
}

uint64_t
fingerprint_message(const struct millrace_message *message)
{
    return millrace_text_hash(message->value, millrace_text_hash(message->key, 0));
}
