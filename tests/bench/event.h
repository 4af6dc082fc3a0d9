/* A web shop's click event: 13 fields, about 360 bytes as JSON. shapes.py has its table.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef BENCH_EVENT_H
#define BENCH_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    EVENT_FIELDS = 13,
    EVENT_MAX_TAGS = 3,
    EVENT_MAX_SIZE = 1024
};

struct event {
    uint64_t id;
    uint32_t user_id;
    char session_id[37];
    uint64_t time_ms;
    const char *type;
    char url[128];
    const char *user_agent;
    const char *country;
    uint32_t amount_cents;
    uint32_t load_ms;
    bool mobile;
    const char *tags[EVENT_MAX_TAGS];
    size_t tag_count;
    const char *source; /* these two are the entries of a map */
    const char *variant;
};

/* The same seed and id always give the same event. */
void event_generate(struct event *event, uint64_t seed, uint64_t id);

/* Adds the event to each field's checksum, as shapes.py has ClickHouse do for each column. */
void event_add_to_checksums(const struct event *event, uint64_t checksums[EVENT_FIELDS]);

/* Each returns the length. A registry's prefix is for the caller to add. */
size_t event_write_avro(const struct event *event, char out[EVENT_MAX_SIZE]);
size_t event_write_json(const struct event *event, char out[EVENT_MAX_SIZE]);
size_t event_write_protobuf(const struct event *event, char out[EVENT_MAX_SIZE]);

#endif
