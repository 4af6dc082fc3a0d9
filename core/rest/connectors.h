/* The routes under /connectors, but for offsets.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_REST_CONNECTORS_H
#define CORE_REST_CONNECTORS_H

#include "rest/call.h"

handler connectors_list;
handler connector_create;
handler connector_show;
handler connector_delete;
handler connector_show_config;
handler connector_put_config;
handler connector_patch_config;
handler connector_show_status;
handler connector_pause;
handler connector_resume;
handler connector_stop;
handler connector_restart;
handler tasks_list;
handler task_show_status;
handler task_restart;
handler topics_list;
handler topics_reset;

#endif
