/* A source whose input may hold the schema of its messages, as an Avro container file does. It
 * passes that on in a header of each, and the core sets `embedded_schemas` in the host, so that a
 * converter asks for no other. There is no table: any pointer but NULL says yes.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_EXTENSION_EMBEDDED_SCHEMAS_H
#define MILLRACE_EXTENSION_EMBEDDED_SCHEMAS_H

#include <millrace/source.h>

#define MILLRACE_EXTENSION_EMBEDDED_SCHEMAS "millrace.embedded-schemas/1"

/* The writer's schema, as JSON. The message's value is a bare datum. */
#define MILLRACE_AVRO_SCHEMA_HEADER "avro.schema"

#endif
