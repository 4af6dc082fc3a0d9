/* Reading envelopes. The schema is most of the text and hardly ever changes, so there are three
 * ways, from fast to slow:
 *
 * 1. All that surrounds the payload is the same as in a recent message: two memcmp.
 * 2. The envelope is split by its brackets, and the schema's text looked up by its hash.
 * 3. The whole message is decoded. This also finds the words for whatever is wrong with it.
 * SPDX-License-Identifier: Apache-2.0 */
#include "envelope.h"

#include "connect.h"
#include "split.h"

#include <stdlib.h>

#define RECENT_COUNT 8
#define BUCKETS 1024

/* In the lasting arena. */
struct known_schema {
    uint64_t hash;
    struct millrace_text text;
    struct rule *rule;
    /* What came before and after the payload, when first seen. Their data is NULL until then. */
    struct millrace_text head;
    struct millrace_text tail;
    struct known_schema *next;
};

struct envelope_reader {
    struct conformer conformer;
    struct millrace_json_decoder *payloads;
    struct millrace_json_decoder *wholes; /* for schemas and whole messages */
    struct millrace_buffer spelling;

    uint64_t generation;
    struct known_schema *recent[RECENT_COUNT]; /* the latest first */
    struct known_schema *buckets[BUCKETS];
};

struct envelope_reader *
envelope_reader_new(struct millrace_workspace *workspace, struct millrace_json_limits limits)
{
    struct envelope_reader *const reader = calloc(1, sizeof *reader);
    const uint32_t depth = limits.max_depth != 0 ? limits.max_depth : MILLRACE_JSON_DEFAULT_DEPTH;
    /* A schema takes two levels, and up to ten keys, for each of its payload's. */
    const struct millrace_json_limits wider = {
        .max_depth = 2 * depth + 4,
        .max_fields = limits.max_fields > MILLRACE_JSON_DEFAULT_FIELDS ? limits.max_fields : 0,
    };

    if (reader == NULL)
        return NULL;
    reader->conformer.workspace = workspace;
    reader->payloads = millrace_json_decoder_new(workspace, limits);
    reader->wholes = millrace_json_decoder_new(workspace, wider);
    if (reader->payloads != NULL && reader->wholes != NULL)
        return reader;
    envelope_reader_free(reader);
    return NULL;
}

void
envelope_reader_free(struct envelope_reader *reader)
{
    if (reader == NULL)
        return;
    millrace_json_decoder_free(reader->payloads);
    millrace_json_decoder_free(reader->wholes);
    millrace_buffer_release(&reader->spelling);
    free(reader);
}

/* Puts `known` first, in place of the one at `rank`. */
static void
promote(struct envelope_reader *reader, struct known_schema *known, size_t rank)
{
    for (; rank > 0; rank--)
        reader->recent[rank] = reader->recent[rank - 1];
    reader->recent[0] = known;
}

static bool
surrounds(const struct known_schema *known, struct millrace_text text, struct millrace_text *inside)
{
    const size_t around = known->head.length + known->tail.length;

    if (text.length <= around || memcmp(text.data, known->head.data, known->head.length) != 0)
        return false;
    *inside = (struct millrace_text){text.data + known->head.length, text.length - around};
    return memcmp(inside->data + inside->length, known->tail.data, known->tail.length) == 0 &&
           envelope_may_start_part(*inside);
}

static struct known_schema *
find_recent(struct envelope_reader *reader, struct millrace_text text,
            struct millrace_text *payload)
{
    for (size_t rank = 0; rank < RECENT_COUNT && reader->recent[rank] != NULL; rank++) {
        struct known_schema *const known = reader->recent[rank];

        if (surrounds(known, text, payload)) {
            promote(reader, known, rank);
            return known;
        }
    }
    return NULL;
}

static bool
keep_text(struct envelope_reader *reader, struct millrace_text text, struct millrace_text *copy)
{
    copy->data = millrace_arena_copy(&reader->conformer.workspace->lasting, text);
    copy->length = text.length;
    return copy->data != NULL;
}

