/* The delivery protocol of one worker: what is batched, marked, sent and committed, and when.
 *
 * The sink drops a batch whose token it has seen. So the protocol writes down what a batch holds
 * before it is sent; whoever finds that mark later rebuilds the batch and sends it under the same
 * token.
 *
 *   1. Seal     At a buffer limit, once the batch before has landed. The next one starts to fill.
 *   2. Mark     Write the batch's id and end beside the first offset of each of its partitions.
 *   3. Deliver  Attempt after attempt, until it has landed. Meanwhile renew the marks, each time
 *               extending a lease without which no attempt may finish.
 *   4. Finish   Write the ends with no mark: in the same write as the next step 2, under load.
 *
 * On receiving partitions, read the ledger for all partitions of their topics. A marked one belongs
 * to a batch made of the partitions that still show its id, whoever owns them. Deliver that batch,
 * and finish one's own partitions only.
 *
 * Why nothing is lost or repeated: nothing is sent before every one of its marks is written, and a
 * partition loses its mark only after the whole batch has landed, or because an operator moved it.
 * In the first case any later, smaller replay is dropped by its token. In the second the replay
 * lands without the moved partition, which follows the operator. A write that fails may have taken
 * effect in part, so the protocol then forgets every batch, and learns the truth from the ledger.
 *
 * Where it stops: the sink must remember a token for as long as a replay or a stalled attempt can
 * take, and the ledger must refuse a former owner.
 *
 * With the keepermap ledger, which state_ledger.h describes, the steps are the same. But a batch is
 * "ranged": it holds one partition, and its id is that range.
 *
 * There is no I/O, clock or thread here. All of those come through the ports, so that a simulator
 * can drive this very code.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_DELIVERY_PROTOCOL_H
#define CORE_DELIVERY_PROTOCOL_H

#include "config/config.h"
#include "delivery/backoff.h"
#include "delivery/batch.h"
#include "delivery/checksum.h"
#include "delivery/ledger.h"

#define MARK_RENEWAL_MS 3000
#define MARK_LEASE_MS 10000
/* How long an orderly revocation waits for the attempt under way. */
#define REVOCATION_GRACE_MS 5000
/* Within one buffer time, for pauses in the input. */
#define MOST_EARLY_SEALS 4

struct moment {
    int64_t steady_ms; /* for every decision */
    int64_t wall_ms;   /* only written into marks */
};

/* Each takes the context of struct protocol_setup. None may call back into the protocol. */
struct protocol_ports {
    /* The source. locate_start and rejoin are used only with a ledger that can be read. */
    enum millrace_status (*locate_start)(void *context, struct millrace_positions positions,
                                         struct millrace_error *error);
    enum millrace_status (*start)(void *context, struct millrace_positions positions,
                                  struct millrace_error *error);
    void (*release)(void *context);
    void (*rejoin)(void *context);

    /* Whether `load` and `attempt` may be called now. */
    bool (*can_attempt)(void *context);
    /* Gets a convoy ready. Unless its batches are recovered, their contents are what has been taken
     * since the last one, and this sets their routing hashes. The convoy stays valid until `unload`
     * or `forget`. False if memory has run out. */
    bool (*load)(void *context, struct convoy convoy);
    /* Begins one attempt to deliver it, to be answered by protocol_attempted. */
    void (*attempt)(void *context);
    /* It has landed. */
    void (*unload)(void *context);
    /* Ends any attempt, unanswered, and drops the convoy and all that has been taken. */
    void (*forget)(void *context);
    /* Marked batches may take effect until this time, and no later. */
    void (*lease)(void *context, int64_t until_ms);

    /* How the latest use of the ledger went. After MILLRACE_FAILED, the protocol must be ended. */
    void (*report)(void *context, enum millrace_status status, const struct millrace_error *error);
    /* The ledger turns out to drop marks, so the protocol has stopped writing them. Returns
     * whether it may go on. */
    bool (*marks_dropped)(void *context);
    uint64_t (*random)(void *context);
};

struct protocol_setup {
    const struct protocol_ports *ports;
    void *context;
    struct ledger ledger;
    struct buffer_limits limits;
    uint64_t routing_hash;
    bool marking; /* else at-least-once, which still honours the marks that it finds */
};

enum protocol_phase {
    PHASE_UNASSIGNED,
    PHASE_RECOVERING, /* has partitions, and has yet to learn where they stand */
    PHASE_RUNNING,
    PHASE_REVOKING, /* waits for the attempt under way before it lets go */
    PHASE_REJOINING /* has forgotten everything, and waits to lose its partitions */
};

