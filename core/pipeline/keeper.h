/* The keepermap ledger, joined to a pipeline's plugins. For one thread.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_KEEPER_H
#define CORE_PIPELINE_KEEPER_H

#include "delivery/state_ledger.h"
#include "pipeline/aliases.h"
#include "pipeline/refusal.h"

/* All zeros is closed. It must not move while it is open. */
struct keeper {
    const struct pipeline_config *config;
    struct millrace_host host;
    struct instance sink; /* of its own, as the others belong to the courier */
    struct aliases aliases;
    struct state_ledger state;
    char reset_command[REFUSAL_COMMAND_SIZE];
};

/* Borrows `offsets`. `options` is NULL for a command outside the group: then it creates nothing,
 * and no state stops it. Close it even if this fails. */
enum millrace_status keeper_open(struct keeper *keeper, const struct pipeline_config *config,
                                 const struct millrace_host *host, struct offsets_ledger *offsets,
                                 const struct run_options *options, struct millrace_error *error);

void keeper_close(struct keeper *keeper);

#endif