/* Finds the schema with this text, or else reads it. `decoded` may be NULL. */
static enum millrace_status
know_schema(struct envelope_reader *reader, struct millrace_text text,
            const struct millrace_value *decoded, struct known_schema **found)
{
    struct conformer *const conformer = &reader->conformer;
    struct known_schema fresh = {.hash = millrace_text_hash(text, 0)};
    struct known_schema **const bucket = &reader->buckets[fresh.hash % BUCKETS];
    enum millrace_status status = MILLRACE_OK;
    struct millrace_value schema;

    for (*found = *bucket; *found != NULL; *found = (*found)->next) {
        if ((*found)->hash == fresh.hash && millrace_text_equal((*found)->text, text))
            return MILLRACE_OK;
    }
    if (decoded == NULL)
        status = millrace_json_decode(reader->wholes, text, &schema, conformer->error);

    /* With steps of its own, so that a record fares the same whether its schema is new or not. */
    const int64_t steps_left = conformer->steps_left;
    conformer_begin(conformer, text.length, conformer->error);
    if (status == MILLRACE_OK)
        status = connect_read_schema(conformer, decoded != NULL ? decoded : &schema, &fresh.rule);
    conformer->steps_left = steps_left;
    if (status != MILLRACE_OK)
        return status;

    *found = millrace_arena_alloc(&conformer->workspace->lasting, sizeof fresh);
    if (*found == NULL || !keep_text(reader, text, &fresh.text))
        return MILLRACE_FAILED;
    fresh.next = *bucket;
    **found = fresh;
    *bucket = *found;
    return MILLRACE_OK;
}

/* Makes the first way work for messages like this one. False if memory has run out. */
static bool
make_recent(struct envelope_reader *reader, struct known_schema *known, struct millrace_text text,
            struct millrace_text payload)
{
    const struct millrace_text head = {text.data, (size_t)(payload.data - text.data)};
    const struct millrace_text tail = {payload.data + payload.length,
                                       text.length - head.length - payload.length};
    size_t rank = 0;

    if (known->head.data == NULL &&
        !(keep_text(reader, tail, &known->tail) && keep_text(reader, head, &known->head)))
        return false;
    while (rank + 1 < RECENT_COUNT && reader->recent[rank] != known)
        rank++;
    promote(reader, known, rank);
    return true;
}

/* The first two ways. Leaves `rule` alone if it takes the third. */
static enum millrace_status
read_quickly(struct envelope_reader *reader, struct millrace_text text, struct rule **rule,
             struct millrace_value *value)
{
    struct envelope_parts parts;
    struct known_schema *known = find_recent(reader, text, &parts.payload);
    enum millrace_status status = MILLRACE_OK;

    if (known == NULL) {
        if (!envelope_split(text, &parts))
            return MILLRACE_OK;
        status = know_schema(reader, parts.schema, NULL, &known);
        if (status == MILLRACE_OK && !make_recent(reader, known, text, parts.payload))
            status = MILLRACE_FAILED;
    }
    if (status == MILLRACE_OK)
        status =
            millrace_json_decode(reader->payloads, parts.payload, value, reader->conformer.error);
    if (status == MILLRACE_OK)
        *rule = known->rule;
    return status == MILLRACE_BAD_RECORD ? MILLRACE_OK : status;
}

static bool
has_only_two_fields(const struct millrace_struct *object)
{
    uint32_t present = 0;

    for (uint32_t i = 0; i < object->shape->count; i++)
        present += object->fields[i].type != MILLRACE_TYPE_ABSENT;
    return present == 2;
}

static bool
respell(struct envelope_reader *reader, const struct millrace_value *value)
{
    reader->spelling.length = 0;
    return millrace_json_write(&reader->spelling, value);
}

