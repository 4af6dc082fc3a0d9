/* Reading URLs. No error quotes one, as it may hold a password.
 * SPDX-License-Identifier: Apache-2.0 */
#include "endpoint.h"

const struct web_keys registry_web_keys = WEB_KEYS("registry_");

static enum millrace_status
parse_base(struct millrace_text written, struct web_url *base, struct millrace_arena *arena,
           struct millrace_error *error)
{
    const char *const text = millrace_arena_copy(arena, written);

    if (text == NULL)
        return millrace_fail_memory(error);

    const enum millrace_status status =
        web_url_parse(text, "registry", "https://host:8081", arena, base, error);
    if (status != MILLRACE_OK)
        return status;
    if (strpbrk(base->url, "?#") != NULL)
        return millrace_fail_option(
            error, "registry", "registry has a part after \"?\" or \"#\"; give the base URL alone");
    for (size_t length = strlen(base->url); base->url[length - 1] == '/'; length--)
        base->url[length - 1] = '\0';
    return MILLRACE_OK;
}

/* Takes the first URL from a list with commas, as Connect writes them. A password may hold a comma
 * too, so one counts only if a URL follows. */
static struct millrace_text
take_url(const char **list)
{
    const char *const start = *list;

    for (const char *comma = strchr(start, ','); comma != NULL; comma = strchr(comma + 1, ',')) {
        *list = comma + 1 + strspn(comma + 1, " ");
        if (web_url_has_scheme(*list))
            return (struct millrace_text){start, (size_t)(comma - start)};
    }
    *list = NULL;
    return millrace_text_of(start);
}

enum millrace_status
endpoints_parse(const struct registry_options *options, struct endpoints *endpoints,
                struct millrace_error *error)
{
    *endpoints = (struct endpoints){0};
    for (size_t i = 0; i < options->urls.count; i++) {
        for (const char *list = options->urls.items[i]; list != NULL;) {
            if (endpoints->count == MOST_ENDPOINTS)
                return millrace_fail_option(error, "registry",
                                            "registry has more than %d URLs; name fewer",
                                            MOST_ENDPOINTS);

            const enum millrace_status status =
                parse_base(take_url(&list), &endpoints->registries[endpoints->count++],
                           &endpoints->arena, error);
            if (status != MILLRACE_OK)
                return status;
        }
    }
    if (options->oauth_url == NULL)
        return MILLRACE_OK;
    return web_url_parse(options->oauth_url, "registry_oauth_url", "https://host/token",
                         &endpoints->arena, &endpoints->issuer, error);
}
