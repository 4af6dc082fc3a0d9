/* A pipeline's plugins, opened on one thread to be looked at. They store, commit and join nothing.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_INSPECT_INSPECTION_H
#define CORE_INSPECT_INSPECTION_H

#include "inspect/findings.h"
#include "pipeline/chain.h"

/* It must not move while open. */
struct inspection {
    const struct pipeline_config *config;
    struct findings findings;
    struct millrace_host source_host;
    struct instance source;
    struct chain chain;
    /* Each is set once the plugins have opened and passed any checkup. A sink that can be asked
     * nothing is never opened, as that alone might create its output. */
    bool source_works;
    bool converters_work;
    bool sink_works;
    struct millrace_arena arena;
};

/* Whatever goes wrong becomes a finding. */
void inspection_open(struct inspection *inspection, const struct pipeline_config *config);
void inspection_examine_sink(struct inspection *inspection);
void inspection_close(struct inspection *inspection);

/* As chain_prepare(), but it fetches what a plugin lacks, so it is never PENDING. The records of
 * the message before are gone. */
enum millrace_status inspection_prepare(struct inspection *inspection,
                                        const struct millrace_message *message,
                                        struct outcome *outcome, struct objection *objection);

/* Likewise for appending those records to a batch of the sink. */
enum millrace_status inspection_append(struct inspection *inspection, void *batch,
                                       const struct millrace_record *records,
                                       struct objection *objection);

/* What the transforms make of a record of this topic that has no values. It has the fields of the
 * topic's schema if `declared` is set. NULL if they make nothing of it. */
const struct millrace_record *inspection_imagine(struct inspection *inspection, const char *topic,
                                                 bool *declared);

/* Adds a finding about one message. */
void inspection_blame(struct inspection *inspection, enum millrace_verdict verdict,
                      const char *preamble, const struct millrace_origin *origin,
                      const struct millrace_error *error);

#endif
