/* Judging TLS and SASL, before connecting and after.
 * SPDX-License-Identifier: Apache-2.0 */
#include "security.h"

#include "oidc.h"
#include "web/transport.h"

#include <strings.h>

static const char default_mechanism[] = "GSSAPI";

static const char *
value_or(struct millrace_pairs properties, const char *key, const char *fallback)
{
    const char *const value = millrace_pairs_find(properties, key);

    return value != NULL ? value : fallback;
}

/* Empty without SASL. */
static const char *
mechanism_of(struct millrace_pairs properties)
{
    if (strncasecmp(value_or(properties, "security.protocol", ""), "sasl_", 5) != 0)
        return "";
    return value_or(properties, "sasl.mechanism",
                    value_or(properties, "sasl.mechanisms", default_mechanism));
}

static bool
takes_password(const char *mechanism)
{
    return strcmp(mechanism, "PLAIN") == 0 || strncmp(mechanism, "SCRAM-", 6) == 0;
}

static bool
ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcasecmp(text + strlen(text) - strlen(end), end) == 0;
}

static enum millrace_status
check_locations(struct millrace_pairs properties, struct millrace_error *error)
{
    for (size_t i = 0; i < properties.count; i++) {
        const struct millrace_pair *const property = &properties.items[i];

        /* OpenSSL would log it as the name of a missing file. */
        if (ends_with(property->key, ".location") && strstr(property->value, "-----BEGIN") != NULL)
            return millrace_fail_option(error, "properties",
                                        "%s holds PEM text; give a file's path, or use ssl.ca.pem, "
                                        "ssl.certificate.pem and ssl.key.pem",
                                        property->key);
    }
    return MILLRACE_OK;
}

static enum millrace_status
check_tokens(struct millrace_pairs properties, struct millrace_error *error)
{
    const bool bearer = strcmp(mechanism_of(properties), "OAUTHBEARER") == 0;

    if (!oidc_wanted(properties)) {
        /* librdkafka would wait for a token for ever, without a word. */
        if (bearer &&
            strcasecmp(value_or(properties, "sasl.oauthbearer.method", ""), "oidc") != 0 &&
            millrace_pairs_find(properties, "enable.sasl.oauthbearer.unsecure.jwt") == NULL)
            return millrace_fail_option(
                error, "properties",
                "OAUTHBEARER has no source of tokens; set "
                "sasl.oauthbearer.method=oidc, with its token.endpoint.url, "
                "client.id and client.secret");
        return MILLRACE_OK;
    }
    if (!bearer)
        return millrace_fail_option(
            error, "properties",
            "the login by OIDC would not be used; set "
            "security.protocol to sasl_ssl and sasl.mechanism to OAUTHBEARER");

    struct oidc *oidc = NULL;
    const enum millrace_status status = oidc_new(properties, &oidc, error);
    oidc_free(oidc);
    return status;
}

enum millrace_status
security_check(struct millrace_pairs properties, struct millrace_error *error)
{
    /* librdkafka would assume Kerberos, and complain of a keytab. */
    if (mechanism_of(properties) == default_mechanism &&
        millrace_pairs_find(properties, "sasl.password") != NULL)
        return millrace_fail_option(error, "properties",
                                    "sasl.password is of no use to Kerberos, the default; set "
                                    "sasl.mechanism to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512");
    if (takes_password(mechanism_of(properties)) &&
        (millrace_pairs_find(properties, "sasl.username") == NULL ||
         millrace_pairs_find(properties, "sasl.password") == NULL))
        return millrace_fail_option(error, "properties",
                                    "this sasl.mechanism needs a login; set sasl.username and "
                                    "sasl.password");

    const enum millrace_status status = check_locations(properties, error);
    return status == MILLRACE_OK ? check_tokens(properties, error) : status;
}

void
security_warn(struct millrace_pairs properties, const struct millrace_host *host)
{
    static const char certificates[] = "enable.ssl.certificate.verification";
    static const char names[] = "ssl.endpoint.identification.algorithm";

    if (!ends_with(value_or(properties, "security.protocol", ""), "ssl"))
        return;
    /* librdkafka takes false, f and 0. */
    if (strspn(value_or(properties, certificates, "true"), "fF0") > 0)
        web_warn_unverified(host, certificates);
    else if (strcasecmp(value_or(properties, names, "https"), "none") == 0)
        web_warn_unverified(host, names);
}

static bool
says(const char *reason, const char *words)
{
    return strstr(reason, words) != NULL;
}

bool
security_was_interrupted(rd_kafka_resp_err_t code, const char *reason, bool proven)
{
    if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION)
        return says(reason, "Local: Broker") || says(reason, "Local: Timed out");
    /* A listener without TLS hangs up on a handshake too. */
    return code == RD_KAFKA_RESP_ERR__SSL && proven &&
           (says(reason, "unexpected eof") || says(reason, "reset by peer") ||
            says(reason, "Broken pipe"));
}

static const char *
remedy_for_login(const char *mechanism, const char *reason)
{
    if (says(reason, "not valid in current SASL state") ||
        says(reason, "not valid given the current"))
        return "this listener has no SASL, so correct security.protocol or the port in brokers";
    if (says(reason, "Unsupported SASL mechanism"))
        return "set sasl.mechanism to one that the broker supports";
    if (strcmp(mechanism, "OAUTHBEARER") == 0)
        return "check that the broker trusts the token's issuer, audience and scope";
    return takes_password(mechanism) ? "correct sasl.username and sasl.password"
                                     : "check sasl.mechanism and its properties";
}

const char *
security_remedy(struct millrace_pairs properties, rd_kafka_resp_err_t code, const char *reason,
                bool proven)
{
    if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION)
        return remedy_for_login(mechanism_of(properties), reason);
    if (says(reason, "certificate verify failed"))
        return "set ssl.ca.location to the authority that signed the broker's certificate, which "
               "must be in date and made for that host name";
    /* Under TLS 1.3 this comes after the handshake, as an error of the transport. */
    if (says(reason, " alert ") && says(reason, "certificate"))
        return "give a client certificate that the broker trusts, in ssl.certificate.location and "
               "ssl.key.location, or in ssl.keystore.location";
    if (code == RD_KAFKA_RESP_ERR__SSL)
        return "check security.protocol and the ssl properties";
    if (!proven && (says(reason, "security.protocol") ||
                    says(reason, "PLAINTEXT broker listener") || says(reason, "SSL listener")))
        return "set security.protocol to what this listener expects: plaintext, ssl, "
               "sasl_plaintext or sasl_ssl";
    return NULL;
}
