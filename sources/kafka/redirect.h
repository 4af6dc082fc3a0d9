/* The options of an instance that reads the pipeline's dead letters.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_REDIRECT_H
#define SOURCES_KAFKA_REDIRECT_H

#include "settings.h"

/* As `redirect` in <millrace/extension/letter-reader.h>. */
bool redirect_settings(struct settings *settings, const struct millrace_host *host,
                       struct millrace_arena *arena);

#endif
