/* Java's properties format, as java.util.Properties reads it.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_PROPERTIES_H
#define CORE_CONFIG_PROPERTIES_H

#include <millrace/buffer.h>
#include <millrace/error.h>

/* Set `next` to a text from textfile_read(), and leave the rest zero. */
struct properties {
    const char *next;
    const char *start;          /* of the entry just read */
    struct millrace_buffer key; /* both are terminated */
    struct millrace_buffer value;
};

/* Reads one entry, or clears `found` at the end. */
enum millrace_status properties_next(struct properties *properties, bool *found,
                                     struct millrace_error *error);

void properties_release(struct properties *properties);

#endif
