/* The `kafka` source: its options, and its callbacks' way to the parts that do the work.
 * SPDX-License-Identifier: Apache-2.0 */
#include "catalog.h"
#include "checkup.h"
#include "commit.h"
#include "postman.h"
#include "redirect.h"
#include "rereader.h"
#include "stream.h"
#include "subscription.h"

#include <millrace/extension/letter-reader.h>
#include <millrace/extension/survey.h>

#include <stdio.h>

struct kafka {
    struct settings settings; /* first, as the options are described from there */
    struct settings postman_settings;
    struct stream stream;
    struct rereader rereader;
    struct postman postman;
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_LIST(struct settings, brokers, .required = true,
                         .help = "HOST:PORT of some brokers, as a list or separated by commas."),
    MILLRACE_OPTION_LIST(struct settings, topics, .help = "The topics to read."),
    MILLRACE_OPTION_STRING(struct settings, topics_regex,
                           .help =
                               "Instead of topics: a Perl-style pattern for whole names. Topics "
                               "that come to match are picked up within seconds."),
    MILLRACE_OPTION_STRING(struct settings, group,
                           .help = "The consumer group. By default millrace-NAME, after the "
                                   "pipeline."),
    MILLRACE_OPTION_PAIRS(struct settings, properties, .secret = true,
                          .help = "librdkafka's properties. Those that would break delivery are "
                                  "refused."),
    MILLRACE_OPTION_PAIRS(struct settings, dead_letter_properties, .secret = true,
                          .help = "Properties for writing dead letters, in place of those above."),
    MILLRACE_OPTION_INTEGER(struct settings, dead_letter_replicas, .maximum = INT16_MAX,
                            .help = "Replication factor of the dead-letter topic, if it has to be "
                                    "created. By default the brokers'."),
    MILLRACE_OPTION_END,
};

static enum millrace_status
kafka_check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    const struct kafka *const kafka = self;

    return settings_check(&kafka->settings, host, error);
}

static enum millrace_status
kafka_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct kafka *const kafka = self;

    kafka->rereader.client = (struct client){.settings = &kafka->settings, .host = host};
    kafka->postman_settings = settings_for_dead_letters(&kafka->settings);
    kafka->postman.client = (struct client){.settings = &kafka->postman_settings, .host = host};
    return stream_open(&kafka->stream, &kafka->settings, host, error);
}

static void
kafka_close(void *self)
{
    struct kafka *const kafka = self;

    stream_close(&kafka->stream);
    client_close(&kafka->postman.client);
}

static struct group *
group_of(void *self)
{
    struct kafka *const kafka = self;

    return &kafka->stream.group;
}

static enum millrace_status
kafka_poll(void *self, int timeout_ms, bool accepting, struct millrace_event *event,
           struct millrace_error *error)
{
    struct kafka *const kafka = self;

    return stream_poll(&kafka->stream, timeout_ms, accepting, event, error);
}

static void
kafka_wake(void *self)
{
    const struct kafka *const kafka = self;

    rd_kafka_queue_yield(kafka->stream.group.events);
    rd_kafka_queue_yield(kafka->stream.inbox.queue);
}

static enum millrace_status
kafka_start(void *self, const struct millrace_position *positions, size_t count,
            struct millrace_error *error)
{
    struct kafka *const kafka = self;

    (void)count;
    return group_start(&kafka->stream.group, kafka->stream.inbox.queue, positions, error);
}

static void
kafka_release(void *self)
{
    struct kafka *const kafka = self;

    stream_release(&kafka->stream);
}

static enum millrace_status
kafka_commit(void *self, const struct millrace_position *positions, size_t count,
             struct millrace_error *error)
{
    return commit_positions(group_of(self), positions, count, error);
}

static enum millrace_status
marks_topics(void *self, struct millrace_arena *arena, struct millrace_list *topics,
             struct millrace_error *error)
{
    struct group *const group = group_of(self);

    return group_explain(group, subscription_topics(group, arena, topics, error), error);
}

/* A broker that had not yet heard of an assigned partition must be asked again. */
static void
forget_short_counts(struct group *group)
{
    for (size_t i = 0; i < group->assignment.topic_count; i++) {
        const struct assigned_topic *const topic = &group->assignment.topics[i];
        const rd_kafka_topic_partition_t *const count =
            rd_kafka_topic_partition_list_find(group->partition_counts, topic->name, 0);

        if (count != NULL && count->offset < (int64_t)topic->partition_limit)
            (void)rd_kafka_topic_partition_list_del(group->partition_counts, topic->name, 0);
    }
}

static enum millrace_status
marks_read(void *self, struct millrace_list topics, struct millrace_arena *arena,
           struct millrace_positions *positions, struct millrace_error *error)
{
    struct group *const group = group_of(self);

    if (group->standing != STANDING_READING)
        forget_short_counts(group);

    const enum millrace_status status =
        catalog_committed(&group->client, group->partition_counts, topics, arena, positions, error);

