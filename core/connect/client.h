/* The settings of one Kafka client, gathered from the worker and the connector.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONNECT_CLIENT_H
#define CORE_CONNECT_CLIENT_H

#include "connect/translation.h"

struct client_setting {
    const char *name; /* Java's, without a prefix */
    struct setting *setting;
};

/* No name occurs twice. */
struct client {
    struct client_setting *items;
    size_t count;
};

/* Both are empty if memory has run out. The producer falls back on the consumer's security. */
struct client client_for_consumer(struct translation *translation);
struct client client_for_producer(struct translation *translation, struct client consumer);

/* NULL if there is none. */
struct setting *client_find(struct client client, const char *name);

/* The same, but marks it as used, and takes a blank one for none. */
struct setting *client_take(struct client client, const char *name);

/* Adds librdkafka's properties for TLS and SASL. */
void client_add_security(struct translation *translation, struct client client,
                         struct node *properties);

/* False after a complaint, or if the entry is still hidden behind a placeholder. */
bool login_parse(struct translation *translation, const struct setting *setting, struct jaas *jaas);

#endif
