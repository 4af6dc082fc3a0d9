/* Pipelines that would get in each other's way.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_OVERLAP_H
#define CORE_CONFIG_OVERLAP_H

#include "config/tree.h"

enum reading {
    READS_IT,
    READS_OTHERS,
    READS_UNKNOWN
};

/* As far as the source's options `topic`, `topics` and `topics_regex` tell. */
enum reading pipeline_reads(const struct pipeline_config *pipeline, const char *topic);

/* Whether both would read a topic in one consumer group, and so each get a part of it. */
bool pipelines_overlap(const struct pipeline_config *a, const struct pipeline_config *b);

/* Complains of each valid pipeline that overlaps an earlier one. */
void overlaps_refuse(struct loading *loading, const struct pipeline_config *pipelines,
                     size_t count);

#endif
