/* Everything around the protocol: topics, a consumer group, tables, and the processes between them.
 *
 * One thread runs it all, always doing whatever is due next. A process that stalls inside a port
 * runs the rest of the world from there, and one that crashes there finds its ports dead.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef TESTS_SIMULATION_WORLD_H
#define TESTS_SIMULATION_WORLD_H

#include "simulation.h"

#include "delivery/offsets_ledger.h"
#include "delivery/protocol.h"
#include "delivery/state_ledger.h"

#define MAX_PROCESSES 4
#define MAX_TOPICS 2
#define MAX_PARTITIONS 6 /* of all topics together */
#define MAX_TABLES 3
#define MAX_OFFSETS 512
#define MAX_RECORDS 1024
#define MAX_TOKENS 4096
#define MAX_BATCH_ROWS 12
#define MAX_LATE_INSERTS 8
#define MAX_LATE_SWAPS 8

#define NEVER INT64_MAX
/* The server drops a request that has stalled for longer. */
#define LATEST_INSERT_MS 8000

/* What a seed settles before its run begins. */
struct scenario {
    int process_count;
    int partition_count;
    int table_count;
    int window; /* inserts that a table remembers for certain */
    int64_t session_ms;
    bool start_at_end;
    bool write_only;    /* the source lacks the marks extension */
    bool drops_notes;   /* the brokers do */
    bool blanks_notes;  /* they do, but the ledger can bear that */
    bool insists;       /* on exactly-once, if they do */
    bool at_least_once; /* some processes write no marks */
    bool upgrading;     /* some processes write marks of a later version */
    int per_mille[FAULT_KINDS];
};

struct record {
    struct partition *partition;
    int64_t offset;
    int epoch;
    int table;       /* negative if it makes no row */
    int stored;      /* times, under tokens from `first_token` on */
    int first_token; /* rises when an operator asks for the record again */
    bool excused;    /* from being stored: the source lost it, or it was skipped on purpose */
};

struct rows {
    struct record *items[MAX_BATCH_ROWS];
    int count;
};

struct position {
    int64_t offset;
    char note[MARK_NOTE_SIZE];
    struct token *token; /* that the note names */
};

struct partition {
    int index; /* in the world */
    const char *topic;
    int32_t number;
    int epoch;                       /* how often it has begun again */
    struct record *log[MAX_OFFSETS]; /* NULL for a hole */
    int64_t earliest;
    int64_t end;
    /* If it has begun again under a committed offset that has not come down yet, that offset. */
    int64_t stale_offset;
    struct position committed;
    struct millrace_state state;
    struct token *begun; /* the batch that the state has as begun, or NULL */
    int state_epoch;     /* of the log that the state speaks of */
};

/* The truth about one batch. Arrays are by partition or by table. */
struct token {
    struct batch_id id;
    const char *topic;
    /* A range can be sealed more than once. The first token with its id stands for them all in what
     * is `recorded`, `shown_ms` and `landed_as`. */
    struct token *original;
    struct token *recorded; /* the one that the state has had as begun */
    uint64_t routing_hash;
    int64_t sealed_ms;
    size_t range_count;
    int64_t first[MAX_PARTITIONS];
    const struct record *last[MAX_PARTITIONS];
    int64_t shown_ms;                  /* when a mark of it last left the ledger */
    int64_t renewed_ms[MAX_PROCESSES]; /* when each last committed all its marks of it */
    int landed_as[MAX_TABLES];         /* the table's count of inserts then, or zero */
};

struct insert {
    int64_t due_ms;
    struct token *token; /* NULL if there is no insert */
    int table;
    struct rows rows; /* of the whole batch */
};

struct swap {
    int64_t due_ms;
    struct partition *partition; /* NULL if there is no swap */
    struct millrace_state from;
    struct millrace_state to;
    struct token *token; /* if it begins a range */
};

struct commit {
    int64_t due_ms; /* NEVER unless it is delayed */
    size_t count;
    struct partition *partitions[MAX_PARTITIONS];
    struct position positions[MAX_PARTITIONS];
};

/* The group's view of a process. */
struct seat {
    bool taken;
    bool joined;  /* the rebalance under way */
    bool offered; /* its share, and has yet to hear of that */
    int generation;
    unsigned share; /* a bit for each partition */
    int64_t expires_ms;
};

enum standing {
    STANDING_OUTSIDE,
    STANDING_JOINING,
    STANDING_OFFERED,
    STANDING_READING,
    STANDING_REVOKED,
    STANDING_RELEASED
};

struct slot {
    struct partition *partition;
    int64_t next;
    bool caught_up;
    bool start_uncommitted;
};

struct consumer {
    enum standing standing;
    int generation;
    bool rejoining;
    bool lost;
    int64_t revoked_ms;
    size_t slot_count;
    struct slot slots[MAX_PARTITIONS];
    struct millrace_origin origins[MAX_PARTITIONS];
    struct commit commit;
    /* It is between looking at the brokers and committing what follows from that. */
    bool deciding;
};

struct parcel {
    const struct batch *batch;
    struct token *token;
    struct rows rows;
    bool built;
};

enum courier_state {
    COURIER_IDLE,
    COURIER_ON_ERRAND,
    COURIER_ATTEMPTING,
    COURIER_LANDED,
    COURIER_FAILED
};

