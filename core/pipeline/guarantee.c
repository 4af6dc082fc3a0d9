/* Holding the guarantee that was asked for against the one that can be given.
 * SPDX-License-Identifier: Apache-2.0 */
#include "pipeline/guarantee.h"

#include <millrace/extension/marks.h>
#include <millrace/extension/reread.h>

/* What an error's message leaves for a destination and its remedy. */
#define ROOM_FOR_REMEDY 850

/* With the lock held. */
static void
publish(struct guarantee *guarantee)
{
    const bool exactly_once =
        guarantee_uses_marks(guarantee) && !guarantee->marks_dropped && guarantee->weak.count == 0;

    millrace_metric_set(guarantee->tally->metrics[COUNT_EXACTLY_ONCE], exactly_once ? 1 : 0);
}

void
guarantee_init(struct guarantee *guarantee, const struct pipeline_config *config,
               struct tally *tally)
{
    const struct millrace_deduplication *const deduplication =
        plugin_config_extension(&config->sink, MILLRACE_EXTENSION_DEDUPLICATION);

    *guarantee = (struct guarantee){
        .tally = tally,
        .wanted = (enum millrace_delivery)config->delivery,
        .shortfall = config->delivery_warning ? MILLRACE_WARNING : MILLRACE_INFO,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (guarantee->wanted == MILLRACE_DELIVERY_AT_LEAST_ONCE)
        millrace_log(tally->host, MILLRACE_INFO, "delivery is at-least-once, as configured");
    else if (plugin_config_extension(&config->source, MILLRACE_EXTENSION_MARKS) == NULL ||
             plugin_config_extension(&config->source, MILLRACE_EXTENSION_REREAD) == NULL)
        millrace_log(tally->host, MILLRACE_INFO,
                     "delivery is at-least-once, as the %s source keeps no marks",
                     config->source.plugin->name);
    else if (deduplication == NULL)
        millrace_log(tally->host, MILLRACE_INFO,
                     "delivery is at-least-once, as the %s sink does not deduplicate",
                     config->sink.plugin->name);
    else
        guarantee->deduplication = deduplication;
    publish(guarantee);
}

void
guarantee_end(struct guarantee *guarantee)
{
    names_release(&guarantee->weak);
    (void)pthread_mutex_destroy(&guarantee->lock);
}

static bool
note_destination(struct guarantee *guarantee, const char *destination, bool deduplicates)
{
    bool noted = true;

    (void)pthread_mutex_lock(&guarantee->lock);
    if (deduplicates)
        names_remove(&guarantee->weak, millrace_text_of(destination));
    else
        noted = names_add(&guarantee->weak, millrace_text_of(destination));
    publish(guarantee);
    (void)pthread_mutex_unlock(&guarantee->lock);
    return noted;
}

enum millrace_status
guarantee_assess(struct guarantee *guarantee, const struct instance *sink, const char *destination,
                 struct millrace_error *error)
{
    const struct millrace_host *const host = guarantee->tally->host;
    struct millrace_assessment assessment = {.deduplicates = true};

    if (!guarantee_uses_marks(guarantee))
        return MILLRACE_OK;
    if (guarantee->deduplication->assess != NULL) {
        const enum millrace_status status =
            guarantee->deduplication->assess(sink->self, destination, &assessment, error);

        if (status != MILLRACE_OK)
            return status;
    }
    if (!assessment.deduplicates && guarantee->wanted == MILLRACE_DELIVERY_EXACTLY_ONCE) {
        const bool starting = tally_value(guarantee->tally, COUNT_BATCHES) == 0;
        /* Half a statement would be worse than none. */
        const bool fits = strlen(destination) + strlen(assessment.remedy) <= ROOM_FOR_REMEDY;

        millrace_log_once(host, MILLRACE_ERROR, "%s cannot be delivered exactly once: %s",
                          destination, assessment.remedy);
        return millrace_fail(error, starting ? MILLRACE_FAILED : MILLRACE_BLOCKED,
                             "delivery is \"exactly-once\", which the destination of %s cannot "
                             "give; set delivery = \"at-least-once\", or change it: %s",
                             destination, fits ? assessment.remedy : "the log says how");
    }
    if (!note_destination(guarantee, destination, assessment.deduplicates))
        return millrace_fail_memory(error);
    if (assessment.deduplicates)
        millrace_log_once(host, MILLRACE_INFO, "delivery of %s is exactly-once", destination);
    else
        millrace_log_once(host, guarantee->shortfall, "delivery of %s is only at-least-once: %s",
                          destination, assessment.remedy);
    return MILLRACE_OK;
}

bool
guarantee_lose_marks(struct guarantee *guarantee)
{
    (void)pthread_mutex_lock(&guarantee->lock);
    guarantee->marks_dropped = true;
    publish(guarantee);
    (void)pthread_mutex_unlock(&guarantee->lock);

    if (guarantee->wanted == MILLRACE_DELIVERY_EXACTLY_ONCE)
        return false;
    millrace_log_once(guarantee->tally->host, guarantee->shortfall,
                      "delivery is only at-least-once: the brokers do not keep the metadata of "
                      "committed offsets");
    return true;
}
