/* Limiting how often one line is logged. It has no clock, lock or allocation of its own.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_LOG_REPEATS_H
#define CORE_LOG_REPEATS_H

#include <millrace/host.h>

/* Of one text, so many are shown in a window that opens with the first. */
#define REPEATS_SHOWN 10
#define REPEATS_WINDOW_MS 60000
#define REPEATS_TRACKED 128

struct event {
    enum millrace_level level;
    const char *pipeline; /* may be NULL */
    const char *message;
};

struct repeat {
    uint64_t hash;
    int64_t count; /* zero in a free slot */
    int64_t until_ms;
    enum millrace_level level;
    char pipeline[208];
    char beginning[200];
};

/* All zeros has seen nothing. */
struct repeats {
    struct repeat slots[REPEATS_TRACKED];
};

/* Called for a text that came more often than it was shown, once it is no longer tracked. */
typedef void repeats_summary(const struct repeat *repeat);

/* Whether to show the event. */
bool repeats_admit(struct repeats *repeats, struct event event, int64_t now_ms,
                   repeats_summary *sum_up);

void repeats_expire(struct repeats *repeats, int64_t now_ms, repeats_summary *sum_up);

#endif
