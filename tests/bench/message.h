/* A generated message, and the shapes that it can take. shapes.py has the table for each.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef BENCH_MESSAGE_H
#define BENCH_MESSAGE_H

#include <stddef.h>
#include <stdint.h>

enum {
    MESSAGE_MAX_COLUMNS = 2000,
    MESSAGE_MAX_SIZE = 64 * 1024
};

struct message {
    uint64_t seed;
    uint64_t id;
    uint64_t random;
    char bytes[MESSAGE_MAX_SIZE];
    size_t size;
    size_t value_start;
    uint64_t checksums[MESSAGE_MAX_COLUMNS]; /* of every message so far */
};

void message_print(struct message *message, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The JSON that is printed between these two is a column's value, and is added to its checksum.
 * It must be spelt as ClickHouse would spell it. `before` is the text that leads up to it. */
void message_begin_value(struct message *message, const char *before);
void message_end_value(struct message *message, size_t column);

/* Both of the above around one value. */
void message_number(struct message *message, size_t column, const char *before, uint64_t number);
void message_string(struct message *message, size_t column, const char *before, const char *text);

/* Each appends a message that depends on nothing but `id` and `random`. */
void shape_debezium(struct message *message);
void shape_nested(struct message *message);
void shape_sparse(struct message *message, uint32_t columns);
void shape_tiny(struct message *message);

#endif
