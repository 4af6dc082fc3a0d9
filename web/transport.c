/* Setting libcurl up, and reading its errors.
 * SPDX-License-Identifier: Apache-2.0 */
#include "transport.h"

#include <pthread.h>

/* libcurl counts its users, but before 7.84 does so without a lock. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

bool
web_join(void)
{
    (void)pthread_mutex_lock(&library_lock);
    const bool joined = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    (void)pthread_mutex_unlock(&library_lock);
    return joined;
}

void
web_leave(void)
{
    (void)pthread_mutex_lock(&library_lock);
    curl_global_cleanup();
    (void)pthread_mutex_unlock(&library_lock);
}

static bool
set_texts(CURL *curl, const struct web_options *options)
{
    const struct {
        CURLoption option;
        const char *text;
    } texts[] = {
        {CURLOPT_USERAGENT, "millrace/" PACKAGE_VERSION},
        {CURLOPT_CAINFO, options->ca_file},
        {CURLOPT_PROXY_CAINFO, options->ca_file},
        {CURLOPT_SSLCERT, options->certificate_file},
        {CURLOPT_SSLCERTTYPE, web_options_use_pkcs12(options) ? "P12" : NULL},
        {CURLOPT_SSLKEY, options->key_file},
        /* Without one, OpenSSL would prompt on the terminal for an encrypted key's. */
        {CURLOPT_KEYPASSWD, options->key_password != NULL ? options->key_password : ""},
        {CURLOPT_PROXY, web_options_refuse_proxies(options) ? "" : options->proxy},
        /* $no_proxy must not overrule the configuration. */
        {CURLOPT_NOPROXY, options->proxy != NULL ? "" : NULL},
    };

    for (size_t i = 0; i < MILLRACE_COUNT(texts); i++) {
        if (texts[i].text != NULL &&
            curl_easy_setopt(curl, texts[i].option, texts[i].text) != CURLE_OK)
            return false;
    }
    return true;
}

CURL *
web_handle_new(const struct web_options *options)
{
    CURL *const curl = curl_easy_init();

    if (curl == NULL || !set_texts(curl, options)) {
        curl_easy_cleanup(curl);
        return NULL;
    }
    (void)curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    (void)curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    (void)curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, options->verify ? 1L : 0L);
    (void)curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, options->verify ? 2L : 0L);
    if (options->ca_file != NULL) {
        (void)curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
        (void)curl_easy_setopt(curl, CURLOPT_PROXY_CAPATH, NULL);
    }
    /* A file that has been replaced must count from the next connection on. libcurl would keep the
     * authorities for a day, and resume sessions under the old certificate. */
    (void)curl_easy_setopt(curl, CURLOPT_SSL_SESSIONID_CACHE, 0L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    (void)curl_easy_setopt(curl, CURLOPT_CA_CACHE_TIMEOUT, 0L);
#endif
    return curl;
}

void
web_warn_unverified(const struct millrace_host *host, const char *key)
{
    millrace_log_once(host, MILLRACE_WARNING,
                      "%s turns verification off, so anyone on the way can pose as the server",
                      key);
}

static bool
socks_refused(long code)
{
    switch (code) {
    case CURLPX_BAD_VERSION:
    case CURLPX_IDENTD:
    case CURLPX_IDENTD_DIFFER:
    case CURLPX_LONG_PASSWD:
    case CURLPX_LONG_USER:
    case CURLPX_NO_AUTH:
    case CURLPX_REPLY_NOT_ALLOWED:
    case CURLPX_UNKNOWN_MODE:
    case CURLPX_USER_REJECTED:
        return true;
    default:
        return false;
    }
}

void
web_outcome_note(struct web_outcome *outcome, CURL *curl, const struct web_options *options,
                 CURLcode result)
{
    const bool proxied = options->proxy != NULL && !web_options_refuse_proxies(options);
    long tunnel = 0;
    long socks = CURLPX_OK;

    (void)curl_easy_getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &tunnel);
    (void)curl_easy_getinfo(curl, CURLINFO_PROXY_ERROR, &socks);
    outcome->result = result;
    outcome->proxy_absent =
        result == CURLE_COULDNT_RESOLVE_PROXY || (proxied && result == CURLE_COULDNT_CONNECT);
    outcome->proxy_refused = (tunnel >= 300 && tunnel < 500 && tunnel != 408 && tunnel != 429) ||
                             (result == CURLE_PROXY && socks_refused(socks));
}

static bool
says(const char *trouble, const char *words)
{
    return strstr(trouble, words) != NULL;
}

static enum millrace_status
explain_distrust(const char *trouble, const struct web_keys *keys, struct millrace_error *error)
{
    if (says(trouble, "subject name"))
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "%s; use the host name that the certificate was made for", trouble);
    if (says(trouble, "has expired") || says(trouble, "not yet valid"))
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "%s; renew the server's certificate, or correct this machine's clock",
                             trouble);
    return millrace_fail(error, MILLRACE_BLOCKED,
                         "%s; set %s to the PEM certificate of the authority that signed the "
                         "server's",
                         trouble, keys->ca_file);
}

enum millrace_status
web_outcome_explain(const struct web_outcome *outcome, const struct web_keys *keys,
                    struct millrace_error *error)
{
    const CURLcode result = outcome->result;
    const char *const trouble =
        outcome->trouble[0] != '\0' ? outcome->trouble : curl_easy_strerror(result);
    /* A server's refusal of our certificate has no code of its own. */
    const bool alerted = says(trouble, " alert ") && !says(trouble, "internal error");

    if (result == CURLE_OUT_OF_MEMORY)
        return millrace_fail_memory(error);
    /* libcurl quotes the URL, login and all. */
    if (says(trouble, "Unsupported proxy"))
        return millrace_fail(error, MILLRACE_BLOCKED, "the proxy is not a valid URL");
    if (outcome->proxy_refused)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "the proxy refuses: %s; check the scheme and login in %s, and that "
                             "the proxy allows this host and port",
                             trouble, keys->proxy);
    if (outcome->proxy_absent)
        return millrace_fail(
            error, MILLRACE_TRANSIENT,
            "the proxy does not answer: %s; check that it is running, and the address in %s",
            trouble, keys->proxy);
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        return explain_distrust(trouble, keys, error);
    if (says(trouble, "unrecognized name"))
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "%s; use a host name that the server answers to", trouble);
    if ((result == CURLE_SSL_CERTPROBLEM || alerted || says(trouble, "private key")) &&
        keys->certificate_file != NULL)
        return millrace_fail(error, MILLRACE_BLOCKED, "%s; check %s, %s and %s", trouble,
                             keys->certificate_file, keys->key_file, keys->key_password);
    if (alerted)
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "%s; the server must not ask for a client certificate", trouble);
    if (result == CURLE_UNSUPPORTED_PROTOCOL || result == CURLE_WEIRD_SERVER_REPLY ||
        says(trouble, "wrong version number"))
        return millrace_fail(error, MILLRACE_BLOCKED,
                             "%s; check the URL's port, and whether it should be http or https",
                             trouble);
    return millrace_fail(error, MILLRACE_TRANSIENT, "%s", trouble);
}
