/* A source that can read messages again, without disturbing its place. The core needs this to
 * rebuild a batch: after a crash, for a changed table, or without a row that the server refused.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_REREAD_H
#define MILLRACE_EXTENSION_REREAD_H

#include <millrace/source.h>

#define MILLRACE_EXTENSION_REREAD "millrace.reread/1"

/* The offsets from `first` up to, and not including, `end`. */
struct millrace_range {
    const char *topic;
    int32_t partition;
    int64_t first;
    int64_t end;
};

/* All on the [background thread]. An instance has one reading at a time. */
struct millrace_reread {
    /* Starts on uncommitted ranges of one topic, at most one for each partition, which need not be
     * assigned to this instance. They stay valid until `end`. BLOCKED if a partition has become
     * shorter than its range. */
    enum millrace_status (*begin)(void *self, const struct millrace_range *ranges, size_t count,
                                  struct millrace_error *error);

    /* Gives MESSAGE or GAP, with `slot` as the index of the range; NONE after `timeout_ms`; or
     * EXHAUSTED once every range is complete. A message is valid until the next call. */
    enum millrace_status (*next)(void *self, int timeout_ms, struct millrace_event *event,
                                 struct millrace_error *error);

    /* Follows every `begin`, even one that failed. */
    void (*end)(void *self);
};

#endif
