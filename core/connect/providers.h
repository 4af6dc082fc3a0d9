/* Config providers: ${NAME:KEY} and ${NAME:PATH:KEY} in values.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONNECT_PROVIDERS_H
#define CORE_CONNECT_PROVIDERS_H

#include "connect/worker.h"

/* Resolves the placeholders of `settings` through the providers that the worker declares. As in
 * Connect, one that names no provider or no value stays as it is. With `lenient`, so does one whose
 * file cannot be read. */
void providers_resolve(struct loading *loading, const struct connect_worker *worker,
                       struct settings settings, bool lenient);

/* Whether the file, once links are followed, is or lies beneath one of the paths in the list. */
bool path_is_allowed(const char *path, const struct setting *list);

#endif
