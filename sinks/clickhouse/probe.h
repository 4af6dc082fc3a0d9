/* Seeing a block's rows as the server would store them.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_PROBE_H
#define CLICKHOUSE_PROBE_H

#include "sink.h"

/* Puts the block into a temporary copy of its table, and selects `columns`, of which there are
 * `width`, from that. Answers as a dry run does. */
enum millrace_status sink_rehearse(struct sink *sink, struct block *block, const char *columns,
                                   size_t width, struct rows *rows, struct millrace_error *error);

#endif
