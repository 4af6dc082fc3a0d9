/* The names that ClickHouse keeps for columns of its own.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_EVOLVE_RESERVED_H
#define CLICKHOUSE_EVOLVE_RESERVED_H

#include <millrace/text.h>

static inline bool
is_reserved_column(struct millrace_text name)
{
    return millrace_text_equal(name, millrace_text_of("_row_exists")) ||
           millrace_text_equal(name, millrace_text_of("_block_number")) ||
           millrace_text_equal(name, millrace_text_of("_block_offset"));
}

#endif
