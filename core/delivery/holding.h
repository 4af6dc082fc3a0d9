/* What the keepermap ledger knows of one partition, and what follows from that. No I/O.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_DELIVERY_HOLDING_H
#define CORE_DELIVERY_HOLDING_H

#include "delivery/ledger.h"

#include <millrace/extension/state.h>

/* As it was first read, or last written. Later reads change nothing here: a compare-and-set must
 * expect what the protocol's decisions rest on. */
struct holding {
    struct millrace_origin committed;
    struct millrace_state_record record;
    bool obsolete; /* the record speaks of another log, or an operator overrules it */
};

/* Whether the record, rather than the committed offset, says where the partition stands. */
bool holding_leads(const struct holding *holding);

/* The id of a new batch. */
void holding_name_batch(const struct holding *holding, const struct millrace_range *range,
                        struct batch_id *id);

/* Turns what the source has committed into what the ledger holds. */
void holding_overlay(const struct holding *holding, struct ledger_entry *entry);

/* The state that goes with writing this entry. */
struct millrace_state holding_next_state(const struct holding *holding,
                                         const struct ledger_entry *entry);

#endif
