/* One connector on its way to a pipeline, and the parts of that work.
 *
 * Each part takes the settings that it understands. Those that are left at the end are accounted
 * for by the tables of keys.h.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONNECT_TRANSLATION_H
#define CORE_CONNECT_TRANSLATION_H

#include "connect/draft.h"
#include "connect/worker.h"

struct translation {
    struct draft *draft;
    struct loading *loading;
    const struct connect_worker *worker;
    struct settings connector;
    struct settings inherited; /* a copy of the worker's, on which use can be marked */
    struct node pipeline;
    const struct setting *consumer_login; /* its sasl.jaas.config, or NULL */
    bool has_dead_letters;
    bool values_are_text;
    bool values_may_be_json; /* as text, where they have no fields */
    bool reads_keys;
};

/* Makes the pipeline's group from a connector's settings, which are already resolved. */
struct node translate_connector(struct draft *draft, const struct connect_worker *worker,
                                struct settings connector);

/* In the order that they run. */
void translate_source(struct translation *translation);
void translate_value(struct translation *translation);
void translate_transforms(struct translation *translation);
void translate_key(struct translation *translation);
void translate_sink(struct translation *translation);

/* Sets the sink's URL, login, TLS, proxy, timeouts and settings. */
void translate_connection(struct translation *translation, struct node *sink);

static inline struct setting *
take(struct translation *translation, const char *key)
{
    return settings_take(translation->connector, "", key);
}

static inline bool
take_flag(struct translation *translation, const char *key)
{
    return setting_flag(translation->loading, take(translation, key), false);
}

/* Sets a key of the group to a word of our own. */
static inline void
put(struct translation *translation, struct node *group, const char *key,
    const struct setting *cause, const char *word)
{
    draft_set(translation->draft, group, key, draft_word(translation->draft, cause, word));
}

/* Adds "name=value" to a list. */
static inline void
put_pair(struct translation *translation, struct node *list, const char *name, struct node value)
{
    draft_pair(translation->draft, list, draft_word(translation->draft, NULL, name), value);
}

/* Sets a duration from a setting that counts `unit`, unless that is NULL or zero. */
void put_duration(struct translation *translation, struct node *group, const char *key,
                  const struct setting *setting, const char *unit);

/* Splits an item of the setting at its equals sign. False, after a warning, if a side is empty. */
bool split_pair(const struct setting *setting, struct millrace_text item,
                struct millrace_text *name, struct millrace_text *value);

/* HOST:PORT, with brackets around an IPv6 address. */
struct node host_and_port(struct translation *translation, const struct setting *host,
                          const struct setting *port, const char *usual_port);

#endif
