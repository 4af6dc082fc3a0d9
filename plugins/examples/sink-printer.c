/* The sink "printer" appends each record to a file, as a line of JSON.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/json.h>
#include <millrace/plugin.h>

#include <errno.h>
#include <stdio.h>

/* One for each worker. The core zeroes it, and sets the members that are options. */
struct instance {
    const char *path;
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(struct instance, path, .required = true,
                           .help = "The file to append to."),
    MILLRACE_OPTION_END,
};

/* Copies all the records of one message, or none. They are gone once this returns. */
static enum millrace_status
append(void *self, void *batch, const struct millrace_record *records, size_t *bytes,
       struct millrace_error *error)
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

/* One attempt. After BLOCKED the core logs the reason, waits, and brings the batch again. */
static enum millrace_status
write_lines(const char *path, const struct millrace_buffer *lines, struct millrace_error *error)
{
    FILE *const file = fopen(path, "a");

    if (file == NULL)
        return millrace_fail(error, MILLRACE_BLOCKED, "cannot open %s: %s; check `path`", path,
                             strerror(errno));

    const bool written = lines->length == 0 || fwrite(lines->data, lines->length, 1, file) == 1;
    if (fclose(file) != 0 || !written)
        return millrace_fail(error, MILLRACE_BLOCKED, "cannot write to %s: %s; make room", path,
                             strerror(errno));
    return MILLRACE_OK;
}

/* This runs on a thread of its own, while the next batches fill. */
static void
send_batches(void *self, struct millrace_shipment *const *shipments, size_t count)
{
    const struct instance *const instance = self;

    for (size_t i = 0; i < count; i++) {
        struct millrace_shipment *const shipment = shipments[i];

        if (shipment->may_finish(shipment))
            shipment->status = write_lines(instance->path, shipment->batch, &shipment->error);
        else
            shipment->status =
                millrace_fail(&shipment->error, MILLRACE_TRANSIENT, "the batch was held back");
    }
}

/* A batch is whatever the sink likes; here, a buffer of lines. The core decides when it is full. */
static const struct millrace_sink callbacks = {
    .size = sizeof callbacks,
    .new_batch = millrace_buffer_batch_new,
    .free_batch = millrace_buffer_batch_free,
    .append = append,
    .send = send_batches,
};

MILLRACE_SINK(.name = "printer", .summary = "Append records to a file",
              .instance_size = sizeof(struct instance), .options = options, .sink = &callbacks,
              .shows_field_order = true);
