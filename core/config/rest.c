/* Who may use the REST API, and where it keeps what it is given.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/rest.h"

#include "config/bind.h"

static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(struct rest_settings, state_directory, .required = false),
    MILLRACE_OPTION_STRING(struct rest_settings, user, .required = false),
    MILLRACE_OPTION_STRING(struct rest_settings, password, .secret = true),
    MILLRACE_OPTION_LIST(struct rest_settings, hosts, .required = false),
    MILLRACE_OPTION_LIST(struct rest_settings, origins, .required = false),
    MILLRACE_OPTION_END,
};

static bool
is_empty(const char *text)
{
    return text == NULL || text[0] == '\0';
}

bool
rest_settings_build(struct loading *loading, const struct node *group,
                    struct rest_settings *settings)
{
    struct binding binding = {.owner = "rest", .options = options, .instance = settings};

    if (!bind_group(loading, group, &binding))
        return false;
    if (settings->state_directory != NULL && is_empty(settings->state_directory))
        return complain(loading, node_place(group, "state_directory"),
                        "state_directory is empty; name a directory, or remove the setting");
    if (settings->user == NULL && settings->password == NULL)
        return true;
    if (is_empty(settings->user) || is_empty(settings->password))
        return complain(loading, node_place(group, "user"),
                        "rest needs a user and a password together; give each a value");
    if (strchr(settings->user, ':') != NULL)
        return complain(loading, node_place(group, "user"),
                        "HTTP cannot carry a colon in the user's name; choose one without");
    return true;
}
