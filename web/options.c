/* The offline check of the options for TLS and proxies.
 * SPDX-License-Identifier: Apache-2.0 */
#include "options.h"

#include <curl/curl.h>
#include <errno.h>
#include <unistd.h>

bool
web_options_use_pkcs12(const struct web_options *options)
{
    const char *const suffix =
        options->certificate_file == NULL ? NULL : strrchr(options->certificate_file, '.');

    return suffix != NULL && (strcasecmp(suffix, ".p12") == 0 || strcasecmp(suffix, ".pfx") == 0);
}

static enum millrace_status
check_identity(const struct web_options *options, const struct web_keys *keys,
               struct millrace_error *error)
{
    const char *const key = options->key_file != NULL ? keys->key_file : keys->key_password;

    if (options->certificate_file == NULL &&
        (options->key_file != NULL || options->key_password != NULL))
        return millrace_fail_option(error, key, "%s is set without %s; set both or neither", key,
                                    keys->certificate_file);
    if (options->key_file != NULL && web_options_use_pkcs12(options))
        return millrace_fail_option(error, key, "a PKCS12 file holds its own key; remove %s", key);
    return MILLRACE_OK;
}

static enum millrace_status
check_files(const struct web_options *options, const struct web_keys *keys,
            struct millrace_error *error)
{
    const struct millrace_pair files[] = {
        {keys->ca_file, options->ca_file},
        {keys->certificate_file, options->certificate_file},
        {keys->key_file, options->key_file},
    };

    for (size_t i = 0; i < MILLRACE_COUNT(files); i++) {
        char reason[128];

        /* Whoever pastes a key in place of its path must not find it in the log. */
        if (files[i].value != NULL && access(files[i].value, R_OK) != 0)
            return millrace_fail_option(
                error, files[i].key, "cannot read %s %s: %s; give the path of a PEM file",
                files[i].key, strstr(files[i].value, "-----") == NULL ? files[i].value : "(hidden)",
                strerror_r(errno, reason, sizeof reason));
    }
    return MILLRACE_OK;
}

static bool
has_proxy_scheme(const char *text)
{
    static const char *const schemes[] = {"http://",    "https://",  "socks4://",
                                          "socks4a://", "socks5://", "socks5h://"};

    for (size_t i = 0; i < MILLRACE_COUNT(schemes); i++) {
        if (strncasecmp(text, schemes[i], strlen(schemes[i])) == 0)
            return true;
    }
    return false;
}

/* A port is demanded since libcurl would assume 1080, even for http. Anything after it is likely
 * the rest of a password, whose start has been taken for the port. */
static bool
is_proxy_url(const char *text)
{
    if (!has_proxy_scheme(text))
        return false;

    const char *const authority = strstr(text, "://") + 3;
    const char *const rest = authority + strcspn(authority, "/?#");
    CURLU *const url = curl_url();
    char *port = NULL;
    const bool valid =
        url != NULL && (rest[0] == '\0' || strcmp(rest, "/") == 0) &&
        curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK &&
        curl_url_get(url, CURLUPART_PORT, &port, 0) == CURLUE_OK;

    curl_free(port);
    curl_url_cleanup(url);
    return valid;
}

enum millrace_status
web_options_check(const struct web_options *options, const struct web_keys *keys,
                  struct millrace_error *error)
{
    if (options->proxy != NULL && !web_options_refuse_proxies(options) &&
        !is_proxy_url(options->proxy))
        return millrace_fail_option(error, keys->proxy,
                                    "%s is not a proxy's URL; write \"http://HOST:PORT\" or "
                                    "\"socks5h://HOST:PORT\", with any login percent-encoded, or "
                                    "\"none\"",
                                    keys->proxy);

    const enum millrace_status status = check_identity(options, keys, error);
    return status == MILLRACE_OK ? check_files(options, keys, error) : status;
}
