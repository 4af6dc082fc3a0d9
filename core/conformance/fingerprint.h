/* Hashes of what a plugin gives back. Each blames the plugin for anything that is not well formed.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFORMANCE_FINGERPRINT_H
#define CORE_CONFORMANCE_FINGERPRINT_H

#include <millrace/record.h>

uint64_t fingerprint_value(const struct millrace_value *value,
                           const struct millrace_workspace *workspace, uint64_t seed);

uint64_t fingerprint_record(const struct millrace_record *record);

uint64_t fingerprint_origin(const struct millrace_origin *origin);

uint64_t fingerprint_message(const struct millrace_message *message);

#endif
