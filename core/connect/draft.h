/* Building the native tree out of settings.
 *
 * Each text is made in two forms. One is resolved, and is what runs. The other is for `import`, and
 * refers to secrets rather than showing them. Should memory run out, there is a complaint and the
 * text is empty, so callers need not check.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONNECT_DRAFT_H
#define CORE_CONNECT_DRAFT_H

#include "config/jaas.h"
#include "connect/settings.h"

struct draft {
    struct loading *loading;
    struct place place; /* of what no one setting accounts for */
    bool importing;
    bool with_secrets; /* portable texts keep the secrets that were written out */
    unsigned stand_ins;
};

const char *draft_printf(struct draft *draft, const char *format, ...) MILLRACE_PRINTF(2, 3);
const char *draft_copy(struct draft *draft, struct millrace_text text);

struct node draft_group(const struct draft *draft);
struct node draft_list(const struct draft *draft);

/* Text of our own. `cause` may be NULL. */
struct node draft_word(struct draft *draft, const struct setting *cause, const char *text);

/* A part of the setting's value, and all of it, trimmed. */
struct node draft_part(struct draft *draft, const struct setting *setting,
                       struct millrace_text part);
struct node draft_value(struct draft *draft, const struct setting *setting);

/* The items of a value with commas. */
struct node draft_items(struct draft *draft, const struct setting *setting);

/* An option of the JAAS entry that the setting holds. */
struct node draft_jaas(struct draft *draft, const struct setting *setting,
                       const struct jaas_option *option);

/* One half of a value that is USER:PASSWORD. */
struct node draft_login(struct draft *draft, const struct setting *setting, bool password);

/* Text that was worked out from the setting's value, and reveals it. */
struct node draft_derived(struct draft *draft, const struct setting *setting, const char *text);

struct node draft_join(struct draft *draft, struct node first, const char *between,
                       struct node second);

/* Adds to a list. */
void draft_append(struct draft *draft, struct node *list, struct node item);

/* Adds "name=value" to a list, in place of any item of that name. */
void draft_pair(struct draft *draft, struct node *list, struct node name, struct node value);

/* Sets a group's key, unless `value` is an empty group or list. Dots in the key lead into groups.
 */
void draft_set(struct draft *draft, struct node *group, const char *key, struct node value);

/* Sets it to the value of a setting that is written natively, as millrace.KEY. */
void draft_set_native(struct draft *draft, struct node *group, const char *key,
                      const struct setting *setting);

/* Sets it to the setting's value, unless that is NULL. */
void draft_pass(struct draft *draft, struct node *group, const char *key,
                const struct setting *setting);

#endif
