/* Getting the schema for a message, or else a judgement on the message.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_REGISTRY_INQUIRY_H
#define CONVERTERS_REGISTRY_INQUIRY_H

#include "shared.h"

struct inquiry {
    struct caller caller;
    struct standing *standing;
    bool serialized;
    struct sighting sighting;
};

struct finding {
    struct bundle *bundle; /* the receiver's to drop */
    /* Without one: BAD_RECORD or BLOCKED, with the error, for `convert` to give. */
    enum millrace_status verdict;
};

/* The client's own, which says where and for whom it asks. */
const struct inquiry *registry_inquiry(const struct registry_client *client);

/* [background thread] Any status but OK is one for `resolve` to give. */
enum millrace_status inquiry_make(const struct inquiry *inquiry, struct finding *finding,
                                  struct millrace_error *error);

/* Counts the schema as one that the registry has resolved for the pipeline. */
void inquiry_credit(const struct inquiry *inquiry, const struct bundle *bundle);

/* [record thread] BAD_RECORD if an earlier answer settles the matter, and else PENDING. */
enum millrace_status inquiry_recall(const struct inquiry *inquiry, struct millrace_error *error);

#endif
