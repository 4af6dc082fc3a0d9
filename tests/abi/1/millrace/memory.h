/* One count of the memory that the whole process holds, which the core keeps under its ceiling.
 * Arenas and buffers count themselves. Safe on any thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_MEMORY_H
#define MILLRACE_MEMORY_H

#include <millrace/export.h>

#include <stddef.h>

/* For large allocations made some other way. Each charge needs its refund. */
MILLRACE_API void millrace_memory_charge(size_t bytes);
MILLRACE_API void millrace_memory_refund(size_t bytes);

MILLRACE_API size_t millrace_memory_in_use(void);

#endif
