/* Messages, as a source delivers them, and the records that they are decoded into.
 * The core allocates both, so later releases may add members at their ends.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_RECORD_H
#define MILLRACE_RECORD_H

#include <millrace/value.h>
#include <millrace/workspace.h>

#define MILLRACE_NO_TIMESTAMP INT64_MIN

/* A partition, and a place in it. */
struct millrace_origin {
    const char *topic;
    int32_t partition;
    int64_t offset;
};

struct millrace_header {
    struct millrace_text name;
    struct millrace_text value; /* data is NULL for a null */
};

struct millrace_headers {
    const struct millrace_header *items;
    size_t count;
};

struct millrace_message {
    struct millrace_origin origin;
    int64_t timestamp_ms;       /* or MILLRACE_NO_TIMESTAMP */
    struct millrace_text key;   /* data is NULL for a null */
    struct millrace_text value; /* data is NULL for a tombstone */
    /* Few pipelines want headers, so they are unpacked on demand, into `arena`. NULL if the source
     * has none. Returns false if memory has run out. */
    bool (*read_headers)(const struct millrace_message *message, struct millrace_arena *arena,
                         struct millrace_headers *headers);
    void *handle; /* the source's own, for read_headers */
};

/* Transforms may change the members from `key` to `dropped`. What those point to must last until
 * the message is done, as the workspace's scratch arena does. */
struct millrace_record {
    const struct millrace_message *message;
    struct millrace_workspace *workspace;
    struct millrace_value key;
    struct millrace_value value; /* a NULL here is a tombstone, which no sink sees */
    int64_t timestamp_ms;
    /* The topic, until a router changes it. The sink maps it to a table. Compare it as text: its
     * address may be reused for another name. */
    struct millrace_text destination;
    const struct millrace_headers *headers; /* NULL while they are the message's */
    bool dropped;                           /* set by a filter; no later plugin sees the record */
    struct millrace_record *next;           /* made from the same message; for sinks */
    size_t message_records;                 /* how many the converter made of the message */
};

/* The message's headers, in `arena`. False if memory has run out. */
MILLRACE_API bool millrace_message_headers(const struct millrace_message *message,
                                           struct millrace_arena *arena,
                                           struct millrace_headers *headers) MILLRACE_CHECK_RESULT;

/* The record's headers as they now stand. False if memory has run out. */
MILLRACE_API bool millrace_record_headers(const struct millrace_record *record,
                                          struct millrace_headers *headers) MILLRACE_CHECK_RESULT;

#endif
