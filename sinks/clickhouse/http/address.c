/* Reading a server's URL.
 * SPDX-License-Identifier: Apache-2.0 */
#include "address.h"

#include "web/url.h"

#include <millrace/buffer.h>

#include <curl/curl.h>

enum millrace_status
address_parse(const char *text, struct address *address, struct millrace_error *error)
{
    struct web_url url;

    *address = (struct address){0};

    const enum millrace_status status =
        web_url_parse(text, "url", "http://host:8123", &address->arena, &url, error);
    if (status != MILLRACE_OK)
        return status;
    if (strpbrk(url.url, "?#") != NULL)
        return millrace_fail_option(error, "url",
                                    "url has a part after \"?\" or \"#\"; use the options user, "
                                    "password, database and settings instead");
    address->url = url.url;
    address->label = url.label;
    address->user = url.user;
    address->password = url.password;
    return MILLRACE_OK;
}

static bool
is_host_name(const char *text)
{
    static const char legal[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";

    return text[0] != '\0' && text[strspn(text, legal)] == '\0';
}

enum millrace_status
address_rename(struct address *address, const char *name, struct millrace_error *error)
{
    static const char scheme[] = "https://";

    if (!is_host_name(name))
        return millrace_fail_option(error, "tls_server_name",
                                    "tls_server_name is not a host's name; write the name alone, "
                                    "without scheme or port");
    if (strncmp(address->url, scheme, strlen(scheme)) != 0)
        return millrace_fail_option(
            error, "tls_server_name",
            "tls_server_name is set, but %s has no TLS; write https:// in url", address->label);

    const char *const host = address->url + strlen(scheme);
    const size_t length = host[0] == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":/");
    struct millrace_buffer text = {0};

    /* From any host and port, to this host and the same port. */
    if (millrace_buffer_printf(&text, "::%.*s:", (int)length, host))
        address->detour = curl_slist_append(NULL, text.data);
    text.length = 0;
    address->url = millrace_buffer_printf(&text, "%s%s%s", scheme, name, host + length)
                       ? millrace_arena_copy(&address->arena, millrace_buffer_text(&text))
                       : NULL;
    millrace_buffer_release(&text);
    return address->detour != NULL && address->url != NULL ? MILLRACE_OK
                                                           : millrace_fail_memory(error);
}

void
address_release(struct address *address)
{
    curl_slist_free_all(address->detour);
    millrace_arena_release(&address->arena);
    *address = (struct address){0};
}
