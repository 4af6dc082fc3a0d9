/* The json converter: JSON text without a schema, or with one in Connect's envelope.
 * SPDX-License-Identifier: Apache-2.0 */
#include "envelope.h"
#include "typed/options.h"

struct json_converter {
    bool envelope;
    int64_t max_depth;
    int64_t max_fields;
    bool any_field_order;
    struct millrace_workspace *workspace;
    /* One of these two. */
    struct millrace_json_decoder *decoder;
    struct envelope_reader *reader;
};

static const struct millrace_option json_options[] = {
    MILLRACE_OPTION_BOOL(struct json_converter, envelope,
                         .help =
                             "Each message is Kafka Connect's object of a schema and a payload."),
    JSON_LIMIT_ROWS(struct json_converter),
    MILLRACE_OPTION_END,
};

static enum millrace_status
json_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct json_converter *const converter = self;
    const struct millrace_json_limits limits =
        json_limits(converter->max_depth, converter->max_fields);

    converter->workspace = host->workspace;
    converter->any_field_order = host->any_field_order;
    if (converter->envelope)
        converter->reader = envelope_reader_new(host->workspace, limits);
    else
        converter->decoder = millrace_json_decoder_new(host->workspace, limits);
    if (converter->reader == NULL && converter->decoder == NULL)
        return millrace_fail_memory(error);
    return MILLRACE_OK;
}

static void
json_close(void *self)
{
    struct json_converter *const converter = self;

    millrace_json_decoder_free(converter->decoder);
    envelope_reader_free(converter->reader);
}

/* A key is always one value, even if it is an array of objects. */
static enum millrace_status
convert_key(struct json_converter *converter, struct millrace_text text,
            struct millrace_decoded *decoded, struct millrace_error *error)
{
    struct millrace_value *const key =
        millrace_arena_alloc(&converter->workspace->scratch, sizeof *key);

    if (key == NULL)
        return millrace_fail_memory(error);
    *decoded = (struct millrace_decoded){key, 1};
    return millrace_json_decode(converter->decoder, text, key, error);
}

static enum millrace_status
json_convert(void *self, const struct millrace_payload *payload, struct millrace_decoded *decoded,
             struct millrace_error *error)
{
    struct json_converter *const converter = self;
    struct millrace_value records;

    if (converter->envelope)
        return envelope_read(converter->reader, payload, decoded, error);
    if (payload->is_key)
        return convert_key(converter, payload->bytes, decoded, error);
    /* Only now is it known that this instance reads values. A key may be stored as its text. */
    if (converter->any_field_order)
        millrace_json_decoder_allow_any_order(converter->decoder);

    const enum millrace_status status =
        millrace_json_decode_records(converter->decoder, payload->bytes, &records, error);
    if (status == MILLRACE_OK)
        *decoded = (struct millrace_decoded){records.as.items, records.length};
    return status;
}

MILLRACE_CONVERTER(.name = "json", .summary = "Decode JSON text",
                   .instance_size = sizeof(struct json_converter), .options = json_options,
                   .open = json_open, .close = json_close, .convert = json_convert);
