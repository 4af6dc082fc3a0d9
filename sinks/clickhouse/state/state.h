/* The sink's records of state, kept as the Java connector keeps them. A partition has these rows:
 *
 *     key                   minOffset    maxOffset         state
 *     orders-3              first        last              BEFORE_PROCESSING or AFTER_PROCESSING
 *     orders-3#generation   generation   generation_last   GENERATION
 *
 * The second is ours alone, and exists only once the partition has been moved.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_STATE_H
#define CLICKHOUSE_STATE_H

#include <millrace/extension/state.h>

/* For a struct sink. */
extern const struct millrace_state_store state_store;

#endif
