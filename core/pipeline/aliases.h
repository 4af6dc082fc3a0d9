/* What each of a source's topics is called once the transforms have renamed it. The keepermap
 * ledger goes by those names, so every topic must have exactly one, and no other topic the same.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_PIPELINE_ALIASES_H
#define CORE_PIPELINE_ALIASES_H

#include "pipeline/instance.h"

#include <millrace/extension/state.h>

struct alias {
    const char *topic;
    struct millrace_text destination;
    struct millrace_state_names names;
};

/* All zeros is empty. It must not move while it holds any. */
struct aliases {
    struct millrace_arena arena;
    struct alias *items; /* by topic */
    size_t count;
    const char *pipeline;
    struct aliases *next; /* of all in the process that are claimed */
};

/* Works them out anew, offline. FAILED if two topics come to the same key. */
enum millrace_status aliases_learn(struct aliases *aliases, const struct pipeline_config *config,
                                   const struct millrace_host *host, const struct instance *sink,
                                   struct millrace_list topics, struct millrace_error *error);

/* FAILED if another pipeline of this process has claimed one of the keys. They would each pass
 * over what the other has stored. The claim lasts until they are learnt again, or released. */
enum millrace_status aliases_claim(struct aliases *aliases, struct millrace_error *error);

/* NULL if the topic was not among them. */
const struct alias *aliases_find(const struct aliases *aliases, const char *topic);

void aliases_release(struct aliases *aliases);

#endif
