/* From a message to its records. This runs for every message.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/chain.h"

#include <stdlib.h>

static bool
shows_field_order(const struct pipeline_config *config)
{
    for (size_t i = 0; i < config->transform_count; i++) {
        if (config->transforms[i].plugin->shows_field_order)
            return true;
    }
    return config->sink.plugin->shows_field_order;
}

enum millrace_status
chain_open(struct chain *chain, const struct pipeline_config *config,
           const struct millrace_host *host, size_t workspace_limit, struct millrace_error *error)
{
    chain->host = *host;
    chain->host.any_field_order = !shows_field_order(config);
    chain->host.workspace = millrace_workspace_new(workspace_limit);
    chain->transforms = calloc(config->transform_count + 1, sizeof chain->transforms[0]);
    chain->gates = calloc(config->transform_count + 1, sizeof chain->gates[0]);
    if (chain->host.workspace == NULL || chain->transforms == NULL || chain->gates == NULL)
        return millrace_fail_memory(error);
    chain->transform_count = config->transform_count;

    enum millrace_status status = instance_open(&chain->value, &config->value, &chain->host, error);
    if (status == MILLRACE_OK && config->key.plugin != NULL)
        status = instance_open(&chain->key, &config->key, &chain->host, error);
    for (size_t i = 0; status == MILLRACE_OK && i < config->transform_count; i++) {
        status = instance_open(&chain->transforms[i], &config->transforms[i], &chain->host, error);
        if (status == MILLRACE_OK)
            status = gate_open(&chain->gates[i], config->transforms[i].when, error);
    }
    if (status == MILLRACE_OK)
        status = instance_open(&chain->sink, &config->sink, &chain->host, error);
    return status;
}

void
chain_close(struct chain *chain)
{
    instance_close(&chain->sink);
    for (size_t i = 0; i < chain->transform_count; i++) {
        gate_close(&chain->gates[i]);
        instance_close(&chain->transforms[i]);
    }
    instance_close(&chain->key);
    instance_close(&chain->value);
    free(chain->gates);
    free(chain->transforms);
    millrace_workspace_free(chain->host.workspace);
    *chain = (struct chain){0};
}

static enum millrace_status
convert(const struct instance *converter, const struct millrace_payload *payload,
        struct millrace_decoded *decoded, struct objection *objection)
{
    objection->stage = payload->is_key ? STAGE_KEY : STAGE_VALUE;
    objection->instance = converter;
    return converter->plugin->convert(converter->self, payload, decoded, &objection->error);
}

static enum millrace_status
decode_key(const struct chain *chain, const struct millrace_message *message,
           struct millrace_value *key, struct objection *objection)
{
    const struct millrace_payload payload = {message->key, message, true};
    struct millrace_decoded decoded = {0};

    if (message->key.data == NULL) {
        *key = millrace_value_of(MILLRACE_TYPE_NULL);
        return MILLRACE_OK;
    }
    if (chain->key.plugin == NULL) {
        *key = millrace_value_borrow(MILLRACE_TYPE_BYTES, message->key);
        return MILLRACE_OK;
    }

    const enum millrace_status status = convert(&chain->key, &payload, &decoded, objection);
    if (status != MILLRACE_OK)
        return status;
    if (decoded.count != 1)
        return millrace_fail(&objection->error, MILLRACE_BAD_RECORD,
                             "the key holds %zu values, not one; choose the key converter that "
                             "fits it, or leave keys as bytes",
                             decoded.count);
    *key = decoded.values[0];
    return MILLRACE_OK;
}

/* A chain may be long, and hold one plugin twice. */
static void
name_transform(const struct instance *instance, size_t index, struct millrace_error *error)
{
    const struct millrace_error plain = *error;

    millrace_fail(error, MILLRACE_BAD_RECORD, "transform %zu (%s): %s", index + 1,
                  instance->plugin->name, plain.message);
    memcpy(error->field, plain.field, sizeof error->field);
}

static enum millrace_status
transform(const struct chain *chain, struct millrace_record *record, struct objection *objection)
{
    for (size_t i = 0; i < chain->transform_count && !record->dropped; i++) {
        const struct instance *const instance = &chain->transforms[i];
        enum millrace_status status = MILLRACE_OK;
        bool applies = true;

        if (chain->gates[i].when != NULL)
            status = gate_admits(&chain->gates[i], record, &applies, &objection->error);
        if (status == MILLRACE_OK && applies)
            status = instance->plugin->apply(instance->self, record, &objection->error);
        if (status == MILLRACE_BAD_RECORD)
            name_transform(instance, i, &objection->error);
        if (status != MILLRACE_OK) {
            objection->stage = STAGE_TRANSFORM;
            objection->instance = instance;
            return status;
        }
    }
    return MILLRACE_OK;
}

static enum millrace_status
make_record(const struct chain *chain, const struct millrace_message *message,
            const struct millrace_value *value, struct millrace_record *record,
            struct objection *objection)
{
    record->message = message;
    record->workspace = chain->host.workspace;
    record->value = *value;
    record->timestamp_ms = message->timestamp_ms;
    record->destination = millrace_text_of(message->origin.topic);
    record->headers = NULL;
    record->dropped = false;
    record->next = NULL;

    /* Decoded for each record, since a transform may change it in place. */
    const enum millrace_status status = decode_key(chain, message, &record->key, objection);
    return status == MILLRACE_OK ? transform(chain, record, objection) : status;
}

enum millrace_status
chain_prepare(const struct chain *chain, const struct millrace_message *message,
              struct outcome *outcome, struct objection *objection)
{
    const struct millrace_payload payload = {message->value, message, false};
    struct millrace_value null = millrace_value_of(MILLRACE_TYPE_NULL);
    struct millrace_decoded decoded = {&null, 1};
    struct millrace_record **tail = &outcome->records;
    enum millrace_status status = MILLRACE_OK;

    *outcome = (struct outcome){0};
    if (message->value.data != NULL)
        status = convert(&chain->value, &payload, &decoded, objection);

    for (size_t i = 0; status == MILLRACE_OK && i < decoded.count; i++) {
        struct millrace_record *const record =
            millrace_arena_alloc(&chain->host.workspace->scratch, sizeof *record);

        if (record == NULL)
            return millrace_fail_memory(&objection->error);
        record->message_records = decoded.count;
        status = make_record(chain, message, &decoded.values[i], record, objection);
        if (record->dropped) {
            outcome->filtered++;
        } else if (record->value.type == MILLRACE_TYPE_NULL) {
            outcome->tombstones++;
        } else {
            outcome->kept++;
            *tail = record;
            tail = &record->next;
        }
    }
    return status;
}
