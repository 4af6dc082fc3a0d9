/* A connector's flat map of settings, on its way in and out. No secret goes out.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_REST_SETTINGS_H
#define CORE_REST_SETTINGS_H

#include "fleet/definition.h"

/* The value, or the mask. NULL if memory has run out. */
json_t *setting_show(const char *key, const json_t *value);

/* All of them; a native pipeline's have their paths as keys. NULL if memory has run out. */
json_t *settings_show(const struct definition *definition);

/* Merges what a client sent into `settings`, as strings. Null removes a key. The mask stands for
 * what `present`, which may be NULL, has under that key. */
enum millrace_status settings_merge(json_t *settings, json_t *sent, const json_t *present,
                                    struct millrace_error *error);

/* Sets "name", after checking it and that the settings do not give another. */
enum millrace_status settings_name(json_t *settings, const char *name,
                                   struct millrace_error *error);

#endif
