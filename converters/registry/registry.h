/* The schema registry's client, as converters see it. It reads the id that a message carries,
 * fetches that schema, has the converter compile it, and keeps the result.
 *
 *     check    registry_check(&self->registry, error)
 *     open     registry_open(&self->registry, &format, self, host, &self->client, error)
 *     convert  registry_find(self->client, payload, &match, error), then decode match.body
 *     resolve  registry_resolve(self->client, error)
 *     close    registry_close(self->client)
 *
 * Every status that these give is one to pass on to the core as it is.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CONVERTERS_REGISTRY_REGISTRY_H
#define CONVERTERS_REGISTRY_REGISTRY_H

#include "web/options.h"

#include <millrace/extension/checkup.h>
#include <millrace/plugin.h>

/* Where a message carries its schema's id. */
enum registry_framing {
    REGISTRY_FRAMING_AUTO, /* in the header if there is one, else in the prefix */
    REGISTRY_FRAMING_PREFIX,
    REGISTRY_FRAMING_HEADER
};

struct registry_options {
    struct millrace_list urls; /* empty if the user named no registry */
    const char *user;
    const char *password;
    const char *token;
    const char *oauth_url;
    const char *oauth_client_id;
    const char *oauth_client_secret;
    const char *oauth_scope;
    struct millrace_pairs headers;
    struct web_options web;
    int64_t timeout_ms;
    bool trusted;
    int framing; /* enum registry_framing */
};

/* Rows for the option table of `owner`, which must have a member `struct registry_options
 * registry`. `needed` says whether the converter cannot do without one. */
#define REGISTRY_OPTION_ROWS(owner, needed)                                                        \
    MILLRACE_OPTION_LIST(owner, registry.urls, .key = "registry", .required = (needed),            \
                         .secret = true, .help = "URLs of the schema registry, tried in turn."),   \
        MILLRACE_OPTION_STRING(owner, registry.user, .key = "registry_user",                       \
                               .help = "User for the registry's basic login."),                    \
        MILLRACE_OPTION_STRING(owner, registry.password, .key = "registry_password",               \
                               .secret = true, .help = "Password of that user."),                  \
        MILLRACE_OPTION_STRING(owner, registry.token, .key = "registry_token", .secret = true,     \
                               .help = "Bearer token for the registry."),                          \
        MILLRACE_OPTION_STRING(                                                                    \
            owner, registry.oauth_url, .key = "registry_oauth_url", .secret = true,                \
            .help = "OAuth token endpoint, for a login by client credentials."),                   \
        MILLRACE_OPTION_STRING(owner, registry.oauth_client_id, .key = "registry_oauth_client_id", \
                               .help = "OAuth client id."),                                        \
        MILLRACE_OPTION_STRING(owner, registry.oauth_client_secret,                                \
                               .key = "registry_oauth_client_secret", .secret = true,              \
                               .help = "OAuth client secret."),                                    \
        MILLRACE_OPTION_STRING(owner, registry.oauth_scope, .key = "registry_oauth_scope",         \
                               .help = "OAuth scope to ask for."),                                 \
        MILLRACE_OPTION_PAIRS(owner, registry.headers, .key = "registry_headers", .secret = true,  \
                              .help = "Further HTTP headers for each request to the registry."),   \
        WEB_OPTION_ROWS(owner, registry.web, "registry_"),                                         \
        MILLRACE_OPTION_DURATION(owner, registry.timeout_ms, .key = "registry_timeout",            \
                                 .fallback = "10s", .minimum = 1, .maximum = 3600000,              \
                                 .help = "How long one request to the registry may take."),        \
        MILLRACE_OPTION_BOOL(owner, registry.trusted, .key = "registry_trusted",                   \
                             .help = "Treat an unknown schema id as a bad record even before the " \
                                     "registry has resolved any id."),                             \
        MILLRACE_OPTION_CHOICE(owner, registry.framing, .key = "schema_id", .fallback = "auto",    \
                               .choices = registry_framing_names,                                  \
                               .help =                                                             \
                                   "Where messages carry their schema's id. Saying prefix saves "  \
                                   "unpacking the headers of each message.")

