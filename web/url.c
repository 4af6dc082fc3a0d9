/* Reading URLs.
 * SPDX-License-Identifier: Apache-2.0 */
#include "url.h"

#include <curl/curl.h>
#include <strings.h>

bool
web_url_has_scheme(const char *text)
{
    return strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0;
}

/* Moves a part out of the URL. `copy` is left alone if there is no such part. */
static bool
extract(CURLU *parts, CURLUPart part, struct millrace_arena *arena, const char **copy)
{
    char *text = NULL;
    const CURLUcode code = curl_url_get(parts, part, &text, CURLU_URLDECODE);

    if (code != CURLUE_OK)
        return code == CURLUE_NO_USER || code == CURLUE_NO_PASSWORD;
    *copy = millrace_arena_copy(arena, millrace_text_of(text));
    curl_free(text);
    return *copy != NULL && curl_url_set(parts, part, NULL, 0) == CURLUE_OK;
}

/* `bare` gets the URL without its login, for curl_free. */
static bool
strip_login(const char *text, struct web_url *url, struct millrace_arena *arena, char **bare)
{
    CURLU *const parts = curl_url();
    const bool stripped = parts != NULL && web_url_has_scheme(text) &&
                          curl_url_set(parts, CURLUPART_URL, text, 0) == CURLUE_OK &&
                          extract(parts, CURLUPART_USER, arena, &url->user) &&
                          extract(parts, CURLUPART_PASSWORD, arena, &url->password) &&
                          curl_url_get(parts, CURLUPART_URL, bare, 0) == CURLUE_OK;

    curl_url_cleanup(parts);
    return stripped;
}

enum millrace_status
web_url_parse(const char *text, const char *key, const char *example, struct millrace_arena *arena,
              struct web_url *url, struct millrace_error *error)
{
    char *bare = NULL;

    *url = (struct web_url){0};
    if (!strip_login(text, url, arena, &bare))
        return millrace_fail_option(error, key,
                                    "%s is not an http or https URL; write one such as \"%s\", "
                                    "with any login percent-encoded",
                                    key, example);

    const char *const host = strstr(bare, "://") + 3;
    const struct millrace_text label = {bare, (size_t)(host - bare) + strcspn(host, "/")};
    url->label = millrace_arena_copy(arena, label);
    url->url = millrace_arena_copy(arena, millrace_text_of(bare));
    curl_free(bare);
    if (url->label == NULL || url->url == NULL)
        return millrace_fail_memory(error);

    /* Such a login has been cut in two, and its first half taken for host and port. */
    if (strchr(url->url, '@') != NULL)
        return millrace_fail_option(
            error, key, "%s has \"@\" after its host; percent-encode the login in it", key);
    return MILLRACE_OK;
}
