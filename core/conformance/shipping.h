/* The life of a sink's batch.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFORMANCE_SHIPPING_H
#define CORE_CONFORMANCE_SHIPPING_H

#include "conformance/subject.h"

enum millrace_status shipping_new_batch(struct trial *trial, void **batch);

/* Sends it first against the core's veto, and then in earnest. Leaves it empty, or NULL. */
enum millrace_status shipping_deliver(struct trial *trial, void **batch, bool has_records);

/* Accepts a NULL batch, and leaves one. */
void shipping_free_batch(struct trial *trial, void **batch);

#endif
