/* Keeping resident memory close to what is in use, without faulting the same pages in over and
 * over. SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/heap.h"

#include <millrace/memory.h>

#include <fcntl.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Above the usual fetch and an arena's chunk. Left to itself, glibc raises this up to 32 MiB, and
 * buffers that grow are then copied and leave holes. */
#define OWN_MAPPING_FROM (3 << 20)
/* Of the ceiling, for the free end of each thread's heap. */
#define SPARE_PART 32
#define MOST_SPARE (INT64_C(16) << 20)
#define SLACK_PART 8

static atomic_int_least64_t process_ceiling;

void
heap_set_ceiling(int64_t ceiling)
{
    atomic_store(&process_ceiling, ceiling);
#ifdef __GLIBC__
    const int64_t spare = ceiling / SPARE_PART;

    (void)mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_FROM);
    (void)mallopt(M_TRIM_THRESHOLD, (int)(spare < MOST_SPARE ? spare : MOST_SPARE));
#endif
}

bool
heap_has_slack(void)
{
    return millrace_memory_in_use() < (uint64_t)atomic_load(&process_ceiling) / SLACK_PART;
}

#ifdef __GLIBC__
/* Zero if the system does not say. */
static int64_t
resident_bytes(void)
{
    char text[128] = "";
    const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);

    if (file < 0)
        return 0;

    const char *const second = read(file, text, sizeof text - 1) > 0 ? strchr(text, ' ') : NULL;
    (void)close(file);
    return second == NULL ? 0 : strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE);
}
#endif

void
heap_tidy(void)
{
#ifdef __GLIBC__
    const int64_t ceiling = atomic_load(&process_ceiling);

    if (ceiling > 0 && resident_bytes() > ceiling - ceiling / 3)
        (void)malloc_trim(0);
#endif
}
