/* Telling whether a pipeline has changed between two loadings.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_FLEET_FINGERPRINT_H
#define CORE_FLEET_FINGERPRINT_H

#include "config/config.h"

/* Covers its settings, what their references stand for now, and the files that options such as
 * `schema_file` name. Layout, comments and the order of keys do not count. It is never stored. */
uint64_t fingerprint_take(const struct pipeline_config *pipeline);

#endif