/* One assigned partition. */
struct cursor {
    struct millrace_origin next; /* all before this offset is stored or in a batch */
    size_t lane; /* cursors of one lane fill one batch: a topic's, or if ranged a partition's */
    /* Its part of the filling batch. `first` is MILLRACE_NO_OFFSET while it has none. */
    int64_t first;
    int64_t end;
    struct sample last;
    /* Its part of a sealed batch, if any. */
    const struct batch *batch;
    size_t range;
    int64_t restart;             /* where the partition has begun again, or MILLRACE_NO_OFFSET */
    struct ledger_entry written; /* what the ledger holds */
};

/* Others may read these members, but only the protocol changes them. */
struct protocol {
    struct protocol_setup setup;
    enum protocol_phase phase;

    struct millrace_arena assignment_arena;
    struct cursor *cursors; /* by the source's slot */
    size_t cursor_count;
    struct millrace_list topics;
    size_t lane_count;

    int64_t filling_rows;
    int64_t filling_bytes;
    int64_t opened_ms;        /* when the filling batch was first seen to hold something */
    int64_t last_row_ms;      /* when it was last seen to grow, or the one before it */
    int64_t earliest_seal_ms; /* for a pause in the input */
    int64_t rows_seen;
    int64_t seal_at_ms; /* zero until the filling batch is first seen to hold something */
    bool restarting;

    struct millrace_arena sealed_arena;
    struct convoy sealed; /* all that is unfinished */
    struct convoy convoy; /* its front, once that is loaded */
    bool attempting;
    struct backoff attempt_backoff;

    struct millrace_arena ledger_arena;
    bool must_write;
    bool drifted; /* a cursor has moved on over offsets that hold no message */
    bool marks_proved;
    bool marks_doubted;
    bool rejoin_asked;
    int64_t written_at_ms;
    int64_t lease_until_ms;
    int64_t revoke_by_ms;
    struct backoff ledger_backoff;
};

void protocol_init(struct protocol *protocol, const struct protocol_setup *setup);

/* Forgets what is unfinished and frees everything. Writes nothing. */
void protocol_end(struct protocol *protocol);

/* The source's events. The partitions' names are borrowed until the `release` port is called. */
bool protocol_assigned(struct protocol *protocol, const struct millrace_origin *partitions,
                       size_t count) MILLRACE_CHECK_RESULT;
void protocol_revoked(struct protocol *protocol, struct moment now, bool lost);
void protocol_caught_up(struct protocol *protocol, size_t slot, int64_t offset);
void protocol_gap(struct protocol *protocol, size_t slot, int64_t offset);

static inline bool
protocol_full(const struct protocol *protocol)
{
    return protocol->filling_rows >= protocol->setup.limits.rows ||
           protocol->filling_bytes >= protocol->setup.limits.size;
}

/* Whether the three events that come with a slot, messages among them, may be given now. */
static inline bool
protocol_accepting(const struct protocol *protocol)
{
    return protocol->phase == PHASE_RUNNING && !protocol->restarting && !protocol_full(protocol);
}

/* A message has gone into the filling batch. One that made no row counts as one, so that the row
 * limit also bounds what a replay reads. */
static inline void
protocol_took(struct protocol *protocol, size_t slot, const struct millrace_message *message,
              int64_t rows, int64_t bytes)
{
    struct cursor *const cursor = &protocol->cursors[slot];
    const int64_t offset = message->origin.offset;

    if (cursor->first == MILLRACE_NO_OFFSET)
        cursor->first = offset;
    cursor->end = offset + 1;
    cursor->next.offset = offset + 1;
    sample_take(&cursor->last, message);
    protocol->filling_rows += rows > 0 ? rows : 1;
    protocol->filling_bytes += bytes;
}

static inline bool
protocol_ranged(const struct protocol *protocol)
{
    return protocol->setup.ledger.name_batch != NULL;
}

/* Whether the partition has a part in the filling batch. */
static inline bool
protocol_filling(const struct protocol *protocol, size_t slot)
{
    return protocol->cursors[slot].first != MILLRACE_NO_OFFSET;
}

/* The end of an attempt: whether the whole convoy has landed. */
void protocol_attempted(struct protocol *protocol, struct moment now, bool landed);

/* Does whatever is due. With `hurry`, waits for no buffer limit. Returns the steady time by which
 * it wants to be called again, if nothing happens before. */
int64_t protocol_advance(struct protocol *protocol, struct moment now, bool hurry);

/* Whether everything taken is stored and committed, or else forgotten. */
bool protocol_settled(const struct protocol *protocol);

#endif
