/* Reading a schema's id from a prefix or a header. This runs for every message.
 * SPDX-License-Identifier: Apache-2.0 */
#include "wire.h"

#include <millrace/json.h>

#include <inttypes.h>
#include <stdio.h>

#define NUMBER_SIZE 4

int32_t
schema_id_number(const struct schema_id *id)
{
    const uint8_t *const bytes = id->bytes;

    return (int32_t)((uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 |
                     bytes[3]);
}

struct schema_id_text
schema_id_text(const struct schema_id *id)
{
    struct schema_id_text spelt = {{0}};

    if (id->is_guid)
        millrace_uuid_format(id->bytes, spelt.text);
    else
        (void)snprintf(spelt.text, sizeof spelt.text, "%" PRId32, schema_id_number(id));
    return spelt;
}

static inline bool
take_id(struct millrace_text text, struct schema_id *id, struct millrace_text *rest)
{
    size_t size = 0;

    *id = (struct schema_id){0};
    if (text.length > NUMBER_SIZE && text.data[0] == MAGIC_NUMBER) {
        /* Ids are compared by words, and reading a word that was written in parts stalls. */
        uint64_t word = 0;

        size = NUMBER_SIZE;
        memcpy(&word, text.data + 1, NUMBER_SIZE);
        memcpy(id->bytes, &word, sizeof word);
    } else if (text.length > MILLRACE_UUID_SIZE && text.data[0] == MAGIC_GUID) {
        size = MILLRACE_UUID_SIZE;
        memcpy(id->bytes, text.data + 1, MILLRACE_UUID_SIZE);
        id->is_guid = true;
    } else {
        return false;
    }
    *rest = (struct millrace_text){text.data + 1 + size, text.length - 1 - size};
    return true;
}

static enum millrace_status
refuse_prefix(const struct millrace_payload *payload, struct millrace_error *error)
{
    const struct millrace_text bytes = payload->bytes;
    const char *const part = payload->is_key ? "key" : "message";

    if (bytes.length == 0)
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "the %s is empty, and so has no registry prefix", part);

    const uint8_t first = (uint8_t)bytes.data[0];
    if (first == MAGIC_NUMBER || first == MAGIC_GUID)
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "the %s ends after %zu of the %d bytes of its registry prefix", part,
                             bytes.length,
                             1 + (first == MAGIC_GUID ? MILLRACE_UUID_SIZE : NUMBER_SIZE));
    if (first == '{' || first == '[')
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "the %s starts with `%c`, not a registry prefix; is this topic JSON? "
                             "Then use the converter json",
                             part, first);
    if (bytes.length >= 4 && memcmp(bytes.data, "Obj\1", 4) == 0)
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "the %s starts with `Obj`, not a registry prefix; is it an Avro "
                             "container file?",
                             part);
    return millrace_fail(error, MILLRACE_BAD_RECORD,
                         "the %s starts with byte 0x%02x, not a registry prefix (0x00 or 0x01): "
                         "%s; was it written without a registry?",
                         part, first, millrace_text_excerpt(bytes).text);
}

static const char *
header_name(const struct millrace_payload *payload)
{
    return payload->is_key ? "__key_schema_id" : "__value_schema_id";
}

/* The value of the last such header. Its data is NULL if there is none. */
static bool
find_header(const struct millrace_payload *payload, struct millrace_arena *scratch,
            struct millrace_text *value)
{
    struct millrace_headers headers;

    if (!millrace_message_headers(payload->message, scratch, &headers))
        return false;
    for (size_t i = headers.count; i-- > 0;) {
        if (millrace_text_equal(headers.items[i].name, millrace_text_of(header_name(payload)))) {
            *value = headers.items[i].value;
            break;
        }
    }
    return true;
}

enum millrace_status
wire_split(const struct millrace_payload *payload, enum registry_framing framing,
           struct millrace_arena *scratch, struct frame *frame, struct millrace_error *error)
{
    struct millrace_text header = {0};

    /* The header must come first: a bare payload may well begin like a prefix. */
    if (framing != REGISTRY_FRAMING_PREFIX && !find_header(payload, scratch, &header))
        return millrace_fail_memory(error);

    frame->in_header = header.data != NULL;
    if (frame->in_header) {
        frame->body = payload->bytes;
        if (take_id(header, &frame->id, &frame->header_rest))
            return MILLRACE_OK;
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "the header %s holds %s, not byte 0x00 and an id or byte 0x01 and a "
                             "GUID",
                             header_name(payload), millrace_text_excerpt(header).text);
    }
    if (framing == REGISTRY_FRAMING_HEADER)
        return millrace_fail(error, MILLRACE_BAD_RECORD,
                             "the message has no header %s; set schema_id = \"auto\" if some "
                             "messages have a prefix instead",
                             header_name(payload));
    if (take_id(payload->bytes, &frame->id, &frame->body))
        return MILLRACE_OK;
    return refuse_prefix(payload, error);
}

/* A zigzag varint that is not negative. */
static bool
take_index(struct millrace_text *text, uint32_t *index)
{
    uint64_t zigzag = 0;

    for (unsigned shift = 0; shift < 35 && text->length > 0; shift += 7) {
        const uint8_t byte = (uint8_t)*text->data++;

        text->length--;
        zigzag |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *index = (uint32_t)(zigzag >> 1);
            return zigzag <= UINT32_MAX && zigzag % 2 == 0;
        }
    }
    return false;
}

enum millrace_status
wire_take_indexes(struct frame *frame, uint32_t indexes[WIRE_MOST_INDEXES], size_t *count,
                  struct millrace_error *error)
{
    struct millrace_text *const text = frame->in_header ? &frame->header_rest : &frame->body;
    uint32_t claimed = 0;
    bool sound = (frame->in_header && text->length == 0) || take_index(text, &claimed);

    sound = sound && claimed <= WIRE_MOST_INDEXES;
    indexes[0] = 0;
    for (uint32_t i = 0; sound && i < claimed; i++)
        sound = take_index(text, &indexes[i]);
    *count = claimed == 0 ? 1 : claimed;
    if (sound)
        return MILLRACE_OK;
    return millrace_fail(error, MILLRACE_BAD_RECORD,
                         "the message indexes after the id of schema %s are cut off, negative or "
                         "more than %d; was this written by a registry's Protobuf serializer?",
                         schema_id_text(&frame->id).text, WIRE_MOST_INDEXES);
}