    return group_explain(group, status, error);
}

static enum millrace_status
marks_locate(void *self, enum millrace_landmark landmark, int64_t time_ms,
             struct millrace_positions positions, struct millrace_error *error)
{
    return catalog_locate(&group_of(self)->client, landmark, time_ms, positions, error);
}

static void
marks_rejoin(void *self)
{
    group_rejoin(group_of(self));
}

static enum millrace_status
reread_begin(void *self, const struct millrace_range *ranges, size_t count,
             struct millrace_error *error)
{
    struct kafka *const kafka = self;

    return rereader_begin(&kafka->rereader, ranges, count, error);
}

static enum millrace_status
reread_next(void *self, int timeout_ms, struct millrace_event *event, struct millrace_error *error)
{
    struct kafka *const kafka = self;

    return rereader_next(&kafka->rereader, timeout_ms, event, error);
}

static void
reread_end(void *self)
{
    struct kafka *const kafka = self;

    rereader_end(&kafka->rereader);
}

static enum millrace_status
dead_letters_post(void *self, struct millrace_letter *letters, struct millrace_error *error)
{
    struct kafka *const kafka = self;

    return postman_post(&kafka->postman, letters, error);
}

static void
survey_bounds(void *self, const struct millrace_origin *partition, int64_t *earliest, int64_t *end)
{
    const struct kafka *const kafka = self;
    const bool known = rd_kafka_get_watermark_offsets(kafka->stream.group.client.handle,
                                                      partition->topic, partition->partition,
                                                      earliest, end) == RD_KAFKA_RESP_ERR_NO_ERROR;

    if (!known || *earliest < 0)
        *earliest = MILLRACE_NO_OFFSET;
    if (!known || *end < 0)
        *end = MILLRACE_NO_OFFSET;
}

static bool
survey_cluster(void *self, char *id, size_t size)
{
    const struct kafka *const kafka = self;
    rd_kafka_t *const handle = kafka->stream.group.client.handle;
    char *const known = rd_kafka_clusterid(handle, 0);

    if (known == NULL)
        return false;
    (void)snprintf(id, size, "%s", known);
    rd_kafka_mem_free(handle, known);
    return true;
}

static bool
letters_redirect(void *self, const struct millrace_host *host, struct millrace_arena *arena)
{
    struct kafka *const kafka = self;

    return redirect_settings(&kafka->settings, host, arena);
}

static enum millrace_status
letters_exist(void *self, bool *exists, struct millrace_error *error)
{
    struct group *const group = group_of(self);
    const char *const topic = group->client.host->dead_letter_topic;
    int count = 0;
    const rd_kafka_resp_err_t code = catalog_count_partitions(&group->client, topic, &count);

    *exists = code == RD_KAFKA_RESP_ERR_NO_ERROR;
    if (*exists || code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return MILLRACE_OK;
    return group_explain(
        group, client_fail(&group->client, code, error, "look up the Kafka topic %s", topic),
        error);
}

static bool
kafka_examine(void *self, const struct millrace_findings *findings)
{
    return checkup_examine(group_of(self), findings);
}

static const void *
kafka_extension(const void *self, const char *id)
{
    static const struct millrace_marks marks = {marks_topics, marks_read, marks_locate,
                                                marks_rejoin};
    static const struct millrace_checkup checkup = {.examine = kafka_examine};
    static const struct millrace_reread reread = {reread_begin, reread_next, reread_end};
    static const struct millrace_dead_letters dead_letters = {dead_letters_post};
    static const struct millrace_letter_reader letter_reader = {letters_redirect, letters_exist};
    static const struct millrace_survey survey = {survey_bounds, survey_cluster};

    (void)self;
    if (strcmp(id, MILLRACE_EXTENSION_SURVEY) == 0)
        return &survey;
    if (strcmp(id, MILLRACE_EXTENSION_CHECKUP) == 0)
        return &checkup;
    if (strcmp(id, MILLRACE_EXTENSION_MARKS) == 0)
        return &marks;
    if (strcmp(id, MILLRACE_EXTENSION_REREAD) == 0)
        return &reread;
    if (strcmp(id, MILLRACE_EXTENSION_LETTER_READER) == 0)
        return &letter_reader;
    return strcmp(id, MILLRACE_EXTENSION_DEAD_LETTERS) == 0 ? &dead_letters : NULL;
}

static const struct millrace_source source = {
    .size = sizeof source,
    .poll = kafka_poll,
    .wake = kafka_wake,
    .start = kafka_start,
    .release = kafka_release,
    .commit = kafka_commit,
};

MILLRACE_SOURCE(.name = "kafka", .summary = "Read Kafka topics as a member of a consumer group",
                .instance_size = sizeof(struct kafka), .options = options, .check = kafka_check,
                .open = kafka_open, .close = kafka_close, .extension = kafka_extension,
                .source = &source);