MILLRACE_API const char *const registry_framing_names[];

enum registry_type {
    REGISTRY_AVRO,
    REGISTRY_PROTOBUF,
    REGISTRY_JSON_SCHEMA
};

struct registry_document {
    const char *name;          /* by which another refers to it; "" for the schema itself */
    struct millrace_text text; /* terminated */
};

/* A schema and all that it refers to, however indirectly. A document comes after those it refers
 * to (but for cycles), so the schema itself is last. One that is referred to by two names is listed
 * twice, with the same `text.data`. */
struct registry_schema {
    const struct registry_document *documents;
    size_t count;
};

/* What a converter brings. `context` is what it gave to registry_open. */
struct registry_format {
    enum registry_type type;
    /* Ask for ?format=serialized. Registries may ignore that or do it unasked, document by
     * document, so be ready for both base64 and text. */
    bool serialized;

    /* [background thread] Makes an object of the converter's own, copying what it needs. Must not
     * touch the workspace. BAD_RECORD (its records are all beyond a limit) and BLOCKED (we cannot
     * read it) are kept, and given for each message with this id; the client puts
     * "schema 7: " in front of the error. */
    enum millrace_status (*compile)(void *context, const struct registry_schema *schema,
                                    void **compiled, struct millrace_error *error);

    /* [record thread; optional] Makes what must lie in the workspace's lasting arena: shapes,
     * schemas, fallbacks. Called before the first use of `compiled` in each generation. As
     * `compiled` may be released before the generation ends, a shape must not lead into it. */
    enum millrace_status (*bind)(void *context, void *compiled, void **bound,
                                 struct millrace_error *error);

    /* [from registry_resolve or registry_close] So never while a message's values are in use. */
    void (*release)(void *compiled);
};

/* Valid until the next call with this client. `compiled` and `bound` last as long as the message.
 */
struct registry_match {
    void *compiled;
    void *bound;               /* NULL without `bind` */
    struct millrace_text body; /* the payload without its prefix and indexes */
    const char *label;         /* for errors: "schema 7" */
    /* Protobuf: the path to the message's type, through top-level and then nested messages. Never
     * empty: the short form is given as {0}. */
    const uint32_t *indexes;
    size_t index_count;
};

/* One for each converter instance. */
struct registry_client;

/* Judges the options offline. Without a URL, refuses the others and passes if there are none. */
MILLRACE_API enum millrace_status registry_check(const struct registry_options *options,
                                                 struct millrace_error *error);

/* `options` must have a URL. They, `format` and `host` must outlive the client. */
MILLRACE_API enum millrace_status registry_open(const struct registry_options *options,
                                                const struct registry_format *format, void *context,
                                                const struct millrace_host *host,
                                                struct registry_client **client,
                                                struct millrace_error *error);

/* Takes NULL. */
MILLRACE_API void registry_close(struct registry_client *client);

/* [record thread] Never waits. Takes no lock while messages keep to schemas it has seen. */
MILLRACE_API enum millrace_status registry_find(struct registry_client *client,
                                                const struct millrace_payload *payload,
                                                struct registry_match *match,
                                                struct millrace_error *error);

/* [background thread] Fetches and compiles what registry_find last lacked, if anything. Takes
 * NULL, for a converter that is working without a registry. */
MILLRACE_API enum millrace_status registry_resolve(struct registry_client *client,
                                                   struct millrace_error *error);

/* As `examine` in <millrace/extension/checkup.h>. Takes NULL. */
MILLRACE_API bool registry_examine(struct registry_client *client,
                                   const struct millrace_findings *findings);

/* [both threads at once] Finds the latest schema of the subject TOPIC-value. The match has no body,
 * and is all zeros if there is no such subject. */
MILLRACE_API enum millrace_status registry_find_latest(struct registry_client *client,
                                                       const char *topic,
                                                       struct registry_match *match,
                                                       struct millrace_error *error);

#endif