struct courier {
    enum courier_state state;
    int64_t due_ms;
    int64_t lease_until_ms;
    struct parcel parcels[MAX_PARTITIONS];
    size_t count;
    size_t landed; /* parcels */
    int table;     /* the next one of the next parcel */
    bool blocked;  /* by a partition that has begun again under a replay */
};

struct process {
    struct world *world;
    int index;
    bool alive;
    bool in_turn;
    bool stopping;
    bool later_release;
    bool other_routing;
    bool marking;
    bool ledger_failing;
    bool mismatched;     /* blocked by a state of a former log */
    bool finish_untried; /* a convoy has landed since the ledger was last used */
    int64_t due_ms;
    int64_t paused_until_ms;
    struct offsets_ledger offsets;
    struct state_ledger state;
    struct protocol protocol;
    struct consumer consumer;
    struct courier courier;
    struct rows taken;
};

struct world {
    struct trial trial;
    struct scenario scenario;
    struct outcome outcome;
    struct census *census;
    uint64_t random;
    int64_t now_ms;
    int64_t steps;
    int64_t calm_from_ms;
    int64_t produce_ms;
    int64_t fault_ms;
    bool refused_for_good; /* a process has ended because the brokers drop notes */

    struct partition partitions[MAX_PARTITIONS];
    struct record records[MAX_RECORDS];
    int record_count;

    int generation;
    bool rebalancing;
    struct seat seats[MAX_PROCESSES];
    struct process processes[MAX_PROCESSES];

    int inserts[MAX_TABLES];
    struct insert late[MAX_LATE_INSERTS];
    struct swap late_swaps[MAX_LATE_SWAPS];
    int token_count;
    struct token *tokens;
};

/* world.c */
uint64_t draw(struct world *world);
int draw_below(struct world *world, int64_t limit);
bool one_in(struct world *world, int odds);
int64_t soon(struct world *world);
bool calm(const struct world *world);
void sight(struct world *world, enum sight sight);
void trace(const struct world *world, const char *format, ...) MILLRACE_PRINTF(2, 3);
/* Ends the run. The first verdict stands. */
void condemn(struct world *world, enum verdict verdict, const char *format, ...)
    MILLRACE_PRINTF(3, 4);
void run_until(struct world *world, int64_t until_ms);

/* faults.c */
bool strikes(struct process *process, enum fault fault);
void inject_fault(struct world *world);
/* A point inside a port, where the process may crash or stall. */
void interrupt(struct process *process);
/* The remedy that a blocked replay asks for: stop, and reset the partitions that began again. */
void unblock(struct world *world);

/* topics.c */
struct partition *find_partition(struct world *world, const char *topic, int32_t number);
struct millrace_message record_message(const struct record *record);
uint64_t record_checksum(const struct record *record);
void append(struct world *world, struct partition *partition);
void excuse_before(struct partition *partition, int64_t offset);
void begin_again(struct world *world, struct partition *partition);
void set_committed(struct world *world, struct partition *partition, struct position position);
/* The first record before `offset` that has yet to be stored, or NULL. */
const struct record *first_owed(const struct partition *partition, int64_t offset);

/* group.c */
void group_rebalance(struct world *world);
void group_join(struct world *world, struct seat *seat);
void group_expel(struct world *world, struct seat *seat);
bool group_counts_on(const struct process *process);
/* Applies the process's commit, or a random part of it. False if it is fenced. */
bool group_commit(struct process *process, bool partly);

/* consumer.c */
extern const struct millrace_source simulated_source;
extern const struct millrace_marks simulated_marks;
/* For any call to a server. */
bool reachable(struct process *process);
enum millrace_status unavailable(struct millrace_error *error);
/* Gives the protocol some events. Returns whether anything happened. */
bool consumer_poll(struct process *process);
enum millrace_status consumer_locate_start(void *context, struct millrace_positions positions,
                                           struct millrace_error *error);
enum millrace_status consumer_start(void *context, struct millrace_positions positions,
                                    struct millrace_error *error);
void consumer_release(void *context);
void consumer_rejoin(void *context);

/* tables.c */
struct token *new_token(struct world *world, const char *topic, const struct batch_id *id);
/* The original. */
struct token *find_token(struct world *world, const char *topic, const struct batch_id *id);
void land(struct world *world, const struct insert *insert);

/* states.c */
struct ledger simulated_state_ledger(struct process *process);
/* False if the state is not as the swap expects. */
bool apply_swap(struct world *world, const struct swap *swap);
bool swap_under_way(const struct world *world);
void reset_state(struct world *world, struct partition *partition, int64_t offset);
bool state_is_of_former_log(const struct partition *partition);
void run_java_connector(struct world *world, struct partition *partition);

/* courier.c */
/* Of the batch that the process has sealed itself and has loaded, for this partition; or NULL. */
struct token *sealed_token(struct process *process, const struct partition *partition);
/* The batch that a mark or a recovered id means, or NULL. */
struct token *known_token(struct world *world, const char *topic, const struct batch_id *id);
bool courier_load(void *context, struct convoy convoy);
void courier_attempt(void *context);
void courier_step(struct process *process);

/* process.c */
void require(struct process *process, bool condition, const char *contract);
void wake(struct process *process);
void wake_all(struct world *world);
void end_protocol(struct process *process);
void crash(struct process *process);
void take_turn(struct process *process);

#endif
