/* Columns in the Native format, as pieces that point into their buffers.
 *
 * The server takes plain values for LowCardinality where only arrays and tuples lie around it, so
 * there it is sent under the name of the type inside. Anywhere else it is sent with a dictionary.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_NATIVE_WIRE_H
#define CLICKHOUSE_NATIVE_WIRE_H

#include "column.h"

/* Running out of memory sets `failed`, and the functions carry on without harm. */
struct wire {
    struct millrace_buffer *pieces; /* of struct millrace_text */
    struct millrace_buffer *packs;  /* of size_t: which of the pieces are packs */
    struct millrace_arena *arena;   /* for pieces that have to be made */
    size_t size;
    bool failed;
};

/* Borrows the bytes. */
void wire_bytes(struct wire *wire, struct millrace_text bytes);

void wire_varint(struct wire *wire, uint64_t number);

/* Its length, and a copy of it. */
void wire_string(struct wire *wire, struct millrace_text text);

/* Everything that follows the name of a column's type. */
void wire_column(struct wire *wire, const struct column *column, size_t rows);

/* Appends the name under which a type is sent. False if memory has run out. */
bool append_wire_type(struct millrace_buffer *name, const struct type *type);

#endif
