/* The file sink: each record's value as a line of JSON.
 * SPDX-License-Identifier: Apache-2.0 */
#include "output.h"

#include <millrace/extension/standard-output.h>
#include <millrace/plugin.h>

#include <stdlib.h>

struct file_sink {
    const char *path;
    struct output output;
};

struct batch {
    struct millrace_buffer lines; /* first, for the library's `append` */
    size_t written;               /* by earlier attempts */
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(struct file_sink, path, .fallback = "-",
                           .help = "The file to append to, or \"-\" for standard output."),
    MILLRACE_OPTION_END,
};

static bool
writes_standard_output(const struct file_sink *sink)
{
    return strcmp(sink->path, "-") == 0 || strcmp(sink->path, "/dev/stdout") == 0;
}

static enum millrace_status
file_check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    const struct file_sink *const sink = self;

    (void)host;
    if (sink->path[0] == '\0')
        return millrace_fail_option(error, "path",
                                    "path is empty; name a file, or \"-\" for standard output");
    return MILLRACE_OK;
}

static enum millrace_status
file_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct file_sink *const sink = self;

    return output_open(&sink->output, host, writes_standard_output(sink) ? NULL : sink->path,
                       error);
}

static void
file_close(void *self)
{
    struct file_sink *const sink = self;

    output_close(&sink->output);
}

static const void *
file_extension(const void *self, const char *id)
{
    static const char yes;

    return strcmp(id, MILLRACE_EXTENSION_STANDARD_OUTPUT) == 0 && writes_standard_output(self)
               ? &yes
               : NULL;
}

static void *
new_batch(void *self)
{
    (void)self;
    return calloc(1, sizeof(struct batch));
}

static void
clear_batch(void *self, void *opaque)
{
    struct batch *const batch = opaque;

    (void)self;
    batch->lines.length = 0;
    batch->written = 0;
}

static void
free_batch(void *self, void *opaque)
{
    struct batch *const batch = opaque;

    (void)self;
    millrace_buffer_release(&batch->lines);
    free(batch);
}

static void
send_batches(void *self, struct millrace_shipment *const *shipments, size_t count)
{
    struct file_sink *const sink = self;

    for (size_t i = 0; i < count; i++) {
        struct millrace_shipment *const shipment = shipments[i];
        struct batch *const batch = shipment->batch;

        if (shipment->may_finish(shipment))
            shipment->status = output_write(&sink->output, millrace_buffer_text(&batch->lines),
                                            &batch->written, &shipment->error);
        else
            shipment->status = millrace_fail(&shipment->error, MILLRACE_TRANSIENT,
                                             "the batch was held back before it was written");
    }
}

static const struct millrace_sink callbacks = {
    .size = sizeof callbacks,
    .new_batch = new_batch,
    .clear_batch = clear_batch,
    .free_batch = free_batch,
    .append = millrace_buffer_batch_append_json,
    .send = send_batches,
};

MILLRACE_SINK(.name = "file", .summary = "Write JSON lines to a file or standard output",
              .instance_size = sizeof(struct file_sink), .options = options, .check = file_check,
              .open = file_open, .close = file_close, .extension = file_extension,
              .sink = &callbacks, .shows_field_order = true);
