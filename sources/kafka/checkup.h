/* Looking the brokers and the dead-letter topic over, without changing anything.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef SOURCES_KAFKA_CHECKUP_H
#define SOURCES_KAFKA_CHECKUP_H

#include "group.h"

#include <millrace/extension/checkup.h>

/* For a group that has not been served. False if no broker can be used. */
bool checkup_examine(struct group *group, const struct millrace_findings *findings);

#endif
