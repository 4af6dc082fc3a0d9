/* The two clocks. Safe on any thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_CLOCK_H
#define MILLRACE_CLOCK_H

#include <millrace/export.h>

#include <stdint.h>

/* For timeouts. Never steps, and counts the time that the machine spends suspended. */
MILLRACE_API int64_t millrace_steady_ms(void);

/* The same in microseconds, for measuring. */
MILLRACE_API int64_t millrace_steady_us(void);

/* Since the epoch. */
MILLRACE_API int64_t millrace_wall_ms(void);

#endif
