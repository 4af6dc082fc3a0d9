/* Ready-made callbacks for sinks whose batch is a buffer.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/json.h>
#include <millrace/sink.h>

#include <stdlib.h>

void *
millrace_buffer_batch_new(void *self)
{
    (void)self;
    return calloc(1, sizeof(struct millrace_buffer));
}

void
millrace_buffer_batch_clear(void *self, void *batch)
{
    struct millrace_buffer *const buffer = batch;

    (void)self;
    buffer->length = 0;
}

void
millrace_buffer_batch_free(void *self, void *batch)
{
    (void)self;
    millrace_buffer_release(batch);
    free(batch);
}

enum millrace_status
millrace_buffer_batch_append_json(void *self, void *batch, const struct millrace_record *records,
                                  size_t *bytes, struct millrace_error *error)
{
    struct millrace_buffer *const lines = batch;
    const size_t length_before = lines->length;

    (void)self;
    for (const struct millrace_record *record = records; record != NULL; record = record->next) {
        if (!millrace_json_write(lines, &record->value) ||
            !millrace_buffer_append(lines, "\n", 1)) {
            lines->length = length_before;
            return millrace_fail_memory(error);
        }
    }
    *bytes = lines->length;
    return MILLRACE_OK;
}
