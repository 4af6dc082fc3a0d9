/* The options for TLS and proxies, which are the same for every server that is reached over HTTP.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef WEB_OPTIONS_H
#define WEB_OPTIONS_H

#include <millrace/option.h>

#include <strings.h>

struct web_options {
    const char *ca_file; /* NULL for the system's authorities */
    const char *certificate_file;
    const char *key_file;
    const char *key_password;
    bool verify;
    const char *proxy; /* NULL for the environment's */
};

/* What the user calls them, for errors. */
struct web_keys {
    const char *ca_file;
    const char *certificate_file; /* NULL, like the next two, if there is no such option */
    const char *key_file;
    const char *key_password;
    const char *proxy;
};

#define WEB_KEYS(prefix)                                                                       \
    {                                                                                          \
        prefix "ca_file", prefix "certificate_file", prefix "key_file", prefix "key_password", \
            prefix "proxy"                                                                     \
    }

/* Rows for the option table of `owner`, whose `member` is a struct web_options. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a member's path cannot stand in parentheses */
#define WEB_OPTION_ROWS(owner, member, prefix)                                                     \
    MILLRACE_OPTION_STRING(owner, member.ca_file, .key = prefix "ca_file",                         \
                           .help =                                                                 \
                               "PEM file of the authorities to trust, in place of the system's."), \
        MILLRACE_OPTION_STRING(                                                                    \
            owner, member.certificate_file, .key = prefix "certificate_file",                      \
            .help = "The client's certificate: PEM, or PKCS12 if named *.p12 or *.pfx."),          \
        MILLRACE_OPTION_STRING(owner, member.key_file, .key = prefix "key_file",                   \
                               .help = "PEM file with its private key, if that is kept apart."),   \
        MILLRACE_OPTION_STRING(owner, member.key_password, .key = prefix "key_password",           \
                               .secret = true, .help = "Password of that key."),                   \
        MILLRACE_OPTION_BOOL(owner, member.verify, .key = prefix "tls_verify", .fallback = "true", \
                             .help = "Whether the server's certificate and name are verified."),   \
        MILLRACE_OPTION_STRING(                                                                    \
            owner, member.proxy, .key = prefix "proxy", .secret = true,                            \
            .help = "URL of an HTTP or SOCKS proxy, or \"none\". By default the environment's.")
/* NOLINTEND(bugprone-macro-parentheses) */

enum millrace_status web_options_check(const struct web_options *options,
                                       const struct web_keys *keys, struct millrace_error *error);

/* Whether the certificate's file holds its key too, as PKCS12. */
bool web_options_use_pkcs12(const struct web_options *options);

static inline bool
web_options_refuse_proxies(const struct web_options *options)
{
    return options->proxy != NULL && strcasecmp(options->proxy, "none") == 0;
}

#endif
