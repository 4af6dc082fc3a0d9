/* Membership of the consumer group: subscribing, rebalancing and committing.
 *
 * Brokers fence commits by generation, and librdkafka moves to the next generation only once a
 * rebalance is acknowledged. So a revocation is acknowledged only when the core has released the
 * partitions, and no commit is outstanding: librdkafka might send that one later, under a
 * generation in which the partitions are another's.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_GROUP_H
#define SOURCES_KAFKA_GROUP_H

#include "statistics.h"

#include <millrace/pattern.h>

enum standing {
    STANDING_NONE,
    STANDING_OFFERED, /* partitions are assigned; the core has not started them */
    STANDING_IDLE,    /* the same, but librdkafka has been told to go on without reading them */
    STANDING_READING,
    STANDING_REVOKED, /* the core has not released them */
    STANDING_RELEASED /* it has, but a commit is still outstanding */
};

/* All for the record thread. */
struct group {
    struct client client;
    rd_kafka_queue_t *events;  /* rebalances and errors */
    rd_kafka_queue_t *replies; /* to commits */
    struct assignment assignment;
    struct statistics statistics;
    rd_kafka_topic_partition_list_t *partition_counts; /* for catalog_committed */

    struct millrace_pattern *pattern;              /* NULL if the topics are named */
    rd_kafka_topic_partition_list_t *subscription; /* NULL until the first poll */
    int64_t subscribe_at_ms;
    size_t suspect_topic; /* of the named ones, the first to look up when one may be missing */
    int64_t rejoin_at_ms; /* zero unless the core has asked */

    enum standing standing;
    enum millrace_event_kind news; /* for the core's next poll */
    bool lost;
    bool out_of_memory;
    bool leaving;

    bool committing;
    rd_kafka_resp_err_t commit_result;
};

/* Joins nothing yet. Close the group even if this fails. */
enum millrace_status group_open(struct group *group, const struct settings *settings,
                                const struct millrace_host *host, struct millrace_error *error);

/* Keeps the membership alive. Gives ASSIGNED, REVOKED or nothing. */
enum millrace_status group_serve(struct group *group, int timeout_ms, struct millrace_event *event,
                                 struct millrace_error *error);

/* Returns `status`, or a better one with the refused connection or login that lies behind it. A
 * group that has not been served yet has had no way to hear of those. */
enum millrace_status group_explain(struct group *group, enum millrace_status status,
                                   struct millrace_error *error);

/* Starts fetching into `queue`. */
enum millrace_status group_start(struct group *group, rd_kafka_queue_t *queue,
                                 const struct millrace_position *positions,
                                 struct millrace_error *error);

void group_release(struct group *group);

void group_rejoin(struct group *group);

/* Leaves the group, if that can be done in a few seconds. */
void group_leave(struct group *group);

void group_close(struct group *group);

#endif
