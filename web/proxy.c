/* libcurl's rules for the environment, as curl(1) gives them.
 * SPDX-License-Identifier: Apache-2.0 */
#include "proxy.h"

#include <stdlib.h>

#define SEPARATORS ", \t"

/* The first that is set and not empty. A name may be NULL. */
static struct web_proxy
first_set(const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *const value = names[i] != NULL ? getenv(names[i]) : NULL;

        if (value != NULL && value[0] != '\0')
            return (struct web_proxy){value, names[i]};
    }
    return (struct web_proxy){0};
}

/* The URL has no login. */
static struct millrace_text
host_of(const char *url)
{
    const char *const host = strstr(url, "://") + strlen("://");

    if (host[0] == '[')
        return (struct millrace_text){host + 1, strcspn(host + 1, "]")};
    return (struct millrace_text){host, strcspn(host, ":/?")};
}

static bool
is_in_domain(struct millrace_text host, struct millrace_text domain)
{
    if (domain.length > host.length)
        return false;

    const size_t before = host.length - domain.length;
    return (before == 0 || host.data[before - 1] == '.') &&
           millrace_text_equal_fold((struct millrace_text){host.data + before, domain.length},
                                    domain);
}

static bool
is_exempt(struct millrace_text host)
{
    static const char *const names[] = {"no_proxy", "NO_PROXY"};
    const char *list = first_set(names, MILLRACE_COUNT(names)).url;

    if (list == NULL || strcmp(list, "*") == 0)
        return list != NULL;
    while (*list != '\0') {
        list += strspn(list, SEPARATORS ".");

        const struct millrace_text domain = {list, strcspn(list, SEPARATORS)};
        if (domain.length > 0 && is_in_domain(host, domain))
            return true;
        list += domain.length;
    }
    return false;
}

struct web_proxy
web_proxy_for(const struct web_options *options, const char *url)
{
    const bool secure = strncasecmp(url, "https:", strlen("https:")) == 0;
    /* HTTP_PROXY is ignored, since a CGI program's client can set it. */
    const char *const names[] = {secure ? "https_proxy" : "http_proxy",
                                 secure ? "HTTPS_PROXY" : NULL, "all_proxy", "ALL_PROXY"};

    if (options->proxy != NULL)
        return (struct web_proxy){.url =
                                      web_options_refuse_proxies(options) ? NULL : options->proxy};
    return is_exempt(host_of(url)) ? (struct web_proxy){0}
                                   : first_set(names, MILLRACE_COUNT(names));
}

void
web_proxy_mention(const char *variable, struct millrace_error *error)
{
    if (variable != NULL)
        millrace_error_reword(error,
                              "%s; the environment's %s names a proxy for this request, so correct "
                              "that, or add the host to no_proxy",
                              error->message, variable);
}
