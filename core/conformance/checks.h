/* The checks of the conformance kit. Each runs under watch_run().
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFORMANCE_CHECKS_H
#define CORE_CONFORMANCE_CHECKS_H

#include "conformance/watch.h"

check check_description, check_odd_options, check_life_cycle, check_replay, check_allocations;

#endif
