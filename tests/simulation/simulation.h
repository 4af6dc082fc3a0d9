/* One run of the delivery protocol in a made-up world, decided wholly by its seed.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef TESTS_SIMULATION_SIMULATION_H
#define TESTS_SIMULATION_SIMULATION_H

#include <stdbool.h>
#include <stdint.h>

/* Something that the protocol relies on, taken away to show that the checks can fail. */
enum sabotage {
    SABOTAGE_NONE,
    SABOTAGE_NO_DEDUPLICATION,
    SABOTAGE_NO_FENCING,
    SABOTAGE_NO_LEASE,
    SABOTAGE_NO_COMPARISON,  /* in a swap of state */
    SABOTAGE_NO_GENERATIONS, /* in tokens */
    SABOTAGE_KINDS
};

enum verdict {
    VERDICT_SOUND,
    VERDICT_REPEATED, /* a record was stored twice */
    VERDICT_LOST,     /* an offset was committed past a record that is not stored */
    VERDICT_STUCK,    /* the faults ended, and the work was not finished */
    VERDICT_BREACH    /* a port was used against its contract */
};

enum fault {
    /* These come at a moment of their own. */
    FAULT_CRASH,
    FAULT_PAUSE,
    FAULT_STOP,
    FAULT_EXPULSION,
    FAULT_REBALANCE,
    FAULT_ERRAND,
    FAULT_COMPACTION,
    FAULT_RETENTION,
    FAULT_NEW_BEGINNING,
    FAULT_DELETION,
    FAULT_RESET,
    FAULT_HANDOVER,
    /* These spoil something that a process does. */
    FAULT_CRASH_IN_PORT,
    FAULT_STALL_IN_PORT,
    FAULT_SOURCE_ERROR,
    FAULT_NO_MEMORY,
    FAULT_PARTIAL_COMMIT,
    FAULT_UNANSWERED_COMMIT,
    FAULT_DELAYED_COMMIT,
    FAULT_REFUSED_INSERT,
    FAULT_UNANSWERED_INSERT,
    FAULT_LATE_INSERT,
    FAULT_SLOW_INSERT,
    FAULT_OTHER_ROUTING,
    FAULT_PARTIAL_SWAP,
    FAULT_UNANSWERED_SWAP,
    FAULT_LATE_SWAP,
    FAULT_KINDS
};

#define FIRST_FAULT_IN_PASSING FAULT_CRASH_IN_PORT

/* Situations that the faults are there to bring about. */
enum sight {
    SIGHT_STORED,
    SIGHT_DEDUPLICATED,
    SIGHT_REPLAY,
    SIGHT_SHARED_REPLAY,
    SIGHT_SMALLER_REPLAY,
    SIGHT_FENCED,
    SIGHT_VETO,
    SIGHT_BLOCKED,
    SIGHT_MARKS_DROPPED,
    SIGHT_SWAP_REFUSED,
    SIGHT_TAKEOVER,
    SIGHT_REPLAYS_TOGETHER,
    SIGHT_MISMATCH,
    SIGHT_KINDS
};

struct census {
    int64_t faults[FAULT_KINDS];
    int64_t sights[SIGHT_KINDS];
};

struct trial {
    uint64_t seed;
    enum sabotage sabotage;
    bool keepermap; /* else the offsets ledger */
    bool tracing;   /* to standard output */
};

struct outcome {
    enum verdict verdict;
    char reason[200];
    uint64_t last_random; /* equal for equal runs */
};

/* Adds what happened to `census`. */
struct outcome simulate(struct trial trial, struct census *census);

const char *fault_name(enum fault fault);

/* Whether it can happen with that ledger. */
bool fault_applies(enum fault fault, bool keepermap);

#endif
