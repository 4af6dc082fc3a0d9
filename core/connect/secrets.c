/* Telling the settings that must not be shown from the rest.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/connect.h"
#include "connect/settings.h"

#include <fnmatch.h>

static bool
matches_any(const char *text, const char *const *patterns)
{
    for (; *patterns != NULL; patterns++) {
        if (fnmatch(*patterns, text, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

static bool
is_bare_placeholder(const char *value)
{
    const struct millrace_text text = trimmed(millrace_text_of(value));

    return after_prefix(text.data, "${") != NULL && memchr(text.data, ':', text.length) != NULL &&
           strcspn(text.data, "}") == text.length - 1;
}

/* Under any other provider's name, it may just be what a password looks like. */
static bool
is_usual_placeholder(const char *value)
{
    static const char *const usual[] = {"${env:*", "${file:*", "${directory:*", NULL};

    return is_bare_placeholder(value) && matches_any(trimmed(millrace_text_of(value)).data, usual);
}

bool
connect_is_secret(struct millrace_pair setting)
{
    static const char *const keys[] = {"*password*",   "*passwd*",          "*secret*",
                                       "*token",       "*jaas.config",      "*user.info",
                                       "*_login",      "*keystore.key",     "*api.key",
                                       "*private*",    "*credentials",      "*.key.pem",
                                       "*_headers",    "*request.header.*", "*oauthbearer.config",
                                       "*access.key*", "*license",          NULL};
    static const char *const values[] = {"*://*@*",       "*:*@*.*",  "*password=*",
                                         "*secret=*",     "*token=*", "*authorization=*",
                                         "*PRIVATE KEY*", NULL};

    return setting.value[0] != '\0' && !is_usual_placeholder(setting.value) &&
           (matches_any(setting.key, keys) || matches_any(setting.value, values));
}

bool
setting_is_secret(const struct setting *setting)
{
    return !(setting->span_count == 1 && is_bare_placeholder(setting->written)) &&
           connect_is_secret((struct millrace_pair){setting->key, setting->written});
}
