/* The callbacks of a sink.
 *
 * The record thread appends to batches; the core seals them and hands them to the background
 * thread, which sends them while the next ones fill. A batch is with one thread at a time, holds
 * records of one source topic, and only ever meets the instance that made it.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_SINK_H
#define MILLRACE_SINK_H

#include <millrace/buffer.h>
#include <millrace/error.h>
#include <millrace/record.h>

/* A risk that a sink has seen but cannot remove. The core reports it with the batch's offsets. */
enum millrace_doubt {
    MILLRACE_DOUBT_NONE = 0,
    MILLRACE_DOUBT_MAY_REPEAT, /* the batch may have landed, and its token have been forgotten */
    MILLRACE_DOUBT_MAY_LOSE    /* its token may be remembered, though its rows are not */
};

/* One sealed batch on its way. Owned by the core, like its token; the batch stays the sink's. */
struct millrace_shipment {
    void *batch;
    /* Letters, digits and dashes. The same for every attempt at these messages, in any process. */
    const char *token;
    int64_t sealed_ms; /* since the epoch, by the clock of whoever sealed it first */
    bool marked;       /* the token is on record, so it must be used exactly as it is */
    bool replay;       /* an earlier batch object with this token may have been sent */

    /* For a sink with <millrace/extension/state.h>. Other programs use this token
     * too, so nothing may be added to it. It begins with the sink's label, which may be any text,
     * and the batch has one destination. */
    bool whole_token;
    /* Likewise. Not zero if another program began the batch, and may have sent it in a form of its
     * own: the size of its messages. `sealed_ms` is then only the time of the latest of them. */
    size_t foreign_bytes;

    /* [background thread] To be asked just before the step that makes the batch take effect, such
     * as sending the last bytes of a request. On false, abandon it and answer TRANSIENT. */
    bool (*may_finish)(const struct millrace_shipment *shipment);
    void *context; /* the core's, for may_finish */

    /* The sink's answer; they arrive as OK and NONE. */
    enum millrace_status status;
    struct millrace_error error;
    enum millrace_doubt doubt;
    char doubt_reason[512];
};

/* Where the parts of a delivery fail in different ways, the answer that ranks highest stands for
 * them all: the core hears first of what it can mend by itself. */
static inline int
millrace_urgency(enum millrace_status status)
{
    switch (status) {
    case MILLRACE_OK:
        return 0;
    case MILLRACE_TRANSIENT:
        return 1;
    case MILLRACE_BLOCKED:
        return 2;
    case MILLRACE_BAD_RECORD:
        return 3;
    case MILLRACE_STALE:
        return 4;
    default:
        return 5;
    }
}

struct millrace_sink {
    size_t size; /* sizeof(struct millrace_sink) */

    /* [record thread] An empty batch, or NULL if memory has run out. */
    void *(*new_batch)(void *self);

    /* [record thread; optional] Empties a batch for reuse, keeping memory if that helps. */
    void (*clear_batch)(void *self, void *batch);

    /* [record thread] */
    void (*free_batch)(void *self, void *batch);

    /* [record thread] Copies in the records of one message, linked by `next`: all of them, or on
     * any status but OK none. On OK, sets `bytes` to about how much the batch now holds. */
    enum millrace_status (*append)(void *self, void *batch, const struct millrace_record *records,
                                   size_t *bytes, struct millrace_error *error);

    /* [background thread; optional] Comes before each attempt to send, and before any message that
     * `append` refused is given up. Answers STALE for a batch if `append` would now decide anything
     * about it differently; later batches must then be built on the new facts. */
    void (*verify)(void *self, struct millrace_shipment *const *shipments, size_t count);

    /* [background thread] Makes one attempt at each shipment, side by side if it can. A batch may
     * be empty. OK means stored for good. BAD_RECORD means that some row may be at fault, which
     * the core looks for by dry runs. After any other answer, the same batch may come again. */
    void (*send)(void *self, struct millrace_shipment *const *shipments, size_t count);
};

/* Ready-made `new_batch`, `clear_batch` and `free_batch`, for a sink whose batch is a
 * struct millrace_buffer. */
MILLRACE_API void *millrace_buffer_batch_new(void *self);
MILLRACE_API void millrace_buffer_batch_clear(void *self, void *batch);
MILLRACE_API void millrace_buffer_batch_free(void *self, void *batch);

/* A ready-made `append` for such a batch, or one that begins with such a buffer. It writes each
 * record's value as a line of JSON, so the descriptor should set `shows_field_order`. */
MILLRACE_API enum millrace_status
millrace_buffer_batch_append_json(void *self, void *batch, const struct millrace_record *records,
                                  size_t *bytes, struct millrace_error *error);

#endif
