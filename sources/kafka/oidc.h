/* Tokens for SASL OAUTHBEARER, from an OAuth server. The properties are librdkafka's, but it is
 * often built without the means to serve them, as Debian's is.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_OIDC_H
#define SOURCES_KAFKA_OIDC_H

#include <millrace/plugin.h>

#include <librdkafka/rdkafka.h>

struct oidc;

/* Whether the properties ask for tokens by client credentials. */
bool oidc_wanted(struct millrace_pairs properties);

/* Whether `key` is served here, and so must be kept from librdkafka. */
bool oidc_serves(struct millrace_pairs properties, const char *key);

/* Contacts nobody. Free `*made` whatever the answer. */
enum millrace_status oidc_new(struct millrace_pairs properties, struct oidc **made,
                              struct millrace_error *error);
void oidc_free(struct oidc *oidc);

/* [librdkafka's background thread] Gives the client a new token, or the reason for having none,
 * which comes back to its error callback. librdkafka decides when to call again. */
void oidc_refresh(struct oidc *oidc, rd_kafka_t *handle);

/* [any thread] The class of the latest refresh's failure, or OK. */
enum millrace_status oidc_trouble(const struct oidc *oidc);

/* [any thread] Cuts short the refresh under way, and any later one. */
void oidc_cancel(struct oidc *oidc);

#endif
