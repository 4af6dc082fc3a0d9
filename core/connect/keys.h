/* Every key that is known, and what is done with it. docs/connect.md has the same tables.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONNECT_KEYS_H
#define CORE_CONNECT_KEYS_H

#include "connect/connect.h"
#include "connect/settings.h"

/* In each, the first row that matches counts, and a NULL name ends it. */
extern const struct connect_key worker_keys[];
extern const struct connect_key client_keys[];    /* after "consumer." or "consumer.override." */
extern const struct connect_key converter_keys[]; /* after "key.converter." or "value.converter." */

/* NULL if there is none. */
const struct connect_key *key_find(const struct connect_key *table, const char *name);
const struct connect_class *class_find(struct millrace_text name, const char *type);

/* Says why a setting that nothing used has no effect, or refuses it. `name` is the end of its key
 * that the table knows. */
void key_account_for(struct loading *loading, const struct connect_key *table,
                     const struct setting *setting, const char *name);

#endif
