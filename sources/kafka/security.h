/* The properties for TLS and SASL, and what a broker's refusal of them asks of an operator.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_SECURITY_H
#define SOURCES_KAFKA_SECURITY_H

#include <millrace/plugin.h>

#include <librdkafka/rdkafka.h>

/* Refuses logins that cannot work. It reads no file. */
enum millrace_status security_check(struct millrace_pairs properties, struct millrace_error *error);

/* Logs, once, if brokers' certificates are not verified. */
void security_warn(struct millrace_pairs properties, const struct millrace_host *host);

/* Whether a handshake or a login was merely cut off. librdkafka gives that a refusal's code. */
bool security_was_interrupted(rd_kafka_resp_err_t code, const char *reason, bool proven);

/* What to do about a connection's error, or NULL if it has nothing to do with security. A broker
 * that expects another protocol just hangs up, as one that is stopping does, so that counts only
 * while the properties are not `proven`. */
const char *security_remedy(struct millrace_pairs properties, rd_kafka_resp_err_t code,
                            const char *reason, bool proven);

#endif
