/* Looking keys up, and making sure that none is ignored in silence.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/keys.h"

#include <fnmatch.h>

#define MOST_ROWS 128

const struct connect_key *
key_find(const struct connect_key *table, const char *name)
{
    for (; table->name != NULL; table++) {
        if (fnmatch(table->name, name, 0) == 0)
            return table;
    }
    return NULL;
}

const struct connect_class *
class_find(struct millrace_text name, const char *type)
{
    for (const struct connect_class *known = connect_classes; known->name != NULL; known++) {
        if (strcmp(known->type, type) == 0 && is_class(name, known->name))
            return known;
    }
    return NULL;
}

static void
warn_of_unknown(const struct connect_key *table, const struct setting *setting, const char *name)
{
    const char *names[MOST_ROWS];
    size_t count = 0;

    for (; table->name != NULL && count < MOST_ROWS; table++) {
        if (strchr(table->name, '*') == NULL)
            names[count++] = table->name;
    }

    const char *const nearest = millrace_text_nearest(name, names, count);
    if (nearest != NULL)
        remark(MILLRACE_WARNING, setting, "is unknown, and ignored; did you mean %.*s%s?",
               (int)(strlen(setting->key) - strlen(name)), setting->key, nearest);
    else
        remark(MILLRACE_WARNING, setting, "is unknown, and ignored");
}

void
key_account_for(struct loading *loading, const struct connect_key *table,
                const struct setting *setting, const char *name)
{
    const struct connect_key *const key = key_find(table, name);

    if (key == NULL)
        warn_of_unknown(table, setting, name);
    else if (key->treatment == CONNECT_WORKS)
        remark(MILLRACE_INFO, setting, "has no effect with the other settings as they are: %s",
               key->help);
    else if (key->treatment == CONNECT_MEANINGLESS || setting_text(setting).length == 0)
        remark(MILLRACE_INFO, setting, "has no meaning here: %s", key->help);
    else
        complain(loading, setting->place, "%s is not supported; %s", setting->key, key->help);
}
