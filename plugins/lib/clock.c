/* Reading the clocks.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/clock.h>

#include <time.h>

static int64_t
read_us(clockid_t clock)
{
    struct timespec now = {0};

    (void)clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t
millrace_steady_ms(void)
{
    return read_us(CLOCK_BOOTTIME) / 1000;
}

int64_t
millrace_steady_us(void)
{
    return read_us(CLOCK_BOOTTIME);
}

int64_t
millrace_wall_ms(void)
{
    return read_us(CLOCK_REALTIME) / 1000;
}
