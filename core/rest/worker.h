/* The routes about the process itself: /, /connector-plugins and /admin/loggers.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_REST_WORKER_H
#define CORE_REST_WORKER_H

#include "rest/call.h"

handler worker_show;
handler loggers_list;
handler logger_show;
handler logger_set;
handler plugins_list;
handler plugin_show_keys;
handler plugin_validate;

#endif
