/* Loopback keeps other machines out, but not a web page in the operator's browser. A page has three
 * ways in, and each has its check:
 *
 *   a script or a form of another site    the browser adds Origin or Sec-Fetch-Site
 *   a form, in a browser that does not    it cannot send JSON's content type, nor PUT or DELETE
 *   its own name, pointed at this host    Host is then a name that this process does not go by
 *
 * SPDX-License-Identifier: Apache-2.0 */
#include "rest/guard.h"

#include <arpa/inet.h>

static bool
equal_fold(struct millrace_text text, const char *string)
{
    return millrace_text_equal_fold(text, millrace_text_of(string));
}

static bool
is_listed(struct millrace_text text, struct millrace_list list)
{
    for (size_t i = 0; i < list.count; i++) {
        if (equal_fold(text, list.items[i]))
            return true;
    }
    return false;
}

/* Takes a time that depends on the guess alone. `secret` is not empty. */
static bool
matches_secret(const char *guess, const char *secret)
{
    const size_t guessed = strlen(guess);
    const size_t length = strlen(secret);
    volatile size_t difference = guessed ^ length;

    for (size_t i = 0; i < guessed; i++)
        difference |= (unsigned char)(guess[i] ^ secret[i % length]);
    return difference == 0;
}

static bool
has_logged_in(const struct rest_settings *settings, const struct request *request)
{
    if (request->user == NULL || request->password == NULL)
        return false;

    const bool user = matches_secret(request->user, settings->user);
    const bool password = matches_secret(request->password, settings->password);
    return user && password;
}

static bool
comes_from_a_page(const struct rest_settings *settings, const struct request *request)
{
    if (request->origin != NULL)
        return !is_listed(millrace_text_of(request->origin), settings->origins);
    return request->fetch_site != NULL && strcmp(request->fetch_site, "none") != 0 &&
           strcmp(request->fetch_site, "same-origin") != 0;
}

static struct millrace_text
without_port(const char *authority)
{
    if (authority[0] == '[')
        return (struct millrace_text){authority + 1, strcspn(authority + 1, "]")};
    return (struct millrace_text){authority, strcspn(authority, ":")};
}

static bool
is_address(struct millrace_text host)
{
    char text[INET6_ADDRSTRLEN] = "";
    struct in6_addr address;

    if (host.length >= sizeof text)
        return false;
    memcpy(text, host.data, host.length);
    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

static bool
goes_by(struct guard guard, const char *authority)
{
    const struct millrace_text host = without_port(authority);

    return is_address(host) || equal_fold(host, "localhost") ||
           equal_fold(host, guard.listen_host) ||
           millrace_text_equal_fold(host, without_port(guard.endpoint->authority)) ||
           is_listed(host, guard.settings->hosts);
}

static bool
has_fit_type(const struct request *request)
{
    const char *const type = request->content_type;

    if (type == NULL)
        return !request->has_body;
    /* Some libraries give every request a form's type, but a form can only post. */
    if (!request->has_body && strcmp(request->method, "POST") != 0)
        return true;
    return equal_fold((struct millrace_text){type, strcspn(type, "; \t")}, "application/json");
}

struct verdict
guard_judge(struct guard guard, const struct request *request)
{
    const bool has_login = guard.settings->user != NULL;

    if (comes_from_a_page(guard.settings, request))
        return (struct verdict){HTTP_FORBIDDEN, "web pages may not use this API; for a console "
                                                "that you trust, list its origin in rest.origins"};
    if (has_login && !has_logged_in(guard.settings, request))
        return (struct verdict){HTTP_UNAUTHORIZED, "this API needs a login; send rest.user and "
                                                   "rest.password by basic authentication"};
    /* A browser keeps a login to the name that it was typed for. */
    if (!has_login && request->host != NULL && !goes_by(guard, request->host))
        return (struct verdict){HTTP_FORBIDDEN, "this process does not go by that host name; use "
                                                "its address, or list the name in rest.hosts"};
    if (strcmp(request->method, "GET") == 0)
        return (struct verdict){HTTP_OK, NULL};
    if (!has_login && !guard.endpoint->loopback)
        return (struct verdict){HTTP_FORBIDDEN,
                                "other machines can reach this listener, so changes need a login; "
                                "set rest.user and rest.password, or listen on 127.0.0.1"};
    if (!has_fit_type(request))
        return (struct verdict){HTTP_UNSUPPORTED_TYPE,
                                "only JSON is accepted; send Content-Type: application/json"};
    return (struct verdict){HTTP_OK, NULL};
}
