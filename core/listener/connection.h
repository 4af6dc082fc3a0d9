/* libmicrohttpd's callbacks, which gather a request and send its reply.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_LISTENER_CONNECTION_H
#define CORE_LISTENER_CONNECTION_H

#include <microhttpd.h>

/* `context` is the struct service. */
enum MHD_Result connection_advance(void *context, struct MHD_Connection *connection,
                                   const char *path, const char *method, const char *version,
                                   const char *upload, size_t *upload_size, void **state);

void connection_complete(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code);

/* Leaves a path as it came, so that an escaped slash can be told from a real one. */
size_t connection_keep_escapes(void *context, struct MHD_Connection *connection, char *text);

#endif