/* Holds a payload to its own limits, which are narrower than those it was decoded under. */
static enum millrace_status
check_limits(struct envelope_reader *reader, const struct millrace_value *payload)
{
    struct millrace_value unused;

    if (!respell(reader, payload))
        return MILLRACE_FAILED;
    return millrace_json_decode(reader->payloads, millrace_buffer_text(&reader->spelling), &unused,
                                reader->conformer.error);
}

/* Replaces a decoded envelope by its record. */
static enum millrace_status
open_envelope(struct envelope_reader *reader, struct millrace_value *value)
{
    const struct millrace_value *const schema = object_at(value, "schema");
    const struct millrace_value *const payload = object_at(value, "payload");
    struct known_schema *known = NULL;

    if (value->type == MILLRACE_TYPE_NULL)
        return MILLRACE_OK;
    if (schema == NULL || payload == NULL || !has_only_two_fields(value->as.structure))
        return millrace_fail(reader->conformer.error, MILLRACE_BAD_RECORD,
                             "%s is not an envelope, with \"schema\", \"payload\" and no other "
                             "field; for plain JSON set envelope = false (in Connect's terms, "
                             "schemas.enable=false)",
                             millrace_value_excerpt(value).text);

    enum millrace_status status = respell(reader, schema) ? MILLRACE_OK : MILLRACE_FAILED;
    if (status == MILLRACE_OK)
        status = know_schema(reader, millrace_buffer_text(&reader->spelling), schema, &known);
    if (status == MILLRACE_OK)
        status = check_limits(reader, payload);
    *value = *payload;
    return status == MILLRACE_OK ? conform_record(&reader->conformer, known->rule, value) : status;
}

/* The third way, which also takes several envelopes in one message. */
static enum millrace_status
read_whole(struct envelope_reader *reader, const struct millrace_payload *payload,
           struct millrace_value *value, struct millrace_decoded *decoded)
{
    struct millrace_error *const error = reader->conformer.error;
    enum millrace_status status =
        payload->is_key
            ? millrace_json_decode(reader->wholes, payload->bytes, value, error)
            : millrace_json_decode_records(reader->wholes, payload->bytes, value, error);

    if (status != MILLRACE_OK)
        return status;
    *decoded = payload->is_key ? (struct millrace_decoded){value, 1}
                               : (struct millrace_decoded){value->as.items, value->length};
    for (size_t i = 0; status == MILLRACE_OK && i < decoded->count; i++) {
        status = open_envelope(reader, &decoded->values[i]);
        if (status == MILLRACE_BAD_RECORD && decoded->count > 1)
            millrace_error_in_item(error, i);
    }
    if (status == MILLRACE_OK && decoded->count == 1)
        *decoded = records_of(decoded->values, payload->is_key);
    millrace_buffer_release(&reader->spelling);
    return status;
}

enum millrace_status
envelope_read(struct envelope_reader *reader, const struct millrace_payload *payload,
              struct millrace_decoded *decoded, struct millrace_error *error)
{
    struct millrace_workspace *const workspace = reader->conformer.workspace;
    struct millrace_value *const value = millrace_arena_alloc(&workspace->scratch, sizeof *value);
    struct rule *rule = NULL;

    if (value == NULL)
        return millrace_fail_memory(error);
    if (reader->generation != workspace->generation) {
        reader->generation = workspace->generation;
        memset(reader->recent, 0, sizeof reader->recent);
        memset(reader->buckets, 0, sizeof reader->buckets);
    }
    conformer_begin(&reader->conformer, payload->bytes.length, error);

    enum millrace_status status = read_quickly(reader, payload->bytes, &rule, value);
    if (status == MILLRACE_OK && rule == NULL) {
        status = read_whole(reader, payload, value, decoded);
    } else if (status == MILLRACE_OK) {
        status = conform_record(&reader->conformer, rule, value);
        if (status == MILLRACE_OK)
            *decoded = records_of(value, payload->is_key);
    }
    /* In this file, FAILED is only ever for want of memory, and is put into words here. */
    return status == MILLRACE_FAILED ? millrace_fail_memory(error) : status;
}
