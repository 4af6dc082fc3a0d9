/* librdkafka clients, each set up for its role, and the meaning of their errors.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_CLIENT_H
#define SOURCES_KAFKA_CLIENT_H

#include "settings.h"
#include "throttle.h"

#include <librdkafka/rdkafka.h>

#define CLIENT_REASON_SIZE 768
/* For one request that the caller waits on. */
#define CLIENT_TIMEOUT_MS 5000

enum role {
    ROLE_MEMBER,   /* consumes as a member of the group */
    ROLE_REREADER, /* consumes outside it */
    ROLE_PRODUCER
};

/* librdkafka's opaque points at it, so it must not move. All zeros is closed. */
struct client {
    rd_kafka_t *handle;
    const struct settings *settings;
    const struct millrace_host *host;
    enum role role;
    struct oidc *oidc; /* NULL unless it logs in with tokens */
    bool proven;       /* a broker has served it, or the member that it works for */
    void *owner;       /* for the callbacks that the owner adds */
    /* The latest connection error. It is kept by whichever thread polls the client. */
    enum millrace_status trouble;
    char reason[CLIENT_REASON_SIZE];
    int64_t trouble_ms;
    bool trouble_is_new;
    struct throttle throttle; /* of a consumer */
};

/* The role's configuration, to which the caller may add callbacks before it opens the client. NULL
 * if it fails. */
rd_kafka_conf_t *client_configure(struct client *client, enum role role,
                                  struct millrace_error *error);

/* Takes `conf`, whether or not it succeeds. */
enum millrace_status client_open(struct client *client, enum role role, rd_kafka_conf_t *conf,
                                 struct millrace_error *error);

/* Does not leave a group. Everything that came from the client must have been destroyed. */
void client_close(struct client *client);

/* A property as the open client has it. False if this librdkafka lacks it, or it is unset. */
bool client_property(const struct client *client, const char *key,
                     char value[static CLIENT_REASON_SIZE]);

/* librdkafka's error callback, which keeps the client's `trouble`. */
void client_on_error(rd_kafka_t *handle, int number, const char *reason, void *opaque);

/* Fills the error for something that librdkafka refused, and returns its class. `doing` completes
 * "cannot ...". */
enum millrace_status client_fail(const struct client *client, rd_kafka_resp_err_t code,
                                 struct millrace_error *error, const char *doing, ...)
    MILLRACE_PRINTF(4, 5);

/* Gives a TRANSIENT failure the refused connection or login behind it, if there is one. It serves
 * the client's events, so it is for a client that has nothing to fetch yet. */
enum millrace_status client_explain(struct client *client, enum millrace_status status,
                                    struct millrace_error *error);

#endif
