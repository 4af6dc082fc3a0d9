/* Writing letters and waiting for their acknowledgements.
 * SPDX-License-Identifier: Apache-2.0 */
#include "postman.h"

#include "dead_topic.h"

#include <inttypes.h>

#define WAIT_MS 100

static void
note_failure(struct postman *postman, const struct millrace_letter *letter,
             rd_kafka_resp_err_t code)
{
    if (postman->failed == NULL) {
        postman->failed = letter;
        postman->failure = code;
    }
}

static void
on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *opaque)
{
    const struct client *const client = opaque;
    struct millrace_letter *const letter = message->_private;

    (void)handle;
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR)
        letter->posted = true;
    else
        note_failure(client->owner, letter, message->err);
}

static enum millrace_status
open_client(struct postman *postman, const struct millrace_letter *letters,
            struct millrace_error *error)
{
    struct client *const client = &postman->client;
    rd_kafka_conf_t *const conf = client_configure(client, ROLE_PRODUCER, error);

    if (conf == NULL)
        return MILLRACE_FAILED;
    client->owner = postman;
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);

    const enum millrace_status status = client_open(client, ROLE_PRODUCER, conf, error);
    if (status != MILLRACE_OK)
        return status;
    return client_explain(client, dead_topic_ensure(client, letters, error), error);
}

static rd_kafka_resp_err_t
produce(const struct client *client, struct millrace_letter *letter)
{
    rd_kafka_headers_t *const headers = rd_kafka_headers_new(letter->headers.count);

    for (size_t i = 0; i < letter->headers.count; i++) {
        const struct millrace_header *const header = &letter->headers.items[i];

        (void)rd_kafka_header_add(headers, header->name.data, (ssize_t)header->name.length,
                                  header->value.data, (ssize_t)header->value.length);
    }

    /* librdkafka does not write to the key or value, though its pointers are not const. */
    const union {
        const char *given;
        void *taken;
    } key = {letter->key.data}, value = {letter->value.data};
    const rd_kafka_vu_t parts[] = {
        {.vtype = RD_KAFKA_VTYPE_TOPIC, .u.cstr = client->host->dead_letter_topic},
        {.vtype = RD_KAFKA_VTYPE_KEY, .u.mem = {key.taken, letter->key.length}},
        {.vtype = RD_KAFKA_VTYPE_VALUE, .u.mem = {value.taken, letter->value.length}},
        {.vtype = RD_KAFKA_VTYPE_TIMESTAMP,
         .u.i64 = letter->timestamp_ms > 0 ? letter->timestamp_ms : 0},
        {.vtype = RD_KAFKA_VTYPE_OPAQUE, .u.ptr = letter},
        {.vtype = RD_KAFKA_VTYPE_HEADERS, .u.headers = headers},
    };
    rd_kafka_error_t *const refusal =
        rd_kafka_produceva(client->handle, parts, MILLRACE_COUNT(parts));
    if (refusal == NULL)
        return RD_KAFKA_RESP_ERR_NO_ERROR;

    const rd_kafka_resp_err_t code = rd_kafka_error_code(refusal);
    rd_kafka_error_destroy(refusal);
    rd_kafka_headers_destroy(headers);
    return code;
}

static void
produce_all(struct postman *postman, struct millrace_letter *letter)
{
    const struct client *const client = &postman->client;

    while (letter != NULL && postman->failed == NULL) {
        const rd_kafka_resp_err_t code =
            letter->posted ? RD_KAFKA_RESP_ERR_NO_ERROR : produce(client, letter);

        if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
            letter = letter->next;
        else if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL && !millrace_cancelled(client->host))
            (void)rd_kafka_poll(client->handle, WAIT_MS);
        else
            note_failure(postman, letter, code);
    }
    /* Every letter is answered for before this returns, as librdkafka only borrows them. */
    while (rd_kafka_flush(client->handle, WAIT_MS) != RD_KAFKA_RESP_ERR_NO_ERROR) {
        if (millrace_cancelled(client->host))
            (void)rd_kafka_purge(client->handle,
                                 RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    }
}

static enum millrace_status
report_failure(const struct postman *postman, struct millrace_error *error)
{
    const struct millrace_origin *const origin = &postman->failed->origin;

    return client_fail(
        &postman->client, postman->failure, error,
        "write topic %s partition %" PRId32 " offset %" PRId64 " to the dead-letter topic %s",
        origin->topic, origin->partition, origin->offset, postman->client.host->dead_letter_topic);
}

enum millrace_status
postman_post(struct postman *postman, struct millrace_letter *letters, struct millrace_error *error)
{
    enum millrace_status status = MILLRACE_OK;

    postman->failed = NULL;
    if (postman->client.handle == NULL)
        status = open_client(postman, letters, error);
    if (status == MILLRACE_OK)
        produce_all(postman, letters);
    if (postman->failed != NULL)
        status = report_failure(postman, error);
    if (status != MILLRACE_OK)
        client_close(&postman->client);
    return status;
}
